// Conversions between element formats, in integer arithmetic where the built-ins may flush
// subnormals or round either way. None needs shader-f16.

// Infinities and NaN are errors in constant expressions, which a call is not.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn nan() -> f32 { return from_bits(0x7fc00000); }
fn infinity() -> f32 { return from_bits(0x7f800000); }
// Compilers may assume that `x != x` is false.
fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffff) > 0x7f800000; }

fn from_u8(word: u32) -> u32 { return word & 255; }
fn from_i8(word: u32) -> i32 { return i32(word << 24) >> 24; }
fn from_bool(word: u32) -> u32 { return min(word & 255, 1); }
fn from_bf16(word: u32) -> f32 { return bitcast<f32>(word << 16); }

fn from_f16(word: u32) -> f32 {
  let size = word & 0x7fff;
  let normal = (size << 13) + select(0x38000000u, 0x70000000u, size >= 0x7c00);
  let subnormal = bitcast<u32>(f32(size) * 0x1p-24);
  return bitcast<f32>(select(normal, subnormal, size < 0x400) | ((word & 0x8000) << 16));
}

// Drops `count` low bits, rounding to nearest even.
fn round_off(bits: u32, count: u32) -> u32 {
  return (bits + (1u << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

fn to_bf16(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  return select(round_off(bits, 16), (bits >> 16) | select(0u, 0x40, (bits & 0x7f0000) == 0), is_nan(x));
}

fn to_f16(x: f32) -> u32 {
  let size = bitcast<u32>(x) & 0x7fffffff;
  var half = min(round_off(size - 0x38000000, 13), 0x7c00);
  if (size < 0x38800000) {
    half = round_off((size & 0x7fffff) | 0x800000, min(126 - (size >> 23), 30));
  } else if (is_nan(x)) {
    half = 0x7c00 | max((size >> 13) & 0x3ff, 1);
  }
  return half | ((bitcast<u32>(x) >> 16) & 0x8000);
}

fn to_i32(x: f32) -> i32 {
  return select(select(i32(max(x, -0x1p31)), 0x7fffffff, x >= 0x1p31), 0, is_nan(x));
}

fn to_u32(x: f32) -> u32 {
  return select(select(u32(max(x, 0)), 0xffffffff, x >= 0x1p32), 0, is_nan(x));
}

fn float_key(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  return select(select(bits | 0x80000000, ~bits, bits > 0x80000000), 0xffffffff, is_nan(x));
}
