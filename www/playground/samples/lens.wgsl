@group(0) @binding(0) var pixels: texture_storage_2d<rgba8unorm, write>;
// A sampled texture gets the picture. Pick your own, or drop one on the page.
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;
@group(0) @binding(3) var<uniform> time: f32;
@group(0) @binding(4) var<uniform> pointer: vec2f;
@group(0) @binding(5) var<uniform> radius: f32; // 0.1..0.6 = 0.35
@group(0) @binding(6) var<uniform> power: f32;  // 1..6 = 2.5
@group(0) @binding(7) var<uniform> swell: f32;  // 0..0.02 = 0.004

@compute @workgroup_size(8, 8)
fn lens(@builtin(global_invocation_id) id: vec3u) {
  let size = vec2f(textureDimensions(pixels));
  var at = vec2f(id.xy) + 0.5;
  if (any(at > size)) { return; }

  let centre = pointer * size;
  let far = distance(at, centre) / (radius * size.y);
  if (far < 1) {
    at = mix(centre, at, mix(1 / power, 1, pow(far, 4)));
  } else {
    at.x += swell * size.x * sin(40 * at.y / size.y + 2 * time);
  }

  // The picture covers the canvas, and keeps its shape.
  let shape = vec2f(textureDimensions(picture));
  let cover = shape * max(size.x / shape.x, size.y / shape.y);
  let colour = textureSampleLevel(picture, smoothly, 0.5 + (at - size / 2) / cover, 0);
  let rim = saturate(1 - abs(far - 1) * radius * size.y / 2);
  textureStore(pixels, id.xy, mix(colour, vec4(1), 0.6 * rim));
}
