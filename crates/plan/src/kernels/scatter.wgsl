// Writes the program x to its places in a view of the output, W elements to a thread.

fn each(item: u32) {
  let i = item * $W;
  var at = base_index(i);
  #if INDEXED
    let index = place(i);
    at += index * u.inner;
    if (index >= u.length) {
      return;
    }
  #end
  #if PHASED
    if (at % $PHASED != u.phase) {
      return;
    }
  #end
  out_$W(at, x_$W(i));
}
