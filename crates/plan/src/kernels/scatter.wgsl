// Writes each element of the program x to its place in a view of the output.

fn each(i: u32) {
  #if INDEXED
    let at = place(i);
    if (at < u.length) {
      out_1(base_index(i) + at * u.inner, x_1(i));
    }
  #else
    out_1(base_index(i), x_1(i));
  #end
}
