// Packs blocks of 32 weights, two to a thread, since their scales share a word. It rounds as llama.cpp does,
// unless the levels are GIVEN.

// Words in a block's body, and in a group.
const BODY = 4u << $BYTES;
const GROUP = 8 * BODY + (4u << (2 * $SINGLES));

fn level(i: u32, inverse: f32) -> u32 {
  #if GIVEN
    return (x_1(i / 2) >> (i % 2 * 4)) & 15;
  #else
    let x = x_1(i) * inverse;
    #if BYTES
      return u32(i32(x + sign(x) * 0.49999997)) & 255;
    #else
      return min(u32(max(x + 8.5, 0)), 15);
    #end
  #end
}

fn each(item: u32) {
  let group = item / 4 * GROUP;
  var halves = 0u;
  for (var own = item % 4 * 2; own < item % 4 * 2 + 2; own++) {
    let block = min(item / 4 * 8 + own, u.blocks - 1);
    #if GIVEN
      let scale = scales_1(block);
    #else
      // By its bits NaN is the largest, and so makes all of its block NaN.
      var top = 0u;
      for (var i = 0u; i < 32; i++) {
        let bits = bitcast<u32>(x_1(block * 32 + i));
        top = select(top, bits, (bits << 1) > (top << 1));
      }
      let scale = select(bitcast<f32>(top) / -8, abs(bitcast<f32>(top)) / 127, bool($BYTES));
    #end
    let inverse = select(1 / scale, 0, scale == 0);
    for (var word = 0u; word < BODY; word++) {
      var levels = 0u;
      for (var at = 0u; at < (8 >> $BYTES); at++) {
        let i = block * 32 + word * 4 + at % 4 + at / 4 * 16;
        levels |= level(i, inverse) << (at % 4 * 8 + at / 4 * 4);
      }
      out_1(group + own * BODY + word, levels);
    }
    #if SINGLES
      out_1(group + 32 + own * 2, bitcast<u32>(scale));
      out_1(group + 33 + own * 2, bitcast<u32>(-zeros_1(block) * scale));
    #else
      halves |= to_f16(scale) << (own % 2 * 16);
      out_1(group + 8 * BODY + own / 2, halves);
    #end
  }
}
