// Counts each digit in a span of tiles: so far after each tile, and in all to `kept`. There is a digit for each thread.

// Four copies, so that fewer neighbours meet at one count.
var<workgroup> counts: array<atomic<u32>, 4 * (THREADS + 1)>;

fn run(group: u32, thread: u32) {
  let row = group / u.spans;
  let first = group % u.spans * u.span;
  var sum = 0u;
  for (var own = first; own < min(first + u.span, u.tiles); own++) {
    let at = own * 15 * THREADS + thread;
    #for k 15
      let bits$k = bits_at(row * u.length + at + $k * THREADS);
    #end
    #for k 15
      if (at + $k * THREADS < u.length) {
        atomicAdd(&counts[thread % 4 * (THREADS + 1) + (key(bits$k) >> u.low) % THREADS], 1);
      }
    #end
    workgroupBarrier();
    sum = 0;
    #for c 4
      sum += atomicLoad(&counts[$c * (THREADS + 1) + thread]);
    #end
    out_1((row * u.tiles + own) * THREADS + thread, sum);
    workgroupBarrier();
  }
  kept_1(group * THREADS + thread, sum);
}
