// Loads lines of an image's patches as the matrix B: k is a channel and a place in the window, and a column is
// one window. With several IMAGES, the windows of each follow those of the one before.

fn b_line(base: u32, side: u32, k: u32) -> V {
  #if IMAGES
    let start = base + (side + QUAD) / u.out_width / u.out_height * u.image_step;
    let row = (side + QUAD) / u.out_width % u.out_height;
  #else
    let start = base;
    let row = (side + QUAD) / u.out_width;
  #end
  // Places in the padding wrap around, and so fail the one comparison.
  let y = row * u.stride_y - u.pad_y + k / $BROAD % $HIGH * u.dilation_y;
  let x = (side + QUAD) % u.out_width * u.stride_x - u.pad_x + k % $BROAD * u.dilation_x;
  let at = start + k / ($BROAD * $HIGH) * u.channel_step + y * u.y_step + x * u.x_step;
  let values = V(T(b_1(at.x)), T(b_1(at.y)), T(b_1(at.z)), T(b_1(at.w)));
  return within_k(select(V(), values, (y < vec4(u.height)) & (x < vec4(u.width))), vec4(k));
}
