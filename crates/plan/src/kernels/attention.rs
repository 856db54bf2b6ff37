//! Scaled dot-product attention, with a running softmax, so that no score is ever stored.

use super::{FEW_ROWS, Kernel, Operands};
use crate::DType::{F32, U32};
use crate::layout::Strides;
use crate::program::Strided;
use crate::shader::{Feed, Recipe, wgsl};
use crate::tuning::{Matrices, Tuning};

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
    /// A query sees only keys that are nearer than this.
    pub window: Option<u32>,
    pub softcap: Option<f64>,
    /// q, k and v are all float16.
    pub halves: bool,
}

/// What works on one slice of the results of one part of the keys.
#[derive(Clone, Copy)]
enum Variant {
    ThreadPerQuery,
    WorkgroupPerQuery,
    Tiled,
    /// A round takes `blocks` matrices of keys. If `split`, each weight is two halves.
    Matrices {
        matrices: Matrices,
        blocks: u32,
        split: bool,
    },
}

/// Strided: q, k, v and perhaps a mask, each with four axes. Fused: each batch's number of keys, if bounded.
/// If it `computes` q, that is instead the last of the fused.
/// The result is [parts, batches, queries, heads, value_dim]. With several parts, the second buffer gets two
/// numbers for each query of each, and [`Attention::join`] must follow.
pub struct Attention {
    problem: AttentionProblem,
    variant: Variant,
    pub parts: u32,
    pub computes: bool,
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
            _ if sharers >= 8 && keys >= 256 && u64::from(all) * u64::from(keys) >= 1 << 17 => Variant::Tiled,
            _ if keys > 32 || all <= 16384 => Variant::WorkgroupPerQuery,
            _ => Variant::ThreadPerQuery,
        };
        let mut kernel = Self { problem, variant, parts: 1, computes: false };
        if let (Variant::Tiled, Some(matrices), true) =
            (variant, tuning.matrices, problem.halves || tuning.half)
        {
            kernel = kernel.on_matrices(matrices, !tuning.half).unwrap_or(kernel);
        }
        // Joining the parts is a dispatch more. A cache is seldom full, so it must be longer to pay for that.
        let long = keys >= if problem.bounded { 4096 } else { 1024 };
        let wanted = if long { (BUSY_GROUPS / kernel.items()).min(keys / 128).min(64) } else { 1 };
        if !matches!(variant, Variant::ThreadPerQuery) {
            kernel.parts = if tuning.parts > 0 { tuning.parts } else { wanted.max(1) };
        }
        kernel
    }

    /// Whether it can compute its queries itself, and so save a dispatch.
    pub fn may_compute(&self) -> bool {
        let AttentionProblem { scores: [batches, _, queries, _], dim, .. } = self.problem;
        self.rows().is_none() && batches * queries <= FEW_ROWS && dim.is_multiple_of(4) && dim <= 256
    }

    /// None if its queries do not fit a subgroup's registers, or its keys a workgroup's memory.
    fn on_matrices(&self, matrices: Matrices, split: bool) -> Option<Self> {
        let sharers = matrices.lanes / matrices.side;
        [4, 2]
            .into_iter()
            .filter(|blocks| self.problem.dim <= 256 && (1..=*blocks).contains(&sharers))
            .find_map(|blocks| {
                let kernel = Self { variant: Variant::Matrices { matrices, blocks, split }, ..*self };
                (16 * kernel.entries(matrices.side, blocks)[2] + 32 <= matrices.bytes).then_some(kernel)
            })
    }

    /// Entries of 16 bytes in a key, in a slice of a value, and in the workgroup memory of `matrices.wgsl`.
    fn entries(&self, side: u32, blocks: u32) -> [u32; 3] {
        let (key, value) = (self.problem.dim.next_multiple_of(side) / 8, self.slices()[1] / 2);
        let in_a_round = blocks * side * (key.max(value) + 1) + side * (blocks * side + 4 + side);
        [key, value, in_a_round.max(4 * side * (key.max(2 * value) + 1))]
    }

    /// The queries of a tile.
    fn rows(&self) -> Option<u32> {
        match self.variant {
            Variant::Tiled => Some(TILE),
            Variant::Matrices { matrices, .. } => Some(4 * matrices.side),
            _ => None,
        }
    }

    /// The slices of a result, and the vectors in each.
    fn slices(&self) -> [u32; 2] {
        let quads = self.problem.value_dim.div_ceil(4);
        let of_tiles = |step| [quads.div_ceil(32), quads.div_ceil(quads.div_ceil(32)).next_multiple_of(step)];
        match self.variant {
            Variant::Tiled => of_tiles(8),
            Variant::Matrices { .. } => of_tiles(4),
            Variant::WorkgroupPerQuery => [quads.div_ceil(MOST_QUADS), MOST_QUADS],
            Variant::ThreadPerQuery => [quads.div_ceil(MOST_QUADS), quads.min(MOST_QUADS)],
        }
    }

    /// Threads or workgroups.
    fn items(&self) -> u32 {
        let AttentionProblem { scores: [batches, heads, queries, _], key_heads, .. } = self.problem;
        let each = key_heads * (heads / key_heads * queries).div_ceil(self.rows().unwrap_or(1));
        batches * self.slices()[0] * self.parts * each
    }

    fn add_operand(&self, at: usize, operand: &Strided<Feed>, recipe: &mut Recipe) {
        let ([name, members], strides) = (NAMES[at], &operand.strides);
        let in_entries = at < 3 && matches!(self.variant, Variant::Matrices { .. });
        let whole =
            in_entries && operand.has_whole_entries_along(3) && strides.axes[3].size.is_multiple_of(8);
        let words = whole.then(|| Strided { dtype: U32, ..operand.clone() });
        recipe.reads_strided(name, words.as_ref().unwrap_or(operand), (at < 3).then_some(3));
        add_strides(members, strides, recipe);
        if in_entries {
            recipe.word("X", name);
            recipe.constants(&[("WHOLE", whole.into())]);
            recipe.include(wgsl!("attention/entries.wgsl"));
        }
    }

    pub fn join(&self, tuning: &Tuning) -> JoinAttention {
        let AttentionProblem { scores: [batches, heads, queries, _], value_dim, .. } = self.problem;
        let items = batches * heads * queries * value_dim;
        let lanes = tuning.lanes(items, self.parts.div_ceil(2), 1, tuning.threads / 8);
        JoinAttention { items, value_dim, parts: self.parts, lanes }
    }
}

