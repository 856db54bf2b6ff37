// One round of a merge sort of places, with no barriers: each element counts how many in its group of WAYS runs
// come before it. Runs have u.span places, and in the FIRST round one.

fn place_at(row: u32, slot: u32) -> u32 {
  #if FIRST
    return slot;
  #else
    return u32(places_1(row + slot));
  #end
}

fn each(item: u32) {
  let slot = item % u.length;
  let row = item - slot;
  let place = place_at(row, slot);
  let own = key(bits_at(row + place));
  var to = slot / u.span / $WAYS * $WAYS * u.span;
  let end = min(to + u.merged, u.length);
  for (var start = to; start < end; start += u.span) {
    var low = start;
    var high = min(start + u.span, end);
    while (low < high) {
      let middle = (low + high) / 2;
      let rival = key(bits_at(row + place_at(row, middle)));
      if (rival < own || (rival == own && middle < slot)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    to += low - start;
  }
  out_1(row + to, i32(place));
}
