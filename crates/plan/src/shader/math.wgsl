// Element-wise functions with NumPy's answers at the edges, where WGSL's own promise nothing.

fn ordered(a: f32, b: f32) -> bool { return !(is_nan(a) | is_nan(b)); }
fn maximum(a: f32, b: f32) -> f32 { return select(nan(), max(a, b), ordered(a, b)); }
fn minimum(a: f32, b: f32) -> f32 { return select(nan(), min(a, b), ordered(a, b)); }
fn or_nan(x: f32, y: f32) -> f32 { return select(y, x, is_nan(x)); }
fn is_infinite(x: f32) -> bool { return (bitcast<u32>(x) << 1) == 0xff000000; }
fn is_finite(x: f32) -> bool { return (bitcast<u32>(x) << 1) < 0xff000000; }

fn exponential(x: f32) -> f32 {
  return or_nan(x, select(select(exp(x), 0, x < -104), infinity(), x > 88.72284));
}

fn exponential_less_one(x: f32) -> f32 {
  let high = 8.333333e-3 + x * (1.3888889e-3 + x * (1.984127e-4 + x * 2.4801587e-5));
  let near = x + x * x * (0.5 + x * (0.16666667 + x * (4.1666668e-2 + x * high)));
  return select(exponential(x) - 1, near, abs(x) < 0.5);
}

// log((1 + t) / (1 - t)), for |t| < 0.18.
fn logarithm_of_ratio(t: f32) -> f32 {
  let s = t * t;
  return 2 * t * (1 + s * (0.33333334 + s * (0.2 + s * (0.14285715 + s * 0.11111111))));
}

fn logarithm(x: f32) -> f32 {
  // Near 1 the built-in has only an absolute error bound.
  let y = select(select(log(x), logarithm_of_ratio((x - 1) / (x + 1)), abs(x - 1) < 0.3), x, is_infinite(x));
  return or_nan(x, select(select(y, -infinity(), x == 0), nan(), x < 0));
}

fn logarithm_past_one(x: f32) -> f32 {
  return select(logarithm(1 + x), select(logarithm_of_ratio(x / (2 + x)), x, abs(x) < 0x1p-25), abs(x) < 0.3);
}

// The logarithm times `scale`. That of 2 is then `high` + `low`, and `high` is so short that its multiples are exact.
fn scaled_logarithm(x: f32, high: f32, low: f32, scale: f32) -> f32 {
  let bits = bitcast<i32>(x);
  let twos = (bits - 0x3f3504f3) >> 23;
  let rest = bitcast<f32>(bits - (twos << 23));
  let y = f32(twos) * high + (f32(twos) * low + logarithm_of_ratio((rest - 1) / (rest + 1)) * scale);
  return select(logarithm(x) * scale, y, u32(bits - 0x800000) < 0x7f000000);
}

fn root(x: f32) -> f32 {
  return or_nan(x, select(select(sqrt(x), x, (x == 0) | is_infinite(x)), nan(), x < 0));
}

fn inverse_root(x: f32) -> f32 {
  let y = select(select(inverseSqrt(x), 0, is_infinite(x)), from_bits(bitcast<u32>(x) | 0x7f800000), x == 0);
  return or_nan(x, select(y, nan(), x < 0));
}

// With no branch or loop: a kernel may hold dozens of copies, and those make compilers crawl.
fn power(x: f32, y: f32) -> f32 {
  let whole = floor(y) == y;
  let odd = whole & (abs(y) < 0x1p24) & ((i32(y) & 1) == 1);
  // Small whole exponents are exact.
  let n = u32(min(abs(y), 63));
  let p1 = select(abs(x), 1 / abs(x), y < 0);
  let p2 = p1 * p1;
  let p4 = p2 * p2;
  let p8 = p4 * p4;
  let low = select(vec4f(1), vec4(p1, p2, p4, p8), (vec4(n) & vec4u(1, 2, 4, 8)) != vec4u());
  let squared = low.x * low.y * low.z * low.w * select(1, p8 * p8, n >= 16);
  let general = select(exponential(y * logarithm(abs(x))), 1, abs(x) == 1);
  let size = select(general, squared, whole & (n < 32));
  let with_sign = select(size, -size, odd & (bitcast<i32>(x) < 0));
  let undefined = !ordered(x, y) | ((x < 0) & !whole & !is_infinite(x));
  return select(select(with_sign, nan(), undefined), 1, (bitcast<u32>(x) == 0x3f800000) | ((bitcast<u32>(y) << 1) == 0));
}

