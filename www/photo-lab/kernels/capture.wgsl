// Takes a frame of video as the picture to filter. It is a copy, since Firefox on Linux has no external textures.
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var frame: texture_2d<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.xy);
  if (is_inside(at)) { result[index_of(at)] = pack4x8unorm(vec4(textureLoad(frame, at, 0).rgb, 1)); }
}
