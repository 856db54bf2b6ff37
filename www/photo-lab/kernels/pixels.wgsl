// What every kernel starts with. The arithmetic is all in integers, so that every GPU gives the same picture.
@group(0) @binding(0) var<uniform> size: vec2i;
@group(0) @binding(1) var<storage, read> source: array<u32>;

fn is_inside(at: vec2i) -> bool {
  return all(at < size);
}

fn index_of(at: vec2i) -> i32 {
  return at.y * size.x + at.x;
}

// Past the border, the picture repeats its outermost pixels.
fn colour_at(at: vec2i) -> vec3i {
  let pixel = source[index_of(clamp(at, vec2i(0), size - 1))];
  return vec3i(vec3u(pixel, pixel >> 8, pixel >> 16) & vec3u(255));
}

// Rec. 709's weights, in 256ths.
fn brightness(colour: vec3i) -> i32 {
  return (dot(colour, vec3i(54, 183, 19)) + 128) >> 8;
}

fn to_pixel(colour: vec3i) -> u32 {
  let bytes = vec3u(clamp(colour, vec3i(0), vec3i(255)));
  return bytes.r | (bytes.g << 8) | (bytes.b << 16) | 0xff000000u;
}
