//! The table of operators. A row has a name, what a node of it may have, and its meaning in `Value`'s operations.
//!
//! What a node may have is a list of words. The first counts inputs, as `2`, `1-3` or `1+`, and after `>` the most
//! outputs, if that is not 1. The others are attributes: any value of `axis`, the listed ones of `mode=a|b`, or for
//! `to=type` the element types that we have. A node with anything else is refused when the model is loaded.

macro_rules! operators {
    ($table:ident: $($name:literal $spec:literal $run:expr;)*) => {
        pub(super) const $table: &[super::Operator] = &[$(super::Operator { name: $name, spec: $spec, run: $run }),*];
    };
}

mod attention;
mod blocks;
pub mod control;
mod convolution;
mod elementwise;
mod fused_attention;
mod indexing;
mod norms;
mod pooling;
mod products;
mod quantized;
mod recurrent;
mod reductions;
mod resize;
mod rotary;
mod sampling;
mod selection;
mod sequences;
mod shapes;
mod signals;
mod sources;

use crate::error::Result;
use crate::graph::{ABSENT, Node};
use crate::types::Type;
use crate::value::Value;

pub struct Operator {
    name: &'static str,
    pub spec: &'static str,
    /// One of several outputs gives them as a list, or only the first.
    run: fn(&Call<'_>) -> Result<Value>,
}

/// Those that a file may name.
pub fn all() -> impl Iterator<Item = &'static Operator> {
    const FAMILIES: [&[Operator]; 21] = [
        elementwise::OPERATORS,
        shapes::OPERATORS,
        sources::OPERATORS,
        indexing::OPERATORS,
        reductions::OPERATORS,
        products::OPERATORS,
        norms::OPERATORS,
        convolution::OPERATORS,
        pooling::OPERATORS,
        resize::OPERATORS,
        sampling::OPERATORS,
        selection::OPERATORS,
        attention::OPERATORS,
        rotary::OPERATORS,
        fused_attention::OPERATORS,
        recurrent::OPERATORS,
        quantized::OPERATORS,
        blocks::OPERATORS,
        signals::OPERATORS,
        sequences::OPERATORS,
        control::OPERATORS,
    ];
    FAMILIES.iter().copied().flatten()
}

/// It may also be one that only the importer and the patterns make.
pub fn find(name: &str) -> &'static Operator {
    let own = [
        norms::OWN,
        attention::OWN,
        rotary::OWN,
        quantized::OWN,
        blocks::OWN,
        elementwise::OWN,
        products::OWN,
        indexing::OWN,
    ]
    .into_iter()
    .flatten();
    all().chain(own).find(|operator| operator.name == name).unwrap_or_else(|| unreachable!())
}

fn count_in(text: &str) -> usize {
    text.parse().unwrap_or(usize::MAX)
}

impl Operator {
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether two nodes of it with the same inputs may give other results.
    pub fn is_random(&self) -> bool {
        self.spec.ends_with(" seed")
    }

    /// The least and the most inputs, and the most outputs.
    fn counts(&self) -> [usize; 3] {
        let counts = self.spec.split(' ').next().unwrap_or_default();
        let (inputs, outputs) = counts.split_once('>').unwrap_or((counts, "1"));
        let (least, most) = inputs.split_once(['-', '+']).unwrap_or((inputs, inputs));
        [least, most, outputs].map(count_in)
    }

    pub fn check(&self, node: &Node) -> Result<()> {
        let (name, [least, inputs, outputs]) = (self.name, self.counts());
        if name == "Scan" && node.opset < 9 {
            bail!(Unsupported, "Scan before opset 9");
        }
        for attribute in &node.attributes {
            let mut words =
                self.spec.split(' ').skip(1).map(|word| word.split_once('=').unwrap_or((word, "")));
            let Some((key, allowed)) = words.find(|(key, _)| *key == attribute.name) else {
                bail!(Unsupported, "{name} with the attribute {}", attribute.name);
            };
            if allowed == "type" {
                attribute
                    .ints
                    .iter()
                    .filter(|code| **code != 0)
                    .try_for_each(|code| Type::of(*code).map(drop))?;
            } else if !allowed.is_empty() {
                let mut values =
                    attribute.texts.iter().cloned().chain(attribute.ints.iter().map(i64::to_string));
                if let Some(value) = values.find(|value| !allowed.split('|').any(|known| known == value)) {
                    bail!(Unsupported, "{name} with {key} {value}");
                }
            }
        }
        for (kind, slots, most) in [("input", &node.inputs, inputs), ("output", &node.outputs, outputs)] {
            if let Some(last) = slots.iter().rposition(|slot| *slot != ABSENT).filter(|last| *last >= most) {
                bail!(Unsupported, "{name} with {kind} number {}", last + 1);
            }
        }
        if node.inputs.get(..least).is_none_or(|needed| needed.contains(&ABSENT)) {
            bail!(Format, "it needs {least} inputs.");
        } else if node.graphs.len() != control::graphs_of(name) {
            bail!(Format, "it has {} graphs.", node.graphs.len());
        }
        Ok(())
    }
}

/// A node with the values of its inputs.
pub struct Call<'a> {
    pub node: &'a Node,
    pub inputs: Vec<Option<Value>>,
}

impl std::ops::Deref for Call<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node
    }
}

impl Call<'_> {
    pub fn run(&self) -> Result<Vec<Value>> {
        let takes_lists = self.operator.name.contains("Sequence") || self.operator.name == "Identity";
        if !takes_lists && self.inputs.iter().flatten().any(Value::is_list) {
            bail!(Format, "a sequence stands where a tensor must.");
        }
        let result = (self.operator.run)(self)?;
        let results = if result.is_list() && !takes_lists { result.items()?.to_vec() } else { vec![result] };
        if let Some(missing) = (results.len()..self.outputs.len()).find(|output| self.gives(*output)) {
            bail!(Format, "it has no output number {}.", missing + 1);
        }
        Ok(results)
    }

    fn optional(&self, input: usize) -> Option<&Value> {
        self.inputs.get(input)?.as_ref()
    }

    fn input(&self, input: usize) -> Result<&Value> {
        self.optional(input).ok_or_else(|| error!(Format, "it lacks input number {}.", input + 1))
    }

    fn x(&self) -> Result<&Value> {
        self.input(0)
    }

    /// Its inputs from that one on, none of which may be left out.
    fn rest(&self, first: usize) -> Result<Vec<Value>> {
        (first..self.inputs.len()).map(|input| self.input(input).cloned()).collect()
    }

    /// Integers that are an attribute in older opsets, and an input in newer ones.
    fn list(&self, name: &str, input: usize) -> Result<Option<Vec<i64>>> {
        self.optional(input)
            .map_or_else(|| Ok(self.ints(name).map(Vec::from)), |given| given.read_ints().map(Some))
    }

    fn needed_list(&self, name: &str, input: usize) -> Result<Vec<i64>> {
        self.list(name, input)?.ok_or_else(|| error!(Format, "it lacks its {name}."))
    }

    fn int_input(&self, input: usize, default: i64) -> Result<i64> {
        self.optional(input).map_or(Ok(default), Value::read_int)
    }

    fn ty(&self, name: &str, default: Type) -> Result<Type> {
        if self.flag(name) { Type::of(self.int(name, 0)) } else { Ok(default) }
    }
}

/// The outputs of an operator that has several.
fn several(outputs: &[&Value]) -> Result<Value> {
    Ok(Value::list(outputs.iter().copied().cloned().collect()))
}
