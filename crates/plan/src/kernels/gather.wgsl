// Gathers from the program x, four elements to a thread. With WIDE they share one index.

fn one(i: u32) -> $T {
  let at = place(i);
  return select(bitcast<$T>(u.missing), x_1(base_index(i) + at * u.inner), at < u.length);
}

fn each(item: u32) {
  let i = item * 4;
  #if WIDE
    let at = place(i);
    out_4(i, select(vec4(bitcast<$T>(u.missing)), x_4(base_index(i) + min(at, u.length - 1) * u.inner), at < u.length));
  #else
    out_4(i, select(vec4<$T>(), vec4(one(i), one(i + 1), one(i + 2), one(i + 3)), i + QUAD < vec4(u.count)));
  #end
}
