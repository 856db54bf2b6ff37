//! What is done once for a model: nodes of constants are computed, equal nodes become one, and patterns are fused.

use super::{ABSENT, Graph, Node, Slot, order, patterns, siblings};
use crate::Table;
use crate::ops::{self, Call};
use crate::value::{Value, pass};

/// A larger result of constants is not stored, so that a quantised or a tied matrix takes no second copy.
pub const MOST_FOLDED: i64 = 1 << 22;

/// One graph, as far as it has been simplified.
pub struct Builder<'a> {
    pub constants: &'a mut Vec<Option<Value>>,
    /// For each slot, the one that stands for it, or `ABSENT`.
    aliases: &'a mut Vec<Slot>,
    /// For each slot of the file, how many reads of it are yet to be added, or are by nodes that stay.
    reads: &'a mut Vec<usize>,
    pub nodes: Vec<Node>,
    /// The node that gives a slot, by the slot's bytes.
    makers: Table,
    /// The first node, or constant, with each content.
    contents: Table,
}

/// Leaves only the constants that the graph then reads.
pub fn simplify(graph: &mut Graph, constants: &mut Vec<Option<Value>>) {
    let mut reads = vec![0; constants.len()];
    graph.nodes.iter().flat_map(Node::reads).chain(graph.outputs.clone()).for_each(|slot| reads[slot] += 1);
    rebuild(graph, constants, &mut Vec::new(), &mut reads);
    trim(graph, constants);
    siblings::join(graph, constants);
    trim(graph, constants);
}

fn trim(graph: &mut Graph, constants: &mut [Option<Value>]) {
    let mut used = vec![false; constants.len()];
    order::trim(graph, &mut used, &mut vec![0; constants.len()], 1);
    constants.iter_mut().zip(used).filter(|(_, used)| !used).for_each(|(constant, _)| *constant = None);
}

fn rebuild(
    graph: &mut Graph,
    constants: &mut Vec<Option<Value>>,
    aliases: &mut Vec<Slot>,
    reads: &mut Vec<usize>,
) {
    let mut builder = Builder {
        constants,
        aliases,
        reads,
        nodes: Vec::new(),
        makers: Table::new(),
        contents: Table::new(),
    };
    for node in std::mem::take(&mut graph.nodes) {
        let inputs = node.inputs.clone();
        builder.add(node);
        inputs.into_iter().for_each(|slot| builder.release(slot));
    }
    graph.outputs.iter_mut().for_each(|slot| *slot = builder.resolve(*slot));
    graph.nodes = builder.nodes;
}

fn add_words(key: &mut Vec<u8>, words: &mut dyn Iterator<Item = i64>) {
    words.for_each(|word| key.extend_from_slice(&[&[1][..], &word.to_le_bytes()].concat()));
    key.push(0);
}

