// Attention with a workgroup for each query, for decoding. In each round every thread scores one
// key; then teams of 16 threads each sum a share of the values, a vector to a thread.

alias V = f32;
const SUM = 0u;
const TOP = 1u;
const TEAMS = THREADS / 16;
const UNSEEN = 0xbf800000u;

var<workgroup> weights: array<u32, THREADS>;
var<workgroup> team_sums: array<vec4f, THREADS>;

fn merge(a: V, b: V, way: u32) -> V { return select(a + b, max(a, b), way == TOP); }

fn run(group: u32, thread: u32) {
  var query = find_query(group);
  let range = keys_of(vec2(query.start, query.end), query.part, 32);
  query.end = range.y;
  hold(query, thread);
  var top = FLOOR;
  var total = 0.0;
  var sums = vec4f();
  for (var first = range.x; first < query.end; first += THREADS) {
    let seen = sees(query, first + thread);
    var own = FLOOR;
    if (seen) {
      own = score(query, first + thread);
    }
    let next = max(top, across_lanes(own, thread, TOP));
    let shrink = exp(max(top - next, -128));
    let weight = exp(own - next);
    top = next;
    total = total * shrink + select(0, weight, seen);
    sums *= shrink;
    weights[thread] = select(UNSEEN, bitcast<u32>(weight), seen);
    workgroupBarrier();
    for (var key = thread / 16; key < min(THREADS, query.end - first); key += 4 * TEAMS) {
      #for j 4
        let weight$j = weights[key + $j * TEAMS];
        let value$j = value_quad(query, first + min(key + $j * TEAMS, query.end - first - 1), thread % 16);
      #end
      #for j 4
        sums += select(bitcast<f32>(weight$j) * value$j, vec4f(), weight$j == UNSEEN);
      #end
    }
  }
  team_sums[thread] = sums;
  total = across_lanes(total, thread, SUM);
  if (thread < 16) {
    for (var team = 1u; team < TEAMS; team++) {
      sums += team_sums[team * 16 + thread];
    }
    finish(query, thread, sums, total, top);
  }
}
