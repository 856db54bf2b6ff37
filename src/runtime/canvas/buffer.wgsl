// The pixels of a buffer, for draw.wgsl: four bytes each, or with a form of 1 four half floats.

@group(0) @binding(1) var<storage, read> pixels: array<u32>;

fn load(at: vec2u) -> vec4f {
  let i = at.y * image.size.x + at.x;
  if (image.form == 0) {
    return unpack4x8unorm(pixels[i]);
  }
  return vec4f(unpack2x16float(pixels[2 * i]), unpack2x16float(pixels[2 * i + 1]));
}
