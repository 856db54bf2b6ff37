// Loads blocks of four lines of the operand X, and turns them if they are DEEP.
//
// A kernel can fetch a block, do other work, and then settle it. Half types are converted that LATE, since
// converting must wait for the load.

fn $X_of_lines(v0: V, v1: V, v2: V, v3: V) -> Block {
  #if DEEP
    return Block(
      #for j 4
        V(v0[$j], v1[$j], v2[$j], v3[$j]),
      #end
    );
  #else
    return Block(v0, v1, v2, v3);
  #end
}

fn $X_block(base: u32, side: u32, k: u32) -> Block {
  return $X_of_lines(
    #for j 4
      $X_line(base, side + $j * $DEEP, k + $j * (1 - $DEEP)),
    #end
  );
}

fn $X_fetch_block(base: u32, side: u32, k: u32) -> Bits {
  #if LATE
    return Bits(
      #for j 4
        $X_bits($X_place(base, side + $j * $DEEP, k + $j * (1 - $DEEP))),
      #end
    );
  #else
    let block = $X_block(base, side, k);
    return Bits(bitcast<vec4u>(block[0]), bitcast<vec4u>(block[1]), bitcast<vec4u>(block[2]), bitcast<vec4u>(block[3]));
  #end
}

fn $X_settle_block(bits: Bits, k: u32) -> Block {
  #if LATE
    return $X_of_lines(
      #for j 4
        within_k($X_of_pairs(bits[$j].xy), k + select(vec4u($j), QUAD, bool($DEEP))),
      #end
    );
  #else
    return Block(bitcast<V>(bits[0]), bitcast<V>(bits[1]), bitcast<V>(bits[2]), bitcast<V>(bits[3]));
  #end
}
