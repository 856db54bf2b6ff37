// A buffer to read: one element, or four in a row, as f32, i32 or u32.

#if FORMAT
  #if VECTOR
    #if HALF
      @group(0) @binding($BINDING) var<storage> $X: array<vec2u>;
      fn $X_word(at: u32) -> u32 { return $X[at / 2][at % 2]; }
      fn $X_4(at: u32) -> vec4f {
        let w = $X[at / 4];
        return vec4(from_$FORMAT(w.x), from_$FORMAT(w.x >> 16), from_$FORMAT(w.y), from_$FORMAT(w.y >> 16));
      }
    #else
      @group(0) @binding($BINDING) var<storage> $X: array<u32>;
      fn $X_word(at: u32) -> u32 { return $X[at]; }
      fn $X_4(at: u32) -> vec4u {
        let w = $X[at / 4];
        return vec4(from_$FORMAT(w), from_$FORMAT(w >> 8), from_$FORMAT(w >> 16), from_$FORMAT(w >> 24));
      }
    #end
  #else
    @group(0) @binding($BINDING) var<storage> $X: array<u32>;
    fn $X_word(at: u32) -> u32 { return $X[at]; }
  #end
  fn $X_1(at: u32) -> $T { return from_$FORMAT($X_word(at / (32 / $BITS)) >> (at * $BITS % 32)); }
#else
  #if VECTOR
    @group(0) @binding($BINDING) var<storage> $X: array<vec4<$T>>;
    fn $X_1(at: u32) -> $T { return $X[at / 4][at % 4]; }
    fn $X_4(at: u32) -> vec4<$T> { return $X[at / 4]; }
  #else
    @group(0) @binding($BINDING) var<storage> $X: array<$T>;
    fn $X_1(at: u32) -> $T { return $X[at]; }
  #end
#end

// Four elements that lie `step` apart, which for vectors is 1.
fn $X_quad(at: u32, step: u32) -> vec4<$T> {
  #if VECTOR
    return $X_4(at);
  #else
    return vec4($X_1(at), $X_1(at + step), $X_1(at + 2 * step), $X_1(at + 3 * step));
  #end
}
