//! From a decoded file to graphs of our operators: names become slots, functions are inlined, and all that we
//! cannot run is listed.

use super::{ABSENT, Attribute, Graph, Node, Slot, order};
use crate::Table;
use crate::error::{Code, Result};
use crate::file::MOST_DEPTH;
use crate::file::{proto, tensor};
use crate::ops;
use crate::types::Type;
use crate::value::Value;

const OLDEST_OPSET: i64 = 7;
pub const NEWEST_OPSET: i64 = 29;
/// With functions inlined. Each list in a node counts as one more for each [`ITEMS_A_NODE`] in it.
const MOST_NODES: usize = 500_000;
const ITEMS_A_NODE: usize = 16;

/// The names of one graph or of one call of a function.
struct Scope<'a> {
    names: Table,
    outer: Option<&'a Scope<'a>>,
    opsets: &'a [proto::Opset],
    /// In a function: the attributes of the call, by name, and then the defaults.
    given: &'a [(&'a str, &'a proto::Attribute)],
    depth: usize,
}

impl Scope<'_> {
    fn find(&self, name: &str) -> Result<Slot> {
        match (self.names.get(name.as_bytes()), self.outer) {
            _ if name.is_empty() => Ok(ABSENT),
            (Some(slot), _) => Ok(*slot),
            (None, Some(outer)) => outer.find(name),
            (None, None) => bail!(Format, "nothing gives the value \"{name}\"."),
        }
    }

    fn find_all(&self, names: &[String]) -> Result<Vec<Slot>> {
        names.iter().map(|name| self.find(name)).collect()
    }
}

