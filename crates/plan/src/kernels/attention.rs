//! Scaled dot-product attention, with a running softmax, so that no score is ever stored.

use super::{Kernel, Operands};
use crate::DType::F32;
use crate::shader::{Recipe, wgsl};
use crate::tuning::Tuning;

/// A thread holds up to this many vectors of a query, and of a result. A longer query is read again
/// for each key, and a longer result is shared out in slices.
const MOST_QUADS: u32 = 16;
/// The queries and the keys of a tile.
const TILE: u32 = 64;
/// About how many workgroups keep a large GPU busy.
const BUSY_GROUPS: u32 = 768;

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
    /// A number on the GPU says how many of the keys count.
    pub bounded: bool,
    pub scale: f64,
}

/// What works on one slice of the results of one part of the keys.
#[derive(Clone, Copy, PartialEq)]
enum Variant {
    ThreadPerQuery,
    WorkgroupPerQuery,
    Tiled,
}

/// Strided: q, k, v and perhaps a mask, each with four axes. Fused: each batch's number of keys, if bounded.
/// The result is [parts, batches, queries, heads, value_dim]. With several parts, the second buffer gets two
/// numbers for each query of each, and [`Attention::join`] must follow.
pub struct Attention {
    problem: AttentionProblem,
    variant: Variant,
    pub parts: u32,
}

impl Attention {
    pub fn choose(problem: AttentionProblem, tuning: &Tuning) -> Self {
        let [batches, heads, queries, keys] = problem.scores;
        let (all, sharers) = (batches * heads * queries, heads / problem.key_heads * queries);
        let variant = match tuning.attention {
            _ if !tuning.barriers => Variant::ThreadPerQuery,
            1 => Variant::ThreadPerQuery,
            2 => Variant::WorkgroupPerQuery,
            3 => Variant::Tiled,
            // Tiles pay if they are full enough, or if several queries share the reading of many keys.
            _ if sharers >= 16 && all > 256 && keys > 8 => Variant::Tiled,
            _ if sharers >= 4 && keys >= 256 && u64::from(all) * u64::from(keys) >= 1 << 17 => Variant::Tiled,
            _ if keys > 32 || all <= 16384 => Variant::WorkgroupPerQuery,
            _ => Variant::ThreadPerQuery,
        };
        let mut kernel = Self { problem, variant, parts: 1 };
        // Joining the parts is a dispatch more. A cache is seldom full, so it must be longer to pay for that.
        let long = keys >= if problem.bounded { 4096 } else { 1024 };
        let wanted = if long { (BUSY_GROUPS / kernel.items()).min(keys / 128).min(64) } else { 1 };
        if variant != Variant::ThreadPerQuery {
            kernel.parts = if tuning.parts > 0 { tuning.parts } else { wanted.max(1) };
        }
        kernel
    }

    /// The slices of a result, and the vectors in each.
    fn slices(&self) -> [u32; 2] {
        let quads = self.problem.value_dim.div_ceil(4);
        match self.variant {
            Variant::Tiled => [quads.div_ceil(32), quads.div_ceil(quads.div_ceil(32)).next_multiple_of(8)],
            Variant::WorkgroupPerQuery => [quads.div_ceil(MOST_QUADS), MOST_QUADS],
            Variant::ThreadPerQuery => [quads.div_ceil(MOST_QUADS), quads.min(MOST_QUADS)],
        }
    }

    /// Threads or workgroups.
    fn items(&self) -> u32 {
        let AttentionProblem { scores: [batches, heads, queries, _], key_heads, .. } = self.problem;
        let tiles = key_heads * (heads / key_heads * queries).div_ceil(TILE);
        batches
            * self.slices()[0]
            * self.parts
            * if self.variant == Variant::Tiled { tiles } else { heads * queries }
    }

    pub fn join(&self, tuning: &Tuning) -> JoinAttention {
        let AttentionProblem { scores: [batches, heads, queries, _], value_dim, .. } = self.problem;
        let items = batches * heads * queries * value_dim;
        let lanes = tuning.lanes(items, self.parts.div_ceil(2), 1, tuning.threads / 8);
        JoinAttention { items, value_dim, parts: self.parts, lanes }
    }
}

