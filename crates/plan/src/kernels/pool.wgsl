// The maximum of each window of the program x, seen as planes of height × width.

fn each(item: u32) {
  let plane = item / u.out_width / u.out_height * u.height;
  let top = i32(item / u.out_width % u.out_height * u.stride_y - u.pad_y);
  let left = i32(item % u.out_width * u.stride_x - u.pad_x);
  // The padding is not visited: it may be far larger than the image.
  let bottom = min(u32(top) + u.size_y, u.height);
  let right = min(u32(left) + u.size_x, u.width);
  var best = bitcast<$T>(u.lowest);
  for (var y = u32(max(top, 0)); y < bottom; y++) {
    for (var x = u32(max(left, 0)); x < right; x++) {
      best = $MAX(best, x_1((plane + y) * u.width + x));
    }
  }
  out_1(item, best);
}
