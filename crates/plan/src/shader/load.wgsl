// Reads the buffer X: one element, or four in a row, as f32, i32 or u32.
//
// WGSL lets a thread end at a load that is out of bounds. So a single element comes from inside the buffer
// whatever is asked for, and a kernel must ask only for vectors that are there.

fn $LOAD_at(entry: u32) -> u32 { return min(entry, arrayLength(&$X) - 1); }

#if FORMAT
  #if VECTOR
    #if HALF
      fn $LOAD_word(at: u32) -> u32 { return $X[$LOAD_at(at / 2)][at % 2]; }
      fn $LOAD_4(at: u32) -> vec4f { return $LOAD_of_pairs($X[at / 4]); }
      fn $LOAD_bits(at: u32) -> vec4u { return vec4($X[at / 4], 0, 0); }
      fn $LOAD_of_pairs(w: vec2u) -> vec4f {
        #if UNPACKS
          return vec4(unpack2x16float(w.x), unpack2x16float(w.y));
        #else
          return vec4(from_$FORMAT(w.x), from_$FORMAT(w.x >> 16), from_$FORMAT(w.y), from_$FORMAT(w.y >> 16));
        #end
      }
    #else
      fn $LOAD_word(at: u32) -> u32 { return $X[$LOAD_at(at)]; }
      fn $LOAD_4(at: u32) -> vec4<$T> {
        let w = $X[at / 4];
        return vec4(from_$FORMAT(w), from_$FORMAT(w >> 8), from_$FORMAT(w >> 16), from_$FORMAT(w >> 24));
      }
    #end
  #else
    fn $LOAD_word(at: u32) -> u32 { return $X[$LOAD_at(at)]; }
  #end
  fn $LOAD_1(at: u32) -> $T { return from_$FORMAT($LOAD_word(at / (32 / $BITS)) >> (at * $BITS % 32)); }
#else
  #if VECTOR
    fn $LOAD_1(at: u32) -> $T { return $X[$LOAD_at(at / 4)][at % 4]; }
    fn $LOAD_4(at: u32) -> vec4<$T> { return $X[at / 4]; }
  #else
    fn $LOAD_1(at: u32) -> $T { return $X[$LOAD_at(at)]; }
  #end
#end

// Four elements that lie `step` apart, which for vectors is 1.
fn $LOAD_quad(at: u32, step: u32) -> vec4<$T> {
  #if VECTOR
    return $LOAD_4(at);
  #else
    return vec4($LOAD_1(at), $LOAD_1(at + step), $LOAD_1(at + 2 * step), $LOAD_1(at + 3 * step));
  #end
}