fn is_default(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

fn key_of(domain: &str, name: &str, overload: &str) -> Vec<u8> {
    [if is_default(domain) { "" } else { domain }, name, overload].join("\0").into()
}

#[derive(Default)]
pub struct Importer {
    /// For each slot.
    pub constants: Vec<Option<Value>>,
    pub labels: Vec<String>,
    /// The tensors whose elements lie in other files.
    pub externals: Vec<(Slot, proto::Tensor)>,
    pub weights: Vec<Value>,
    /// What we lack, each thing once.
    pub missing: Table,
    functions: Table,
    operators: Table,
    makers: Vec<usize>,
    work: usize,
}

impl Importer {
    pub fn model(&mut self, model: &proto::Model) -> Result<Graph> {
        let (Some(graph), [_, ..]) = (&model.graph, &model.opsets[..]) else {
            bail!(Format, "truncated, or not an ONNX model: it has no graph, or no opset.");
        };
        for (at, function) in model.functions.iter().enumerate() {
            self.functions.insert(key_of(&function.domain, &function.name, &function.overload), at);
        }
        for (at, operator) in ops::all().enumerate() {
            let (domain, name) = operator.name().rsplit_once('.').unwrap_or(("", operator.name()));
            self.operators.insert(key_of(domain, name, ""), at);
        }
        self.slot(None);
        let top = Scope { names: Table::new(), outer: None, opsets: &model.opsets, given: &[], depth: 0 };
        self.graph(graph, &top, model)
    }

    fn slot(&mut self, constant: Option<Value>) -> Slot {
        self.constants.push(constant);
        self.makers.push(0);
        self.constants.len() - 1
    }

    fn declare(&mut self, name: &str, scope: &mut Scope<'_>) -> Result<Slot> {
        let slot = self.slot(None);
        if !name.is_empty() && scope.names.insert(name.into(), slot).is_some() {
            bail!(Format, "the value \"{name}\" is given twice.");
        }
        self.spend(1 + name.len() / 64)?;
        Ok(slot)
    }

    /// Bounds the work, which functions that call each other could make grow exponentially.
    fn spend(&mut self, items: usize) -> Result<()> {
        self.work += items;
        if self.work > MOST_NODES * ITEMS_A_NODE {
            bail!(Format, "with its functions inlined, it is larger than {MOST_NODES} nodes.");
        }
        Ok(())
    }

    /// Notes what is unsupported, and goes on.
    pub fn tolerate<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.code() == Code::Unsupported => {
                self.missing.insert(error.0.1.into(), 0);
                Ok(None)
            }
            _ => outcome.map(Some),
        }
    }

    fn constant(&mut self, slot: Slot, tensor: &proto::Tensor) -> Result<()> {
        self.spend(prost::Message::encoded_len(tensor) / 64)?;
        if self.tolerate(Type::of(tensor.ty))?.is_none() {
        } else if tensor.is_external {
            let entry =
                |entry: &proto::Entry| proto::Entry { key: entry.key.clone(), value: entry.value.clone() };
            let (shape, name, external) =
                (tensor.shape.clone(), tensor.name.clone(), tensor.external.iter().map(entry));
            let copy = proto::Tensor {
                shape,
                name,
                ty: tensor.ty,
                external: external.collect(),
                ..Default::default()
            };
            self.externals.push((slot, copy));
        } else {
            let weight = tensor.weight.and_then(|weight| self.weights.get(weight as usize)).cloned();
            self.constants[slot] = Some(weight.map_or_else(|| tensor::value(tensor, None), Ok)?);
        }
        Ok(())
    }

    fn sparse(&mut self, slot: Slot, sparse: &proto::Sparse, nodes: &mut Vec<Node>) -> Result<()> {
        let inputs = [self.slot(None), self.slot(None), self.slot(Some(Value::ints(&sparse.shape)))];
        self.constant(inputs[0], &sparse.values)?;
        self.constant(inputs[1], &sparse.indices)?;
        self.labels.push(format!("the sparse tensor \"{}\"", sparse.values.name));
        nodes.push(Node::new(ops::find("Dense"), self.labels.len() - 1, &inputs, slot));
        Ok(())
    }

    fn graph(&mut self, graph: &proto::Graph, outer: &Scope<'_>, model: &proto::Model) -> Result<Graph> {
        let mut scope = Scope { names: Table::new(), outer: Some(outer), depth: outer.depth + 1, ..*outer };
        let mut result = Graph::default();
        for initializer in &graph.initializers {
            let slot = self.declare(&initializer.name, &mut scope)?;
            self.constant(slot, initializer)?;
        }
        for sparse in &graph.sparse_initializers {
            let slot = self.declare(&sparse.values.name, &mut scope)?;
            self.sparse(slot, sparse, &mut result.nodes)?;
        }
        let first_input = self.constants.len();
        for input in &graph.inputs {
            // Old exporters list the initializers among the inputs.
            let is_constant = scope.names.get(input.name.as_bytes()).is_some_and(|slot| *slot < first_input);
            result.inputs.push(if is_constant { ABSENT } else { self.declare(&input.name, &mut scope)? });
        }
        self.nodes(&graph.nodes, &mut scope, model, &mut result.nodes)?;
        for output in &graph.outputs {
            result.outputs.push(scope.find(&output.name)?);
            let declared = output.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
            let sides = declared.and_then(|it| it.shape.as_ref()).map_or(&[][..], |shape| &shape.sides);
            self.spend(sides.len())?;
            result.declared.push((
                declared.and_then(|it| Type::of(it.ty).ok()).unwrap_or(Type::F32),
                sides.iter().map(|side| side.size.unwrap_or(0).max(0)).collect(),
            ));
        }
        result.nodes = order::sort(result.nodes, &mut self.makers).map_err(|label| {
            error!(Format, "its graph is cyclic: {} depends on itself.", self.labels[label])
        })?;
        Ok(result)
    }

    fn nodes(
        &mut self,
        nodes: &[proto::Node],
        scope: &mut Scope<'_>,
        model: &proto::Model,
        into: &mut Vec<Node>,
    ) -> Result<()> {
        if scope.depth > MOST_DEPTH {
            bail!(
                Format,
                "its graphs or functions are nested more than {MOST_DEPTH} deep, or call themselves."
            );
        }
        for name in nodes.iter().flat_map(|node| &node.outputs) {
            self.declare(name, scope)?;
        }
        nodes.iter().try_for_each(|node| self.node(node, scope, model, into))
    }

    fn node(
        &mut self,
        node: &proto::Node,
        scope: &Scope<'_>,
        model: &proto::Model,
        into: &mut Vec<Node>,
    ) -> Result<()> {
        let name = if node.name.is_empty() { node.outputs.first().unwrap_or(&node.name) } else { &node.name };
        let text_bytes = name.len() + node.operator.len() + node.domain.len() + node.overload.len();
        self.spend(
            ITEMS_A_NODE
                + node.inputs.len()
                + node.attributes.len()
                + text_bytes / 16
                + scope.opsets.len() / 16,
        )?;
        self.labels.push(format!("{} \"{name}\"", node.operator));
        let (label, inputs) = (self.labels.len() - 1, scope.find_all(&node.inputs)?);
        let (outputs, mut given) = (scope.find_all(&node.outputs)?, Vec::new());
        for attribute in &node.attributes {
            let found = if attribute.reference.is_empty() {
                Some(attribute)
            } else {
                self.spend(scope.given.len())?;
                scope.given.iter().find(|(name, _)| *name == attribute.reference).map(|given| given.1)
            };
            given.extend(found.map(|found| (&attribute.name[..], found)));
        }
        let key = key_of(&node.domain, &node.operator, &node.overload);
        let known = self.operators.get(&key).and_then(|at| ops::all().nth(*at));
        if let Some(function) = self.functions.get(&key).map(|at| &model.functions[*at]) {
            given.extend(function.defaults.iter().map(|default| (&default.name[..], default)));
            let opsets = if function.opsets.is_empty() { scope.opsets } else { &function.opsets };
            let mut inner =
                Scope { names: Table::new(), outer: None, opsets, given: &given, depth: scope.depth + 1 };
            self.spend(function.inputs.len() + given.len())?;
            for (at, name) in function.inputs.iter().enumerate() {
                inner.names.insert(name[..].into(), inputs.get(at).map_or(ABSENT, |slot| *slot));
            }
            self.nodes(&function.nodes, &mut inner, model, into)?;
            for (name, output) in function.outputs.iter().zip(outputs) {
                into.push(Node::new(ops::find("Identity"), label, &[inner.find(name)?], output));
            }
            return Ok(());
        }
        let is_same = |domain: &str| domain == node.domain || is_default(domain) && is_default(&node.domain);
        let opset = scope.opsets.iter().find(|opset| is_same(&opset.domain)).map(|opset| opset.version);
        let mut result =
            Node { outputs, ..Node::new(known.unwrap_or(ops::find("Identity")), label, &inputs, ABSENT) };
        if given.first().is_some_and(|(name, _)| *name == "else_branch") {
            given.reverse();
        }
        for (name, attribute) in given {
            self.attribute(name, attribute, &mut result, (scope, model), into)?;
        }
        let checked = match (known, opset) {
            (None, _) if is_default(&node.domain) => Err(error!(Unsupported, "{}", node.operator)),
            (None, _) => Err(error!(Unsupported, "{}.{}", node.domain, node.operator)),
            (_, None) if is_default(&node.domain) => bail!(Format, "it does not say which opset it uses."),
            (_, Some(opset)) if opset > NEWEST_OPSET => {
                Err(error!(Unsupported, "opset {opset} (the newest is {NEWEST_OPSET})"))
            }
            (_, Some(opset)) if opset < OLDEST_OPSET && is_default(&node.domain) => {
                Err(error!(Unsupported, "opset {opset} (the oldest is {OLDEST_OPSET})"))
            }
            (Some(operator), _) => {
                result.opset = opset.unwrap_or(1);
                operator.check(&result)
            }
        };
        let checked = self.tolerate(checked);
        checked.map_err(|error| error.about(format_args!("{}", self.labels[label])))?;
        into.push(result);
        Ok(())
    }

    /// A tensor becomes one more input.
    fn attribute(
        &mut self,
        name: &str,
        given: &proto::Attribute,
        node: &mut Node,
        (scope, model): (&Scope<'_>, &proto::Model),
        into: &mut Vec<Node>,
    ) -> Result<()> {
        let text_bytes: usize = given.text.iter().chain(&given.texts).map(|text| text.len() + 16).sum();
        self.spend(given.ints.len() + given.floats.len() + text_bytes / 16)?;
        let mut attribute = Attribute { name: name.into(), ints: given.ints.clone(), ..Attribute::default() };
        attribute.ints.extend(given.int.or((given.kind == 2).then_some(0)));
        let floats = given.floats.iter().copied().chain(given.float.or((given.kind == 1).then_some(0.0)));
        attribute.floats = floats.map(f64::from).collect();
        if attribute.ints.is_empty() {
            attribute.ints = attribute.floats.iter().map(|float| *float as i64).collect();
        } else {
            attribute.floats = attribute.ints.iter().map(|int| *int as f64).collect();
        }
        attribute
            .texts
            .extend(given.text.iter().chain(&given.texts).map(|text| String::from_utf8_lossy(text).into()));
        if let Some(graph) = &given.graph {
            node.graphs.push(self.graph(graph, scope, model)?);
        } else if let Some(tensor) = &given.tensor {
            node.inputs.push(self.slot(None));
            self.constant(self.constants.len() - 1, tensor)?;
        } else if let Some(sparse) = &given.sparse {
            node.inputs.push(self.slot(None));
            self.sparse(self.constants.len() - 1, sparse, into)?;
        }
        node.attributes.push(attribute);
        Ok(())
    }
}
