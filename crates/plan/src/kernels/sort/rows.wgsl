// The places that sort rows of the program x, u.share whole rows to a tile. Rounds go by 16 bits of the keys, and if
// there are several rows, the last goes by the row.

fn run(group: u32, thread: u32) {
  let first = group * u.share * u.length;
  let count = min(u.share, u.rows - group * u.share) * u.length;
  for (var low = u.low; low < u.end; low += 16) {
    #for k 15
    {
      let slot = $k * THREADS + thread;
      let origin = select(tile[slot] & 0xffff, slot, low == u.low);
      var digits = select(0xffff, key(bits_at(first + origin)) >> (low % 32), origin < count);
      if (low >= u.high) {
        digits = min(origin / u.length, u.share - 1);
      }
      tile[slot] = (digits << 16) | origin;
    }
    #end
    workgroupBarrier();
    let bits = select(min(u.high - low, 16), u.row_bits, low >= u.high);
    for (var shift = 16u; shift < 16 + bits; shift += 4) {
      split(shift, thread);
    }
  }
  for (var slot = thread; slot < count; slot += THREADS) {
    out_1(first + slot, i32((tile[slot] & 0xffff) % u.length));
  }
}
