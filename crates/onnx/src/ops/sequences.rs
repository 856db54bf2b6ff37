//! Sequences of tensors, which may lie within a model but not be its inputs or outputs.

use super::Call;
use super::shapes::parts;
use crate::error::Result;
use crate::shape;
use crate::value::Value;

operators! { OPERATORS:
    "SequenceEmpty" "0 dtype=type" |_| Ok(Value::list(Vec::new()));
    "SequenceConstruct" "1+" |n| n.rest(0).map(Value::list);
    "SequenceLength" "1" |n| Value::ints(&[n.x()?.items()?.len() as i64]).reshape(&[]);
    "SequenceAt" "2" |n| Ok(n.x()?.items()?[place(n, 1, 0)?].clone());
    "SequenceInsert" "2-3" insert;
    "SequenceErase" "1-2" erase;
    "SplitToSequence" "1-2 axis keepdims" split;
    "ConcatFromSequence" "1 axis new_axis" join;
}

/// The place in that input, which is the last by default. With `beyond` of 1, it may be the one after the last.
fn place(n: &Call<'_>, input: usize, beyond: i64) -> Result<usize> {
    let count = n.x()?.items()?.len() as i64;
    let given = n.int_input(input, count - 1 + beyond)?;
    if !(-count..count + beyond).contains(&given) {
        bail!(OutOfRange, "a sequence of {count} has no place {given}.");
    }
    Ok(if given < 0 { given + count } else { given } as usize)
}

fn insert(n: &Call<'_>) -> Result<Value> {
    // Each insertion copies the list.
    const MOST_ITEMS: usize = 1 << 14;
    let mut items = n.x()?.items()?.to_vec();
    if items.len() >= MOST_ITEMS {
        bail!(Limit, "a sequence may grow to at most {MOST_ITEMS} tensors.");
    }
    items.insert(place(n, 2, 1)?, n.input(1)?.clone());
    Ok(Value::list(items))
}

fn erase(n: &Call<'_>) -> Result<Value> {
    let mut items = n.x()?.items()?.to_vec();
    items.remove(place(n, 1, 0)?);
    Ok(Value::list(items))
}

fn split(n: &Call<'_>) -> Result<Value> {
    const MOST_PARTS: i64 = 1 << 16;
    let (x, axis) = (n.x()?, n.int("axis", 0));
    if let Some(sizes) = n.optional(1).filter(|sizes| sizes.rank() > 0) {
        return parts(x, axis, &sizes.read_ints()?).map(Value::list);
    }
    let (side, each, mut items) = (x.side(axis)?, n.int_input(1, 1)?, Vec::new());
    if each < 1 || side / each > MOST_PARTS {
        bail!(Limit, "a side of {side} in parts of {each} does not make at most {MOST_PARTS}.");
    }
    for part in 0..shape::ceil_div(side, each) {
        let keeps_axis = n.optional(1).is_some() || n.int("keepdims", 1) != 0;
        items.push(if keeps_axis {
            x.part(axis, part * each, each.min(side - part * each))?
        } else {
            x.at(axis, part)?
        });
    }
    Ok(Value::list(items))
}

fn join(n: &Call<'_>) -> Result<Value> {
    (if n.flag("new_axis") { Value::stack } else { Value::concat })(n.x()?.items()?, n.int("axis", 0))
}
