//! Takes a file as it arrives, and keeps all of it but the elements of large tensors. JavaScript gathers those, and
//! each goes to the GPU when its message ends. What is kept is a model in its own right, for prost to decode.

use prost::Message;
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

use super::{MOST_DEPTH, SMALL_BYTES};
use super::{proto, tensor};
use crate::bridge::{Arg, send};
use crate::error::{Error, Result};
use crate::types::Type;
use crate::value::Value;

const MOST_KEPT_BYTES: u64 = 128 << 20;
/// Protobuf's own limit.
const MOST_FIELD_BYTES: u64 = i32::MAX as u64;
/// prost's own limit. A graph within a graph takes three.
const MOST_LEVELS: usize = 100;
/// Of a key and a number.
const MOST_HEADER_BYTES: usize = 15;

#[derive(Clone, Copy, PartialEq, Default)]
enum Kind {
    #[default]
    Model,
    Function,
    Graph,
    Node,
    Attribute,
    Tensor,
}

impl Kind {
    /// The message in a field, if tensors may lie within it.
    fn within(self, field: u32) -> Option<Self> {
        Some(match (self, field) {
            (Self::Model, 7) | (Self::Attribute, 6) => Self::Graph,
            (Self::Model, 25) => Self::Function,
            (Self::Graph, 1) | (Self::Function, 7) => Self::Node,
            (Self::Node, 5) => Self::Attribute,
            (Self::Graph | Self::Attribute, 5) => Self::Tensor,
            _ => return None,
        })
    }
}

/// A message that has begun.
#[derive(Default)]
struct Level {
    kind: Kind,
    field: u32,
    end: u64,
    kept: Vec<u8>,
    /// The field of a tensor that JavaScript holds, and its size.
    held: Option<(u32, u64)>,
}

#[derive(Default)]
pub struct Sieve {
    model: Level,
    levels: Vec<Level>,
    position: u64,
    /// The start of a field, while it is incomplete.
    header: Vec<u8>,
    /// How many more bytes belong to the field being kept.
    copying: u64,
    kept_bytes: u64,
    pub weights: Vec<Value>,
}

fn damaged(cause: prost::DecodeError) -> Error {
    // prost names each message on the way to the fault.
    let text = cause.to_string();
    match text.rsplit(": ").next().unwrap_or_default() {
        "recursion limit reached" => too_deep(),
        reason => error!(Format, "not an ONNX model, or a damaged one: {reason}."),
    }
}

fn too_deep() -> Error {
    error!(Format, "its graphs are nested more than {MOST_DEPTH} deep.")
}

impl Sieve {
    fn level(&mut self) -> &mut Level {
        self.levels.last_mut().unwrap_or(&mut self.model)
    }

    /// Gives how many bytes it took. If that is not all, it has asked JavaScript to hold the next ones.
    pub fn take(&mut self, chunk: &[u8]) -> Result<usize> {
        let mut taken = 0;
        loop {
            while self.copying == 0
                && let Some(level) = self.levels.pop_if(|level| level.end == self.position)
            {
                self.close(level)?;
            }
            let size = self.copying.max(1).min((chunk.len() - taken) as u64);
            let bytes = &chunk[taken..][..size as usize];
            (taken, self.position) = (taken + bytes.len(), self.position + size);
            if size == 0 {
                return Ok(taken);
            } else if self.copying > 0 {
                self.level().kept.extend_from_slice(bytes);
                self.copying -= size;
            } else {
                self.header.extend_from_slice(bytes);
                // The key and the number after it each end with a byte below 128.
                let is_fixed = matches!(self.header[0] & 7, 1 | 5);
                let ends = self.header.iter().filter(|byte| **byte < 0x80).count();
                if (ends + usize::from(is_fixed) == 2 || self.header.len() > MOST_HEADER_BYTES)
                    && self.open()?
                {
                    return Ok(taken);
                }
            }
        }
    }

    /// Begins the field whose header is complete. Gives true if JavaScript is to hold it.
    fn open(&mut self) -> Result<bool> {
        let header = std::mem::take(&mut self.header);
        let mut rest = &header[..];
        let (field, wire) = decode_key(&mut rest).map_err(damaged)?;
        let size = match wire {
            WireType::Varint => decode_varint(&mut rest).map(|_| 0).map_err(damaged)?,
            WireType::ThirtyTwoBit => 4,
            WireType::SixtyFourBit => 8,
            WireType::LengthDelimited => decode_varint(&mut rest).map_err(damaged)?,
            _ => u64::MAX,
        };
        let (end, kind) = (self.position.saturating_add(size), self.level().kind);
        if size > MOST_FIELD_BYTES || self.levels.last().is_some_and(|level| end > level.end) {
            bail!(
                Format,
                "not an ONNX model, or a damaged one: the field at byte {} does not fit.",
                self.position
            );
        } else if size > SMALL_BYTES
            && let Some(kind) = kind.within(field)
        {
            self.levels.push(Level { kind, field, end, ..Level::default() });
            return if self.levels.len() > MOST_LEVELS { Err(too_deep()) } else { Ok(false) };
        } else if size > SMALL_BYTES && kind == Kind::Tensor && matches!(field, 4 | 9 | 10) {
            // Packed floats and doubles lie as raw data does.
            if self.level().held.replace((field, size)).is_some() {
                bail!(Format, "a tensor has its elements twice.");
            }
            self.position = end;
            return send(args![Arg::Host, "hold", size as i64]).map(|_| true);
        } else if kind != Kind::Tensor {
            self.kept_bytes += size + header.len() as u64;
        }
        if self.kept_bytes > MOST_KEPT_BYTES {
            bail!(Format, "apart from its large tensors, it has more than {MOST_KEPT_BYTES} bytes.");
        }
        self.level().kept.extend_from_slice(&header);
        self.copying = size;
        Ok(false)
    }

    fn close(&mut self, mut level: Level) -> Result<()> {
        if level.kind == Kind::Tensor {
            let tensor = proto::Tensor::decode(&level.kept[..]).map_err(damaged)?;
            // The importer lists a type that we lack, with all else that is missing.
            if Type::of(tensor.ty).is_ok() && !tensor.is_external {
                self.weights.push(tensor::value(&tensor, level.held)?);
                let proto::Tensor { shape, ty, name, .. } = tensor;
                let weight = Some(self.weights.len() as i64 - 1);
                level.kept = proto::Tensor { shape, ty, name, weight, ..Default::default() }.encode_to_vec();
            }
        }
        let outer = &mut self.level().kept;
        encode_key(level.field, WireType::LengthDelimited, outer);
        encode_varint(level.kept.len() as u64, outer);
        outer.extend_from_slice(&level.kept);
        Ok(())
    }

    /// `missing` is how many of the bytes that JavaScript was to hold never came.
    pub fn finish(&mut self, missing: u64) -> Result<proto::Model> {
        if missing + self.copying > 0 || !self.levels.is_empty() || !self.header.is_empty() {
            let expected = self.levels.first().map_or(self.position + self.copying.max(1), |level| level.end);
            let size = self.position - missing;
            bail!(
                Format,
                "truncated, or not an ONNX model: it has {size} bytes, and calls for {expected} or more."
            );
        }
        proto::Model::decode(&std::mem::take(&mut self.model.kept)[..]).map_err(damaged)
    }
}
