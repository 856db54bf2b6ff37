//! One run of a graph. It stops where a node needs a value from the GPU, and can be copied there, so that JavaScript
//! can record the stretches between stops, and go on from any of them.

use crate::error::{Code, Result};
use crate::graph::{ABSENT, Graph, Node, Slot};
use crate::model::Model;
use crate::ops::Call;
use crate::ops::control::{self, Next, Progress};
use crate::value::pass::{self, Pass};
use crate::value::{MOST_ON_HOST, Value};

/// Of all the loops of a run, so that one which never ends does not hang the page.
const MOST_TURNS: usize = 100_000;

/// A graph that has begun.
#[derive(Clone)]
struct Frame {
    graph: &'static Graph,
    /// The node to run next.
    at: usize,
    /// How far that node has come, if it has graphs.
    progress: Progress,
}

#[derive(Clone)]
pub struct Machine {
    model: &'static Model,
    values: Vec<Option<Value>>,
    frames: Vec<Frame>,
    pub pass: Pass,
    /// Tensors of their own dtypes, once it has ended.
    pub outputs: Vec<Value>,
}

impl Machine {
    pub fn new(model: &'static Model, feeds: Vec<Value>) -> Self {
        let (frames, pass, outputs) = Default::default();
        let mut machine = Self { model, values: vec![None; model.constants.len()], frames, pass, outputs };
        machine.store(&model.inputs.iter().map(|input| input.slot).collect::<Vec<_>>(), feeds);
        machine.frames.push(Frame { graph: &model.graph, at: 0, progress: Progress::default() });
        machine
    }

    fn store(&mut self, slots: &[Slot], values: Vec<Value>) {
        slots.iter().zip(values).for_each(|(slot, value)| self.values[*slot] = Some(value));
        self.values[ABSENT] = None;
    }

    fn get(&self, slot: &Slot) -> Option<Value> {
        self.values[*slot].as_ref().or(self.model.constants[*slot].as_ref()).cloned()
    }

    /// Gives what `pass.wanted` holds.
    pub fn supply(&mut self, numbers: &[f64]) {
        if let Some(wanted) = self.pass.wanted.take() {
            let words = numbers.iter().map(|number| wanted.ty.word_of_float(*number)).collect();
            let answer = Value::host(wanted.ty, &wanted.shape, words);
            self.pass.reads.push((wanted, answer));
        }
    }

    /// Runs until it has its `outputs`, or `pass.wanted` is to be read.
    pub fn advance(&mut self, is_recording: bool) -> Result<()> {
        self.pass.is_recording = is_recording;
        pass::with(|pass| std::mem::swap(pass, &mut self.pass));
        let mut outcome = Ok(());
        while outcome.is_ok() && !self.frames.is_empty() {
            outcome = self.step();
        }
        pass::with(|pass| std::mem::swap(pass, &mut self.pass));
        outcome.or_else(|error| if error.code() == Code::Waiting { Ok(()) } else { Err(error) })
    }

    fn step(&mut self) -> Result<()> {
        let Some(&Frame { graph, at, .. }) = self.frames.last() else { return Ok(()) };
        let Some(node) = graph.nodes.get(at) else { return self.leave(graph) };
        pass::with(|pass| (pass.node, pass.asked) = (node.label, 0));
        let labels = &self.model.labels;
        self.run(node).map_err(|error| error.about(format_args!("{}", labels[node.label])))
    }

    fn run(&mut self, node: &'static Node) -> Result<()> {
        let call = Call { node, inputs: node.inputs.iter().map(|slot| self.get(slot)).collect() };
        let depth = self.frames.len() - 1;
        let next = match node.graphs[..] {
            [] => Next::End(call.run()?),
            _ => control::step(&call, &mut self.frames[depth].progress)?,
        };
        // What has been read need not be read again, and makes what is computed from it known too.
        for (wanted, answer) in pass::with(|pass| std::mem::take(&mut pass.reads)) {
            for (slot, input) in node.inputs.iter().zip(&call.inputs) {
                if answer.count() <= MOST_ON_HOST && input.as_ref().is_some_and(|input| input.is(&wanted)) {
                    self.values[*slot] = Some(answer.clone());
                }
            }
        }
        match next {
            Next::End(results) => {
                self.store(&node.outputs, results);
                node.frees.iter().for_each(|slot| self.values[*slot] = None);
                self.frames[depth].at += 1;
                self.frames[depth].progress = Progress::default();
            }
            Next::Enter(graph, inputs) => {
                let graph = &node.graphs[graph];
                pass::with(|pass| pass.turns += 1);
                if pass::with(|pass| pass.turns) > MOST_TURNS {
                    bail!(Limit, "the loops of one run may make at most {MOST_TURNS} turns.");
                } else if inputs.len() != graph.inputs.len() {
                    bail!(
                        Format,
                        "its graph takes {} inputs, and gets {}.",
                        graph.inputs.len(),
                        inputs.len()
                    );
                }
                self.store(&graph.inputs, inputs);
                self.frames.push(Frame { graph, at: 0, progress: Progress::default() });
            }
        }
        Ok(())
    }

    fn leave(&mut self, graph: &Graph) -> Result<()> {
        let results: Option<Vec<Value>> = graph.outputs.iter().map(|slot| self.get(slot)).collect();
        let Some(results) = results else { bail!(Format, "an output of a graph has no value.") };
        self.frames.pop();
        if let Some(outer) = self.frames.last_mut() {
            outer.progress.results = Some(results);
            let own = graph.nodes.iter().flat_map(|node| &node.outputs).chain(&graph.inputs);
            own.for_each(|slot| self.values[*slot] = None);
            return Ok(());
        }
        self.values = Vec::new();
        for (result, port) in results.into_iter().zip(&self.model.outputs) {
            let stored = result.cast(port.ty).and_then(|result| result.stored());
            self.outputs.push(stored.map_err(|error| error.about(format_args!("output \"{}\"", port.name)))?);
        }
        Ok(())
    }
}
