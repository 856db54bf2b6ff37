// What count.wgsl does, or if it MOVES, spread.wgsl, with a thread for each tile and no barriers. A span is one tile.

fn each(item: u32) {
  let row = item / u.tiles;
  var cursors: array<u32, THREADS>;
  #if MOVES
    var start = row * u.length;
    for (var digit = 0u; digit < THREADS; digit++) {
      cursors[digit] = start + spans_1(item * THREADS + digit) - counts_1(item * THREADS + digit);
      start += spans_1(((row + 1) * u.tiles - 1) * THREADS + digit);
    }
  #end
  let first = row * u.length + item % u.tiles * 15 * THREADS;
  for (var i = first; i < min(first + 15 * THREADS, (row + 1) * u.length); i++) {
    let bits = bits_at(i);
    let digit = (key(bits) >> u.low) % THREADS;
    let to = cursors[digit];
    cursors[digit] = to + 1;
    #if MOVES
      out_1(to, moved(bits, i));
    #end
    #if CARRIED
      kept_1(to, bitcast<u32>(carried_1(i)));
    #end
  }
  #if MOVES
  #else
    for (var digit = 0u; digit < THREADS; digit++) {
      out_1(item * THREADS + digit, cursors[digit]);
      kept_1(item * THREADS + digit, cursors[digit]);
    }
  #end
}
