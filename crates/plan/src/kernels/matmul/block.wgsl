// Loads a block of the matrix X that starts at `base`. DEEP loads run along k, and are turned.
//
// Past the SIDES rows or columns that X has, the last ones are loaded again, for results that are never stored.

#if DEEP
  fn $X_along(base: u32, side: u32, k: u32) -> V {
    let at = base + min(side, $SIDES - 1) * u.$X_side + up_to_k(k, 4) * u.$X_depth;
    return within_k(V($X_quad(at, u.$X_depth)), k + QUAD);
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
    let at = base + min(side, ($SIDES - 1) / 4 * 4) * u.$X_side;
    return Block(
      #for j 4
        within_k(V($X_quad(at + up_to_k(k + $j, 1) * u.$X_depth, u.$X_side)), vec4(k + $j)),
      #end
    );
  #end
}
