@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(1) var<uniform> size: vec2u;
@group(0) @binding(2) var<uniform> time: f32;
@group(0) @binding(3) var<uniform> pointer: vec2f;
@group(0) @binding(4) var<uniform> waves: f32;    // 5..120 = 50
@group(0) @binding(5) var<uniform> drop: vec2f;   // 0..1 = 0.3, 0.4
@group(0) @binding(6) var<uniform> trough: vec3f; // #06283d
@group(0) @binding(7) var<uniform> crest: vec3f;  // #8fe3f0

// The height of the ring that spreads from a source.
fn ring(at: vec2f, source: vec2f) -> f32 {
  let far = distance(at, source * vec2f(size)) / f32(size.y);
  return sin(far * waves - 4 * time) / (1 + 2 * far);
}

@compute @workgroup_size(8, 8)
fn ripples(@builtin(global_invocation_id) id: vec3u) {
  if (any(id.xy >= size)) { return; }
  let height = ring(vec2f(id.xy), drop) + ring(vec2f(id.xy), pointer);
  let colour = mix(trough, crest, saturate(0.4 + 0.4 * height));
  pixels[id.y * size.x + id.x] = pack4x8unorm(vec4(colour, 1));
}