impl Builder<'_> {
    pub fn maker(&self, slot: Slot) -> Option<&Node> {
        self.makers.get(&slot.to_le_bytes()[..]).map(|at| &self.nodes[*at])
    }

    pub fn slot(&mut self, constant: Option<Value>) -> Slot {
        self.constants.push(constant);
        self.constants.len() - 1
    }

    /// Adds a node with no attributes, and gives its result.
    pub fn emit(&mut self, operator: &str, label: usize, inputs: &[Slot]) -> Slot {
        let slot = self.slot(None);
        self.add(Node::new(ops::find(operator), label, inputs, slot));
        self.resolve(slot)
    }

    /// Frees a weight as soon as what was made of it has taken its place, so that a model is never there twice.
    fn release(&mut self, slot: Slot) {
        self.reads[slot] -= 1;
        self.constants[slot].take_if(|constant| self.reads[slot] == 0 && constant.words().is_none());
    }

    fn hold(&mut self, slot: Slot) {
        self.reads.get_mut(slot).into_iter().for_each(|reads| *reads += 1);
    }

    fn alias(&mut self, slot: Slot, other: Slot) {
        self.hold(other);
        self.aliases.resize(self.constants.len(), ABSENT);
        self.aliases[slot] = if slot == ABSENT { ABSENT } else { other };
    }

    /// Equal small constants get one slot, so that equal nodes can be told by their inputs.
    fn resolve(&mut self, slot: Slot) -> Slot {
        let slot = self.aliases.get(slot).copied().filter(|alias| *alias != ABSENT).unwrap_or(slot);
        let Some(constant) = self.constants[slot].as_ref().filter(|constant| constant.count() <= 8) else {
            return slot;
        };
        let (Some(words), mut key) = (constant.words(), vec![0, constant.ty as u8]) else { return slot };
        add_words(&mut key, &mut constant.shape.iter().copied());
        add_words(&mut key, &mut words.iter().copied());
        *self.contents.entry(key).or_insert(slot)
    }

    fn add(&mut self, mut node: Node) {
        node.inputs.iter_mut().for_each(|slot| *slot = self.resolve(*slot));
        node.graphs.iter_mut().for_each(|graph| rebuild(graph, self.constants, self.aliases, self.reads));
        let is_pure = node.graphs.is_empty() && !node.operator.is_random();
        if let ("Identity" | "Constant", &[input], &[output]) =
            (node.operator.name(), &node.inputs[..], &node.outputs[..])
        {
            return self.alias(output, input);
        } else if is_pure && self.fold(&node) {
            return;
        } else if let Some(fused) = patterns::fuse(&node, self) {
            return self.add(Node { outputs: node.outputs, ..fused });
        }
        if is_pure {
            let first = *self.contents.entry(content(&node)).or_insert(self.nodes.len());
            if let Some(first) = self.nodes.get(first).map(|first| first.outputs.clone()) {
                return node.outputs.iter().zip(first).for_each(|(slot, other)| self.alias(*slot, other));
            }
        }
        for slot in node.outputs.iter().take(1).filter(|slot| **slot != ABSENT) {
            self.makers.insert(slot.to_le_bytes().into(), self.nodes.len());
        }
        node.inputs.iter().for_each(|slot| self.hold(*slot));
        self.nodes.push(node);
    }

    /// A node that fails, reads or must be checked is left for the runs, since it may lie in a branch that none takes.
    fn fold(&mut self, node: &Node) -> bool {
        if node.inputs.iter().any(|slot| *slot != ABSENT && self.constants[*slot].is_none()) {
            return false;
        }
        let inputs = node.inputs.iter().map(|slot| self.constants[*slot].clone()).collect();
        let results = Call { node, inputs }.run();
        let is_checked = pass::with(std::mem::take).overflow.is_some();
        let is_small = |result: &Value| result.count() <= MOST_FOLDED && !result.is_list();
        let Some(results) = results.ok().filter(|results| !is_checked && results.iter().all(is_small)) else {
            return false;
        };
        let Ok(results) = results.into_iter().map(kept).collect::<Result<Vec<_>, _>>() else {
            return false;
        };
        for (slot, result) in node.outputs.iter().zip(results).filter(|(slot, _)| **slot != ABSENT) {
            self.constants[*slot] = Some(result);
        }
        true
    }
}

/// Weights of a half type stay that small, whatever was done to them.
fn kept(result: Value) -> crate::error::Result<Value> {
    let is_half_matrix = result.ty.bits() == 16 && result.rank() > 1 && result.words().is_none();
    if is_half_matrix { result.stored()? } else { result }.realized()
}

/// Nodes with the same content give the same results.
fn content(node: &Node) -> Vec<u8> {
    let mut key = Vec::from(node.operator.name());
    add_words(&mut key, &mut node.inputs.iter().map(|slot| *slot as i64).chain([node.opset]));
    add_words(&mut key, &mut node.outputs.iter().map(|slot| (*slot == ABSENT).into()));
    for attribute in &node.attributes {
        for text in [&attribute.name].into_iter().chain(&attribute.texts) {
            add_words(&mut key, &mut text.bytes().map(i64::from));
        }
        let floats = attribute.floats.iter().map(|float| float.to_bits() as i64);
        add_words(&mut key, &mut attribute.ints.iter().copied().chain(floats));
    }
    key
}
