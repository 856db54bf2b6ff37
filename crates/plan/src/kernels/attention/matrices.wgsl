// Attention on subgroup matrices. Each of four subgroups has SIDE queries, and takes BLOCKS × SIDE keys a round.
// Threads cannot reach into a matrix, so the scores come out through workgroup memory, where the threads of each
// row put weights in their place. If SPLIT, a weight is the sum of two halves, and so has 22 bits.
//
// Scaling the sums needs memory too. So a row's `top` follows its scores only when they pass it by LEEWAY.

const SIDE = $SIDEu;
const LANES = THREADS / 4;
const SHARERS = LANES / SIDE;
const KEYS = $BLOCKS * SIDE;
alias Left = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Right = subgroup_matrix_right<f16, SIDE, SIDE>;
alias Sums = subgroup_matrix_result<f32, SIDE, SIDE>;

// The weight of `top`. It keeps small weights out of float16's subnormals, and times exp(LEEWAY) it still fits.
const UNIT = 128.0;
const LEEWAY = 6.0;

// An entry is eight halves or four floats. Each line has a spare one, so that lines start in different banks.
const KEY_ENTRIES = $DEPTHS * SIDE / 8;
const VALUE_ENTRIES = $WIDTHu / 8;
const SCORE_LINE = KEYS / 4 + 1;
const SUM_LINE = $WIDTHu / 4 + 1;
// Keys or values come first, then the scores, then a matrix for each subgroup.
const SCORES = KEYS * (max(KEY_ENTRIES, VALUE_ENTRIES) + 1);
const SPARE = SCORES + $ROWS * SCORE_LINE;
var<workgroup> shares: array<vec4u, $ENTRIES>;
// The last round, from 1, in which a row's top rose.
var<workgroup> risen: u32;
// Some values are infinite or NaN. They count as zero at first, since a weight of zero would not hide them.
var<workgroup> tainted: u32;

var<private> next: array<vec4u, max($KLOADS, $VLOADS)>;

fn halves(low: vec4f, high: vec4f) -> vec4u {
  return vec4(bitcast<vec2u>(vec4<f16>(low)), bitcast<vec2u>(vec4<f16>(high)));
}

// The top bit of each half that is not finite.
fn not_finite(entry: vec4u) -> vec4u { return ((entry & vec4(0x7c007c00)) + 0x04000400) & vec4(0x80008000); }

fn nth_key(tile: Tile, key: u32) -> u32 { return min(key, max(tile.range.y, 1) - 1); }

fn fetch_keys(thread: u32, tile: Tile, key: u32) {
  #for l KLOADS
    let entry$l = thread + $l * THREADS;
    let at$l = tile.query.k + nth_key(tile, key + entry$l / KEY_ENTRIES) * u.k_row;
    next[$l] = k_entry(at$l, entry$l % KEY_ENTRIES * 8, u.dim);
  #end
}

fn values_at(tile: Tile, key: u32, entry: u32) -> vec4u {
  return v_entry(tile.query.v + nth_key(tile, key) * u.v_row, entry * 8, u.value_dim - tile.query.first);
}

fn share_out(entry: u32, line: u32, value: vec4u) {
  if (entry < KEYS * line) {
    shares[entry + entry / line] = value;
  }
}

fn scaled(sums: Sums, factor: f32, thread: u32) -> Sums {
  let corner = SPARE + thread / LANES % 4 * SIDE * (SIDE / 4);
  subgroupMatrixStore<row_major>(&shares, corner, sums, SIDE / 4);
  workgroupBarrier();
  for (var quad = thread % LANES / SIDE; quad < SIDE / 4; quad += SHARERS) {
    let at = corner + thread % SIDE * (SIDE / 4) + quad;
    shares[at] = bitcast<vec4u>(bitcast<vec4f>(shares[at]) * factor);
  }
  workgroupBarrier();
  let result = subgroupMatrixLoad<Sums, row_major>(&shares, corner, SIDE / 4);
  workgroupBarrier();
  return result;
}

// The sum of a query's values that are not finite.
fn left_out(tile: Tile, query: Query, quad: u32) -> vec4f {
  var sums = vec4f();
  for (var key = tile.range.x; key < tile.range.y; key++) {
    let entry = values_at(tile, key, quad / 2);
    let kept = entry & ((not_finite(entry) >> vec4(15)) * 0xffff);
    let words = select(kept.xy, kept.zw, quad % 2 == 1);
    let values = vec4(from_f16(words.x), from_f16(words.x >> 16), from_f16(words.y), from_f16(words.y >> 16));
    sums += select(vec4f(), values, sees(query, key));
  }
  return sums;
}

