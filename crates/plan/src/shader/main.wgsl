// The entry point of every tensor kernel, which defines run(). Workgroups are counted along one
// line, and folded into two axes to get past 65,535.

struct Values { $MEMBERS }

@group(0) @binding(0) var<uniform> u: Values;

const THREADS = $THREADSu;
const QUAD = vec4u(0, 1, 2, 3);

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = u.first_group + id.y * u.fold + id.x;
  if (group < u.end_group) {
    run(group, thread);
  }
}
