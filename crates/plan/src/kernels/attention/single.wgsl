// Attention with a workgroup for each query, for decoding. In each round a team of 16 threads takes KEYS keys and
// their values, a vector of each to a thread, so that all those loads are on their way at once. Each team has a
// running softmax of its own, and they meet at the end.

const TEAMS = THREADS / 16;
const ROUND = TEAMS * $KEYS;

// The spare place has neighbouring keys start in different banks.
var<workgroup> products: array<f32, ROUND * 17>;
var<workgroup> scores: array<f32, ROUND>;
var<workgroup> team_sums: array<vec4f, THREADS>;
var<workgroup> team_weights: array<vec2f, TEAMS>;

fn run(group: u32, thread: u32) {
  var query = find_query(group);
  let range = keys_of(vec2(query.start, query.end), query.part, 32);
  query.end = range.y;
  hold(query, thread);
  let team = thread / 16;
  var top = FLOOR;
  var total = 0.0;
  var sums = vec4f();
  for (var first = range.x; first < query.end; first += ROUND) {
    #for j KEYS
      let key$j = min(first + $j * TEAMS + team, query.end - 1);
      let value$j = value_quad(query, key$j, thread % 16);
      var product$j = 0.0;
    #end
    // Even a loop that runs once would keep the loads of keys behind those of values.
    #if LONG
      for (var start = 0u; start < u.dim; start += 64 * $DEPTHS)
    #else
      let start = 0u;
    #end
    {
      #for h DEPTHS
        let d$h = start + $h * 64 + thread % 16 * 4;
        let at$h = min(d$h, (u.dim - 1) / 4 * 4);
        let q$h = query_quad(query.q, at$h);
        #for j KEYS
          product$j += select(0, dot(q$h, key_quad(query.k + key$j * u.k_row, at$h)), d$h < u.dim);
        #end
      #end
    }
    #for j KEYS
      products[($j * TEAMS + team) * 17 + thread % 16] = product$j;
    #end
    workgroupBarrier();
    if (thread < ROUND) {
      var product = 0.0;
      #for j 16
        product += products[thread * 17 + $j];
      #end
      let key = first + thread;
      scores[thread] = select(FLOOR, with_bias(to_scores(vec4(product)).x, query.mask, key), sees(query, key));
    }
    workgroupBarrier();
    var next = top;
    #for j KEYS
      let score$j = scores[$j * TEAMS + team];
      next = max(next, score$j);
    #end
    let shrink = exp(max(top - next, -128));
    top = next;
    total *= shrink;
    sums *= shrink;
    #for j KEYS
      let seen$j = bitcast<u32>(score$j) != bitcast<u32>(FLOOR);
      let weight$j = exp(select(top, score$j, seen$j) - top);
      total += select(0, weight$j, seen$j);
      sums += select(vec4f(), weight$j * value$j, seen$j);
    #end
  }
  team_sums[thread] = sums;
  team_weights[team] = vec2(top, total);
  workgroupBarrier();
  if (thread < 16) {
    for (var other = 1u; other < TEAMS; other++) {
      top = max(top, team_weights[other].x);
    }
    total = 0;
    sums = vec4f();
    for (var other = 0u; other < TEAMS; other++) {
      let shrink = exp(max(team_weights[other].x - top, -128));
      total += shrink * team_weights[other].y;
      sums += shrink * team_sums[other * 16 + thread];
    }
    finish(query, thread, sums, total, top);
  }
}
