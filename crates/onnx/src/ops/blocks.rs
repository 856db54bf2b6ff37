//! Weights of a few bits each, in blocks that share a scale. Those of four bits become a `PackedMatrix` when the model
//! is loaded. Any others stay as they are stored, and are expanded for each product.

use super::Call;
use super::quantized::spread;
use crate::bridge::Arg;
use crate::error::Result;
use crate::shape;
use crate::types::Type::{F32, I4, I32, U8};
use crate::value::Value;

operators! { OPERATORS:
    "com.microsoft.MatMulNBits" "3-6 K N accuracy_level bits=2|4|8 block_size weight_prepacked=0" product;
    "com.microsoft.GatherBlockQuantized" "3-4 bits=2|4|8 block_size gather_axis quantize_axis" gather;
}

operators! { OWN:
    "PackMatMulNBits" "3-6" |n| Blocks::of_product(n)?.pack();
    "PackGatherBlockQuantized" "3-4" pack_table;
    "PackedMatMulNBits" "3-6" |n| linear(n, n.input(1)?);
    "PackedGatherBlockQuantized" "3-4" |n| Value::call(n.input(2)?.ty, args![n.x()?, "take", n.input(1)?.check_indices(n.x()?.side(0)?)?]);
}

/// A `PackedMatrix` has a scale for this many weights.
const PACKED_BLOCK: i64 = 32;

/// A matrix whose rows are cut into blocks.
struct Blocks {
    /// `[rows, bytes]`.
    bytes: Value,
    bits: i64,
    size: i64,
    /// `[rows, blocks]`.
    scales: Value,
    /// Likewise. None is the middle of the range.
    zeros: Option<Value>,
}

/// Zero points with the shape of `scales`, from bytes whose rows are each filled up to a whole byte.
fn unpacked_zeros(zeros: &Value, scales: &Value, bits: i64) -> Result<Value> {
    if zeros.ty != U8 {
        return zeros.reshape(&scales.shape);
    }
    let rows = zeros.reshape(&shape::spliced(&scales.shape, scales.axis(-1)?, &[-1]))?;
    rows.unpacked(bits)?.part(-1, 0, scales.side(-1)?)
}

impl Blocks {
    fn of_product(n: &Call<'_>) -> Result<Self> {
        let (rows, bits, size) = (n.int("N", 0), n.int("bits", 4), n.int("block_size", 0).max(1));
        let blocks = shape::ceil_div(n.int("K", 0), size);
        let bytes = n.input(1)?.reshape(&[rows, blocks.saturating_mul(size).saturating_mul(bits) / 8])?;
        let scales = n.input(2)?.reshape(&[rows, blocks])?;
        let zeros = n.optional(3).map(|zeros| unpacked_zeros(zeros, &scales, bits)).transpose()?;
        Ok(Self { bytes, bits, size, scales, zeros })
    }

    /// A failure leaves the node to be run as it is written.
    fn pack(&self) -> Result<Value> {
        let blocks = shape::share(self.bytes.side(1)? * 2, PACKED_BLOCK)?;
        if self.bits != 4 || self.size % PACKED_BLOCK != 0 {
            bail!(Unsupported, "");
        }
        let finer = |given: &Value| given.repeat(1, self.size / PACKED_BLOCK)?.part(1, 0, blocks);
        let (scales, zeros) = (finer(&self.scales)?, self.zeros.as_ref().map(finer).transpose()?);
        Value::call(F32, args![Arg::Host, "pack", &self.bytes, &scales, zeros.as_ref()])
    }
}

/// The weights' rows may go on to the end of a block.
fn linear(n: &Call<'_>, weights: &Value) -> Result<Value> {
    let x = n.x()?;
    if x.side(-1)? != n.int("K", 0) {
        bail!(InvalidArgument, "its rows have {} elements, and its weights' {}.", x.side(-1)?, n.int("K", 0));
    }
    let x = x.pad_axis(-1, [0, weights.side(1)? - x.side(-1)?], 0.0)?;
    Value::call(x.ty, args![&x, "linear", weights, n.optional(5)])
}

fn product(n: &Call<'_>) -> Result<Value> {
    let Blocks { bytes, bits, size, scales, zeros } = Blocks::of_product(n)?;
    let levels = bytes.unpacked(bits)?.part(1, 0, n.int("K", 0))?.cast(F32)?;
    // An input may say which block each column belongs to.
    let each = |given: &Value| {
        n.optional(4).map_or_else(|| spread(given, &levels, 1, size), |blocks| given.take(blocks, 1))
    };
    let zeros = zeros.as_ref().map_or(Ok(Value::scalar(F32, f64::from(1 << (bits - 1)))), each)?;
    linear(n, &levels.sub(&zeros)?.mul(&each(&scales)?)?)
}

/// How many bits of each element of a table are one level: a byte holds several, and an element of any other type one.
fn bits_of(n: &Call<'_>) -> Result<i64> {
    Ok(if n.x()?.ty == U8 { n.int("bits", 4) } else { n.x()?.ty.bits() })
}

/// A table's zero points. Without any, bytes have the middle of their range, and other types 0.
fn table_zeros(n: &Call<'_>) -> Result<Value> {
    match n.optional(3) {
        Some(zeros) => unpacked_zeros(zeros, n.input(2)?, bits_of(n)?)?.cast(I32),
        None => Value::full(
            I32,
            &n.input(2)?.shape,
            if n.x()?.ty == U8 { f64::from(1 << (bits_of(n)? - 1)) } else { 0.0 },
        ),
    }
}

fn pack_table(n: &Call<'_>) -> Result<Value> {
    let (mut bytes, mut zeros) = (n.x()?.clone(), table_zeros(n)?);
    if bytes.rank() != 2 || n.flag("gather_axis") || bytes.axis(n.int("quantize_axis", 1))? != 1 {
        bail!(Unsupported, "");
    } else if bytes.ty != U8 {
        let shift = if bytes.ty == I4 { 8.0 } else { 0.0 };
        let pairs = bytes.cast(I32)?.add(shift)?.splice(1, &[-1, 2])?;
        (bytes, zeros) = (pairs.at(2, 1)?.mul(16.0)?.add(&pairs.at(2, 0)?)?.cast(U8)?, zeros.add(shift)?);
    }
    let zeros =
        Some(zeros).filter(|_| n.optional(3).is_some() || !matches!(n.x().map(|x| x.ty), Ok(U8 | I4)));
    Blocks { bytes, bits: bits_of(n)?, size: n.int("block_size", 128), scales: n.input(2)?.clone(), zeros }
        .pack()
}

fn gather(n: &Call<'_>) -> Result<Value> {
    let (table, indices, scales) = (n.x()?, n.input(1)?, n.input(2)?);
    let (picked, cut) = (table.axis(n.int("gather_axis", 0))?, table.axis(n.int("quantize_axis", 1))?);
    // Only what is picked is expanded, unless the blocks lie along the same axis.
    let is_early = picked != cut;
    let early = |x: &Value| if is_early { x.take(indices, picked as i64) } else { Ok(x.clone()) };
    let axis = if picked < cut { cut + indices.rank() - 1 } else { cut } as i64;
    let levels = if table.ty == U8 { early(table)?.unpacked(bits_of(n)?)? } else { early(table)? };
    let each = |given: &Value| spread(&early(given)?, &levels, axis, n.int("block_size", 128).max(1));
    let all = levels.cast(I32)?.sub(&each(&table_zeros(n)?)?)?.mul(&each(scales)?)?;
    if is_early { Ok(all) } else { all.take(indices, picked as i64) }
}
