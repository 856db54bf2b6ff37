// The first place with the top key along the middle axis of the program x, in each of its parts. With more
// than one part, the keys are KEPT for another pass, which takes its PLACES from this one.

fn best_at(first: u32, step: u32) -> V {
  let i = first + step * u.stride;
  #if WIDE
    let keys = x_4(i);
    let at = step * 4;
    return merge(merge(V(keys.x, at), V(keys.y, at + 1), 0), merge(V(keys.z, at + 2), V(keys.w, at + 3), 0), 0);
  #else
    return ranked(i, step);
  #end
}

fn run(group: u32, thread: u32) {
  let item = item_of(group, thread);
  let part = item / u.columns % u.parts;
  let first = item / u.columns / u.parts * u.span + item % u.columns;
  let end = select(0, min((part + 1) * u.chunk, u.steps), item < u.items);
  var best = LAST;
  for (var step = part * u.chunk + lane_of(thread); step < end; step += 4 * LANES) {
    // Several loads are on their way at once. Seeing the last one again does no harm.
    #for j 4
      let seen$j = best_at(first, min(step + $j * LANES, end - 1));
    #end
    best = merge(best, merge(merge(seen0, seen1, 0), merge(seen2, seen3, 0), 0), 0);
  }
  best = across_lanes(best, thread, 0);
  if (item < u.items && lane_of(thread) == 0) {
    store_ranked(item, best);
  }
}
