// Adds the slices of the program x, [outer, count, inner], to those of the output that the sorted `places` name. If
// they are ORDERED, `order` says which slice has each place. A thread takes W neighbours in a slice.
//
// A thread sums the runs of equal places that begin among its u.share, up to the end of their chunk. The run at the start
// of a chunk may go on from the one before, so its sum is `kept` for another round, which looks at every u.step-th place.

fn place_at(entry: u32) -> u32 { return places_1(entry * u.step); }

fn each(item: u32) {
  let column = item % (u.inner / $W) * $W;
  let first = item / (u.inner / $W) % u.shares * u.share;
  let outer = item / (u.inner / $W) / u.shares;
  let last = min(first + u.share, u.count);
  let end = min((first | (u.chunk - 1)) + 1, u.count);
  var at = first;
  if ((first & (u.chunk - 1)) != 0) {
    let earlier = place_at(first - 1);
    while (at < last && place_at(at) == earlier) {
      at++;
    }
  }
  while (at < last) {
    let place = place_at(at);
    let leads = (at & (u.chunk - 1)) == 0;
    if (place >= u.length) {
      return;
    }
    var sum = $V();
    while (at < end && place_at(at) == place) {
      // Four loads are on their way at once.
      #for j 4
        let counts$j = (at + $j < end) & (place_at(at + $j) == place);
        var slice$j = select(at, at + $j, counts$j);
        #if ORDERED
          slice$j = order_1(slice$j);
        #end
        let term$j = select($V(), x_$W((outer * u.count + slice$j) * u.inner + column), counts$j);
      #end
      sum += (term0 + term1) + (term2 + term3);
      at += 1 + u32(counts1) + u32(counts2) + u32(counts3);
    }
    if (leads && u.chunks > 1) {
      kept_$W((outer * u.chunks + first / u.chunk) * u.inner + column, sum);
    } else {
      let to = (outer * u.length + place) * u.inner + column;
      out_$W(to, old_out_$W(to) + sum);
    }
  }
}
