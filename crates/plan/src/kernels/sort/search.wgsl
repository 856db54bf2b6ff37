// For each key of the program `wanted`, how many in its row of the sorted keys x are lower, or with u.right no higher.

fn each(item: u32) {
  let own = wanted_1(item);
  let row = item / u.each * u.length;
  var low = 0u;
  var high = u.length;
  while (low < high) {
    let middle = (low + high) / 2;
    let rival = x_1(row + middle);
    if (rival < own || (rival == own && u.right == 1)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out_1(item, i32(low));
}
