// The place along an axis that the program `indices` names for element i. A negative one counts
// from the end. The caller checks it against u.length.

fn place(i: u32) -> u32 {
  let index = indices_1(i);
  return u32(index) + select(0, u.length, index < 0);
}
