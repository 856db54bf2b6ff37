// Folds the end of a short-lived buffer into a running state, so that its contents and its length both count.
@group(0) @binding(0) var<storage, read_write> state: array<u32>;
@group(0) @binding(1) var<storage, read> terms: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  state[id.x] = state[id.x] * 1664525u + terms[arrayLength(&terms) - 1u - id.x];
}
