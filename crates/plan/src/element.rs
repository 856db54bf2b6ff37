//! The element types of typed arrays and files, and converting their values to a dtype.

use half::f16;

use super::DType;
use super::packing::Packing;
use sluice_base::prelude::*;
use sluice_wgsl::rounding::{to_bf16, to_f16};

/// Data is converted this many bytes at a time, since wasm memory never shrinks.
pub const CHUNK_BYTES: usize = 64 << 10;

/// How the host stores one number, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// As this dtype is stored on the GPU.
    Native(DType),
    F64,
    I64,
    U64,
    I16,
    U16,
    I8,
    /// Eight bits, with no infinity: PyTorch's `float8_e4m3fn`.
    F8E4M3,
    /// The upper byte of a float16.
    F8E5M2,
    /// A byte that is true unless it is zero.
    Flag,
    /// No number, but a block of quantised ones.
    Block(Packing),
}

use Element::{Block, F8E4M3, F8E5M2, F64, Flag, I8, I16, I64, Native, U16, U64};

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Native(dtype) => dtype.bytes() as usize,
            F64 | I64 | U64 => 8,
            I16 | U16 => 2,
            I8 | F8E4M3 | F8E5M2 | Flag => 1,
            Block(packing) => packing.block_bytes() as usize,
        }
    }

    /// The dtype that it becomes unless another is asked for.
    pub fn dtype(self) -> DType {
        match self {
            Native(dtype) => dtype,
            F64 | Block(_) => DType::F32,
            F8E4M3 | F8E5M2 => DType::F16,
            Flag => DType::Bool,
            U64 => DType::U32,
            I64 | I16 | U16 | I8 => DType::I32,
        }
    }

    /// What `count` of them take on the GPU, as their own dtype.
    pub fn bytes_on_gpu(self, count: u64) -> u64 {
        match self {
            Block(packing) => count.next_multiple_of(8) * u64::from(packing.block_bytes()),
            _ => count * u64::from(self.dtype().bytes()),
        }
    }

    /// Whether it goes to the GPU as it is.
    pub fn is_plain(self) -> bool {
        matches!(self, Native(_)) || matches!(self, Block(packing) if packing.is_plain())
    }

    /// Appends the elements of `bytes` to `out` as `dtype`, up to one that it lacks, whose index it gives.
    pub fn convert(self, bytes: &[u8], dtype: DType, out: &mut Vec<u8>) -> Result<(), usize> {
        if let Block(packing) = self {
            packing.regroup(bytes, out);
            return Ok(());
        }
        // Whole models come as these, so they go by their bits and not through a float64.
        if let (F8E4M3 | F8E5M2, DType::F16) = (self, dtype) {
            let mut halves = vec![0; 2 * bytes.len()];
            for (half, byte) in halves.as_chunks_mut().0.iter_mut().zip(bytes) {
                *half = self.half_bits(*byte).to_le_bytes();
            }
            out.extend_from_slice(&halves);
            return Ok(());
        }
        // With room to spare at both ends, an element is one load and one store, whatever its size.
        let (from, to, count) = (self.bytes(), dtype.bytes() as usize, bytes.len() / self.bytes());
        let (source, mut target) = ([bytes, &[0; 8]].concat(), vec![0; count * to + 4]);
        let (mask, mut index) = (u64::MAX >> (64 - 8 * from), 0);
        while index < count
            && let Some(wide) = source.split_at(index * from).1.first_chunk()
            && let Some(word) = target.split_at_mut(index * to).1.first_chunk_mut()
            && let Some(stored) = stored(self.value(u64::from_le_bytes(*wide) & mask), dtype)
        {
            *word = stored.to_le_bytes();
            index += 1;
        }
        out.extend_from_slice(&target[..index * to]);
        if index < count { Err(index) } else { Ok(()) }
    }

    /// An eight-bit float as the float16 of the same value.
    #[inline(always)]
    fn half_bits(self, byte: u8) -> u16 {
        const SUBNORMALS: [u16; 8] = [0, 0x1800, 0x1C00, 0x1E00, 0x2000, 0x2100, 0x2200, 0x2300];
        let (sign, size) = (u16::from(byte & 0x80) << 8, u16::from(byte & 0x7F));
        sign | match size {
            _ if self == F8E5M2 => size << 8,
            0..8 => SUBNORMALS[usize::from(size)],
            0x7F => f16::NAN.to_bits(),
            // The exponent's bias goes from 7 to 15.
            _ => (size << 7) + (8 << 10),
        }
    }

    /// Integers past 2^53 are rounded, which never brings them into the range of an integer dtype.
    fn value(self, bits: u64) -> f64 {
        match self {
            F64 => f64::from_bits(bits),
            Native(DType::F32) => f32::from_bits(bits as u32).into(),
            Native(DType::F16) => f16::from_bits(bits as u16).to_f32().into(),
            Native(DType::BF16) => f32::from_bits((bits as u32) << 16).into(),
            Native(DType::I32) => (bits as i32).into(),
            I64 => bits as i64 as f64,
            I16 => (bits as i16).into(),
            I8 | Native(DType::I8) => (bits as i8).into(),
            F8E4M3 | F8E5M2 => f16::from_bits(self.half_bits(bits as u8)).to_f32().into(),
            Flag => (bits != 0).into(),
            Native(_) | U64 | U16 | Block(_) => bits as f64,
        }
    }
}

