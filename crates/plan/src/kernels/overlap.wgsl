// A transposed convolution. A thread has one place in PLANES planes of the result, and visits the DOWN × ACROSS pixels
// whose windows can cover it. The program x has their products with the weights, or if DIRECT, the pixels themselves.

fn each(item: u32) {
  const STRIDE = vec2u($STRIDEY, $STRIDEX);
  const DILATION = vec2u($DILATIONY, $DILATIONX);
  const TAPS = $HIGHu * $BROAD;
  let area = u.height * u.width;
  let results = u.out_height * u.out_width;
  let first = item / results * $PLANES;
  let place = item % results;
  let at = vec2(place / u.out_width + u.pad_y, place % u.out_width + u.pad_x);
  let last = min(at / STRIDE, vec2(u.height, u.width) - 1);
  #for p PLANES
    let plane$p = min(first + $p, u.planes - 1);
    var sum$p = 0.0;
    #if DIRECT
      let image$p = plane$p / u.per_group * u.depth * area;
      let weights$p = (plane$p % u.filters / u.per_group * u.depth * u.per_group + plane$p % u.per_group) * TAPS;
    #end
  #end
  for (var y = 0u; y < $DOWN; y++) {
    for (var x = 0u; x < $ACROSS; x++) {
      let source = last - vec2(y, x);
      let way = at - source * STRIDE;
      let within = way / DILATION;
      if (all((source <= last) & (within * DILATION == way) & (within < vec2($HIGH, $BROAD)))) {
        let pixel = source.x * u.width + source.y;
        let tap = within.x * $BROAD + within.y;
        #if DIRECT
          for (var c = 0u; c < u.depth; c++) {
            #for p PLANES
              sum$p += x_1(image$p + c * area + pixel) * weight_1(weights$p + c * u.per_group * TAPS + tap);
            #end
          }
        #else
          #for p PLANES
            sum$p += x_1((plane$p * TAPS + tap) * area + pixel);
          #end
        #end
      }
    }
  }
  #for p PLANES
    if (first + $p < u.planes) {
      out_1(plane$p * results + place, sum$p + bias_1(plane$p));
    }
  #end
}
