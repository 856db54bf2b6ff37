// Counts the pixels of each brightness, into counts that start at zero.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (is_inside(at)) { atomicAdd(&counts[brightness(colour_at(at))], 1u); }
}
