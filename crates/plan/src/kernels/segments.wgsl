// Adds the slices of the program x, [outer, count, inner], to those of the output that the sorted `places` name. If
// they are ORDERED, `order` says which slice has each place. A thread takes W neighbours in a slice.
//
// The first of equal places in a chunk sums them. Those at the start of a chunk may go on from the one before, so
// their sum is `kept` for another round, which looks at every u.step-th place.

fn place_at(entry: u32) -> u32 { return places_1(entry * u.step); }

fn each(item: u32) {
  let column = item % (u.inner / $W) * $W;
  let entry = item / (u.inner / $W) % u.count;
  let outer = item / (u.inner / $W) / u.count;
  let place = place_at(entry);
  let leads = (entry & (u.chunk - 1)) == 0;
  if (place >= u.length || (!leads && place_at(entry - 1) == place)) {
    return;
  }
  let end = min((entry | (u.chunk - 1)) + 1, u.count);
  var sum = $V();
  for (var at = entry; at < end && place_at(at) == place; at += 4) {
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
  }
  if (leads && u.chunks > 1) {
    kept_$W((outer * u.chunks + entry / u.chunk) * u.inner + column, sum);
  } else {
    let to = (outer * u.length + place) * u.inner + column;
    out_$W(to, old_out_$W(to) + sum);
  }
}
