// Running sums along the middle axis of the program x, a chunk to a thread. TOTALS gives only the
// sum of each chunk; CARRIED starts each from the running sums of those.

fn each(item: u32) {
  let chunk = item / u.inner % u.chunks;
  let first = item / u.inner / u.chunks * u.length * u.inner + item % u.inner;
  var carry = $T();
  #if CARRIED
    carry = select(carry, before_1(item - u.inner), chunk > 0);
  #end
  var sum = $T();
  for (var step = chunk * $CHUNK; step < min((chunk + 1) * $CHUNK, u.length); step++) {
    let earlier = sum;
    sum += x_1(first + step * u.inner);
    #if TOTALS
    #else
      out_1(first + step * u.inner, carry + select(sum, earlier, $EXCLUSIVE == 1));
    #end
  }
  #if TOTALS
    out_1(item, sum);
  #end
}
