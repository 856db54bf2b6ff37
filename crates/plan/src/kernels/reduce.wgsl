// Reduces the middle axis of the program x, seen as [outer, length, inner], to [outer, parts, inner].
// With SPREAD the inner axis is longer than 1, and a wide thread takes four neighbouring results.
// Without, a wide thread takes four neighbours of one result.

alias T = $T;
#if WIDE
  alias V = vec4<T>;
  fn merge(a: V, b: V, way: u32) -> V { return V(join(a.x, b.x), join(a.y, b.y), join(a.z, b.z), join(a.w, b.w)); }
#else
  alias V = T;
  fn merge(a: V, b: V, way: u32) -> V { return join(a, b); }
#end

fn join(a: T, b: T) -> T { return $JOIN; }

fn run(group: u32, thread: u32) {
  let item = item_of(group, thread);
  let nothing = V(bitcast<T>(u.identity));
  let part = item / u.columns % u.parts;
  let first = item / u.columns / u.parts * u.span + item % u.columns * $W;
  let end = select(0, min((part + 1) * u.chunk, u.steps), item < u.items);
  var total = nothing;
  var step = part * u.chunk + lane_of(thread);
  // Several loads are on their way at once.
  let rounds = (end + LANES - 1 - min(step, end)) / ($AHEAD * LANES);
  for (var round = 0u; round < rounds; round++) {
    #for j AHEAD
      let x$j = x_$W(first + (step + $j * LANES) * u.stride);
    #end
    var some = x0;
    #for j AHEAD
      #if j
        some = merge(some, x$j, 0);
      #end
    #end
    total = merge(total, some, 0);
    step += $AHEAD * LANES;
  }
  for (; step < end; step += LANES) {
    total = merge(total, x_$W(first + step * u.stride), 0);
  }
  total = across_lanes(total, thread, 0);
  if (item < u.items && lane_of(thread) == 0) {
    #if FOLDS
      var result = join(join(total.x, total.y), join(total.z, total.w));
      for (var i = select(u.span, u.steps * 4, part == 0); i < u.span; i++) {
        result = join(result, x_1(first + i));
      }
      out_1(item, result $SCALE);
    #else
      out_$W(item * $W, total $SCALE);
    #end
  }
}
