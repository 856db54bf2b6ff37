// Complex numbers.

fn times(a: vec2f, b: vec2f) -> vec2f { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// exp(-2πi k / n). The built-ins are good only to 2^-11. Whole quarter turns come off exactly, in integers.
fn turned(k: u32, n: u32) -> vec2f {
  let quarters = u32(f32(k) * (4 / f32(n)) + 0.5);
  let angle = f32(i32(4 * k - quarters * n)) * (1.5707963267948966 / f32(n));
  let s = angle * angle;
  let odd = angle + angle * s * (-0.16666667 + s * (8.333333e-3 + s * (-1.984127e-4 + s * 2.7557319e-6)));
  let even = 1 + s * (-0.5 + s * (4.1666668e-2 + s * (-1.3888889e-3 + s * (2.4801587e-5 - s * 2.7557319e-7))));
  let near = select(vec2(even, -odd), vec2(-odd, -even), (quarters & 1) == 1);
  return select(near, -near, (quarters & 2) == 2);
}
