// The k top keys of each chunk of a row, in order. LANES threads hold a chunk, and agree on one key a round. With
// more than one chunk, the keys are KEPT for another pass, which takes its PLACES from this one.

fn run(group: u32, thread: u32) {
  let item = item_of(group, thread);
  let row = min(item, u.items - 1) / u.chunks * u.length;
  let first = item % u.chunks * LANES * $HELD + lane_of(thread);
  #for t HELD
    let at$t = first + $t * LANES;
    var held$t = select(LAST, ranked(row + min(at$t, u.length - 1), at$t), at$t < u.length);
  #end
  for (var rank = 0u; rank < u.k; rank++) {
    var best = LAST;
    #for t HELD
      best = merge(best, held$t, 0);
    #end
    best = across_lanes(best, thread, 0);
    #for t HELD
      held$t = select(held$t, LAST, held$t.y == best.y);
    #end
    if (item < u.items && lane_of(thread) == 0) {
      store_ranked(item * u.k + rank, best);
    }
  }
}