/// Up to eight little-endian bytes as a number.
pub fn bits_of(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(all) => u64::from_le_bytes(*all),
        None => bytes.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte)),
    }
}

/// The bits of `value` as `dtype`, unless that is an integer type which lacks the value.
fn stored(value: f64, dtype: DType) -> Option<u32> {
    Some(match dtype {
        DType::F32 => (value as f32).to_bits(),
        DType::F16 => to_f16(value).to_bits().into(),
        DType::BF16 => to_bf16(value).to_bits().into(),
        DType::Bool => (value != 0.0).into(),
        _ if dtype.holds(value) => value as i64 as u32,
        _ => return None,
    })
}

/// Appends `value` as `dtype` is stored. False if that is an integer type which lacks the value.
pub fn append(value: f64, dtype: DType, out: &mut Vec<u8>) -> bool {
    let Some(bits) = stored(value, dtype) else { return false };
    // A copy of fixed length is one store, and one of any other length is a call.
    out.extend_from_slice(&bits.to_le_bytes());
    out.truncate(out.len() - 4 + dtype.bytes() as usize);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(value: f64, dtype: DType) -> Option<u64> {
        let mut out = Vec::new();
        append(value, dtype, &mut out).then(|| bits_of(&out))
    }

    #[test]
    fn floats_round_to_nearest_even_and_overflow_to_infinity() {
        let tie = 1.0 + 0.5f64.powi(11);
        assert_eq!(stored(tie, DType::F16), Some(0x3C00));
        assert_eq!(stored(tie + f64::EPSILON, DType::F16), Some(0x3C01));
        assert_eq!(stored(1.0 + 0.5f64.powi(8) + f64::EPSILON, DType::BF16), Some(0x3F81));
        assert_eq!(stored(65520.0, DType::F16), Some(0x7C00));
        assert_eq!(stored(-1e39, DType::F32), Some(0xFF80_0000));
    }

    #[test]
    fn integers_are_never_wrapped_or_rounded() {
        assert_eq!(stored(-1.0, DType::I32), Some(0xFFFF_FFFF));
        assert_eq!(stored(4294967295.0, DType::U32), Some(0xFFFF_FFFF));
        for (value, dtype) in
            [(256.0, DType::U8), (-1.0, DType::U32), (0.5, DType::I32), (f64::NAN, DType::U8)]
        {
            assert_eq!(stored(value, dtype), None);
        }
        let wide = [1i64, -1, 4294967301];
        assert_eq!(I64.convert(bytemuck::cast_slice(&wide), DType::I32, &mut Vec::new()), Err(2));
    }

    #[test]
    fn whatever_is_not_zero_is_true() {
        assert_eq!(
            [0.0, -0.0, 0.5, f64::NAN].map(|value| stored(value, DType::Bool)),
            [0, 0, 1, 1].map(Some)
        );
    }
}
