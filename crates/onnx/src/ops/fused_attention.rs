//! The attentions that ONNX Runtime's optimiser and model builder write.

use super::attention::{Attention, appended, distances, join_heads, split_heads};
use super::indexing::written;
use super::quantized::scaled_product;
use super::rotary::rotate;
use super::shapes::parts;
use super::{Call, several};
use crate::error::Result;
use crate::shape::Listed;
use crate::types::Type::{F32, I32};
use crate::value::Value;

operators! { OPERATORS:
    "com.microsoft.Attention" "2-6>2 do_rotary=0 mask_filter_value num_heads past_present_share_buffer=0 qkv_hidden_sizes rotary_embedding_dim scale unidirectional"
        |n| projected(n, n.x()?.matmul(n.input(1)?)?, [3, 4, 5]);
    "com.microsoft.QAttention" "5-9>2 do_rotary=0 mask_filter_value num_heads past_present_share_buffer=0 scale unidirectional"
        |n| projected(n, scaled_product(n, [0, 1], [3, 4], [6, 7])?, [5, 8, 9]);
    "com.microsoft.MultiHeadAttention" "1-8>3 mask_filter_value num_heads scale unidirectional" multi_head;
    "com.microsoft.GroupQueryAttention" "1-11>3 causal=1 do_rotary k_norm_epsilon k_quant_type=NONE kv_cache_bit_width=0 q_norm_epsilon qk_norm_epsilon v_quant_type=NONE kv_num_heads local_window_size num_heads qk_output=0 rotary_interleaved scale sliding_window_cache=0 smooth_softmax=0|-1 softcap"
        grouped;
}

/// `padding` has a length for each batch entry, or those and then the starts, or a flag for each key.
fn masked(
    n: &Call<'_>,
    [q, k, v]: [&Value; 3],
    past: i64,
    padding: Option<&Value>,
    bias: Option<&Value>,
) -> Result<Value> {
    let ([batch, _, queries, _], keys, mut attention) = (q.sides()?, k.side(2)?, Attention::of(n));
    if let Some(padding) = padding {
        let places = Value::places(&[keys])?;
        let ends = |first| padding.part(0, first, batch)?.reshape(&[batch, 1, 1, 1]);
        let is_seen = match padding.shape[..] {
            [count] if count == batch => places.less(&ends(0)?)?,
            [count] if count == 2 * batch => {
                places.less(&ends(0)?)?.and(&places.with("greaterEqual", &ends(batch)?)?)?
            }
            [_, _] | [_, _, _] => padding.greater(0.0)?.reshape(&[batch, 1, -1, padding.side(-1)?])?,
            _ => bail!(Unsupported, "a mask of shape {} is not supported.", Listed(&padding.shape)),
        };
        let [seen, hidden] =
            [0.0, n.float("mask_filter_value", -10_000.0)].map(|number| Value::scalar(F32, number));
        attention.restrict(&is_seen.choose(&seen, &hidden)?)?;
    }
    bias.map(|bias| attention.restrict(bias)).transpose()?;
    attention.causal = n.flag("unidirectional") && past + queries == keys;
    if n.flag("unidirectional") && !attention.causal {
        attention.restrict(&distances(queries, keys, &Value::ints(&[past]))?.with("lessEqual", 0.0)?)?;
    }
    join_heads(&attention.apply([q, k, v])?)
}

/// `all` has the queries, the keys and the values, without their bias. `at` has the numbers of the inputs for the
/// padding, the past and the bias of the scores.
fn projected(n: &Call<'_>, all: Value, at: [usize; 3]) -> Result<Value> {
    let (all, heads) = (all.plus(n.optional(2))?.realized()?, n.int("num_heads", 0));
    let [padding, past, bias] = at.map(|input| n.optional(input));
    let thirds = [all.side(-1)? / 3; 3];
    let [q, k, v] = &parts(&all, -1, n.ints("qkv_hidden_sizes").unwrap_or(&thirds))?[..] else {
        bail!(Format, "qkv_hidden_sizes must be three.");
    };
    let with_past =
        |new, at| appended(past.map(|past| past.at(0, at)).transpose()?.as_ref(), split_heads(new, heads)?);
    let (k, v) = (with_past(k, 0)?, with_past(v, 1)?);
    let result = masked(n, [&split_heads(q, heads)?, &k, &v], k.side(2)? - q.side(1)?, padding, bias)?;
    if n.gives(1) { several(&[&result, &Value::stack(&[k, v], 0)?]) } else { Ok(result) }
}

