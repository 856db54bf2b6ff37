// A matmul with no tiles in workgroup memory. An item is ROWS × 4 results, whose lanes share out k.
// With many lanes it suits few rows; with one it has no barrier.

fn merge(a: V, b: V, way: u32) -> V { return a + b; }

fn run(group: u32, thread: u32) {
  let item = item_of(group, thread);
  let across = (u.n + 3) / 4;
  let down = (u.m + $ROWS - 1) / $ROWS;
  let column = item % across * 4;
  let row = item / across % down * $ROWS;
  let batch = item / across / down;
  let a_base = a_index(batch);
  let b_base = b_index(batch);
  #for r ROWS
    var sum$r = V();
  #end
  let first = lane_of(thread) * 4;
  let steps = select(0, (u.k + LANES * 4 - 1 - first) / (LANES * 4), item < u.items);
  for (var step = 0u; step < steps; step++) {
    let k = first + step * LANES * 4;
    let block = b_block(b_base, column, k);
    #for r ROWS
      let a$r = a_along(a_base, row + $r, k);
      #for j 4
        sum$r += a$r[$j] * block[$j];
      #end
    #end
  }
  #for r ROWS
    sum$r = across_lanes(sum$r, thread, 0);
  #end
  // A loop, so that the ending is compiled once.
  let sums = array(
    #for r ROWS
      sum$r,
    #end
  );
  for (var r = lane_of(thread); r < $ROWS && item < u.items; r += LANES) {
    finish(batch, row + r, column, sums[r]);
  }
}
