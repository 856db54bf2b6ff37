//! A model's graphs as we run them. Every value, of whichever graph, has a slot of its own, so a subgraph reads the
//! graphs around it directly.

pub mod import;
mod order;
mod patterns;
mod siblings;
pub mod simplify;

use crate::ops::Operator;
use crate::types::Type;

pub type Slot = usize;

/// The slot of an optional input or output that is left out. It stays empty.
pub const ABSENT: Slot = 0;

#[derive(Clone, Default)]
pub struct Attribute {
    pub name: String,
    /// Numbers are in both lists.
    pub ints: Vec<i64>,
    pub floats: Vec<f64>,
    pub texts: Vec<String>,
}

impl Attribute {
    pub fn number(name: &str, number: f64) -> Self {
        Self { name: name.into(), ints: vec![number as i64], floats: vec![number], texts: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Node {
    pub operator: &'static Operator,
    /// The version of its operator's domain.
    pub opset: i64,
    /// Its place in the model's list of labels, which errors quote.
    pub label: usize,
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    pub attributes: Vec<Attribute>,
    /// A body, or the branches for true and for false.
    pub graphs: Vec<Graph>,
    /// The slots that nothing needs once it has run.
    pub frees: Vec<Slot>,
}

impl Node {
    pub fn new(operator: &'static Operator, label: usize, inputs: &[Slot], output: Slot) -> Self {
        let (attributes, graphs, frees) = Default::default();
        let (opset, inputs, outputs) = (import::NEWEST_OPSET, inputs.into(), vec![output]);
        Self { operator, opset, label, inputs, outputs, attributes, graphs, frees }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn ints(&self, name: &str) -> Option<&[i64]> {
        self.attribute(name).map(|attribute| &attribute.ints[..])
    }

    pub fn floats(&self, name: &str) -> &[f64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.floats)
    }

    pub fn int(&self, name: &str, default: i64) -> i64 {
        self.ints(name).and_then(<[i64]>::first).map_or(default, |int| *int)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.int(name, 0) != 0
    }

    pub fn float(&self, name: &str, default: f64) -> f64 {
        self.floats(name).first().map_or(default, |float| *float)
    }

    /// Empty if it is not there.
    pub fn text(&self, name: &str) -> &str {
        self.attribute(name).and_then(|attribute| attribute.texts.first()).map_or("", |text| text)
    }

    /// Whether it has that output.
    pub fn gives(&self, output: usize) -> bool {
        self.outputs.get(output).is_some_and(|slot| *slot != ABSENT)
    }

    /// Its inputs, and all that its graphs read.
    pub fn reads(&self) -> Vec<Slot> {
        let mut reads = self.inputs.clone();
        for graph in &self.graphs {
            reads.extend(&graph.outputs);
            graph.nodes.iter().for_each(|node| reads.extend(node.reads()));
        }
        reads
    }
}

#[derive(Clone, Default)]
pub struct Graph {
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    /// The type and the shape that the file gives each output, with 0 for a free side.
    pub declared: Vec<(Type, Vec<i64>)>,
    pub nodes: Vec<Node>,
}
