// The maximum of each window of the program x, seen as planes of height × width.

fn each(item: u32) {
  let plane = item / u.out_width / u.out_height * u.height;
  // Places in the padding wrap around, and so fail the one comparison.
  let top = item / u.out_width % u.out_height * u.stride_y - u.pad_y;
  let left = item % u.out_width * u.stride_x - u.pad_x;
  var best = bitcast<$T>(u.lowest);
  for (var dy = 0u; dy < u.size_y; dy++) {
    for (var dx = 0u; dx < u.size_x; dx++) {
      if (top + dy < u.height && left + dx < u.width) {
        best = $MAX(best, x_1((plane + top + dy) * u.width + left + dx));
      }
    }
  }
  out_1(item, best);
}
