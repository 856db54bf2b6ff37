//! Operators with graphs of their own. The machine runs those, and asks here what comes next.

use super::Call;
use crate::error::Result;
use crate::types::Type::Bool;
use crate::value::Value;

operators! { OPERATORS:
    "If" "1>+ then_branch else_branch" |_| unreachable!();
    "Loop" "0+>+ body" |_| unreachable!();
    "Scan" "1+>+ body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions" |_| unreachable!();
}

pub fn graphs_of(operator: &str) -> usize {
    match operator {
        "If" => 2,
        "Loop" | "Scan" => 1,
        _ => 0,
    }
}

#[derive(Clone, Default)]
pub struct Progress {
    /// What its graph has just given.
    pub results: Option<Vec<Value>>,
    /// How many turns have begun.
    turns: i64,
    /// For each output that is gathered, what the turns so far gave.
    gathered: Vec<Vec<Value>>,
}

pub enum Next {
    /// Its graph with that number runs, on these inputs.
    Enter(usize, Vec<Value>),
    End(Vec<Value>),
}

/// It changes `progress` only after its last read, since a read starts it again.
pub fn step(n: &Call<'_>, progress: &mut Progress) -> Result<Next> {
    match (n.operator.name, &progress.results) {
        ("If", None) => Ok(Next::Enter((n.x()?.read_int()? == 0).into(), Vec::new())),
        ("If", Some(results)) => Ok(Next::End(results.clone())),
        ("Loop", _) => repeat(n, progress),
        _ => scan(n, progress),
    }
}

impl Progress {
    /// The `count` results from `first` on, which the next turn takes, or before any turn `initial`.
    fn carried(&self, first: usize, initial: Vec<Value>) -> Result<Vec<Value>> {
        let Some(results) = &self.results else { return Ok(initial) };
        let Some(carried) = results.get(first..first + initial.len()) else {
            bail!(Format, "its graph gives too few outputs.")
        };
        // What is put off would otherwise pile up, turn after turn.
        carried.iter().cloned().map(Value::realized).collect()
    }

    /// Ends a turn, whose results from `first` on are gathered.
    fn gather(&mut self, first: usize) {
        for (at, result) in self.results.take().into_iter().flatten().skip(first).enumerate() {
            self.gathered.resize(self.gathered.len().max(at + 1), Vec::new());
            self.gathered[at].push(result);
        }
        self.turns += 1;
    }

    fn end(&mut self, n: &Call<'_>, mut outputs: Vec<Value>) -> Result<Next> {
        let first = outputs.len() + usize::from(n.operator.name == "Loop");
        for at in 0..n.outputs.len().saturating_sub(outputs.len()) {
            let mut parts = self.gathered.get(at).cloned().unwrap_or_default();
            if setting(n, "scan_output_directions", at) != 0 {
                parts.reverse();
            }
            let axis = setting(n, "scan_output_axes", at);
            outputs.push(match n.graphs[0].declared.get(first + at) {
                Some((ty, shape)) if parts.is_empty() => {
                    Value::full(*ty, shape, 0.0)?.unsqueeze(axis)?.part(axis, 0, 0)?
                }
                _ => Value::stack(&parts, axis)?,
            });
        }
        Ok(Next::End(outputs))
    }
}

fn setting(n: &Call<'_>, name: &str, at: usize) -> i64 {
    n.ints(name).and_then(|list| list.get(at)).map_or(0, |setting| *setting)
}

fn repeat(n: &Call<'_>, progress: &mut Progress) -> Result<Next> {
    let (most, turn) = (n.int_input(0, i64::MAX)?, progress.turns);
    let condition = progress.results.as_ref().and_then(|results| results.first()).or(n.optional(1));
    let goes_on = turn < most && condition.map_or(Ok(1), Value::read_int)? != 0;
    let shape = condition.map_or(Vec::new(), |condition| condition.shape.clone());
    let carried = progress.carried(1, n.rest(2)?)?;
    progress.gather(1 + carried.len());
    if !goes_on {
        return progress.end(n, carried);
    }
    let first = [Value::ints(&[turn]).reshape(&[])?, Value::full(Bool, &shape, 1.0)?];
    Ok(Next::Enter(0, first.into_iter().chain(carried).collect()))
}

fn scan(n: &Call<'_>, progress: &mut Progress) -> Result<Next> {
    let (mut initial, count, turn) = (n.rest(0)?, n.int("num_scan_inputs", 0), progress.turns);
    if !(1..=initial.len() as i64).contains(&count) {
        bail!(Format, "it cannot scan {count} of its {} inputs.", initial.len());
    }
    let scanned = initial.split_off(initial.len() - count as usize);
    let (mut inputs, length) =
        (progress.carried(0, initial)?, scanned[0].side(setting(n, "scan_input_axes", 0))?);
    progress.gather(inputs.len());
    if turn == length {
        return progress.end(n, inputs);
    }
    for (at, whole) in scanned.iter().enumerate() {
        let index = if setting(n, "scan_input_directions", at) == 0 { turn } else { length - 1 - turn };
        inputs.push(whole.at(setting(n, "scan_input_axes", at), index)?);
    }
    Ok(Next::Enter(0, inputs))
}
