// Loads eight elements of the operand X as float16. If they are WHOLE, they are one vector of a buffer that is
// bound as words, or share their scale in one that is PACKED.

fn $X_entry(entry: u32, base: u32, corner: vec2u) -> vec4u {
  let at = entry_places(entry, bool($DEEP), corner);
  #if WHOLE
    let side = min(at.x, select(($SIDES - 1) / 8 * 8, $SIDES - 1, bool($DEEP)));
    let place = base + select(side + at.y * u.$X_depth, side * u.$X_side + at.y, bool($DEEP));
    #if PACKED
      let weights = $X_8(place);
      return vec4(bitcast<vec2u>(vec4<f16>(weights[0])), bitcast<vec2u>(vec4<f16>(weights[1])));
    #else
      return $X_4(place / 2);
    #end
  #else
    let low = vec4<f16>($X_line(base, at.x, at.y));
    return vec4(bitcast<vec2u>(low), bitcast<vec2u>(vec4<f16>($X_line(base, at.z, at.w))));
  #end
}
