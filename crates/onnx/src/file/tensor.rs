//! A tensor of a file as a value, whichever way its elements are encoded.

use super::SMALL_BYTES;
use super::proto::Tensor;
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type;
use crate::value::{MOST_ON_HOST, Value};

/// More floats than this are weights, and no part of shape arithmetic.
const MOST_FLOATS_ON_HOST: i64 = 32;
/// The field `raw_data`.
pub const RAW: u32 = 9;

fn bytes_of(tensor: &Tensor) -> Result<u64> {
    let count = shape::checked_count(&tensor.shape).map_err(|error| error!(Format, "{}", error.0.1))?;
    Ok(shape::ceil_div(count * Type::of(tensor.ty)?.bits(), 8) as u64)
}

/// `held` is the field that JavaScript holds, and its size.
pub fn value(tensor: &Tensor, held: Option<(u32, u64)>) -> Result<Value> {
    convert(tensor, held).map_err(|error| error.about(format_args!("tensor \"{}\"", tensor.name)))
}

fn convert(tensor: &Tensor, held: Option<(u32, u64)>) -> Result<Value> {
    let (ty, expected, shape) = (Type::of(tensor.ty)?, bytes_of(tensor)?, &tensor.shape);
    let (count, bits, mut listed) = (shape::count(shape), ty.bits(), Vec::new());
    let mut add =
        |number: u64| listed.extend_from_slice(&number.to_le_bytes()[..(bits as usize).div_ceil(8)]);
    match ty {
        Type::F32 => tensor.floats.iter().for_each(|float| add(float.to_bits().into())),
        Type::F64 => tensor.doubles.iter().for_each(|bits| add(*bits)),
        Type::I64 => tensor.int64s.iter().for_each(|int| add(*int as u64)),
        Type::U32 | Type::U64 => tensor.uint64s.iter().for_each(|int| add(*int as u64)),
        _ => tensor.int32s.iter().for_each(|int| add(*int as u64)),
    }
    let bytes = if tensor.raw.is_empty() { &listed } else { &tensor.raw };
    let size = match (held, ty) {
        (Some((RAW, size)), _) | (Some((4, size)), Type::F32) | (Some((10, size)), Type::F64) => size,
        (Some(_), _) => 0,
        (None, _) => bytes.len() as u64,
    };
    if size != expected || held.is_some() && !bytes.is_empty() {
        bail!(Format, "it has {size} bytes, and {} {} calls for {expected}.", ty.name(), Listed(shape));
    }
    let mut bound = f64::INFINITY;
    if held.is_none() && size <= SMALL_BYTES && (!ty.is_float() || count <= MOST_FLOATS_ON_HOST) {
        let word = |index: i64| {
            let element = bytes[(index * bits / 8) as usize..].iter().take((bits as usize).div_ceil(8));
            ty.word_of_bits(element.rfold(0, |bits, byte| bits << 8 | u64::from(*byte)) >> (index * bits % 8))
        };
        let value = Value::host(ty, shape, (0..count).map(word).collect());
        if ty == Type::U64 && value.bound >= i64::MAX as f64 {
            bail!(OutOfRange, "a uint64 passes 2^63.");
        } else if count <= if bits < 32 { MOST_FLOATS_ON_HOST } else { MOST_ON_HOST } {
            return Ok(value);
        }
        bound = value.bound;
    }
    let bytes = if held.is_some() { Arg::Undefined } else { Arg::Bytes(bytes) };
    if bits >= 8 {
        return Ok(
            Value::call(ty, args![Arg::Host, "upload", ty.name(), ty.dtype(), shape, bytes])?.within(bound)
        );
    }
    let packed =
        Value::call(Type::U8, args![Arg::Host, "upload", "uint8", "uint8", &[size as i64][..], bytes])?;
    Ok(packed.unpacked(bits)?.part(0, 0, count)?.reshape(shape)?.cast(ty)?.within(bound))
}

/// Where the elements of an external tensor lie: the file, and the offset and the size in it.
pub fn place(tensor: &Tensor) -> Result<(String, u64, u64)> {
    let text = |key: &str| {
        let entry = tensor.external.iter().find(|entry| entry.key == key)?;
        Some(String::from_utf8_lossy(&entry.value).into_owned())
    };
    let (name, size) = (&tensor.name, bytes_of(tensor)?);
    let number = |key, default| text(key).map_or(Some(default), |text| text.parse::<u64>().ok());
    let (Some(location), Some(offset @ ..0x20_0000_0000_0000)) = (text("location"), number("offset", 0))
    else {
        bail!(Format, "tensor \"{name}\" is external, and does not say where.");
    };
    if ![Some(size), Some(0)].contains(&number("length", size)) {
        bail!(Format, "tensor \"{name}\" needs {size} bytes, and its external data has another length.");
    }
    let mut steps = Vec::new();
    let mut stays = !location.starts_with(['/', '\\']) && !location.contains(':');
    for step in location.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => stays &= steps.pop().is_some(),
            _ => steps.push(step),
        }
    }
    if !stays || steps.is_empty() {
        bail!(Format, "the external data of tensor \"{name}\" lies outside the model's folder.");
    }
    Ok((steps.join("/"), offset, size))
}
