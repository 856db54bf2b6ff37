// Draws an image with straight alpha over a whole premultiplied canvas. An enlarged image keeps its exact
// values, unless it is smoothed; a reduced one is averaged over up to 4 × 4 samples a pixel.
// buffer.wgsl or texture.wgsl follows, with `load`.

struct Image {
  size: vec2u,
  canvas: vec2u,
  smoothed: u32,
  // What `load` must know of the format.
  form: u32,
}

@group(0) @binding(0) var<uniform> image: Image;

fn pixel(at: vec2f) -> vec4f {
  let color = load(min(vec2u(max(at, vec2f())), image.size - 1));
  return vec4f(color.rgb, 1) * saturate(color.a);
}

fn sample(at: vec2f) -> vec4f {
  if (image.smoothed == 0) {
    return pixel(at);
  }
  let corner = floor(at - 0.5);
  let part = at - 0.5 - corner;
  let above = mix(pixel(corner), pixel(corner + vec2f(1, 0)), part.x);
  return mix(above, mix(pixel(corner + vec2f(0, 1)), pixel(corner + 1), part.x), part.y);
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
  return vec4f(f32(corner & 1) * 4 - 1, f32(corner >> 1) * 4 - 1, 0, 1);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
  let scale = vec2f(image.size) / vec2f(image.canvas);
  let samples = min((image.size + image.canvas - 1) / image.canvas, vec2u(4));
  var sum = vec4f();
  for (var y = 0u; y < samples.y; y++) {
    for (var x = 0u; x < samples.x; x++) {
      let inside = (vec2f(vec2u(x, y)) + 0.5) / vec2f(samples);
      sum += sample((floor(position.xy) + inside) * scale);
    }
  }
  return sum / f32(samples.x * samples.y);
}