fn run(group: u32, thread: u32) {
  let first_row = thread / LANES % 4 * SIDE;
  let row = first_row + thread % SIDE;
  let share = thread % LANES / SIDE;
  let tile = tile_of(group);
  let query = nth_query(tile.corner + row, group);
  fetch_keys(thread, tile, tile.range.x);
  for (var entry = share; entry < KEY_ENTRIES; entry += SHARERS) {
    shares[row * (KEY_ENTRIES + 1) + entry] = q_entry(query.q, entry * 8, u.dim);
  }
  workgroupBarrier();
  #for d DEPTHS
    let q$d = subgroupMatrixLoad<Left, row_major>(&shares, first_row * (KEY_ENTRIES + 1) + $d * SIDE / 8, KEY_ENTRIES + 1);
  #end
  workgroupBarrier();
  #for v COLUMNS
    var sum$v = Sums();
  #end
  var top = FLOOR;
  var total = vec4f();

  let scores = SCORES + first_row * SCORE_LINE;
  let own = SCORES + row * SCORE_LINE + share * $QUADS;
  let rounds = (tile.range.y - tile.range.x + KEYS - 1) / KEYS;
  for (var round = 0u; round < rounds; round++) {
    let key = tile.range.x + round * KEYS;
    #for l KLOADS
      share_out(thread + $l * THREADS, KEY_ENTRIES, next[$l]);
    #end
    workgroupBarrier();
    #for l VLOADS
      next[$l] = values_at(tile, key + (thread + $l * THREADS) / VALUE_ENTRIES, (thread + $l * THREADS) % VALUE_ENTRIES);
    #end
    #for c BLOCKS
      var product$c = Sums();
    #end
    #for d DEPTHS
      #for c BLOCKS
        let k$d_$c = subgroupMatrixLoad<Right, col_major>(&shares, $c * SIDE * (KEY_ENTRIES + 1) + $d * SIDE / 8, KEY_ENTRIES + 1);
        product$c = subgroupMatrixMultiplyAccumulate(q$d, k$d_$c, product$c);
      #end
    #end
    #for c BLOCKS
      subgroupMatrixStore<row_major>(&shares, scores + $c * SIDE / 4, product$c, SCORE_LINE);
    #end
    workgroupBarrier();

    var flaws = vec4u();
    #for l VLOADS
      flaws |= not_finite(next[$l]);
    #end
    if (any(flaws != vec4u())) {
      tainted = 1;
      #for l VLOADS
        next[$l] &= ~((not_finite(next[$l]) >> vec4(15)) * 0xffff);
      #end
    }
    #for l VLOADS
      share_out(thread + $l * THREADS, VALUE_ENTRIES, next[$l]);
    #end
    #for i QUADS
      var score$i = to_scores(bitcast<vec4f>(shares[own + $i]));
    #end
    if (is_partly_seen(tile, key, KEYS)) {
      #for i QUADS
        let keys$i = key + (share * $QUADS + $i) * 4 + QUAD;
        score$i = as_seen(score$i, keys$i, vec4(query.start), vec4(query.end), vec4(query.mask));
      #end
    }
    var tops = vec4(FLOOR);
    #for i QUADS
      tops = max(tops, score$i);
    #end
    var best = max(max(tops.x, tops.y), max(tops.z, tops.w));
    for (var other = SIDE; other < LANES; other *= 2) {
      best = max(best, subgroupShuffleXor(best, other));
    }
    var shrink = 1.0;
    if (best > top + LEEWAY) {
      if (top > FLOOR) {
        shrink = exp(max(top - best, -128));
        risen = round + 1;
      }
      top = best;
    }
    total *= shrink;
    #for i QUADS
      score$i = select(exp(score$i - top) * UNIT, vec4f(), score$i == vec4(FLOOR));
      total += score$i;
    #end
    var weights = array(
      #for i QUADS
        score$i,
      #end
    );
    // A matrix of scores makes room for two of halves.
    #for p PAIRS
    {
      let at = own + $p / (SIDE / 8) * (SIDE / 4) + $p % (SIDE / 8);
      #if SPLIT
        #for h 2
          let high$h = bitcast<vec4f>(bitcast<vec4u>(weights[2 * $p + $h]) & vec4(0xffffe000));
        #end
        shares[at] = halves(high0, high1);
        shares[at + SIDE / 8] = halves(weights[2 * $p] - high0, weights[2 * $p + 1] - high1);
      #else
        shares[at] = halves(weights[2 * $p], weights[2 * $p + 1]);
      #end
    }
    #end
    fetch_keys(thread, tile, key + KEYS);
    if (workgroupUniformLoad(&risen) == round + 1) {
      #for v COLUMNS
        sum$v = scaled(sum$v, shrink, thread);
      #end
    }
    #for c BLOCKS
    {
      let high = subgroupMatrixLoad<Left, row_major>(&shares, scores + $c * SIDE / 4, SCORE_LINE);
      #if SPLIT
        let low = subgroupMatrixLoad<Left, row_major>(&shares, scores + $c * SIDE / 4 + SIDE / 8, SCORE_LINE);
      #end
      #for v COLUMNS
        let v$v = subgroupMatrixLoad<Right, row_major>(&shares, $c * SIDE * (VALUE_ENTRIES + 1) + $v * SIDE / 8, VALUE_ENTRIES + 1);
        sum$v = subgroupMatrixMultiplyAccumulate(high, v$v, sum$v);
        #if SPLIT
          sum$v = subgroupMatrixMultiplyAccumulate(low, v$v, sum$v);
        #end
      #end
    }
    #end
    workgroupBarrier();
  }

  var whole = (total.x + total.y) + (total.z + total.w);
  for (var other = SIDE; other < LANES; other *= 2) {
    whole += subgroupShuffleXor(whole, other);
  }
  #for v COLUMNS
    subgroupMatrixStore<row_major>(&shares, first_row * SUM_LINE + $v * SIDE / 4, sum$v, SUM_LINE);
  #end
  workgroupBarrier();
  if (tile.corner + row < u.sharing * u.queries) {
    for (var quad = share; quad < $WIDTH / 4; quad += SHARERS) {
      var sums = bitcast<vec4f>(shares[row * SUM_LINE + quad]);
      if (tainted != 0) {
        sums += left_out(tile, query, quad);
      }
      finish(query, quad, sums, whole, top);
    }
  }
}
