//! Attention: ONNX's own operator, the spelled-out form, and what all attentions share.

use super::norms::{by_rows, softmax};
use super::{Call, several};
use crate::error::Result;
use crate::shape;
use crate::types::Type::{Bool, F32, I32};
use crate::value::Value;

operators! { OPERATORS:
    "Attention" "3-7>4 is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision left_window_size right_window_size"
        standard;
}

operators! { OWN:
    "SpelledAttention" "7 scale axis flattens keeps guarded" spelled;
}

/// The options of `Tensor.attention`.
#[derive(Default)]
pub struct Attention {
    pub mask: Option<Value>,
    pub causal: bool,
    pub key_length: Option<Value>,
    pub scale: Option<f64>,
    pub window: Option<f64>,
    pub softcap: Option<f64>,
}

impl Attention {
    /// A scale or a cap of 0 is none.
    pub fn of(n: &Call<'_>) -> Self {
        let given = |name| Some(n.float(name, 0.0)).filter(|number| *number != 0.0);
        Self { scale: given("scale"), softcap: given("softcap"), ..Self::default() }
    }

    /// Adds a mask, which is true where a query attends, or floats to add to the scores.
    pub fn restrict(&mut self, mask: &Value) -> Result<()> {
        let hidden = Value::scalar(F32, f64::NEG_INFINITY);
        self.mask = Some(match &self.mask {
            None if mask.ty == Bool => mask.clone(),
            None => mask.cast(F32)?,
            Some(own) if own.ty == Bool && mask.ty == Bool => own.and(mask)?,
            Some(own) if own.ty == Bool => own.choose(&mask.cast(F32)?, &hidden)?,
            Some(own) if mask.ty == Bool => mask.choose(own, &hidden)?,
            Some(own) => own.add(mask)?,
        });
        Ok(())
    }

    /// All are `[batch, heads, length, dim]`.
    pub fn apply(&self, [q, k, v]: [&Value; 3]) -> Result<Value> {
        // Exporters repeat grouped heads, which would copy the whole cache several times over.
        if let (Some(keys), Some(values)) = (&k.distinct, &v.distinct)
            && let [heads @ (1..), others] =
                [(keys, k), (values, v)].map(|(once, all)| distinct_heads(once, all))
            && heads == others
        {
            let [k, v] = [(keys, k), (values, v)]
                .map(|(once, all)| once.reshape(&shape::spliced(&all.shape, 1, &[heads])));
            return self.apply([q, &k?, &v?]);
        }
        Value::call(
            q.ty,
            args![
                q,
                "attention",
                k,
                v,
                object! {
                    mask: self.mask.as_ref(),
                    causal: self.causal,
                    keyLength: self.key_length.as_ref(),
                    scale: self.scale,
                    window: self.window,
                    softcap: self.softcap,
                }
            ],
        )
    }
}

/// How many heads of `all` are left when it has only the matrices of `once`, or 0 if its batch entries share them.
fn distinct_heads(once: &Value, all: &Value) -> i64 {
    let times = all.count().checked_div(once.count()).filter(|times| *times > 0 && all.rank() == 4);
    times.filter(|times| all.shape[1] % times == 0).map_or(0, |times| all.shape[1] / times)
}

/// `[batch, length, heads · dim]` as `[batch, heads, length, dim]`. Any other shape is left as it is.
pub fn split_heads(x: &Value, heads: i64) -> Result<Value> {
    if x.rank() == 3 {
        x.splice(2, &[heads, shape::share(x.shape[2], heads)?])?.swap(1, 2)
    } else {
        Ok(x.clone())
    }
}

pub fn join_heads(x: &Value) -> Result<Value> {
    let [batch, heads, length, dim] = x.sides()?;
    x.swap(1, 2)?.reshape(&[batch, length, heads * dim])
}

pub fn appended(past: Option<&Value>, new: Value) -> Result<Value> {
    past.map_or(Ok(new.clone()), |past| Value::concat(&[past.clone(), new], 2))
}

/// How far each key lies after each query, where the first query is at `first`, of which a batch entry may have its own.
pub fn distances(queries: i64, keys: i64, first: &Value) -> Result<Value> {
    let places =
        Value::places(&[queries, 1])?.on_device()?.add(&first.cast(I32)?.reshape(&[-1, 1, 1, 1])?)?;
    Value::places(&[keys])?.sub(&places)
}

