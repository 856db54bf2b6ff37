// Loads a block of the matrix X that starts at `base`. DEEP loads run along k, and are turned.

#if DEEP
  fn $X_along(base: u32, side: u32, k: u32) -> V {
    return within_k(V($X_quad(base + side * u.$X_side + k * u.$X_depth, u.$X_depth)), k + QUAD);
  }
#end

fn $X_block(base: u32, side: u32, k: u32) -> Block {
  #if DEEP
    #for j 4
      let v$j = $X_along(base, side + $j, k);
    #end
    return Block(
      #for j 4
        V(v0[$j], v1[$j], v2[$j], v3[$j]),
      #end
    );
  #else
    return Block(
      #for j 4
        within_k(V($X_quad(base + side * u.$X_side + (k + $j) * u.$X_depth, u.$X_side)), vec4(k + $j)),
      #end
    );
  #end
}
