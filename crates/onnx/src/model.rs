//! A loaded model: its graph and constants, and the inputs and outputs that it declares.

use crate::bridge::{Arg, Handle, send};
use crate::error::Result;
use crate::file::{proto, sieve::Sieve, tensor};
use crate::graph::import::Importer;
use crate::graph::{ABSENT, Graph, Slot};
use crate::shape::{Listed, Shape};
use crate::types::Type;
use crate::value::Value;

pub struct Port {
    pub name: String,
    pub slot: Slot,
    pub ty: Type,
    /// None if even its rank is free.
    sides: Option<Vec<proto::Side>>,
}

fn fixed(side: &proto::Side) -> Option<i64> {
    side.size.filter(|size| *size >= 0)
}

fn name_of(side: &proto::Side) -> &str {
    if side.name.is_empty() { "?" } else { &side.name }
}

impl Port {
    fn new(port: proto::Port, slot: Slot) -> Result<Self> {
        let Some(kind) = port.kind.and_then(|kind| kind.tensor) else {
            bail!(Unsupported, "an input or output that is no tensor");
        };
        Ok(Self { name: port.name, slot, ty: Type::of(kind.ty)?, sides: kind.shape.map(|shape| shape.sides) })
    }

    fn describe(&self, list: &'static str) -> Result<()> {
        let sides = self.sides.iter().flatten();
        let sides: Vec<_> =
            sides.map(|side| fixed(side).map_or(Arg::Text(name_of(side)), Arg::from)).collect();
        let shape = if self.sides.is_some() { Arg::List(&sides) } else { Arg::Undefined };
        let (name, dtype, ty) = (&self.name, self.ty.dtype(), self.ty.name());
        send(args![
            Arg::Host,
            "declare",
            list,
            object! { name: name, dtype: dtype, shape: shape, onnxType: ty }
        ])?;
        Ok(())
    }

    /// Free sides of one name may differ, since exporters reuse names and ONNX Runtime lets them.
    pub fn accept(&self, (handle, shape): (Handle, Shape)) -> Result<Value> {
        let fits = |sides: &[proto::Side]| {
            sides.len() == shape.len()
                && sides.iter().zip(&shape).all(|(side, size)| fixed(side).is_none_or(|it| it == *size))
        };
        if let Some(sides) = self.sides.as_deref().filter(|sides| !fits(sides)) {
            let text = |side| fixed(side).map_or_else(|| name_of(side).into(), |size| size.to_string());
            let (name, sides) = (&self.name, sides.iter().map(text).collect::<Vec<String>>().join(", "));
            bail!(InvalidArgument, "input \"{name}\" must have shape [{sides}], not {}.", Listed(&shape));
        }
        Ok(Value::device(self.ty, (handle, shape)))
    }
}

pub struct Model {
    pub graph: Graph,
    /// For each slot.
    pub constants: Vec<Option<Value>>,
    pub labels: Vec<String>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// The constants that are still to come from other files.
    externals: Vec<(Slot, proto::Tensor)>,
    metadata: Vec<proto::Entry>,
}

impl Model {
    /// Refuses a model that we cannot run, before any external data is fetched.
    pub fn import(mut sieve: Sieve, missing_bytes: u64) -> Result<Self> {
        let (file, mut importer) = (sieve.finish(missing_bytes)?, Importer::default());
        importer.weights = sieve.weights;
        let (graph, declared) = (importer.model(&file)?, file.graph.unwrap_or_default());
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (port, slot) in
            declared.inputs.into_iter().zip(&graph.inputs).filter(|(_, slot)| **slot != ABSENT)
        {
            inputs.extend(importer.tolerate(Port::new(port, *slot))?);
        }
        for port in declared.outputs {
            outputs.extend(importer.tolerate(Port::new(port, ABSENT))?);
        }
        let Importer { constants, labels, externals, missing, .. } = importer;
        if !missing.is_empty() {
            let missing: Vec<String> =
                missing.keys().map(|what| String::from_utf8_lossy(what).into()).collect();
            bail!(Unsupported, "the model needs what Sluice does not have: {}.", missing.join(", "));
        } else if outputs.is_empty() {
            bail!(Format, "its graph has no outputs.");
        }
        Ok(Self { graph, constants, labels, inputs, outputs, externals, metadata: file.metadata })
    }

    /// Tells JavaScript its inputs, outputs and metadata, and which external data it needs.
    pub fn describe(&self) -> Result<()> {
        self.inputs.iter().try_for_each(|port| port.describe("inputs"))?;
        self.outputs.iter().try_for_each(|port| port.describe("outputs"))?;
        for entry in &self.metadata {
            send(args![Arg::Host, "note", &entry.key, Arg::Text(&String::from_utf8_lossy(&entry.value))])?;
        }
        for (index, (_, external)) in self.externals.iter().enumerate() {
            let (location, offset, size) = tensor::place(external)?;
            send(args![Arg::Host, "expect", &location, index, offset as i64, size as i64])?;
        }
        Ok(())
    }

    /// An external tensor has come: as `bytes`, or if it is large as that many bytes that JavaScript holds.
    pub fn receive(&mut self, index: usize, bytes: &[u8], held: u64) -> Result<()> {
        let (slot, external) = &mut self.externals[index];
        let external = proto::Tensor { raw: bytes.into(), ..std::mem::take(external) };
        self.constants[*slot] = Some(tensor::value(&external, (held > 0).then_some((tensor::RAW, held)))?);
        Ok(())
    }
}
