// Loads from the matrix X that starts at `base`: a line of four elements, or a block of four lines. DEEP lines run
// along k, and a block of them is turned.
//
// Past the SIDES rows or columns that X has, the last ones are loaded again, for results that are never stored.

fn $X_line(base: u32, side: u32, k: u32) -> V {
  #if DEEP
    let at = base + min(side, $SIDES - 1) * u.$X_side + up_to_k(k, 4) * u.$X_depth;
    return within_k(V($X_quad(at, u.$X_depth)), k + QUAD);
  #else
    let at = base + min(side, ($SIDES - 1) / 4 * 4) * u.$X_side + up_to_k(k, 1) * u.$X_depth;
    return within_k(V($X_quad(at, u.$X_side)), vec4(k));
  #end
}

fn $X_block(base: u32, side: u32, k: u32) -> Block {
  #if DEEP
    #for j 4
      let v$j = $X_line(base, side + $j, k);
    #end
    return Block(
      #for j 4
        V(v0[$j], v1[$j], v2[$j], v3[$j]),
      #end
    );
  #else
    return Block(
      #for j 4
        $X_line(base, side, k + $j),
      #end
    );
  #end
}
