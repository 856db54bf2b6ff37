// Attention in tiles of 64 queries by 64 keys, as two matmuls with a running softmax between them.
// Each of 16 × 8 threads has 4 queries, 8 of the keys, and VECTORS of each result.
//
// Both matmuls go through `shares` a slice at a time, and the next slice is fetched while this one is used.

// First QUADS vectors of each query and key; then the weights and values of 16 keys, and the rest.
var<workgroup> shares: array<vec4f, 1024>;
const KEYS = 512u;
const VALUES = 256u;
const LANES = 768u;
// Not zero if a value that some query does not see is infinite or NaN, so that a weight of zero will not do.
const TAINTED = 896u;

var<private> next: array<vec4f, 8>;

fn fetch_operands(thread: u32, queries: vec4u, tile: Tile, key: u32, slice: u32) {
  let d = (slice * $QUADS + thread % 8) * 4;
  if (thread % 8 < $QUADS) {
    #for l 4
      next[$l] = query_quad(queries[$l], d);
      next[4 + $l] = key_quad(tile.query.k + min(key + thread / 8 + 16 * $l, u.keys - 1) * u.k_row, d);
    #end
  }
}

fn fetch_values(thread: u32, tile: Tile, key: u32) {
  #for v VECTORS
    next[$v] = value_quad(tile.query, min(key + thread / 8, u.keys - 1), thread % 8 + 8 * $v);
  #end
}

fn run(group: u32, thread: u32) {
  // Each 32 threads cover 4 × 8, in an order that lets pairs of them share each read.
  let x = ((thread & 1) | ((thread >> 1) & 6)) % 8;
  let y = (((thread >> 1) & 1) | ((thread >> 3) & 2) | (thread / 32 * 4)) % 16;
  let tile = tile_of(group);
  let corner = tile.corner;
  var queries: vec4u;
  var starts: vec4u;
  var ends: vec4u;
  var masks: vec4u;
  #for r 4
    queries[$r] = nth_query(corner + thread / 8 + 16 * $r, group).q;
    let query$r = nth_query(corner + y + 16 * $r, group);
    starts[$r] = query$r.start;
    ends[$r] = query$r.end;
    masks[$r] = query$r.mask;
    #for v VECTORS
      var sum$r_$v = vec4f();
    #end
  #end
  var top = vec4(FLOOR);
  var total = vec4f();

  // With few queries, whole subgroups have only to fetch.
  let busy = corner + thread / 32 * 4 < u.sharing * u.queries;
  let quads = select(0u, $QUADS, busy);
  let fours = select(0u, 4, busy);
  let range = tile.range;
  fetch_operands(thread, queries, tile, range.x, 0);
  let rounds = (range.y - range.x + 63) / 64;
  for (var round = 0u; round < rounds; round++) {
    let key = range.x + round * 64;
    #for c 8
      var score$c = vec4f();
    #end
    for (var slice = 0u; slice < $SLICES; slice++) {
      // Each row is shuffled in its own way, so that threads that read down a column use different banks.
      #for l 8
        shares[(thread ^ (thread / 8 % 8)) % 128 + 128 * $l] = next[$l];
      #end
      workgroupBarrier();
      if (slice + 1 < $SLICES) {
        fetch_operands(thread, queries, tile, key, slice + 1);
      } else {
        fetch_values(thread, tile, key);
      }
      for (var q = 0u; q < quads; q++) {
        let down = (y * 8 + (q ^ (y % 8))) % 128;
        let across = (x * 8 + (q ^ x)) % 64;
        let a = transpose(mat4x4(shares[down], shares[down + 128], shares[down + 256], shares[down + 384]));
        #for c 8
          let b$c = shares[across + (KEYS + 64 * $c)];
          #for d 4
            score$c += a[$d] * b$c[$d];
          #end
        #end
      }
      workgroupBarrier();
    }

    let partly_seen = is_partly_seen(tile, key, 64);
    #for c 8
      score$c = to_scores(score$c);
    #end
    if (partly_seen) {
      #for c 8
        score$c = as_seen(score$c, vec4(key + x + 8 * $c), starts, ends, masks);
      #end
    }
    var best = top;
    #for c 8
      best = max(best, score$c);
    #end
    shares[LANES + x * 16 + (y ^ x)] = best;
    if (thread == 0) {
      shares[TAINTED] = vec4f();
    }
    workgroupBarrier();
    #for l 8
      best = max(best, shares[(y ^ $l) % 16 + (LANES + 16 * $l)]);
    #end
    let shrink = exp(max(top - best, vec4(-128)));
    top = best;
    total *= shrink;
    #for r 4
      #for v VECTORS
        sum$r_$v *= shrink[$r];
      #end
    #end

    let slices = min(4, (range.y - key + 15) / 16);
    for (var slice = 0u; slice < slices; slice++) {
      #for i 2
        // A key that is not seen has the weight -0.
        let weights$i = select(exp(score$i - top), vec4(from_bits(0x80000000)), score$i == vec4(FLOOR));
        total += weights$i;
        shares[(x + 8 * $i) * 16 + (y ^ x)] = weights$i;
      #end
      score0 = score2; score1 = score3; score2 = score4; score3 = score5; score4 = score6; score5 = score7;
      #for v VECTORS
        shares[thread % 128 + (VALUES + 128 * $v)] = next[$v];
      #end
      if (partly_seen) {
        #for v VECTORS
          if (any((bitcast<vec4u>(next[$v]) << vec4(1)) >= vec4(0xff000000))) {
            shares[TAINTED] = vec4f(1);
          }
        #end
      }
      workgroupBarrier();
      if (slice + 1 < slices) {
        fetch_values(thread, tile, key + 16 * slice + 16);
      } else {
        fetch_operands(thread, queries, tile, key + 64, 0);
      }
      if (shares[TAINTED].x == 0) {
        for (var four = 0u; four < fours; four++) {
          #for k 4
          {
            let weights = shares[((y ^ (four % 2 * 4 + $k)) + 64 * four) % 256 + 16 * $k];
            #for v VECTORS
              let value$v = shares[(x + 32 * four) % 128 + (VALUES + 128 * $v + 8 * $k)];
              #for r 4
                sum$r_$v += weights[$r] * value$v;
              #end
            #end
          }
          #end
        }
      } else {
        for (var k = 0u; k < 16; k++) {
          let weights = shares[(y ^ (k % 8)) + 16 * k];
          #for v VECTORS
            let value$v = shares[x + VALUES + 128 * $v + 8 * k];
            #for r 4
              sum$r_$v += select(weights[$r] * value$v, vec4f(), bitcast<u32>(weights[$r]) == 0x80000000);
            #end
          #end
        }
      }
      workgroupBarrier();
    }
  }

  shares[LANES + x * 16 + (y ^ x)] = total;
  workgroupBarrier();
  total = vec4f();
  #for l 8
    total += shares[LANES + 16 * $l + (y ^ $l)];
  #end
  #for r 4
    if (corner + y + 16 * $r < u.sharing * u.queries) {
      #for v VECTORS
        finish(query$r, x + 8 * $v, sum$r_$v, total[$r], top[$r]);
      #end
    }
  #end
}
