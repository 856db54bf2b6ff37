// Adds up a product whose inner axis was split into parts, and stores it through the epilogue.

fn merge(a: V, b: V, way: u32) -> V { return a + b; }

fn run(group: u32, thread: u32) {
  let item = item_of(group, thread);
  let across = (u.n + 3) / 4;
  let first = item / across * u.n + item % across * 4;
  var sums = V();
  for (var part = lane_of(thread); part < u.parts && item < u.items; part += LANES) {
    sums += parts_quad(part * u.batches * u.m * u.n + first, 1);
  }
  sums = across_lanes(sums, thread, 0);
  if (item < u.items && lane_of(thread) == 0) {
    finish(item / across / u.m, item / across % u.m, item % across * 4, sums);
  }
}
