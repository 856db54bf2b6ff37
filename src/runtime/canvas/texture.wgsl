// The pixels of a texture, for draw.wgsl. A form of 1 is grey, and 2 is sRGB, which a load makes linear.

@group(0) @binding(1) var pixels: texture_2d<f32>;

fn load(at: vec2u) -> vec4f {
  let color = textureLoad(pixels, at, 0);
  if (image.form == 2) {
    let curve = 1.055 * pow(max(color.rgb, vec3f(0.003)), vec3f(1 / 2.4)) - 0.055;
    return vec4f(select(curve, 12.92 * color.rgb, color.rgb < vec3f(0.0031308)), color.a);
  }
  return select(color, color.rrra, image.form == 1);
}
