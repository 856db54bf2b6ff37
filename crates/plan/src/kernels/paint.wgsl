// Turns the program x, of one, three or four CHANNELS, into RGBA pixels: of bytes, or of HALVES.

// Nine evenly spaced colours of viridis (van der Walt and Smith, CC0), as 0xBBGGRR.
const VIRIDIS = array(0x540144u, 0x7b2d47u, 0x8b523bu, 0x8e722cu, 0x8c9121u, 0x80ae28u, 0x62c95eu, 0x30dcadu, 0x25e7fdu);

fn level(i: u32) -> f32 {
  let x = (f32(x_1(i)) - bitcast<f32>(u.low)) * bitcast<f32>(u.scale);
  #if HALVES
    return select(clamp(x, -65504, 65504), 0, is_nan(x));
  #else
    return select(saturate(x), 0, is_nan(x));
  #end
}

fn each(word: u32) {
  let pixel = word >> $HALVES;
  var color = vec4f(vec3f(level(pixel * $CHANNELS)), 1);
  #for c CHANNELS
    color[$c] = level(pixel * $CHANNELS + $c);
  #end
  #if MAPPED
    color.x = saturate(color.x);
    let below = min(u32(color.x * 8), 7);
    color = mix(unpack4x8unorm(VIRIDIS[below]), unpack4x8unorm(VIRIDIS[below + 1]), color.x * 8 - f32(below));
    color.w = 1;
  #end
  #if HALVES
    out_1(word, pack2x16float(select(color.xy, color.zw, word % 2 == 1)));
  #else
    out_1(word, pack4x8unorm(color));
  #end
}
