// One pass of a separable box blur. A third is never halfway between two bytes, so every GPU rounds it alike.
@group(0) @binding(0) var src: texture_2d<f32>;
@group(0) @binding(1) var edges: sampler;
@group(0) @binding(2) var dst: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(3) var<uniform> along: vec2f;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let size = textureDimensions(dst);
  if (any(id.xy >= size)) {
    return;
  }
  var sum = vec4f();
  for (var tap = -1; tap <= 1; tap++) {
    sum += textureSampleLevel(src, edges, (vec2f(id.xy) + 0.5 + f32(tap) * along) / vec2f(size), 0);
  }
  textureStore(dst, id.xy, sum / 3);
}
