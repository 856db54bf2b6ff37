// Loads eight elements of the operand X as float16. If they are WHOLE, they are one vector of a buffer that is
// bound as words.

fn $X_entry(entry: u32, base: u32, corner: vec2u) -> vec4u {
  let at = entry_places(entry, bool($DEEP), corner);
  #if WHOLE
    let side = min(at.x, select(($SIDES - 1) / 8 * 8, $SIDES - 1, bool($DEEP)));
    return $X_4((base + select(side + at.y * u.$X_depth, side * u.$X_side + at.y, bool($DEEP))) / 2);
  #else
    let low = vec4<f16>($X_line(base, at.x, at.y));
    return vec4(bitcast<vec2u>(low), bitcast<vec2u>(vec4<f16>($X_line(base, at.z, at.w))));
  #end
}
