//! Scaled dot-product attention, with a running softmax, so that no score is ever stored.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

/// A thread holds up to this many vectors of a query, and of a result. A longer query is read again
/// for each key, and a longer result is shared out in slices.
const MOST_QUADS: u32 = 16;

/// Each strided operand, and the members for its offset and strides.
const NAMES: [[&str; 2]; 4] = [
    ["q", "q0 q_batch q_head q_row q_step"],
    ["k", "k0 k_batch k_head k_row k_step"],
    ["v", "v0 v_batch v_head v_row v_step"],
    ["mask", "mask0 mask_batch mask_head mask_row mask_step"],
];

#[derive(Clone, Copy)]
pub struct AttentionProblem {
    /// Batches, heads, queries and keys.
    pub scores: [u32; 4],
    pub key_heads: u32,
    pub dim: u32,
    pub value_dim: u32,
    pub causal: bool,
    pub scale: f64,
}

/// Strided: q, k, v and perhaps a mask, each with four axes. Fused: perhaps each batch's number of keys.
/// The result is [batches, queries, heads, value_dim].
pub struct Attention {
    problem: AttentionProblem,
    workgroup_per_query: bool,
}

impl Attention {
    pub fn choose(problem: AttentionProblem, tuning: &Tuning) -> Self {
        let [batches, heads, queries, _] = problem.scores;
        Self { problem, workgroup_per_query: tuning.workgroup_per_query(queries, batches * heads * queries) }
    }
}

impl Kernel for Attention {
    fn label(&self) -> &'static str {
        "attention"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let AttentionProblem {
            scores: [batches, heads, queries, keys],
            key_heads,
            dim,
            value_dim,
            causal,
            scale,
        } = self.problem;
        for (at, (operand, [name, members])) in operands.strided.iter().zip(NAMES).enumerate() {
            recipe.reads_strided(name, operand, (at < 3).then_some(3));
            let stride = |axis: usize| operand.strides.axes[axis].stride;
            recipe.values(members, &[operand.strides.offset, stride(0), stride(1), stride(2), stride(3)]);
        }
        operands.fused.iter().for_each(|lengths| recipe.reads("lengths", lengths, false));
        let (quads, value_quads, wide) =
            (dim.div_ceil(4), value_dim.div_ceil(4), value_dim.is_multiple_of(4));
        let slices = value_quads.div_ceil(MOST_QUADS);
        let items = batches * heads * queries * slices;
        // Whether a slice has threads or turns for more vectors than are left.
        let spills = !value_quads.is_multiple_of(MOST_QUADS) && (self.workgroup_per_query || slices > 1);
        // It does half as much arithmetic in a given time as a matmul, at best.
        recipe.effort = (u64::from(items) * u64::from(keys))
            .saturating_mul((dim / 2 + 2 * value_quads.min(MOST_QUADS)).into());
        recipe.writes(F32, wide);
        recipe.constants(&[
            ("MASKED", (operands.strided.len() > 3).into()),
            ("BOUNDED", operands.fused.len() as u32),
            ("WIDE", wide.into()),
            ("SPILLS", spills.into()),
            ("RAGGED", (dim % 4).min(1)),
            ("HELD", if quads <= MOST_QUADS { quads } else { 0 }),
        ]);
        let scale = F32.register_bits(scale);
        recipe.values(
            "heads sharing queries keys dim value_dim slices causal scale",
            &[heads, heads / key_heads, queries, keys, dim, value_dim, slices, causal.into(), scale],
        );
        recipe.include(wgsl!("attention/query.wgsl"));
        if self.workgroup_per_query {
            let groups = recipe.lanes(recipe.threads, false, items);
            recipe.run(wgsl!("attention/single.wgsl"), groups);
        } else {
            recipe.constants(&[("QUADS", value_quads.min(MOST_QUADS))]);
            recipe.run_each(wgsl!("attention/many.wgsl"), items);
        }
    }
}
