// Reads the buffer X of quantised weights, which lie as packing.rs says.
//
// A unit is 32 weights that are loaded together, in two halves. Each half is a run of 16 neighbours: it has a byte
// for the level of each, and one scale. If the format is SHIFTED, it also has an offset.

const $X_UNITS = $WEIGHTSu / 32;
const $X_GROUP = 8u * $BODY + $HEAD;
#if SHIFTED
  const $X_SHIFTED = true;
#else
  const $X_SHIFTED = false;
#end

fn $X_start(unit: u32) -> u32 {
  let block = unit / $X_UNITS;
  return block / 8 * $X_GROUP + block % 8 * $BODY;
}

fn $X_body(unit: u32, vector: u32) -> vec4u { return $X[$X_start(unit) + vector]; }

// Its low 16 bits are that half word of the block's head.
fn $X_head(unit: u32, index: u32) -> u32 {
  let block = unit / $X_UNITS;
  let at = block % 8 * $HEAD + index;
  return $X[block / 8 * $X_GROUP + 8 * $BODY + at / 8][at / 2 % 4] >> (at % 2 * 16);
}

fn $X_float(bits: u32) -> f32 {
  #if UNPACKS
    return unpack2x16float(bits).x;
  #else
    return from_f16(bits);
  #end
}

// Where a half's weights lie, in runs.
fn $X_run(unit: u32, half: u32) -> u32 { return (unit / $GAP * 2 + half) * $GAP + unit % $GAP; }

fn $X_levels(unit: u32, half: u32) -> vec4u {
  let own = unit % $X_UNITS;
  #if BYTES
    return $X_body(unit, half) ^ vec4(0x80808080);
  #else
    #if NESTED
      let first = $BODYu - 8;
    #else
      let first = 0u;
    #end
    var levels = ($X_body(unit, first + own) >> vec4(4 * half)) & vec4(0x0f0f0f0f);
    #if FIFTH
      // The product moves each of four bits to a byte of its own.
      levels |= (((vec4($X_head(unit, $HEAD - 2 + half)) >> (QUAD * 4)) & vec4(15)) * 0x02040810) & vec4(0x10101010);
    #end
    #if Q5_K
      levels |= (($X_body(unit, 1 + own % 2) >> vec4((own & 6) + half)) & vec4(0x01010101)) << vec4(4);
    #end
    #if Q6_K
      levels |= (($X_body(unit, 8 + own / 4 * 2 + own % 2) >> vec4((own & 2) + 4 * half)) & vec4(0x03030303)) << vec4(4);
    #end
    return levels;
  #end
}

// A half's scale and offset.
fn $X_scale(unit: u32, half: u32) -> vec2f {
  let own = unit % $X_UNITS;
  #if NESTED
    // Each 32 weights have six bits of both, which multiply the block's own.
    let words = $X_body(unit, 0);
    let bytes = words.yzw >> vec3(((own & 2) + half) * 8);
    let bits = select((vec2(bytes.z, bytes.z >> 4) & vec2(15)) | ((bytes.xy >> vec2(2)) & vec2(48)), bytes.xy & vec2(63), own < 4);
    return vec2f(bits) * vec2($X_float(words.x), -$X_float(words.x >> 16));
  #else
    #if SINGLES
      return bitcast<vec2f>(vec2($X_head(unit, 0), $X_head(unit, 2)));
    #else
      var scale = vec2($X_float($X_head(unit, 0)), 0);
      #if SHIFTED
        scale.y = $X_float($X_head(unit, 1));
      #end
      #if Q6_K
        let run = $X_run(own, half);
        // A word of a vector that is loaded already would be picked through slow memory.
        scale.x *= f32(from_i8($X[$X_start(unit) + 12][run / 4 % 4] >> (run % 4 * 8)));
      #end
      #if IQ4_XS
        scale.x *= f32((($X_head(unit, 2) >> (4 * own)) & 15) | ((($X_head(unit, 1) >> (2 * own)) & 3) << 4)) - 32;
      #end
      return scale;
    #end
  #end
}

// Four levels as numbers. Each goes where a float's bits count in ones, which is faster than converting it.
fn $X_numbers(levels: u32) -> vec4f {
  #if TABLE
    // The 16 values of the table are bytes, each 128 too large.
    let at = vec4(levels) >> (QUAD * 8);
    let odd = (at & vec4(4)) > vec4u();
    let low = select(vec4(0x3f2d1801u), vec4(0x766a5d4fu), odd);
    let words = select(low, select(vec4(0xa6998d81u), vec4(0xf1d9c5b5u), odd), (at & vec4(8)) > vec4u());
    return vec4f((words >> ((at & vec4(3)) * 8)) & vec4(255)) - $ZERO;
  #else
    let bits = (vec2(levels, levels >> 16).xxyy & vec2(0xffu, 0xff00).xyxy) | vec2(0x4b000000u, 0x47000000).xyxy;
    return bitcast<vec4f>(bits) - (vec2(0x1p23f, 0x1p15).xyxy + $ZERO);
  #end
}

// Eight weights from a multiple of 4, of which the last four are right only from a multiple of 8.
fn $X_8(at: u32) -> mat2x4f {
  let run = at / 16;
  let unit = run / (2 * $GAP) * $GAP + run % $GAP;
  let levels = $X_levels(unit, run / $GAP % 2);
  let scale = $X_scale(unit, run / $GAP % 2);
  let pair = select(levels.xy, levels.zw, (at & 8) > 0);
  let weights = mat2x4f($X_numbers(select(pair.x, pair.y, (at & 4) > 0)), $X_numbers(pair.y)) * scale.x;
  #if SHIFTED
    return weights + mat2x4f(scale.yyyy, scale.yyyy);
  #else
    return weights;
  #end
}

fn $X_4(at: u32) -> vec4f { return $X_8(at)[0]; }
fn $X_1(at: u32) -> f32 { return $X_4(min(at, arrayLength(&$X) / $X_GROUP * 8 * $WEIGHTS - 1))[at % 4]; }

fn $X_quad(at: u32, step: u32) -> vec4f {
  #if VECTOR
    return $X_4(at);
  #else
    return vec4($X_1(at), $X_1(at + step), $X_1(at + 2 * step), $X_1(at + 3 * step));
  #end
}
