// Turns a count of threads into counts of workgroups, or leaves word that there are too many.

@group(0) @binding(0) var<uniform> given: vec3u; // The count's index, the threads in a workgroup, the most workgroups.
@group(0) @binding(1) var<storage, read> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> grid: vec3u;
@group(0) @binding(3) var<storage, read_write> refused: u32;

@compute @workgroup_size(1)
fn main() {
  let count = counts[given.x];
  grid = vec3u(count / given.y + min(count % given.y, 1), 1, 1);
  if (grid.x > given.z) {
    grid.x = 0;
    refused = count;
  }
}
