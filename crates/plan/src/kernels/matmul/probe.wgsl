// Compiles only where subgroup matrices of SIDE × SIDE work as matrices.wgsl needs.

var<workgroup> slices: array<vec4u, 256>;

@compute @workgroup_size($THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
  let a = subgroupMatrixLoad<subgroup_matrix_left<f16, $SIDE, $SIDE>, row_major>(&slices, thread / $THREADS, 4);
  let b = subgroupMatrixLoad<subgroup_matrix_right<f16, $SIDE, $SIDE>, col_major>(&slices, 0, 4);
  let sum = subgroupMatrixMultiplyAccumulate(a, b, subgroup_matrix_result<f32, $SIDE, $SIDE>());
  subgroupMatrixStore<row_major>(&slices, 0, sum, 4);
}
