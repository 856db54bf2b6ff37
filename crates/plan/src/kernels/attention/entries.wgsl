// Loads eight elements of a row of X as float16, and zeros past its end. If they are WHOLE, they are one vector
// of a buffer that is bound as words.

fn $X_entry(at: u32, d: u32, dim: u32) -> vec4u {
  #if WHOLE
    return select(vec4u(), $X_4((at + min(d, dim - 8)) / 2), !bool($RAGGED) || d < dim);
  #else
    #for h 2
      let quad$h = vec4f($X_quad(at + min(d + 4 * $h, (dim - 1) / 4 * 4) * u.$X_step, u.$X_step));
    #end
    return halves(select(vec4f(), quad0, d + QUAD < vec4(dim)), select(vec4f(), quad1, d + 4 + QUAD < vec4(dim)));
  #end
}
