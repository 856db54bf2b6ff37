// Computes the program x, four elements to a thread.

fn run(group: u32, thread: u32) {
  #if CROSSED
    // An input is read down its columns. A workgroup takes rows of 16 elements, so that it uses
    // all of each piece of memory that it reads or writes.
    let across = (u.row + 15) / 16;
    let column = group % across * 16 + thread % 4 * 4;
    let i = select(u.count, (group / across * (THREADS / 4) + thread / 4) * u.row + column, column < u.row);
  #else
    let i = (group * THREADS + thread) * 4;
  #end
  if (i < u.count) {
    // A user's kernel sees the rest of the last word.
    out_4(i, select(vec4<$T>(), x_4(i), i + QUAD < vec4(u.count)));
  }
}
