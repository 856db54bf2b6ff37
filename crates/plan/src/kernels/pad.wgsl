// Pads the program x, four elements to a thread. Axis a grows from u.na to u.ma, and a place in the result is
// moved by u.sa.

fn mirrored(place: u32, side: u32) -> u32 {
  let period = max(2 * side - 2, 1);
  let within = u32(abs(i32(place))) % period;
  return min(within, period - within);
}

fn one(i: u32) -> $T {
  var rest = i;
  var step = u.count;
  var at = 0u;
  var inside = true;
  #for a RANK
  {
    step /= u.m$a;
    let side = u.n$a;
    let moved = rest / step + u.s$a;
    let place = $PLACE;
    rest %= step;
    at = at * side + place;
    inside &= place < side;
  }
  #end
  return select(bitcast<$T>(u.value), x_1(at), inside);
}

fn each(item: u32) {
  let i = item * 4;
  out_4(i, select(vec4<$T>(), vec4(one(i), one(i + 1), one(i + 2), one(i + 3)), i + QUAD < vec4(u.count)));
}
