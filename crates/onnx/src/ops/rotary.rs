//! Rotary embeddings: the operators, and the rotation of halves in one that is spelled out.

use super::Call;
use super::attention::{join_heads, split_heads};
use crate::error::Result;
use crate::shape::{self, Listed};
use crate::types::Type::I32;
use crate::value::Value;

operators! { OPERATORS:
    "RotaryEmbedding" "3-4 interleaved num_heads rotary_embedding_dim" |n| rotary(n, [n.input(1)?, n.input(2)?], n.optional(3));
    "com.microsoft.RotaryEmbedding" "4 interleaved is_packed_batching=0 num_heads rotary_embedding_dim scale=1" rotary_from;
}

operators! { OWN:
    "Halves" "2 axis" halves;
}

/// Turns the first elements of each head of `[batch, heads, length, dim]` by angles whose cosines and sines are
/// `[batch, length, pairs]`, or the rows of such tables at `positions`. It is all views, so it joins what reads it.
pub fn rotate(
    x: &Value,
    tables: [&Value; 2],
    positions: Option<&Value>,
    pairs: i64,
    interleaved: bool,
) -> Result<Value> {
    let [_, _, length, dim] = x.sides()?;
    let (split, across) = if interleaved { ([pairs, 2], 4) } else { ([2, pairs], 3) };
    let spread = |table: &Value| {
        let rows = positions.map_or(Ok(table.clone()), |positions| table.take(positions, 0))?;
        rows.part(-1, 0, pairs)?.reshape(&[-1, 1, length, pairs])?.unsqueeze(across)
    };
    let halves = x.part(3, 0, pairs.saturating_mul(2))?.splice(3, &split)?;
    let signs = Value::places(&[2])?.on_device()?.mul(2.0)?.sub(1.0)?.along(across, &halves)?;
    let turned = halves.flip(across)?.mul(&spread(tables[1])?.mul(&signs)?)?;
    let turned =
        halves.mul(&spread(tables[0])?)?.add(&turned)?.reshape(&shape::spliced(&x.shape, 3, &[2 * pairs]))?;
    Value::concat(&[turned, x.part(3, 2 * pairs, dim - 2 * pairs)?], 3)
}

/// `Concat`, as a spelled-out rotation has it. Two parts of one shape are chosen between, which joins what reads them.
fn halves(n: &Call<'_>) -> Result<Value> {
    let (a, b, axis) = (n.x()?, n.input(1)?, n.int("axis", 1));
    if (&a.shape, a.ty) != (&b.shape, b.ty) || a.rank() > 4 || a.words().is_some() {
        return Value::concat(&n.rest(0)?, axis);
    }
    let axis = a.axis(axis)?;
    let shape = shape::spliced(&a.shape, axis, &[2 * a.shape[axis]]);
    let (a, b) = (a.unsqueeze(axis as i64)?, b.unsqueeze(axis as i64)?);
    Value::places(&[2])?.on_device()?.along(axis as i64, &a)?.choose(&b, &a)?.reshape(&shape)
}

fn rotary(n: &Call<'_>, tables: [&Value; 2], positions: Option<&Value>) -> Result<Value> {
    let (given, width) = (n.x()?, tables[0].side(-1)?);
    let heads =
        if n.flag("num_heads") { n.int("num_heads", 0) } else { given.side(-1)? / (2 * width).max(1) };
    // A product cannot be read twice by one kernel.
    let x = split_heads(&given.clone().realized()?, heads)?;
    let pairs =
        if n.flag("rotary_embedding_dim") { n.int("rotary_embedding_dim", 0) } else { x.side(3)? } / 2;
    let turned = rotate(&x, tables, positions, pairs, n.flag("interleaved"))?;
    if given.rank() == 3 { join_heads(&turned) } else { Ok(turned) }
}

/// One position is that of the first token.
fn rotary_from(n: &Call<'_>) -> Result<Value> {
    let (given, length) = (n.input(1)?, n.x()?.side(-2)?);
    let positions = match given.count() {
        1 => given.cast(I32)?.add(&Value::places(&[length])?)?,
        _ if given.side(-1)? == length => given.clone(),
        _ => bail!(
            InvalidArgument,
            "positions of shape {} do not go with {length} tokens.",
            Listed(&given.shape)
        ),
    };
    rotary(n, [n.input(2)?, n.input(3)?], Some(&positions))
}
