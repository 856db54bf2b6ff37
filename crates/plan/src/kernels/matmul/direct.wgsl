// A convolution with so few filters a group that a matmul would have no rows to share its loads. A thread has
// ROWS results down one column, which share theirs, and neighbouring threads read neighbouring memory.

fn pixel(base: u32, y: u32, x: u32) -> T {
  // Places in the padding wrap around, and so fail the one comparison.
  return select(T(), T(b_1(base + y * u.y_step + x * u.x_step)), (y < u.height) & (x < u.width));
}

fn each(item: u32) {
  let strips = (u.out_height + $ROWS - 1) / $ROWS;
  let column = item % u.out_width;
  let row = item / u.out_width % strips * $ROWS;
  let plane = item / u.out_width / strips;
  let weights = a_index(plane / u.m) + plane % u.m * u.a_side;
  let image = b_index(plane / u.m);
  var sums: array<T, $ROWS>;
  let channels = u.k / ($HIGH * $BROAD);
  for (var channel = 0u; channel < channels; channel++) {
    for (var across = 0u; across < $BROAD; across++) {
      let x = column * u.stride_x + across * u.dilation_x - u.pad_x;
      // A tall window is taken TAPS of its rows at a time.
      for (var turn = 0u; turn < ($HIGH + $TAPS - 1) / $TAPS; turn++) {
        let down = turn * $TAPS;
        let pixels = array(
          #for y SPAN
            pixel(image + channel * u.channel_step, row * $STRIDE + down * $DILATION + $y - u.pad_y, x),
          #end
        );
        #for d TAPS
          if ($HIGH % $TAPS == 0 || down + $d < $HIGH) {
            let weight = T(a_1(weights + ((channel * $HIGH + down + $d) * $BROAD + across) * u.a_depth));
            #for r ROWS
              sums[$r] += weight * pixels[$r * $STRIDE + $d * $DILATION];
            #end
          }
        #end
      }
    }
  }
  #for r ROWS
    if (row + $r < u.out_height) {
      finish_one(plane * u.n + (row + $r) * u.out_width + column, sums[$r]);
    }
  #end
}
