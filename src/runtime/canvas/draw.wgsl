// Draws straight RGBA8 pixels from a buffer over a whole premultiplied canvas. An enlarged image
// keeps its exact values; a reduced one is averaged over up to 4 × 4 samples a pixel.

struct Sizes {
  image: vec2u,
  canvas: vec2u,
}

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> pixels: array<u32>;

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
  return vec4f(f32(corner & 1) * 4 - 1, f32(corner >> 1) * 4 - 1, 0, 1);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
  let scale = vec2f(sizes.image) / vec2f(sizes.canvas);
  let samples = min((sizes.image + sizes.canvas - 1) / sizes.canvas, vec2u(4));
  var sum = vec4f();
  for (var y = 0u; y < samples.y; y++) {
    for (var x = 0u; x < samples.x; x++) {
      let inside = (vec2f(vec2u(x, y)) + 0.5) / vec2f(samples);
      let at = min(vec2u((floor(position.xy) + inside) * scale), sizes.image - 1);
      let color = unpack4x8unorm(pixels[at.y * sizes.image.x + at.x]);
      sum += vec4f(color.rgb * color.a, color.a);
    }
  }
  return sum / f32(samples.x * samples.y);
}
