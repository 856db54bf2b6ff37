//! The rule of attention. It computes the scores again, for a bounded block of queries at a time.

use super::rules::Rule;
use super::step::Step;
use super::terms::{A, B, C, G, Term, Y, number, places};
use crate::tensor::DType::Bool;
use crate::tensor::value::Value;
use crate::tensor::{AttentionOptions, Tensor};
use sluice_base::prelude::*;
use sluice_error::Result;

/// In a block, unless one query has more.
const MOST_SCORES: u32 = 1 << 23;

pub fn attention([q, k, v]: [&Value; 3], options: &AttentionOptions) -> Result<Value> {
    let [mask, lengths] =
        [&options.mask, &options.key_length].map(|given| given.as_ref().map(|given| &given.0));
    let mut inputs = vec![q, k, v];
    inputs.extend(mask);
    inputs.extend(lengths);
    let plain = AttentionOptions { mask: None, key_length: None, ..*options };
    Step::Attention(plain, mask.is_some()).run(&inputs, &[])
}

pub(super) fn forward(inputs: &[&Value], options: &AttentionOptions, masked: bool) -> Result<Value> {
    let given = |at: usize| inputs.get(at).map(|value| Tensor((*value).clone()));
    let (mask, key_length) = if masked { (given(3), given(4)) } else { (None, given(3)) };
    inputs[0].attention(inputs[1], inputs[2], &AttentionOptions { mask, key_length, ..*options })
}

impl Rule<'_> {
    pub fn attention(&mut self, options: &AttentionOptions, masked: bool) {
        let (&[batches, heads, queries, dim], &[_, groups, keys @ (1..), width]) =
            (self.shape(0), self.shape(2))
        else {
            return;
        };
        let (mask, bounded) = (Term(5), self.inputs.len() > 3 + usize::from(masked));
        let scale = options.scale.unwrap_or(1.0 / f64::from(dim).sqrt()) as f32;
        let (key, mut length, mut k, mut v) = (places(&[keys]), number(keys as f32), B, C);
        if bounded {
            let lengths = Term(self.inputs.len() + 1);
            length = length.minimum(lengths.shaped(&[lengths.value().count(), 1, 1, 1]));
            // What lies past the length may be NaN.
            let counts = key.shaped(&[keys, 1]).less(length);
            (k, v) = (counts.pick(k, 0.0), counts.pick(v, 0.0));
        }
        let (k, v, slope) = (k.settled(), v.settled(), G.settled());
        // The mean of the gradients of a query's weights, by those weights.
        let means = (slope * Y).sum(-1);
        let (dk, dv) = (number(0.0), number(0.0));
        let (mut of_queries, mut of_mask) = (Vec::new(), Vec::new());
        let most = (MOST_SCORES / (batches * heads).saturating_mul(keys)).max(1);
        let block = queries.div_ceil(queries.div_ceil(most));
        for start in (0..queries).step_by(block as usize) {
            let (size, dq, dmask) = (block.min(queries - start), number(0.0), number(0.0));
            // No query of a causal block sees a key past its last one's.
            let used = if options.causal && !bounded {
                keys.saturating_sub(queries - start - size).max(1)
            } else {
                keys
            };
            let (key, k, v) = (key.part(0, 0, used), k.part(2, 0, used), v.part(2, 0, used));
            let shape = [batches, heads, size, used];
            // The queries of all the heads that share keys are the rows of one matrix.
            let rows = |last: u32| [batches, groups, heads / groups * size, last];
            let (q, slope) =
                (A.part(2, start, size).shaped(&rows(dim)), slope.part(2, start, size).shaped(&rows(width)));

            let (mut scores, mut cap_slope) = (q.matmul(k.t()).shaped(&shape) * scale, None);
            if let Some(cap) = options.softcap {
                let bent = (scores / cap as f32).tanh().settled();
                (scores, cap_slope) = (bent * cap as f32, Some((bent * bent).rest()));
            }
            let ahead = key - (length - (queries - start) as f32) - places(&[size, 1]);
            let mut seen = if options.causal { ahead.less_equal(0.0) } else { key.less(length) };
            if let Some(window) = options.window {
                seen = seen * ahead.abs().less(window as f32);
            }
            if masked {
                let own =
                    mask.broadcast(&[batches, heads, queries, keys]).part(2, start, size).part(3, 0, used);
                if mask.value().dtype() == Bool {
                    seen = seen * own;
                } else {
                    (scores, seen) = (scores + own, seen * own.not_equal(f32::NEG_INFINITY));
                }
            }
            let mut weights =
                seen.pick(scores, f32::NEG_INFINITY).settled().then(&|scores| scores.softmax(-1));
            if masked || bounded || queries > keys {
                // A query may see no key.
                weights = seen.pick(weights, 0.0).settled();
            }

            let dscores = weights * (slope.matmul(v.t()).shaped(&shape) - means.part(2, start, size));
            if self.wants(3) {
                let mut sides = [1, 1, size, 1];
                for (axis, side) in
                    (0..4).rev().zip(self.shape(3).iter().rev()).filter(|(axis, _)| *axis != 2)
                {
                    sides[axis] = *side;
                }
                dmask.set(dscores.settled().placed(3, 0, keys).fit(&sides));
            }
            let dscores = (cap_slope.map_or(dscores, |cap_slope| dscores * cap_slope) * scale)
                .settled()
                .shaped(&rows(used));
            if self.wants(0) {
                dq.set(dscores.matmul(k).shaped(&[batches, heads, size, dim]).settled());
            }
            for (at, total, left, right) in [(1, dk, dscores, q), (2, dv, weights.shaped(&rows(used)), slope)]
            {
                if self.wants(at) {
                    total.set((total + left.t().matmul(right).placed(2, 0, keys)).settled());
                }
            }
            dmask.end();
            of_queries.push(dq);
            of_mask.push(dmask);
        }
        self.give(1, dk);
        self.give(2, dv);
        for (at, blocks) in [(0, of_queries), (3, of_mask)] {
            if self.wants(at) {
                self.give(at, joined(&blocks));
            }
        }
    }
}

/// Along the axis of the queries.
fn joined(blocks: &[Term]) -> Term {
    if let [whole] = blocks {
        return *whole;
    }
    G.then(&|any| {
        let values: Vec<Value> = blocks.iter().map(|block| block.value()).collect();
        Value::concat(any.gpu(), &values.iter().collect::<Vec<_>>(), 2)
    })
}