impl Kernel for Attention {
    fn label(&self) -> &'static str {
        "attention"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let AttentionProblem { scores, key_heads, dim, value_dim, causal, bounded, scale } = self.problem;
        let ([batches, heads, queries, keys], [slices, slice_quads]) = (scores, self.slices());
        for (at, (operand, [name, members])) in operands.strided.iter().zip(NAMES).enumerate() {
            recipe.reads_strided(name, operand, (at < 3).then_some(3));
            let stride = |axis: usize| operand.strides.axes[axis].stride;
            recipe.values(members, &[operand.strides.offset, stride(0), stride(1), stride(2), stride(3)]);
        }
        operands.fused.iter().for_each(|lengths| recipe.reads("lengths", lengths, false));
        let (quads, wide, tiled) =
            (dim.div_ceil(4), value_dim.is_multiple_of(4), self.variant == Variant::Tiled);
        // A tile takes its queries and keys up to eight vectors at a time.
        let (turns, turn_quads) =
            if tiled { (quads.div_ceil(8), quads.div_ceil(quads.div_ceil(8))) } else { (1, quads) };
        let pairs = u64::from(batches * heads * queries * slices) * u64::from(keys);
        recipe.effort = pairs.saturating_mul(u64::from(quads + slice_quads) * if tiled { 1 } else { 4 });
        recipe.writes(F32, wide);
        if self.parts > 1 {
            recipe.writes_to("kept", 1, F32, false);
        }
        recipe.constants(&[
            ("MASKED", (operands.strided.len() > 3).into()),
            ("BOUNDED", bounded.into()),
            ("PARTED", (self.parts > 1).into()),
            ("WIDE", wide.into()),
            ("WIDTH", 4 * slice_quads),
            ("SPILLS", (slices * slice_quads > value_dim.div_ceil(4)).into()),
            ("RAGGED", (4 * turns * turn_quads > dim).into()),
            ("HELD", if quads <= MOST_QUADS && !tiled { quads } else { 0 }),
        ]);
        let (sharing, scale) = (heads / key_heads, F32.register_bits(scale));
        recipe.values(
            "batches heads sharing queries keys dim value_dim slices parts causal scale",
            &[
                batches,
                heads,
                sharing,
                queries,
                keys,
                dim,
                value_dim,
                slices,
                self.parts,
                causal.into(),
                scale,
            ],
        );
        recipe.include(wgsl!("attention/query.wgsl"));
        match self.variant {
            Variant::ThreadPerQuery => {
                recipe.constants(&[("QUADS", slice_quads)]);
                recipe.run_each(wgsl!("attention/many.wgsl"), self.items());
            }
            Variant::WorkgroupPerQuery => {
                let groups = recipe.lanes(recipe.threads, false, self.items());
                recipe.run(wgsl!("attention/single.wgsl"), groups);
            }
            Variant::Tiled => {
                recipe.threads = 128;
                recipe.constants(&[("SLICES", turns), ("QUADS", turn_quads), ("VECTORS", slice_quads / 8)]);
                recipe.run(wgsl!("attention/tiled.wgsl"), self.items());
            }
        }
    }
}

/// Fused: the two buffers that [`Attention`] wrote.
pub struct JoinAttention {
    items: u32,
    value_dim: u32,
    parts: u32,
    lanes: u32,
}

impl Kernel for JoinAttention {
    fn label(&self) -> &'static str {
        "attention"
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        recipe.reads("results", &operands.fused[0], false);
        recipe.reads("weights", &operands.fused[1], false);
        recipe.writes(F32, false);
        recipe.values("items value_dim parts", &[self.items, self.value_dim, self.parts]);
        let groups = recipe.lanes(self.lanes, true, self.items);
        recipe.run(wgsl!("attention/join.wgsl"), groups);
    }
}
