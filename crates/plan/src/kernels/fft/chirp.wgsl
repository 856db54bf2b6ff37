// exp(-πi k² / n) for k between -n and n, wrapped around a longer row of zeros.

fn each(item: u32) {
  let k = min(item, u.items - item);
  // The square would not fit a word.
  var square = 0u;
  for (var bit = 1u << 29; bit > 0; bit >>= 1) {
    square = min(2 * square, 2 * square - 2 * u.n) + select(0, k, (k & bit) != 0);
    square = min(square, square - 2 * u.n);
  }
  out[item] = bitcast<vec2u>(select(vec2f(), turned(square, 2 * u.n), k < u.n));
}
