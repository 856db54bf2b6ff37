// Turns a histogram into the table of new brightnesses that spreads it evenly from black to white.
@group(0) @binding(2) var<storage, read> counts: array<u32, 256>;
@group(0) @binding(3) var<storage, read_write> levels: array<i32, 256>;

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
  levels[id.x] = i32(select((up_to_here - darkest) * 255 / others, id.x, others == 0));
}
