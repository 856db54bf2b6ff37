//! ONNX's element types, and how each is held on the host and on the GPU.

use half::{bf16, f16};

use crate::error::Result;

/// By its number in `TensorProto.DataType`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Type {
    F32 = 1,
    U8,
    I8,
    U16,
    I16,
    I32,
    I64,
    Bool = 9,
    F16,
    F64,
    U32,
    U64,
    BF16 = 16,
    U4 = 21,
    I4,
    U2 = 25,
    I2,
}

use Type::*;

const ALL: [Type; 17] = [F32, U8, I8, U16, I16, I32, I64, Bool, F16, F64, U32, U64, BF16, U4, I4, U2, I2];

const NAMES: &str = "undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 \
    uint64 complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 \
    float4e2m1 float8e8m0 uint2 int2 float6e2m3 float6e3m2";

pub fn name_of(code: i64) -> &'static str {
    usize::try_from(code).ok().and_then(|code| NAMES.split(' ').nth(code)).unwrap_or("unknown")
}

impl Type {
    pub fn of(code: i64) -> Result<Self> {
        let found = ALL.into_iter().find(|known| *known as i64 == code);
        found.ok_or_else(|| error!(Unsupported, "the type {}", name_of(code)))
    }

    pub fn name(self) -> &'static str {
        name_of(self as i64)
    }

    /// The `DType` of a tensor that holds it. Between operations, a half type may be held as float32.
    pub fn dtype(self) -> &'static str {
        match self {
            F32 | F64 => "float32",
            F16 => "float16",
            BF16 => "bfloat16",
            U16 | I16 | I32 | I64 => "int32",
            U32 | U64 => "uint32",
            U8 | U4 | U2 => "uint8",
            I8 | I4 | I2 => "int8",
            Bool => "bool",
        }
    }

    /// In a file.
    pub fn bits(self) -> i64 {
        match self {
            U2 | I2 => 2,
            U4 | I4 => 4,
            U8 | I8 | Bool => 8,
            U16 | I16 | F16 | BF16 => 16,
            F32 | I32 | U32 => 32,
            F64 | I64 | U64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F16 | BF16 | F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I2 | I4 | I8 | I16 | I32 | I64)
    }

    /// Whether the GPU has fewer bits for it than ONNX.
    pub fn is_long(self) -> bool {
        matches!(self, I64 | U64)
    }

    /// The least and the greatest integer that it has on the GPU.
    pub fn range(self) -> [i64; 2] {
        let span = if self == Bool { 2 } else { 1 << self.bits().min(32) };
        if self.is_signed() { [-span / 2, span / 2 - 1] } else { [0, span - 1] }
    }

    /// An element on the host is a word: an integer, or the bits of a float64.
    pub fn word_of_int(self, int: i64) -> i64 {
        let spare = 64 - self.bits();
        match self {
            Bool => (int != 0).into(),
            _ if self.is_float() => self.word_of_float(int as f64),
            _ if self.is_signed() => int << spare >> spare,
            _ => ((int as u64) << spare >> spare) as i64,
        }
    }

    pub fn word_of_float(self, float: f64) -> i64 {
        match self {
            Bool => (float != 0.0).into(),
            F64 => float.to_bits() as i64,
            F32 | F16 | BF16 => f64::from(float as f32).to_bits() as i64,
            _ => self.word_of_int(float as i64),
        }
    }

    pub fn number(self, word: i64) -> f64 {
        match self {
            U64 => word as u64 as f64,
            _ if self.is_float() => f64::from_bits(word as u64),
            _ => word as f64,
        }
    }

    /// The word of an element with these bits in a file.
    pub fn word_of_bits(self, bits: u64) -> i64 {
        match self {
            F32 => self.word_of_float(f32::from_bits(bits as u32).into()),
            F16 => self.word_of_float(f16::from_bits(bits as u16).to_f64()),
            BF16 => self.word_of_float(bf16::from_bits(bits as u16).to_f64()),
            F64 => bits as i64,
            _ => self.word_of_int(bits as i64),
        }
    }

    /// A word of `from` as `Cast` converts it.
    pub fn converted(self, word: i64, from: Self) -> i64 {
        let number = from.number(word);
        match self {
            F16 => self.word_of_float(f16::from_f32(number as f32).to_f64()),
            BF16 => self.word_of_float(bf16::from_f32(number as f32).to_f64()),
            _ if from.is_float() || self.is_float() => self.word_of_float(number),
            _ => self.word_of_int(word),
        }
    }
}
