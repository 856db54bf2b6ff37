// Adds two arrays, a `vec4` to a thread. Their length is a whole number of workgroups.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read> b: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> sum: array<vec4f>;

override threads: u32;

@compute @workgroup_size(threads)
fn main(@builtin(global_invocation_id) id: vec3u) {
  sum[id.x] = a[id.x] + b[id.x];
}
