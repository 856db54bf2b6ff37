// Blurs along one axis, with weights that fall in a straight line from the centre.
struct Blur {
  axis: vec2i,
  radius: i32,
}

@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<uniform> blur: Blur;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (!is_inside(at)) { return; }

  let peak = blur.radius + 1;
  var sum = vec3i(0);
  for (var step = -blur.radius; step <= blur.radius; step++) {
    sum += colour_at(at + blur.axis * step) * (peak - abs(step));
  }
  let weights = peak * peak;
  result[index_of(at)] = to_pixel((sum + weights / 2) / weights);
}
