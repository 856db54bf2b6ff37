// A step of ADAM or of plain descent, for W elements of the parameter `out` and of its MOMENTS.

// 1 - (1 - share) ^ steps: how much of a running mean is no longer its start.
fn filled(share: f32) -> f32 {
  return -exponential_less_one(steps_1(0) * select(logarithm_past_one(-share), -100, share == 1));
}

fn each(item: u32) {
  let i = item * $W;
  let parameter = old_out_$W(i);
  let decay = parameter * bitcast<f32>(u.decay);
  var way = slope_$W(i) * factor_1(0);
  #if ADAM
    let shares = bitcast<vec2f>(vec2(u.first, u.second));
    let mean = (old_means_$W(i) - old_means_$W(i) * shares.x) + way * shares.x;
    let square = (old_squares_$W(i) - old_squares_$W(i) * shares.y) + way * shares.y * way;
    means_$W(i, mean);
    squares_$W(i, square);
    // Some drivers make NaN of the root of 0.
    let size = select(sqrt(square / filled(shares.y)), square, square == $X());
    way = mean / filled(shares.x) / (size + bitcast<f32>(u.eps)) + decay;
  #else
    way += decay;
    #if MOMENTS
      way += old_means_$W(i) * bitcast<f32>(u.momentum);
      means_$W(i, way);
    #end
  #end
  out_$W(i, parameter - rate_1(0) * way);
}
