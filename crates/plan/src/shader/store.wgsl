// Writes the buffer X: four elements in a row if it is a vector, and else one.

#if VECTOR
  #if FORMAT
    #if HALF
      fn $X_4(at: u32, v: vec4f) {
        $X[at / 4] = vec2(to_$FORMAT(v.x) | (to_$FORMAT(v.y) << 16), to_$FORMAT(v.z) | (to_$FORMAT(v.w) << 16));
      }
    #else
      fn $X_4(at: u32, v: vec4<$T>) {
        let bytes = (vec4u(v) & vec4(255)) << (QUAD * 8);
        $X[at / 4] = bytes.x | bytes.y | bytes.z | bytes.w;
      }
    #end
  #else
    fn $X_4(at: u32, v: vec4<$T>) { $X[at / 4] = v; }
  #end
#else
  #if FORMAT
    fn $X_1(at: u32, v: $T) {
      let word = at / (32 / $BITS);
      let shift = at * $BITS % 32;
      #if HALF
        let bits = to_$FORMAT(v) << shift;
      #else
        let bits = (u32(v) & 255) << shift;
      #end
      let kept = ~(((1u << $BITS) - 1) << shift);
      // Safari has no atomicCompareExchangeWeak.
      #if PHASED
        // No other thread writes the rest of the word now, but several may write this element.
        atomicStore(&$X[word], (atomicLoad(&$X[word]) & kept) | bits);
      #else
        // Other threads write the rest of the word, but only this one the element.
        atomicAnd(&$X[word], kept);
        atomicOr(&$X[word], bits);
      #end
    }
  #else
    fn $X_1(at: u32, v: $T) { $X[at] = v; }
  #end
#end