fn whole_power(x: u32, y: u32, negative: bool) -> u32 {
  var result = 1u;
  var base = x;
  for (var n = y; n > 0; n >>= 1) {
    result = select(result, result * base, (n & 1) == 1);
    base *= base;
  }
  return select(result, 0, negative && x != 1 && x != 0xffffffff);
}

// The quotient, rounded down, and the remainder. Drivers differ on the remainders of negative numbers.
fn whole_divide(x: u32, y: u32, x_negative: bool, y_negative: bool) -> vec2u {
  let size = select(x, 0 - x, x_negative) / max(select(y, 0 - y, y_negative), 1);
  let quotient = select(size, 0 - size - u32(x + size * y != 0), x_negative != y_negative);
  return select(vec2(quotient, x - quotient * y), vec2u(), y == 0);
}

// The same for floats. `%` rounds a quotient on the way, so this is a long division of the mantissas.
fn floor_divide(x: f32, y: f32) -> vec2f {
  let bits = bitcast<vec2u>(vec2(x, y));
  let sizes = bits & vec2(0x7fffffff);
  let powers = max(sizes >> vec2(23), vec2(1));
  let mantissas = max(sizes - ((powers - 1) << vec2(23)), vec2(0, 1));
  var rest = mantissas.x % mantissas.y;
  for (var left = i32(powers.x - powers.y); left > 0; left -= 8) {
    rest = (rest << u32(min(left, 8))) % mantissas.y;
  }
  let size = select(bitcast<u32>(f32(rest) * 0x1p-23 * from_bits(powers.y << 23)), sizes.x, sizes.x < sizes.y);
  let truncated = from_bits(size | (bits.x & 0x80000000));
  let wraps = (size != 0) & ((bits.x ^ bits.y) >= 0x80000000);
  let both = vec2(round((x - truncated) / y) - f32(wraps), truncated + select(0, y, wraps));
  return select(vec2(select(nan(), x / y, y == 0), nan()), both, is_finite(x) & !is_nan(y) & (y != 0));
}

// 64 bits of 1 / 2π, from a place that counts from 64 before the point. A table would lie in slow memory.
fn turn_bits(place: u32) -> vec2u {
  var words = vec3(0u, 0x28be60db, 0x9391054a);
  words = select(words, vec3(words.yz, 0x7f09d5f4), place >= 64);
  words = select(words, vec3(words.yz, 0x7d4d3770), place >= 96);
  words = select(words, vec3(words.yz, 0x36d8a566), place >= 128);
  words = select(words, vec3(words.yz, 0x4f10e410), place >= 160);
  return (words.xy << vec2(place % 32)) | ((words.yz >> vec2(1)) >> vec2(31 - place % 32));
}

// sin(x + quarters × π/2). The built-ins are good to 2^-11, and only within ±π, so the angle is
// reduced in integers, which no compiler may reassociate, to a fraction of a turn. With no branch,
// the sine and the cosine of one angle share that work.
fn sine(x: f32, quarters: u32) -> f32 {
  let bits = bitcast<u32>(x);
  let mantissa = (bits & 0x7fffff) | 0x800000;
  let turns = turn_bits(((bits >> 23) & 255) - 86);
  let low = turns.y >> 8;
  let carry = (mantissa >> 12) * (low >> 12) + (((mantissa & 0xfff) * (low >> 12) + (mantissa >> 12) * (low & 0xfff)) >> 12);
  var turn = mantissa * turns.x + carry;
  turn = select(turn, 0 - turn, x < 0);
  let nearest = select(0, (turn + 0x20000000) >> 30, abs(x) > 0.785);
  let angle = select(x, f32(i32(turn - (nearest << 30))) * 1.4629180792671596e-9, abs(x) > 0.785);
  let quadrant = quarters + nearest;
  let s = angle * angle;
  let odd = angle + angle * s * (-0.16666667 + s * (8.333333e-3 + s * (-1.984127e-4 + s * 2.7557319e-6)));
  let even = 1 + s * (-0.5 + s * (4.1666668e-2 + s * (-1.3888889e-3 + s * (2.4801587e-5 - s * 2.7557319e-7))));
  let y = select(odd, even, (quadrant & 1) == 1);
  return select(select(y, -y, (quadrant & 2) == 2), nan(), (bits << 1) >= 0xff000000);
}

