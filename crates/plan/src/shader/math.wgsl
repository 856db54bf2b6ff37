// Element-wise functions with NumPy's answers at the edges, where WGSL's own promise nothing.

fn ordered(a: f32, b: f32) -> bool { return !(is_nan(a) | is_nan(b)); }
fn maximum(a: f32, b: f32) -> f32 { return select(nan(), max(a, b), ordered(a, b)); }
fn minimum(a: f32, b: f32) -> f32 { return select(nan(), min(a, b), ordered(a, b)); }
fn or_nan(x: f32, y: f32) -> f32 { return select(y, x, is_nan(x)); }
fn is_infinite(x: f32) -> bool { return (bitcast<u32>(x) << 1) == 0xff000000; }

fn exponential(x: f32) -> f32 {
  return or_nan(x, select(select(exp(x), 0, x < -104), infinity(), x > 88.72284));
}

fn logarithm(x: f32) -> f32 {
  // Near 1 the built-in has only an absolute error bound. log(x) = 2 atanh((x - 1) / (x + 1)).
  let t = (x - 1) / (x + 1);
  let s = t * t;
  let near = 2 * t * (1 + s * (0.33333334 + s * (0.2 + s * (0.14285715 + s * 0.11111111))));
  let y = select(select(log(x), near, abs(x - 1) < 0.3), x, is_infinite(x));
  return or_nan(x, select(select(y, -infinity(), x == 0), nan(), x < 0));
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

// The bits of 1 / 2π, from 64 places before the point.
const TURNS = array(0u, 0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);

fn turn_bits(place: u32) -> u32 {
  return (TURNS[place / 32] << (place % 32)) | ((TURNS[place / 32 + 1] >> 1) >> (31 - place % 32));
}

// sin(x + quarters × π/2). The built-ins are good to 2^-11, and only within ±π, so the angle is
// reduced in integers, which no compiler may reassociate, to a fraction of a turn.
fn sine(x: f32, quarters: u32) -> f32 {
  let bits = bitcast<u32>(x);
  var angle = x;
  var quadrant = quarters;
  if (abs(x) > 0.785) {
    let mantissa = (bits & 0x7fffff) | 0x800000;
    let place = min((bits >> 23) & 255, 254) - 86;
    let low = turn_bits(place + 32) >> 8;
    let carry = (mantissa >> 12) * (low >> 12) + (((mantissa & 0xfff) * (low >> 12) + (mantissa >> 12) * (low & 0xfff)) >> 12);
    var turn = mantissa * turn_bits(place) + carry;
    turn = select(turn, 0 - turn, x < 0);
    let nearest = (turn + 0x20000000) >> 30;
    angle = f32(i32(turn - (nearest << 30))) * 1.4629180792671596e-9;
    quadrant += nearest;
  }
  let s = angle * angle;
  let odd = angle + angle * s * (-0.16666667 + s * (8.333333e-3 + s * (-1.984127e-4 + s * 2.7557319e-6)));
  let even = 1 + s * (-0.5 + s * (4.1666668e-2 + s * (-1.3888889e-3 + s * (2.4801587e-5 - s * 2.7557319e-7))));
  let y = select(odd, even, (quadrant & 1) == 1);
  return select(select(y, -y, (quadrant & 2) == 2), nan(), (bits << 1) >= 0xff000000);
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
