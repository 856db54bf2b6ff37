//! The order of nodes, and the lifetimes of their values.

use super::{ABSENT, Graph, Node, Slot};

/// Puts each node after those that it reads, and otherwise keeps their order. The format asks for that, but
/// converters do not always comply. `makers` is room for a number for each slot, all 0, and is left so.
/// A cycle gives the label of a node in it.
pub fn sort(nodes: Vec<Node>, makers: &mut [usize]) -> Result<Vec<Node>, usize> {
    for (at, node) in nodes.iter().enumerate() {
        node.outputs.iter().for_each(|slot| makers[*slot] = at + 1);
    }
    makers[ABSENT] = 0;
    let (mut begun, mut sorted) = (vec![false; nodes.len()], Vec::new());
    let mut waiting: Vec<Option<Node>> = nodes.into_iter().map(Some).collect();
    let mut path = vec![(usize::MAX, (1..=waiting.len()).rev().collect::<Vec<_>>())];
    while let Some((at, needs)) = path.last_mut() {
        match needs.pop().map(|need| need.wrapping_sub(1)) {
            Some(need) => match waiting.get(need) {
                Some(Some(node)) if begun[need] => return Err(node.label),
                Some(Some(node)) => {
                    begun[need] = true;
                    path.push((need, node.reads().iter().rev().map(|slot| makers[*slot]).collect()));
                }
                _ => {}
            },
            None => {
                sorted.extend(waiting.get_mut(*at).and_then(Option::take));
                path.pop();
            }
        }
    }
    sorted.iter().flat_map(|node| &node.outputs).for_each(|slot| makers[*slot] = 0);
    Ok(sorted)
}

/// Drops the nodes and the outputs that nothing reads, marks in `used` what is read, and has each value freed by the
/// last node of its own graph that reads it.
pub fn trim(graph: &mut Graph, used: &mut [bool], owners: &mut [usize], depth: usize) {
    let own = graph.nodes.iter().flat_map(|node| &node.outputs).chain(&graph.inputs);
    own.for_each(|slot| owners[*slot] = depth);
    let note = |slots: &[Slot], owners: &mut [usize], used: &mut [bool]| -> Vec<Slot> {
        slots.iter().for_each(|slot| used[*slot] = true);
        let mut last = slots.to_vec();
        last.retain(|slot| owners[*slot] == depth && std::mem::take(&mut owners[*slot]) > 0);
        last
    };
    note(&graph.outputs, owners, used);
    let mut kept = Vec::new();
    while let Some(mut node) = graph.nodes.pop() {
        node.outputs.iter_mut().filter(|slot| !used[**slot]).for_each(|slot| *slot = ABSENT);
        if node.outputs.iter().any(|slot| *slot != ABSENT) {
            node.graphs.iter_mut().for_each(|inner| trim(inner, used, owners, depth + 1));
            node.frees = note(&node.reads(), owners, used);
            kept.push(node);
        }
    }
    kept.reverse();
    graph.nodes = kept;
}
