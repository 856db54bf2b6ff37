@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
// This buffer keeps its contents from frame to frame.
@group(0) @binding(1) var<storage, read_write> light: array<vec3f>;
@group(0) @binding(2) var<uniform> size: vec2u;
@group(0) @binding(3) var<uniform> time: f32;
@group(0) @binding(4) var<uniform> pointer: vec2f;
@group(0) @binding(5) var<uniform> sparks: i32; // 1..40 = 12
@group(0) @binding(6) var<uniform> memory: f32; // 0.8..1 = 0.97

@compute @workgroup_size(8, 8)
fn trails(@builtin(global_invocation_id) id: vec3u) {
  if (any(id.xy >= size)) { return; }
  let index = id.y * size.x + id.x;
  let at = (vec2f(id.xy) - pointer * vec2f(size)) / f32(size.y);
  var sum = light[index] * memory;
  for (var i = 0; i < sparks; i++) {
    let phase = 6.283 * f32(i) / f32(sparks);
    let spark = vec2(0.7, 0.42) * sin(vec2(0.6, 0.9) * time + vec2(1, 2) * phase);
    let hue = 0.55 + 0.45 * cos(phase + vec3(0, 2.1, 4.2));
    sum += hue * 0.5 * exp(-4000 * dot(at - spark, at - spark));
  }
  light[index] = sum;
  pixels[index] = pack4x8unorm(vec4(sqrt(sum), 1));
}
