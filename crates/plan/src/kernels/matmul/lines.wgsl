// Loads lines of four elements from the matrix X that starts at `base`. DEEP lines run along k.
//
// Past the SIDES rows or columns that X has, the last ones are loaded again, for results that are never stored.

fn $X_place(base: u32, side: u32, k: u32) -> u32 {
  #if DEEP
    return base + min(side, $SIDES - 1) * u.$X_side + up_to_k(k, 4) * u.$X_depth;
  #else
    return base + min(side, ($SIDES - 1) / 4 * 4) * u.$X_side + up_to_k(k, 1) * u.$X_depth;
  #end
}

fn $X_line(base: u32, side: u32, k: u32) -> V {
  let step = select(u.$X_side, u.$X_depth, bool($DEEP));
  return within_k(V($X_quad($X_place(base, side, k), step)), k + QUAD * $DEEP);
}