fn add_strides(members: &'static str, strides: &Strides, recipe: &mut Recipe) {
    let stride = |axis: usize| strides.axes[axis].stride;
    recipe.values(members, &[strides.offset, stride(0), stride(1), stride(2), stride(3)]);
}

impl Kernel for Attention {
    fn label(&self) -> &'static str {
        "attention"
    }

    fn keeps(&self) -> bool {
        self.parts > 1
    }

    fn describe(&self, operands: &Operands<'_>, recipe: &mut Recipe) {
        let AttentionProblem {
            scores,
            key_heads,
            dim,
            value_dim,
            causal,
            bounded,
            scale,
            window,
            softcap,
            ..
        } = self.problem;
        let ([batches, heads, queries, keys], [slices, slice_quads]) = (scores, self.slices());
        let (quads, wide, tiled) = (dim.div_ceil(4), value_dim.is_multiple_of(4), self.rows().is_some());
        // A tile takes its queries and keys up to eight vectors at a time.
        let (turns, turn_quads) = match self.variant {
            Variant::Tiled => (quads.div_ceil(8), quads.div_ceil(quads.div_ceil(8))),
            Variant::Matrices { matrices, .. } => (dim.div_ceil(matrices.side), matrices.side / 4),
            _ => (1, quads),
        };
        recipe.constants(&[("RAGGED", (4 * turns * turn_quads > dim).into())]);
        let first = usize::from(self.computes);
        for (at, operand) in (first..).zip(operands.strided) {
            self.add_operand(at, operand, recipe);
        }
        if bounded {
            recipe.reads("lengths", &operands.fused[0], false);
        }
        if self.computes {
            recipe.reads("q", &operands.fused[usize::from(bounded)], false);
            add_strides(NAMES[0][1], &Strides::contiguous(&[batches, heads, queries, dim]), recipe);
            let shared = matches!(self.variant, Variant::WorkgroupPerQuery);
            recipe.constants(&[("COMPUTED", dim), ("SHARED", shared.into())]);
        }
        let mask = operands.strided.get(3 - first);
        let pairs = u64::from(batches * heads * queries * slices) * u64::from(keys);
        recipe.effort = pairs.saturating_mul(u64::from(quads + slice_quads) * if tiled { 1 } else { 4 });
        recipe.writes(F32, wide);
        if self.parts > 1 {
            recipe.writes_to("kept", 1, F32, false);
        }
        recipe.constants(&[
            ("MASKED", mask.is_some().into()),
            ("BIASED", mask.is_some_and(|mask| mask.dtype.is_float()).into()),
            ("BOUNDED", bounded.into()),
            ("PARTED", (self.parts > 1).into()),
            ("WIDE", wide.into()),
            ("WIDTH", 4 * slice_quads),
            ("SPILLS", (slices * slice_quads > value_dim.div_ceil(4)).into()),
            ("WINDOWED", window.is_some().into()),
            ("CAPPED", softcap.is_some().into()),
            (
                "HELD",
                if quads <= MOST_QUADS && matches!(self.variant, Variant::ThreadPerQuery) {
                    quads
                } else {
                    0
                },
            ),
        ]);
        // How many keys a query sees after its own.
        let ahead = if causal { 0 } else { window.map_or(u32::MAX, |window| window - 1) };
        let [scale, cap] = [scale, softcap.unwrap_or(0.0)].map(|number| F32.register_bits(number));
        recipe.values("batches heads queries keys", &scores);
        recipe.values(
            "sharing dim value_dim slices parts ahead window scale cap",
            &[heads / key_heads, dim, value_dim, slices, self.parts, ahead, window.unwrap_or(0), scale, cap],
        );
        recipe.include(wgsl!("attention/query.wgsl"));
        if let Some(rows) = self.rows() {
            recipe.constants(&[("ROWS", rows)]);
            recipe.include(wgsl!("attention/tile.wgsl"));
        }
        match self.variant {
            Variant::ThreadPerQuery => {
                recipe.constants(&[("QUADS", slice_quads)]);
                recipe.run_each(wgsl!("attention/many.wgsl"), self.items());
            }
            Variant::WorkgroupPerQuery => {
                // With few workgroups, each must have more loads on their way.
                let each = if self.parts == 1 && keys > 256 { 8 } else { 4 };
                recipe.constants(&[
                    ("KEYS", each),
                    ("DEPTHS", dim.div_ceil(64).min(4)),
                    ("LONG", (dim > 256).into()),
                ]);
                recipe.run(wgsl!("attention/single.wgsl"), self.items());
            }
            Variant::Tiled => {
                recipe.threads = 128;
                recipe.constants(&[("SLICES", turns), ("QUADS", turn_quads), ("VECTORS", slice_quads / 8)]);
                recipe.run(wgsl!("attention/tiled.wgsl"), self.items());
            }
            Variant::Matrices { matrices: Matrices { side, lanes, .. }, blocks, split } => {
                let ([key, value, entries], own) = (self.entries(side, blocks), blocks * side * side / lanes);
                (recipe.threads, recipe.matrices) = (4 * lanes, true);
                recipe.effort /= 2;
                recipe.constants(&[
                    ("SIDE", side),
                    ("BLOCKS", blocks),
                    ("DEPTHS", turns),
                    ("COLUMNS", 4 * slice_quads / side),
                    ("KLOADS", (blocks * side * key).div_ceil(4 * lanes)),
                    ("VLOADS", (blocks * side * value).div_ceil(4 * lanes)),
                    ("QUADS", own / 4),
                    ("PAIRS", own / 8),
                    ("ENTRIES", entries),
                    ("SPLIT", split.into()),
                ]);
                recipe.run(wgsl!("attention/matrices.wgsl"), self.items());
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