// atan2. The built-in may be 4,096 ULP off, and promises nothing on the axes or at infinity.
fn angle(y: f32, x: f32) -> f32 {
  let sizes = bitcast<vec2u>(vec2(y, x)) & vec2(0x7fffffff);
  let low = from_bits(min(sizes.x, sizes.y));
  let high = from_bits(max(sizes.x, sizes.y));
  // Division is not to be trusted with the largest divisors.
  let scale = select(1, 0.125, high > 0x1p64);
  let slope = select(low * scale / (high * scale), f32(is_infinite(low)), (high == 0) | is_infinite(high));
  let turned = slope > 0.41421357;
  let t = select(slope, (slope - 1) / (slope + 1), turned);
  let s = t * t;
  let fit = -0.33333332 + s * (0.1999954 + s * (-0.14263954 + s * (0.10743712 - s * 0.06451863)));
  var a = t + t * s * fit + select(0, 0.7853982, turned);
  a = select(a, 1.5707964 - a, sizes.x > sizes.y);
  a = select(a, 3.1415927 - a, bitcast<i32>(x) < 0);
  return select(nan(), select(a, -a, bitcast<i32>(y) < 0), ordered(x, y));
}

// exp(|x|) / 2 + `weight` exp(-|x|). The first is a square, since it is finite for longer than exp(|x|) is.
fn hyperbolic(x: f32, weight: f32) -> f32 {
  let half = exponential(0.5 * abs(x));
  // Halved in its bits, or drivers square first.
  return from_bits(bitcast<u32>(half) - 0x800000) * half + weight * exponential(-abs(x));
}

fn hyperbolic_sine(x: f32) -> f32 {
  let s = x * x;
  let near = x + x * s * (0.16666667 + s * (8.333333e-3 + s * 1.984127e-4));
  return select(hyperbolic(x, -0.5) * select(1.0, -1, x < 0), near, abs(x) < 0.5);
}

fn hyperbolic_tangent(x: f32) -> f32 {
  // The built-in overflows to NaN on some drivers.
  let e = exp(2 * clamp(x, -10, 10));
  let s = x * x;
  let near = x + x * s * (-0.33333334 + s * (0.13333334 + s * (-0.053968254 + s * 0.021869488)));
  return or_nan(x, select(1 - 2 / (e + 1), near, abs(x) < 0.3));
}

fn sigmoid(x: f32) -> f32 {
  let e = exponential(-abs(x));
  return select(1, e, x < 0) / (1 + e);
}

// With the clamp last, drivers multiply first, and lose digits near -3.
fn hard_sigmoid(x: f32) -> f32 { return or_nan(x, clamp(x + 3, 0, 6) * 0.16666667); }

// erfc(x) for x ≥ 0, by the Chebyshev fit of Numerical Recipes (relative error 1.2e-7).
fn erf_tail(x: f32) -> f32 {
  let z = min(x, 11);
  let t = 1 / (1 + 0.5 * z);
  let high = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)));
  let fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * high))));
  return t * exp(fit - z * z);
}

fn erf(x: f32) -> f32 {
  let s = x * x;
  let near = 1.1283792 * x * (1 + s * (-0.33333334 + s * (0.1 + s * (-0.023809524 + s * (4.6296297e-3 - s * 7.5757576e-4)))));
  return or_nan(x, select(sign(x) * (1 - erf_tail(abs(x))), near, abs(x) < 0.5));
}

fn gelu(x: f32) -> f32 {
  let tail = 0.5 * erf_tail(abs(x) * 0.70710678);
  return x * select(1 - tail, tail, x < 0);
}

// (1 + tanh(z)) / 2 is sigmoid(2z).
fn gelu_tanh(x: f32) -> f32 {
  let z = clamp(x, -20, 20);
  return x * sigmoid(1.5957691 * (z + 0.044715 * z * z * z));
}

fn mix_bits(value: u32) -> u32 {
  var x = (value ^ (value >> 16)) * 0x85ebca6b;
  x = (x ^ (x >> 13)) * 0xc2b2ae35;
  return x ^ (x >> 16);
}

// In [0, 1), from a counter and a key of two words.
fn random(counter: u32, low: u32, high: u32) -> f32 {
  return f32(mix_bits(mix_bits(mix_bits(counter) + low) ^ high) >> 8) * 0x1p-24;
}
