// Turns a histogram into the table of new brightnesses that spreads it evenly from black to white.
@group(0) @binding(2) var<storage, read> counts: array<u32, 256>;
@group(0) @binding(3) var<storage, read_write> levels: array<i32, 256>;

// part * 255 / whole, a bit of 255 at a time, since the product overflows for a picture of 17 million pixels.
fn in_255ths(part: u32, whole: u32) -> u32 {
  var quotient = 0u;
  var rest = 0u;
  for (var bit = 0; bit < 8; bit++) {
    rest = 2 * rest + part;
    quotient = 2 * quotient + rest / whole;
    rest %= whole;
  }
  return quotient;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var darkest = 0u;
  var up_to_here = 0u;
  for (var level = 0u; level <= id.x; level++) {
    if (darkest == 0) { darkest = counts[level]; }
    up_to_here += counts[level];
  }
  // A picture of a single brightness has nothing to spread, and stays as it is.
  let others = u32(size.x * size.y) - darkest;
  levels[id.x] = i32(select(in_255ths(up_to_here - darkest, others), id.x, others == 0));
}
