// The maximum or the MEAN of each window of the program x, seen as planes of height × width. A window's elements
// are DOWN and ACROSS apart. On the way BACK, it gives the first maximum's place in the window, or the mean's divisor.

fn join(a: $T, b: $T) -> $T { return $JOIN; }

fn each(item: u32) {
  const STEP = vec2u($DOWN, $ACROSS);
  let plane = item / u.out_width / u.out_height * u.height;
  let place = vec2(item / u.out_width % u.out_height, item % u.out_width);
  let corner = place * vec2(u.stride_y, u.stride_x) - vec2(u.pad_y, u.pad_x);
  let beyond = corner + vec2(u.reach_y, u.reach_x);
  // The padding is not visited: it may be far larger than the image.
  let first = corner + (vec2u(max(-vec2i(corner), vec2i())) + STEP - 1) / STEP * STEP;
  let end = min(beyond, vec2(u.height, u.width));
  var total = bitcast<$T>(u.identity);
  #if BACK
    var top = 0.0;
    var tap = -1.0;
  #end
  for (var y = first.x; y < end.x; y += $DOWN) {
    // Row by row, so that a large window's sum does not drift.
    var row = bitcast<$T>(u.identity);
    for (var x = first.y; x < end.y; x += $ACROSS) {
      let value = x_1((plane + y) * u.width + x);
      row = join(row, value);
      #if BACK
        if (tap < 0 || value > top || is_nan(value)) {
          top = value;
          tap = f32((y - corner.x) / $DOWN * ((u.reach_x - 1) / $ACROSS + 1) + (x - corner.y) / $ACROSS);
        }
      #end
    }
    total = join(total, row);
  }
  #if MEAN
    let counted = vec2f(select(end - first, min(beyond, vec2(u.height + u.below, u.width + u.right)) - corner, bool($PADDED)));
    total = select(total / (counted.x * counted.y), counted.x * counted.y, bool($BACK));
  #else
    #if BACK
      total = tap;
    #end
  #end
  out_1(item, total);
}
