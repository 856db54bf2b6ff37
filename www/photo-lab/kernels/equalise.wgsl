// Moves each pixel towards its new brightness, by the same step in each channel so that it keeps its hue.
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<storage, read> levels: array<i32, 256>;
@group(0) @binding(4) var<uniform> percent: i32;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (!is_inside(at)) { return; }

  let colour = colour_at(at);
  let old = brightness(colour);
  result[index_of(at)] = to_pixel(colour + (levels[old] - old) * percent / 100);
}
