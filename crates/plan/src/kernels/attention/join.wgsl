// Joins the results of the parts into which the keys were split. Each has its top score and its total weight.

alias V = vec2f;
const SUM = 0u;
const TOP = 1u;

fn merge(a: V, b: V, way: u32) -> V { return select(a + b, max(a, b), way == TOP); }

fn run(group: u32, thread: u32) {
  let item = item_of(group, thread);
  let i = min(item, u.items - 1);
  var top = V(-0x1.fffffep127f);
  for (var part = lane_of(thread); part < u.parts; part += LANES) {
    top.x = max(top.x, weights_1((part * u.items + i) / u.value_dim * 2));
  }
  top = across_lanes(top, thread, TOP);
  var sums = V();
  for (var part = lane_of(thread); part < u.parts; part += LANES) {
    let at = (part * u.items + i) / u.value_dim * 2;
    sums += V(results_1(part * u.items + i), 1) * (weights_1(at + 1) * exp(max(weights_1(at) - top.x, -128)));
  }
  sums = across_lanes(sums, thread, SUM);
  if (item < u.items && lane_of(thread) == 0) {
    out_1(i, select(sums.x / sums.y, 0, bitcast<u32>(sums.y) == 0));
  }
}
