// What the matmul kernels share: their types, and storing results through the program `epilogue`.
// If the product is KEPT, it is also stored as it is.

alias T = $T;
alias V = vec4<T>;
// For four steps along k, four neighbouring rows of A or columns of B.
alias Block = array<V, 4>;
alias Bits = array<vec4u, 4>;

var<private> product: V;

fn finish_one(i: u32, sum: T) {
  product.x = sum;
  out_1(i, epilogue_1(i));
  #if KEPT
    kept_1(i, sum);
  #end
}

fn finish(batch: u32, row: u32, column: u32, sums: V) {
  if (row < u.m && column < u.n) {
    let i = (batch * u.m + row) * u.n + column;
    #if WIDE
      product = sums;
      out_4(i, epilogue_4(i));
      #if KEPT
        kept_4(i, sums);
      #end
    #else
      var rest = sums;
      for (var j = 0u; j < min(4, u.n - column); j++) {
        finish_one(i + j, rest.x);
        rest = rest.yzwx;
      }
    #end
  }
}

// With k split into parts, each has batches of its own in the result. This is its first k, and its length.
fn range_of(batch: u32) -> vec2u {
  let first = batch / u.batches * u.chunk;
  return vec2(first, min(u.chunk, u.k - first));
}

// Zero for the steps from k + 0 to k + 3 that lie past the end.
fn within_k(values: V, k: vec4u) -> V {
  #if RAGGED
    return select(V(), values, k < vec4(u.k));
  #else
    return values;
  #end
}

// k, or the last multiple of `step` before the end.
fn up_to_k(k: u32, step: u32) -> u32 {
  #if RAGGED
    return min(k, (u.k - 1) / step * step);
  #else
    return k;
  #end
}
