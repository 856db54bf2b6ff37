//! Rounding to the half types, to nearest and once.

use half::{bf16, f16};

pub fn to_f16(value: f64) -> f16 {
    f16::from_f64(sticky(value))
}

pub fn to_bf16(value: f64) -> bf16 {
    bf16::from_f64(sticky(value))
}

/// `half` ignores the low 32 bits, and so would take a value just past a tie for the tie itself.
fn sticky(value: f64) -> f64 {
    let bits = value.to_bits();
    f64::from_bits((bits >> 32 | u64::from(bits as u32 != 0)) << 32)
}
