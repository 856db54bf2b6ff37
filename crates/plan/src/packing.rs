//! The formats of quantised weights, and how their blocks lie on the GPU.
//!
//! In a file a block has a body of whole 16-byte vectors and a head of a few bytes, so most bodies start
//! nowhere near a vector. On the GPU each **group** of eight blocks has its bodies first, and then its heads.
//! No bit changes, and the size stays that of the file. `shader/packed.wgsl` says what the bits mean.

use sluice_base::prelude::*;

/// A format of quantised weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packing(u8);

pub struct Format {
    pub name: &'static str,
    /// In a block.
    pub weights: u32,
    /// Vectors in a block's body, and halves of words in its head.
    pub(crate) body: u8,
    pub(crate) head: u8,
    /// Its flags for `packed.wgsl`, of which its name is another.
    pub(crate) traits: &'static str,
    /// What is taken from each stored level.
    pub(crate) zero: u8,
    /// A vector of nibbles holds two runs of 16 weights, which start this many runs apart.
    pub(crate) gap: u8,
}

const fn format(name: &'static str, weights: u32, sizes: [u8; 4], traits: &'static str) -> Format {
    let [body, head, zero, gap] = sizes;
    Format { name, weights, body, head, traits, zero, gap }
}

const FORMATS: [Format; 11] = [
    format("Q4_0", 32, [1, 1, 8, 1], ""),
    format("Q8_0", 32, [2, 1, 128, 1], "BYTES"),
    // ONNX's 4-bit weights, whose scale and offset need all of float32.
    format("Q4_F32", 32, [1, 4, 0, 1], "SINGLES SHIFTED"),
    format("Q4_1", 32, [1, 2, 0, 1], "SHIFTED"),
    format("Q5_0", 32, [1, 3, 16, 1], "FIFTH"),
    format("Q5_1", 32, [1, 4, 0, 1], "FIFTH SHIFTED"),
    format("Q4_K", 256, [9, 0, 0, 2], "NESTED SHIFTED"),
    format("Q5_K", 256, [11, 0, 0, 2], "NESTED SHIFTED"),
    format("Q6_K", 256, [13, 1, 32, 4], ""),
    format("IQ4_NL", 32, [1, 1, 128, 1], "TABLE"),
    format("IQ4_XS", 256, [8, 4, 128, 1], "TABLE"),
];

impl Packing {
    pub const Q4_0: Self = Self(0);
    pub const Q8_0: Self = Self(1);
    pub const Q4_F32: Self = Self(2);
    const Q6_K: Self = Self(8);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..FORMATS.len() as u8).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|packing| packing.format().name == name)
    }

    /// From 1, or 0 for none.
    pub fn number(packing: Option<Self>) -> u8 {
        packing.map_or(0, |packing| packing.0 + 1)
    }

    pub fn format(self) -> &'static Format {
        &FORMATS[usize::from(self.0)]
    }

    pub fn block_bytes(self) -> u32 {
        16 * u32::from(self.format().body) + 2 * u32::from(self.format().head)
    }

    /// What `count` weights take on the GPU.
    pub fn bytes_of(self, count: u32) -> u64 {
        u64::from(count.div_ceil(8 * self.format().weights)) * u64::from(8 * self.block_bytes())
    }

    /// Whether its blocks lie on the GPU as they do in a file.
    pub fn is_plain(self) -> bool {
        self.format().head == 0
    }

    /// Appends the groups of a file's `blocks` to `out`. Zeros fill the last one.
    // In a build for size, each range and iterator adapter is a call, which costs more than a block does.
    pub fn regroup(self, blocks: &[u8], out: &mut Vec<u8>) {
        let (body, head) = (8 * usize::from(self.format().body), usize::from(self.format().head));
        let (size, mut groups) = (body + head, vec![0; blocks.len().next_multiple_of(16 * (body + head))]);
        let (from, to) = (blocks.as_chunks::<2>().0, groups.as_chunks_mut::<2>().0);
        let [body_at, head_at] = if self == Self::Q6_K { [0, body] } else { [head, 0] };
        for [first, length, plane] in [[body_at, body, 0], [head_at, head, 8 * body]] {
            for block in 0..from.len() / size {
                let mut source = block * size + first;
                let (mut target, end) = (block / 8 * 8 * size + plane + block % 8 * length, source + length);
                while source < end {
                    to[target] = from[source];
                    (source, target) = (source + 1, target + 1);
                }
            }
        }
        out.extend_from_slice(&groups);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constants_name_their_rows() {
        let names = [Packing::Q4_0, Packing::Q8_0, Packing::Q4_F32, Packing::Q6_K].map(|it| it.format().name);
        assert_eq!(names, ["Q4_0", "Q8_0", "Q4_F32", "Q6_K"]);
    }

    #[test]
    fn a_group_has_its_bodies_and_then_its_heads() {
        let (blocks, mut out) = ((0..9 * 18).map(|at| at as u8).collect::<Vec<_>>(), vec![7]);
        Packing::Q4_0.regroup(&blocks, &mut out);
        assert_eq!(out.len() as u64, 1 + Packing::Q4_0.bytes_of(9 * 32));
        assert_eq!([out[1], out[16], out[17], out[129], out[130], out[131]], [2, 17, 20, 0, 1, 18]);
        assert_eq!([out[145], out[161], out[273], out[275]], [146, 0, 144, 0]);
    }
}
