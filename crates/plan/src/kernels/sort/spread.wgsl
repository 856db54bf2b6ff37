// Moves a tile of the program x to where one digit of its keys puts it. The tile is sorted first, so that neighbours
// write side by side. `counts` and the running sums `spans` are of count.wgsl. What is carried along to `kept` is STAGED
// through the tile too, unless it is COMPUTED from its index alone.

// What takes a digit's slots in the sorted tile to its places in the output.
var<workgroup> leaps: array<u32, THREADS>;

fn run(group: u32, lane: u32) {
  let thread = min(lane, THREADS - 1);
  let row = group / u.tiles;
  let own = group % u.tiles;
  let first = row * u.length + own * TILE + thread;
  let count = u.length - own * TILE;
  #for k 15
    let slot$k = $k * THREADS + thread;
    let bits$k = bits_at(first + $k * THREADS);
    let moved$k = moved(bits$k, first + $k * THREADS);
  #end

  let span = own / u.span;
  let in_span = select(0, counts_1((group - 1) * THREADS + thread), own % u.span > 0);
  let earlier = select(0, spans_1((row * u.spans + span - 1) * THREADS + thread), span > 0) + in_span;
  let elsewhere = spans_1(((row + 1) * u.spans - 1) * THREADS + thread) - counts_1(group * THREADS + thread) + in_span;
  leaps[thread] = row * u.length + earlier + scan(elsewhere, thread).x;
  workgroupBarrier();

  #for k 15
    tile[slot$k] = (select(THREADS - 1, (key(bits$k) >> u.low) % THREADS, slot$k < count) << 24) | slot$k;
  #end
  workgroupBarrier();
  for (var shift = 24u; shift < 24 + min(u.high - u.low, 8); shift += 4) {
    split(shift, thread);
  }
  #for k 15
    let word$k = tile[slot$k];
    let to$k = leaps[word$k >> 24] + slot$k;
  #end
  workgroupBarrier();
  #for k 15
    tile[slot$k] = moved$k;
    #if STAGED
      let carried$k = bitcast<u32>(carried_1(first + $k * THREADS));
    #end
  #end
  workgroupBarrier();
  #for k 15
    if (slot$k < count) {
      out_1(to$k, tile[word$k & 0xffff]);
      #if COMPUTED
        kept_1(to$k, bitcast<u32>(carried_1(first - thread + (word$k & 0xffff))));
      #end
    }
  #end
  #if STAGED
    workgroupBarrier();
    #for k 15
      tile[slot$k] = carried$k;
    #end
    workgroupBarrier();
    #for k 15
      if (slot$k < count) {
        kept_1(to$k, tile[word$k & 0xffff]);
      }
    #end
  #end
}
