// Darkens the picture where the Sobel operator finds its brightness changing.
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<uniform> percent: i32;
// How far apart the operator's pixels are.
@group(0) @binding(4) var<uniform> reach: i32;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (!is_inside(at)) { return; }

  var gradient = vec2i(0);
  for (var y = -1; y <= 1; y++) {
    for (var x = -1; x <= 1; x++) {
      let offset = vec2i(x, y);
      gradient += offset * (2 - abs(offset.yx)) * brightness(colour_at(at + offset * reach));
    }
  }
  let ink = min(255, (abs(gradient.x) + abs(gradient.y)) * percent / 100);
  result[index_of(at)] = to_pixel(colour_at(at) * (255 - ink) / 255);
}
