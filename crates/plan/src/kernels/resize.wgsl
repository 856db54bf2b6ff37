// Resizes the program x. A thread has one place in PLANES planes of the result. Vectors are for height and width.

#if MIXES
  fn weights(distance: vec2f) -> vec2f {
    let d = abs(distance);
    #if CUBIC
      const A = select(-0.75, -0.5, bool($ANTIALIAS));
      return (d - 1) * select(A * (min(d, vec2(2)) - 2) * (d - 2), ((A + 2) * d - 1) * d - 1, d < vec2(1));
    #else
      return max(1 - d, vec2f());
    #end
  }
#end

fn each(item: u32) {
  let sides = vec2(u.height, u.width);
  let results = u.out_height * u.out_width;
  let first = item / results * $PLANES;
  let place = item % results;
  let at = vec2(place / u.out_width, place % u.out_width);
  let scaled = vec2f(at) * bitcast<vec2f>(vec2(u.scale_y, u.scale_x));
  #for p PLANES
    let image$p = min(first + $p, u.planes - 1) * u.height * u.width;
    var sum$p = $T();
  #end
  #if MIXES
    // The centre lies at (at × step + start) / unit. Floats find a pixel near that, and integers, which may wrap on
    // the way, the exact distance from it. So a large image is as accurate as a small one.
    let start = vec2(u.start_y, u.start_x);
    let unit = vec2(u.unit_y, u.unit_x);
    let near = vec2i(round(scaled + vec2f(vec2i(start)) / vec2f(unit)));
    let rest = vec2f(vec2i(at * vec2(u.step_y, u.step_x) + start - vec2u(near) * unit)) / vec2f(unit);
    let reach = bitcast<vec2f>(vec2(u.reach_y, u.reach_x));
    var low = near + vec2i(floor(rest - reach)) + 1;
    #if ANTIALIAS
      // The filter ends at the edges.
      low = max(low, vec2i());
      let taps = min(near + vec2i(ceil(rest + reach)), vec2i(sides)) - low;
      let narrow = bitcast<vec2f>(vec2(u.narrow_y, u.narrow_x));
      let down = taps.x;
      let across = taps.y;
      var total = 0.0;
      for (var y = 0; y < down; y++) {
        for (var x = 0; x < across; x++) {
          let both = weights((vec2f(low + vec2(y, x) - near) - rest) * narrow);
          let weight = both.x * both.y;
          let source = vec2u(low + vec2(y, x));
          total += weight;
          #for p PLANES
            sum$p += select(0, weight * x_1(image$p + source.x * u.width + source.y), weight != 0);
          #end
        }
      }
    #else
      // The edges are repeated.
      var rows: vec4u;
      var row_weights: vec4f;
      #for t TAPS
        let weights$t = weights(vec2f(low + $t - near) - rest);
        let source$t = vec2u(clamp(low + $t, vec2i(), vec2i(sides) - 1));
        rows[$t] = source$t.x * u.width;
        row_weights[$t] = weights$t.x;
      #end
      for (var y = 0; y < $TAPS; y++) {
        #for t TAPS
          let weight$t = row_weights.x * weights$t.y;
          #for p PLANES
            sum$p += select(0, weight$t * x_1(image$p + rows.x + source$t.y), weight$t != 0);
          #end
        #end
        rows = rows.yzwx;
        row_weights = row_weights.yzwx;
      }
    #end
  #else
    // In float32, since PyTorch's rounding decides between two pixels.
    let source = min(vec2u(scaled), sides - 1);
    #for p PLANES
      sum$p = x_1(image$p + source.x * u.width + source.y);
    #end
  #end
  #for p PLANES
    if (first + $p < u.planes) {
      #if ANTIALIAS
        sum$p /= total;
      #end
      out_1((first + $p) * results + place, sum$p);
    }
  #end
}
