//! Choosing kernels from the shape of the work and the kind of adapter.
//!
//! WebGPU does not say how large a GPU is. The thresholds aim to fill a large one, which costs a
//! small one little: it only gets somewhat smaller tiles and more lanes than it needs.

/// About how many threads keep a large GPU's memory busy.
const BUSY_THREADS: u32 = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Threads in a workgroup, unless a kernel sets its own: 256, or 128 on a device that has no more.
    pub threads: u32,
    /// Workgroup barriers are worth their cost. On software adapters they are far from it.
    pub barriers: bool,
    /// The most effort in one dispatch: well under the two seconds after which Windows resets a GPU, on the
    /// slowest that the adapter may be. One unit is four multiply-adds.
    pub effort: u64,
    /// `unpack2x16float` keeps subnormals, infinities and NaN, which WGSL does not promise.
    pub native_halves: bool,
    pub matrices: Option<Matrices>,
    /// Products may round their operands to float16, where that is faster.
    pub half: bool,
    /// Where not 0, these override the choice, for tests and for `prepare` with `tune`.
    pub tile: u32,
    pub lanes: u32,
    /// 1 is a thread for each query, 2 a workgroup, and 3 tiles.
    pub attention: u32,
    pub parts: u32,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            threads: 256,
            barriers: true,
            effort: 1 << 32,
            tile: 0,
            lanes: 0,
            attention: 0,
            parts: 0,
            native_halves: false,
            matrices: None,
            half: false,
        }
    }
}

/// A device's subgroup matrices: of float16 for operands, and of float32 for results.
#[derive(Clone, Copy, Debug)]
pub struct Matrices {
    /// They are square.
    pub side: u32,
    /// Threads in a subgroup.
    pub lanes: u32,
    /// The memory that a workgroup may have.
    pub bytes: u32,
}

impl Matrices {
    /// Whether the products fit a device with that many threads for a workgroup.
    pub fn fit(&self, threads: u32) -> bool {
        self.lanes <= 32 && 4 * self.lanes <= threads && self.side * 1280 <= self.bytes
    }
}

/// A variant of the tiled matmul.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Tile {
    /// Threads down and across.
    pub threads: [u32; 2],
    /// Blocks of 4 × 4 outputs for each thread, down and across.
    pub blocks: [u32; 2],
    /// How much of the inner axis is in workgroup memory at once.
    pub depth: u32,
    /// With 2, the next slice is stored while this one is read, which saves a barrier.
    pub stages: u32,
}

/// From the best for a large result to the best for a small one. All fit the default 16 KiB of
/// workgroup memory. More than 8 × 8 results a thread is 4% faster on an H200, but needs more
/// registers than integrated GPUs have.
pub const TILES: &[Tile] = &[
    Tile { threads: [8, 8], blocks: [2, 2], depth: 16, stages: 1 },
    Tile { threads: [8, 16], blocks: [2, 1], depth: 32, stages: 1 },
    Tile { threads: [8, 8], blocks: [1, 1], depth: 32, stages: 2 },
];

impl Tile {
    /// Outputs down and across.
    pub fn sides(&self) -> [u32; 2] {
        [0, 1].map(|side| 4 * self.threads[side] * self.blocks[side])
    }

    pub fn count(&self, batches: u32, m: u32, n: u32) -> u32 {
        let [down, across] = self.sides();
        batches * m.div_ceil(down) * n.div_ceil(across)
    }
}

impl Tuning {
    /// For an adapter, and the most threads that its device allows a workgroup.
    pub fn of(vendor: &str, software: bool, threads: u32) -> Self {
        let usual = Self::default();
        // These make no GPU as slow as a cheap phone's, and their large ones need long dispatches to fill them.
        let speed = match vendor {
            "nvidia" => 8,
            "amd" | "apple" => 4,
            _ => 1,
        };
        Self {
            barriers: !software,
            threads: if threads < 256 { 128 } else { 256 },
            effort: speed * usual.effort,
            native_halves: !software && matches!(vendor, "nvidia" | "amd" | "intel" | "apple"),
            ..usual
        }
    }

    /// How many of a kernel's workgroups one dispatch may have.
    pub fn groups_per_dispatch(&self, groups: u32, effort: u64) -> u32 {
        groups.div_ceil(effort.div_ceil(self.effort).clamp(1, u32::MAX.into()) as u32).max(1)
    }

    /// Threads to share each of `items` pieces of work that take `steps` loads, a power of two.
    /// Neighbouring lanes read neighbouring memory, so `least` of them are used if there is work.
    pub fn lanes(&self, items: u32, steps: u32, least: u32, most: u32) -> u32 {
        if !self.barriers {
            return 1;
        } else if self.lanes > 0 {
            return self.lanes.min(self.threads);
        }
        let wanted = (BUSY_THREADS / items.max(1)).max(least).min(steps.max(1)).min(most);
        wanted.next_power_of_two()
    }

    /// Into how many parts to cut a reduction that has `threads` threads of `steps` loads each.
    pub fn parts(&self, threads: u32, steps: u32) -> u32 {
        // A long serial sum also loses accuracy.
        let for_accuracy = steps.div_ceil(1024);
        // More parts need a second pass, which is worth it only if most of the GPU would be idle.
        let idle = self.barriers && steps > 32 && threads < BUSY_THREADS / 4;
        let for_speed = if idle { (BUSY_THREADS / threads.max(1)).min(steps / 8) } else { 1 };
        for_accuracy.max(for_speed).max(1)
    }

    /// Into how many parts to cut the inner axis of a product, so that a small result still fills the GPU.
    pub fn product_parts(&self, [batches, m, n, k]: [u32; 4]) -> u32 {
        if self.parts > 0 {
            return self.parts;
        } else if !self.barriers || k < 1024 {
            return 1;
        }
        let tiles = TILES[0].count(batches, m, n);
        match m.min(n) {
            // The thin kernel has lanes for that, up to a point.
            ..16 => (BUSY_THREADS / self.threads / (batches * m * n).div_ceil(16)).min(k / 8192),
            _ if tiles < 256 && u64::from(batches * m * n) * u64::from(k) >= 1 << 26 => {
                (1024 / tiles).min(k / 256)
            }
            _ if (256..512).contains(&tiles) && k >= 3072 => 1024_u32.div_ceil(tiles),
            _ => 1,
        }
    }

    /// None where the thin kernel is better: few rows or columns, or a small result of long sums.
    pub fn tile(&self, [batches, m, n, k]: [u32; 4]) -> Option<Tile> {
        if !self.barriers || self.lanes > 0 {
            return None;
        } else if self.tile > 0 {
            return TILES.get(self.tile as usize - 1).copied();
        }
        let outputs = batches * m * n;
        if m < 16 || (n <= 8 && k <= 32) || (outputs <= 1 << 16 && k >= 128) {
            return None;
        }
        let large_tiles = TILES[0].count(batches, m, n);
        Some(match large_tiles {
            _ if large_tiles < 128 || m.min(n) <= 32 => TILES[2],
            ..1024 => TILES[1],
            _ => TILES[0],
        })
    }
}
