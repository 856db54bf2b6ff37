// Small kernels that follow TVM's calling convention, each as the arguments of `createShader`.

/** `writes` has a flag for each handle among `types`. */
export function info(name, types, writes, axes = ["blockIdx.x"]) {
  return {
    name,
    arg_types: types,
    launch_param_tags: [...axes, `paramWriteAccess:${JSON.stringify(writes)}`],
  };
}

/** `(state, term, a, b, blocks, threads)`: its result changes with order, with each operand and with their lengths. */
export const MIX = [
  info("stir", ["handle", "int32", "handle", "handle"], [1, 0, 0], ["blockIdx.x", "threadIdx.x"]),
  `@group(0) @binding(0) var<storage, read_write> state: array<u32>;
   @group(0) @binding(1) var<storage, read> a: array<u32>;
   @group(0) @binding(2) var<storage, read> b: array<u32>;
   struct Scalars { term: i32, blocks: u32 }
   @group(0) @binding(3) var<uniform> scalars: Scalars;
   @compute @workgroup_size(64) fn stir(@builtin(global_invocation_id) id: vec3u) {
     if (id.x >= arrayLength(&state)) { return; }
     let operands = a[id.x % arrayLength(&a)] + 3u * b[arrayLength(&b) - 1u - id.x % arrayLength(&b)];
     state[id.x] = state[id.x] * 1664525u + operands + u32(scalars.term) + scalars.blocks;
   }`,
];

/** `(int, out, uint, float, long, blocks)`: stores the five words of its uniform. */
export const ECHO = [
  info("echo", ["int32", "handle", "uint32", "float32", "int64"], [1]),
  `@group(0) @binding(0) var<storage, read_write> words: array<u32>;
   struct Scalars { i: i32, u: u32, f: f32, l: i32, blocks: u32 }
   @group(0) @binding(1) var<uniform> s: Scalars;
   @compute @workgroup_size(1) fn echo() {
     words[0] = u32(s.i); words[1] = s.u; words[2] = bitcast<u32>(s.f); words[3] = u32(s.l); words[4] = s.blocks;
   }`,
];

/** `(out, y, z, x)`: stores the grid that ran, and the x that was asked for. */
export const GRID = [
  info("grid", ["handle"], [1], ["blockIdx.y", "blockIdx.z", "blockIdx.x"]),
  `@group(0) @binding(0) var<storage, read_write> seen: vec4u;
   @group(0) @binding(1) var<uniform> blocks: u32;
   @compute @workgroup_size(1) fn grid(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
     if (all(id + 1u == size)) { seen = vec4(size, blocks); }
   }`,
];