fn multi_head(n: &Call<'_>) -> Result<Value> {
    let (heads, mut operands, mut start) = (n.int("num_heads", 0), Vec::new(), 0);
    for at in 0..3 {
        // All three may be packed in the first input, or the keys and the values in the second.
        let packed = (0..=at.min(1)).find(|input| n.optional(*input).is_some_and(|given| given.rank() == 5));
        let mut operand = match packed {
            Some(input) => join_heads(&n.input(input)?.at(3, (at - input) as i64)?.swap(1, 2)?)?,
            None => n.input(at)?.clone(),
        };
        if let Some(bias) = n.optional(3).filter(|_| operand.rank() == 3) {
            operand = operand.add(&bias.part(0, start, operand.shape[2])?)?;
            start += operand.shape[2];
        }
        operands.push(appended(n.optional(5 + at).filter(|_| at > 0), split_heads(&operand, heads)?)?);
    }
    let [q, k, v] = [&operands[0], &operands[1], &operands[2]];
    let past = n.optional(6).map_or(Ok(0), |past| past.side(2))?;
    several(&[&masked(n, [q, k, v], past, n.optional(4), n.optional(5))?, k, v])
}

/// Each batch entry has its own length, which stays on the GPU. The cache either grows, or has room to spare.
fn grouped(n: &Call<'_>) -> Result<Value> {
    let (total, given) = (n.input(6)?.read_int()?, n.x()?.clone().realized()?);
    let (heads, key_heads) = (n.int("num_heads", 0), n.int("kv_num_heads", 0));
    let [mut q, mut k, v] = match n.optional(1).filter(|k| k.count() > 0) {
        Some(k) => [
            split_heads(&given, heads)?,
            split_heads(&k.clone().realized()?, key_heads)?,
            split_heads(n.input(2)?, key_heads)?,
        ],
        None => {
            let all = split_heads(&given, heads.saturating_add(key_heads.saturating_mul(2)))?;
            [
                all.part(1, 0, heads)?,
                all.part(1, heads, key_heads)?,
                all.part(1, heads + key_heads, key_heads)?,
            ]
        }
    };
    let ([batch, _, queries, _], mut attention) = (q.sides()?, Attention::of(n));
    // A prompt starts at 0, and what pads it comes after it.
    let lengths = if total == queries {
        Value::full(I32, &[batch], total as f64)?
    } else {
        n.input(5)?.reshape(&[batch])?.add(1.0)?
    };
    let starts = lengths.sub(queries as f64)?;
    if n.flag("do_rotary") {
        let positions = match n.optional(9) {
            Some(positions) => positions.clone(),
            None => starts.unsqueeze(1)?.add(&Value::places(&[queries])?)?,
        };
        let tables = [&n.input(7)?.take(&positions, 0)?, &n.input(8)?.take(&positions, 0)?];
        let turn = |x| rotate(x, tables, None, tables[0].side(-1)?, n.flag("rotary_interleaved"));
        (q, k) = (turn(&q)?, turn(&k)?);
    }
    let cache = |past: Option<&Value>, new: Value| match past.filter(|past| past.count() > 0) {
        None => new.stored()?.realized(),
        Some(past) => written(past, total - past.side(2)?, &new, &starts, 2, false),
    };
    let (k, v) = (cache(n.optional(3), k)?, cache(n.optional(4), v)?);
    if let Some(bias) = n.optional(10) {
        attention.restrict(&bias.pad_axis(-1, [0, k.side(2)? - bias.side(-1)?], 0.0)?)?;
    }
    attention.window = Some(n.float("local_window_size", 0.0)).filter(|size| *size > 0.0);
    (attention.causal, attention.key_length) = (true, Some(lengths));
    several(&[&join_heads(&attention.apply([&q, &k, &v])?)?, &k, &v])
}
