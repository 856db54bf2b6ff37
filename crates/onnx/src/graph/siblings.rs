//! Products of one value with three or more constant matrices, as the projections of an attention are, become one
//! product. A small model's speed is its count of dispatches.

use super::simplify::MOST_FOLDED;
use super::{ABSENT, Attribute, Graph, Node, Slot};
use crate::error::Result;
use crate::ops;
use crate::value::Value;

/// Two are often a gate and what it gates, which the second product's kernel joins anyway.
const FEWEST: usize = 3;

struct Sibling {
    /// Its `MatMul`, and the node that gives its result, which may add a bias.
    nodes: [usize; 2],
    weights: Value,
    bias: Option<Value>,
}

/// The nodes that it replaces are left with no outputs.
pub fn join(graph: &mut Graph, constants: &mut Vec<Option<Value>>) {
    let mut readers = vec![Vec::new(); constants.len()];
    graph.outputs.iter().for_each(|slot| readers[*slot].push(usize::MAX));
    for (at, node) in graph.nodes.iter().enumerate() {
        node.reads().into_iter().for_each(|slot| readers[slot].push(at));
    }
    for left in 0..readers.len() {
        let siblings: Vec<_> =
            readers[left].iter().filter_map(|at| sibling(graph, *at, left, &readers, constants)).collect();
        let count = siblings.iter().map(|sibling| sibling.weights.count()).sum::<i64>();
        if let (FEWEST.., ..=MOST_FOLDED) = (siblings.len(), count)
            && let Ok(joined) = side_by_side(&siblings)
        {
            let (first, mut outputs) = (siblings[0].nodes[0], Vec::new());
            for Sibling { nodes: [product, last], .. } in &siblings {
                outputs.push(std::mem::replace(&mut graph.nodes[*last].outputs[0], ABSENT));
                graph.nodes[*product].outputs[0] = ABSENT;
                constants[graph.nodes[*product].inputs[1]] = None;
            }
            let inputs = [left, constants.len(), constants.len() + 1];
            constants.extend(joined);
            let ints = siblings.iter().map(|sibling| sibling.weights.shape[1]).collect();
            let attributes = vec![Attribute { name: "split".into(), ints, ..Attribute::default() }];
            let node = Node::new(ops::find("JoinedMatMul"), graph.nodes[first].label, &inputs, ABSENT);
            graph.nodes[first] = Node { outputs, attributes, ..node };
        }
    }
}

/// Weights that layers share are left alone, as each layer would get a copy.
fn sibling(
    graph: &Graph,
    at: usize,
    left: Slot,
    readers: &[Vec<usize>],
    constants: &[Option<Value>],
) -> Option<Sibling> {
    let node =
        graph.nodes.get(at).filter(|node| node.operator.name() == "MatMul" && node.inputs[0] == left)?;
    let weights = constants[node.inputs[1]]
        .clone()
        .filter(|it| it.rank() == 2 && readers[node.inputs[1]].len() == 1)?;
    let add = if let [only] = readers[node.outputs[0]][..] { Some(only) } else { None };
    let bias = add.and_then(|add| {
        let add = graph.nodes.get(add).filter(|add| add.operator.name() == "Add")?;
        add.inputs
            .iter()
            .find_map(|slot| constants[*slot].clone())
            .filter(|bias| bias.shape == weights.shape[1..])
    });
    Some(Sibling { nodes: [at, add.filter(|_| bias.is_some()).unwrap_or(at)], weights, bias })
}

fn side_by_side(siblings: &[Sibling]) -> Result<[Option<Value>; 2]> {
    let (mut weights, mut biases) = (Vec::new(), Vec::new());
    for sibling in siblings {
        let zeros = Value::full(sibling.weights.ty, &sibling.weights.shape[1..], 0.0)?;
        weights.push(sibling.weights.clone());
        biases.push(sibling.bias.clone().unwrap_or(zeros));
    }
    let has_bias = siblings.iter().any(|sibling| sibling.bias.is_some());
    Ok([Some(Value::concat(&weights, 1)?), has_bias.then(|| Value::concat(&biases, 0)).transpose()?])
}
