// The places that sort short rows of the program x: each element counts those that come before it.

fn each(item: u32) {
  let row = item - item % u.length;
  let own = key(bits_at(item));
  var to = row;
  for (var i = row; i < row + u.length; i++) {
    let rival = key(bits_at(i));
    to += u32((rival < own) | ((rival == own) & (i < item)));
  }
  out_1(to, i32(item - row));
}
