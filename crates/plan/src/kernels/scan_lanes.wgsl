// Running sums along the middle axis of the program x. LANES threads share a chunk, and each has TURNS × 4 elements in a
// row, or four unless WIDE. TOTALS gives only the sum of each chunk; CARRIED starts each from the running sums of those.

alias T = $T;
const LANES = $LANESu;

// Rounds take turns with its halves, which saves a barrier.
var<workgroup> shares: array<T, 2 * THREADS>;

fn run(group: u32, thread: u32) {
  let item = group * (THREADS / LANES) + thread / LANES;
  let lane = thread % LANES;
  #if WIDE
    let inner = 1u;
  #else
    let inner = u.inner;
  #end
  let chunk = item / inner % u.chunks;
  let start = (chunk * LANES + lane) * $TURNS * 4;
  let left = select(0, u.length - min(start, u.length), item < u.items);
  let first = (item / inner / u.chunks * u.length + start) * inner + item % inner;
  var sum = T();
  #for t TURNS
    #if WIDE
      var sums$t = x_4(select(0, first + 4 * $t, 4 * $t < left));
    #else
      var sums$t = vec4(x_1(first), x_1(first + inner), x_1(first + 2 * inner), x_1(first + 3 * inner));
    #end
    sums$t = select(vec4<T>(), sums$t, 4 * $t + QUAD < vec4(left));
  #end
  #for t TURNS
    #for j 4
      let earlier$t$j = sum;
      sum += sums$t[$j];
      sums$t[$j] = select(sum, earlier$t$j, $EXCLUSIVE == 1);
    #end
  #end

  var before = T();
  #for r ROUNDS
  {
    const STEP = 1u << (2 * $r);
    let own = $r % 2 * THREADS + thread;
    shares[own] = sum;
    workgroupBarrier();
    var more = T();
    for (var back = STEP; back <= min(3 * STEP, lane); back += STEP) {
      more += shares[own - back];
    }
    sum += more;
    before += more;
  }
  #end

  #if TOTALS
    if (lane == LANES - 1 && item < u.items) {
      out_1(item, sum);
    }
  #else
    #if CARRIED
      before += select(T(), before_1(item - inner), chunk > 0);
    #end
    #for t TURNS
      #if WIDE
        if (4 * $t < left) {
          out_4(first + 4 * $t, before + sums$t);
        }
      #else
        #for j 4
          if ($j < left) {
            out_1(first + $j * inner, before + sums$t[$j]);
          }
        #end
      #end
    #end
  #end
}
