struct Look {
  zoom: f32,       // 0.5..4 = 1
  twist: f32,      // 0.7..0.85 = 0.7885
  iterations: u32, // 8..300 = 90
  glow: vec3f,     // #2bb8d6
}

@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(1) var<uniform> size: vec2u;
@group(0) @binding(2) var<uniform> time: f32;
@group(0) @binding(3) var<uniform> pointer: vec2f;
@group(0) @binding(4) var<uniform> look: Look;

@compute @workgroup_size(8, 8)
fn julia(@builtin(global_invocation_id) id: vec3u) {
  if (any(id.xy >= size)) { return; }
  let angle = 2.95 + 0.35 * sin(time / 4);
  let c = look.twist * vec2(cos(angle), sin(angle));
  var z = (vec2f(id.xy) - pointer * vec2f(size)) * 2.1;
  z /= look.zoom * f32(size.y);

  var n = 0u;
  while (n < look.iterations && dot(z, z) < 256) {
    z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    n++;
  }
  var colour = vec3f();
  if (n < look.iterations) {
    let t = (f32(n) - log2(log2(dot(z, z))) + 2) / 28;
    colour = look.glow * t + pow(saturate(t / 2.5), 2) * vec3(1, 0.6, 0.2);
  }
  pixels[id.y * size.x + id.x] = pack4x8unorm(vec4(colour, 1));
}
