// What the attention kernels share: finding a query's data, scoring a key, storing a result.

// Below every score that matters, and finite, so that differences of it are not NaN.
const FLOOR = -0x1.fffffep127f;

struct Query {
  // Where it, its first key, its slice of the first value, and its mask lie.
  q: u32,
  k: u32,
  v: u32,
  mask: u32,
  // Its place among the results, and which part of the keys it is for.
  place: u32,
  part: u32,
  // The first dimension of its slice of the values.
  first: u32,
  // It sees the keys from `start`, and before `end`.
  start: u32,
  end: u32,
}

#if HELD
  var<private> held: array<vec4f, $HELD>;
#end

// A query that is a program is COMPUTED once, by its thread or by all those that have SHARED it.
#if COMPUTED
  #if SHARED
    var<workgroup> computed: array<f32, $COMPUTED>;
  #else
    var<private> computed: array<f32, $COMPUTED>;
  #end
#end

fn within_dim(values: vec4f, d: u32) -> vec4f {
  #if RAGGED
    return select(vec4f(), values, d + QUAD < vec4(u.dim));
  #else
    return values;
  #end
}

fn up_to_dim(d: u32) -> u32 {
  #if RAGGED
    return min(d, (u.dim - 1) / 4 * 4);
  #else
    return d;
  #end
}

fn query_quad(at: u32, d: u32) -> vec4f {
  #if COMPUTED
    return vec4(computed[d], computed[d + 1], computed[d + 2], computed[d + 3]);
  #else
    return within_dim(vec4f(q_quad(at + up_to_dim(d) * u.q_step, u.q_step)), d);
  #end
}

fn query_at(batch: u32, head: u32, row: u32, slice: u32, part: u32) -> Query {
  let first = slice * $WIDTH;
  var query: Query;
  query.q = u.q0 + batch * u.q_batch + head * u.q_head + row * u.q_row;
  query.k = u.k0 + batch * u.k_batch + head / u.sharing * u.k_head;
  query.v = u.v0 + batch * u.v_batch + head / u.sharing * u.v_head + first * u.v_step;
  query.place = ((part * u.batches + batch) * u.queries + row) * u.heads + head;
  query.part = part;
  query.first = first;
  query.end = u.keys;
  #if MASKED
    query.mask = u.mask0 + batch * u.mask_batch + head * u.mask_head + row * u.mask_row;
  #end
  #if BOUNDED
    query.end = min(u32(max(lengths_1(batch), 0)), u.keys);
  #end
  // The last query lies at the last key.
  let later = u.queries - 1 - row;
  #if WINDOWED
    query.start = query.end - min(query.end, later + u.window);
  #end
  query.end -= min(query.end, later - min(later, u.ahead));
  return query;
}

fn find_query(item: u32) -> Query {
  let head = item / u.queries / u.slices;
  let batch = head / u.heads;
  return query_at(batch % u.batches, head % u.heads, item % u.queries, item / u.queries % u.slices, batch / u.batches);
}

// A part of `all` the keys: its first, a multiple of `step` into them, and the one after its last.
fn keys_of(all: vec2u, part: u32, step: u32) -> vec2u {
  #if PARTED
    let chunk = (all.y - all.x + u.parts * step - 1) / (u.parts * step) * step;
    return min(all.x + vec2(part, part + 1) * chunk, all.yy);
  #else
    return all;
  #end
}

fn hold(query: Query, thread: u32) {
  #if COMPUTED
    for (var d = thread; d < $COMPUTED; d += select(1, THREADS, bool($SHARED))) {
      computed[d] = q_1(query.q + d);
    }
    #if SHARED
      workgroupBarrier();
    #end
  #end
  #for d HELD
    held[$d] = query_quad(query.q, $d * 4);
  #end
}

fn to_scores(products: vec4f) -> vec4f {
  let scores = products * bitcast<f32>(u.scale);
  #if CAPPED
    let cap = bitcast<f32>(u.cap);
    let parts = scores / cap;
    return cap * vec4(
      #for j 4
        hyperbolic_tangent(parts[$j]),
      #end
    );
  #else
    return scores;
  #end
}

fn is_allowed(mask: u32, key: u32) -> bool {
  #if BIASED
    return bitcast<u32>(mask_1(mask + key * u.mask_step)) != 0xff800000;
  #else
    #if MASKED
      return mask_1(mask + key * u.mask_step) != 0;
    #else
      return true;
    #end
  #end
}

// Models hide keys with the lowest float, which must leave a score above FLOOR.
fn with_bias(score: f32, mask: u32, key: u32) -> f32 {
  #if BIASED
    let bias = mask_1(mask + key * u.mask_step);
    return score + select(bias, FLOOR / 2, bias < FLOOR / 2);
  #else
    return score;
  #end
}

fn sees(query: Query, key: u32) -> bool {
  return (key >= query.start) & (key < query.end) & is_allowed(query.mask, key);
}

// Four scores with their biases, or FLOOR for those that are not seen.
fn as_seen(scores: vec4f, keys: vec4u, starts: vec4u, ends: vec4u, masks: vec4u) -> vec4f {
  return vec4(
    #for j 4
      select(
        FLOOR,
        with_bias(scores[$j], masks[$j], keys[$j]),
        (keys[$j] >= starts[$j]) & (keys[$j] < ends[$j]) & is_allowed(masks[$j], keys[$j]),
      ),
    #end
  );
}

fn key_quad(at: u32, d: u32) -> vec4f {
  return within_dim(vec4f(k_quad(at + up_to_dim(d) * u.k_step, u.k_step)), d);
}

fn score(query: Query, key: u32) -> f32 {
  let at = query.k + min(key, u.keys - 1) * u.k_row;
  var sums = vec4f();
  #if HELD
    #for d HELD
      sums += held[$d] * key_quad(at, $d * 4);
    #end
  #else
    for (var d = 0u; d < u.dim; d += 4) {
      sums += query_quad(query.q, d) * key_quad(at, d);
    }
  #end
  return with_bias(to_scores(vec4((sums.x + sums.y) + (sums.z + sums.w))).x, query.mask, key);
}

fn value_quad(query: Query, key: u32, quad: u32) -> vec4f {
  var d = quad * 4;
  #if SPILLS
    d = min(d, (u.value_dim - 1 - query.first) / 4 * 4);
  #end
  return vec4f(v_quad(query.v + key * u.v_row + d * u.v_step, u.v_step));
}

// A query that sees no key gives zeros.
fn finish(query: Query, quad: u32, sums: vec4f, total: f32, top: f32) {
  let d = query.first + quad * 4;
  let at = query.place * u.value_dim + d;
  #if PARTED
    if (d == 0) {
      kept_1(query.place * 2, top);
      kept_1(query.place * 2 + 1, total);
    }
  #end
  let result = select(sums / total, vec4f(), bitcast<u32>(total) == 0);
  #if WIDE
    if (d < u.value_dim) {
      out_4(at, result);
    }
  #else
    for (var j = 0u; j < 4 && d + j < u.value_dim; j++) {
      out_1(at + j, result[j]);
    }
  #end
}
