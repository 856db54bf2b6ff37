// One link of a chain whose result changes if any link is dropped, repeated, reordered or given a stale uniform.
@group(0) @binding(0) var<storage, read_write> state: array<u32>;
@group(0) @binding(1) var<uniform> term: u32;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  state[id.x] = state[id.x] * 1664525u + term;
}