fn standard(n: &Call<'_>) -> Result<Value> {
    let (key_heads, mut attention) = (n.int("kv_num_heads", 0), Attention::of(n));
    let q = split_heads(n.x()?, n.int("q_num_heads", 0))?;
    let k = appended(n.optional(4), split_heads(n.input(1)?, key_heads)?)?;
    let v = appended(n.optional(5), split_heads(n.input(2)?, key_heads)?)?;
    let ([_, heads, queries, dim], [_, key_heads, keys, _]) = (q.sides()?, k.sides()?);
    if let Some(mask) = n.optional(3) {
        let fill = if mask.ty == Bool { 0.0 } else { f64::NEG_INFINITY };
        let mask = if mask.ty == Bool { mask.clone() } else { mask.cast(F32)? };
        let is_broadcast = n.opset < 24 && mask.side(-1)? == 1;
        attention.restrict(&mask.pad_axis(
            -1,
            [0, if is_broadcast { 0 } else { keys - mask.side(-1)? }],
            fill,
        )?)?;
    }
    let past = n.optional(4).map_or(Ok(0), |past| past.side(2))?;
    let (mut first, lengths) =
        (Value::ints(&[past]), n.optional(6).map(|lengths| lengths.cast(I32)).transpose()?);
    let (left, right) =
        (n.int("left_window_size", -1), if n.flag("is_causal") { 0 } else { n.int("right_window_size", -1) });
    // Our kernel lines the last query up with the last key, and then skips what lies after a query.
    attention.causal = right == 0 && !n.gives(3) && (lengths.is_some() || past + queries == keys);
    if let Some(lengths) = &lengths {
        first = lengths.sub(queries as f64)?;
        if n.gives(3) {
            attention.restrict(&Value::places(&[keys])?.less(&lengths.reshape(&[-1, 1, 1, 1])?)?)?;
        }
    }
    attention.key_length = lengths;
    if right >= 0 && !attention.causal {
        attention.restrict(
            &distances(queries, keys, &first)?.with("lessEqual", right.min(keys + queries) as f64)?,
        )?;
    }
    if left >= 0 {
        attention.restrict(
            &distances(queries, keys, &first)?.with("greaterEqual", -left.min(keys + queries) as f64)?,
        )?;
    }
    let result = attention.apply([&q, &k, &v])?;
    let result = if n.x()?.rank() == 3 { join_heads(&result)? } else { result };
    if !n.gives(3) {
        return several(&[&result, &k, &v]);
    }
    let (stage, shared) = (n.int("qk_matmul_output_mode", 0), k.repeat(1, shape::share(heads, key_heads)?)?);
    let mut scores =
        q.matmul(&shared.swap(2, 3)?)?.mul(attention.scale.unwrap_or(1.0 / (dim as f64).sqrt()))?;
    if let Some(cap) = attention.softcap.filter(|_| stage >= 1) {
        scores = scores.div(cap)?.unary("tanh")?.mul(cap)?;
    }
    if stage >= 2 {
        attention.restrict(&scores)?;
        scores = attention.mask.unwrap_or(scores);
    }
    if stage == 3 {
        scores = without_nan(&softmax(&scores, -1)?)?;
    }
    several(&[&result, &k, &v, &scores.cast(q.ty)?])
}

fn without_nan(x: &Value) -> Result<Value> {
    x.unary("isNaN")?.choose(&Value::scalar(x.ty, 0.0), x)
}

/// The inputs are q, the transposed k, v, a mask, what takes the place of the scores that a bool mask hides, and
/// factors of q and of k.
fn spelled(n: &Call<'_>) -> Result<Value> {
    let (mut operands, v, mut scale) =
        ([n.x()?.clone(), n.input(1)?.clone()], n.input(2)?, n.float("scale", 1.0));
    for (operand, factor) in operands.iter_mut().zip([n.optional(5), n.optional(6)]) {
        match factor.map(|factor| (factor, factor.known().filter(|_| factor.rank() <= 1))) {
            Some((_, Some(number))) => scale *= number,
            Some((factor, None)) => *operand = operand.mul(factor)?,
            None => {}
        }
    }
    let ([q, k], axis, mut mask) = (operands, n.int("axis", -1), n.optional(3).cloned());
    let fill = n.optional(4).map(|fill| fill.known().filter(|_| fill.rank() <= 1).unwrap_or(0.0));
    if let (Some(flags), Some(fill @ ..-1e30)) = (&mask, fill) {
        // So large a number swallows any score, and so may as well be added to it.
        let [kept, hidden] = [0.0, fill].map(|number| Value::scalar(F32, number));
        mask = Some(if n.flag("keeps") {
            flags.choose(&kept, &hidden)?
        } else {
            flags.choose(&hidden, &kept)?
        });
    }
    if let (rank @ (3 | 4), [batch @ .., queries, dim @ (1..)], [.., keys @ (1..)]) =
        (q.rank(), &q.shape[..], &k.shape[..])
        && q.ty.is_float()
        && (scale as f32).is_normal()
        && shape::axis(axis, rank)? == rank - 1
        && k.shape == [batch, &[*dim, *keys]].concat()
        && v.shape == [batch, &[*keys, v.side(-1)?]].concat()
        && let scores = [batch, &[*queries, *keys]].concat()
        && mask.as_ref().is_none_or(|it| {
            it.ty.is_float() && shape::broadcast(&it.shape, &scores).is_ok_and(|all| all == scores)
        })
    {
        let heads = |x: &Value| if rank == 3 { x.unsqueeze(0) } else { Ok(x.clone()) };
        let attention = Attention { mask, scale: Some(scale), ..Attention::default() };
        let result = attention.apply([&heads(&q)?, &heads(&k.swap(-1, -2)?)?, &heads(v)?])?;
        return result.reshape(&result.shape[4 - rank..])?.cast(v.ty);
    }
    let mut scores = q.matmul(&k)?.mul(scale)?;
    scores = match (n.optional(3), n.optional(4)) {
        (Some(flags), Some(fill)) if n.flag("keeps") => flags.choose(&scores, fill)?,
        (Some(flags), Some(fill)) => flags.choose(fill, &scores)?,
        (mask, _) => scores.plus(mask)?,
    };
    let weights = by_rows(&scores, axis, n.flag("flattens"), &softmax)?;
    if n.flag("guarded") { without_nan(&weights)? } else { weights }.cast(v.ty)?.matmul(v)
}
