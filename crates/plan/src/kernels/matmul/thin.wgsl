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
  let a_base = a_index(batch % u.batches);
  let b_base = b_index(batch % u.batches);
  #for r ROWS
    var sum$r = V();
  #end
  let range = range_of(batch);
  let first = range.x + lane_of(thread) * 4;
  let steps = select(0, (range.x + range.y + LANES * 4 - 1 - first) / (LANES * 4), item < u.items);
  // With one row there is so little arithmetic that two blocks must be on their way at once.
  let rounds = (steps + $AHEAD - 1) / $AHEAD;
  for (var round = 0u; round < rounds; round++) {
    #for s AHEAD
      let due$s = round * $AHEAD + $s < steps;
      let k$s = first + select(0, (round * $AHEAD + $s) * LANES * 4, due$s);
      let block$s = b_block(b_base, column, k$s);
      #for r ROWS
        let a$s_$r = a_line(a_base, row + $r, k$s);
      #end
    #end
    #for s AHEAD
      if ($s == 0 || due$s) {
        #for r ROWS
          #for j 4
            sum$r += a$s_$r[$j] * block$s[$j];
          #end
        #end
      }
    #end
  }
  #for r ROWS
    sum$r = across_lanes(sum$r, thread, 0);
  #end
  // A loop, so that the epilogue is compiled once.
  for (var r = lane_of(thread); r < $ROWS && item < u.items; r += LANES) {
    var sums = V();
    #for r ROWS
      sums = select(sums, sum$r, r == $r);
    #end
    finish(batch, row + r, column, sums);
  }
}
