// One round of a merge sort that keeps only the best k of each run, with no barriers: each element
// counts how many in its group of runs come before it, and that is its new place.
//
// A row's order is a list of places in the row. Run r covers `span` places from r × span, and has
// its best `kept` at r × kept. In the FIRST round each place is a run of its own.

fn place_at(row: u32, slot: u32) -> u32 {
  #if FIRST
    return slot;
  #else
    return u32(order_1(row * u.slots + slot));
  #end
}

fn each(item: u32) {
  let row = item / u.slots;
  let own = item % u.slots / u.kept;
  var rank = item % u.slots % u.kept;
  if (rank >= u.length - own * u.span) {
    return;
  }
  let place = place_at(row, item % u.slots);
  let key = key_1(row * u.length + place);
  let first = own / $WAYS * $WAYS;
  for (var other = first; other < min(first + $WAYS, u.slots / u.kept) && rank < u.k; other++) {
    // Earlier runs hold lower places, which win ties.
    var low = 0u;
    var high = select(min(u.kept, u.length - other * u.span), 0, other == own);
    while (low < high) {
      let middle = (low + high) / 2;
      let rival = key_1(row * u.length + place_at(row, other * u.kept + middle));
      if (rival > key || (rival == key && other < own)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    rank += low;
  }
  if (rank < u.next_kept) {
    out_1(row * u.next_slots + own / $WAYS * u.next_kept + rank, i32(place));
  }
}
