// A projection by the matrices b, c and d. The lanes' sums meet in workgroup memory, after one barrier.
//
// An RMS norm only scales a row, and each item reads all of its rows anyway. So it sums their squares on the
// way, and scales its results.

// If it is SPLIT, each of a pair of matrices has a team of threads.
const TEAM = THREADS >> $SPLIT;
const LANES = $LANESu;
const ITEMS = TEAM / LANES;
// So many lanes of an item are neighbours. With packed weights they are few, since lanes load far apart in the row.
const NEAR = $NEARu;
const RESULTS = $ROWSu * $COLUMNS;
const SQUARES = RESULTS * (1 + $PAIRED);
const SUMS = SQUARES + $NORMED * $ROWS;

#if SHARED
  // The spare place has the lanes read from different banks.
  var<workgroup> shares: array<f32, SUMS * (TEAM + 1)>;
  fn share(sum: u32, thread: u32) -> u32 { return sum * (TEAM + 1) + thread; }
#else
  var<private> shares: array<f32, SUMS>;
  fn share(sum: u32, thread: u32) -> u32 { return sum; }
#end

var<private> product: vec2f;

fn lane_of(thread: u32) -> u32 { return thread % NEAR + thread / (NEAR * ITEMS) * NEAR; }

// Four multiply-adds, where a dot product and a sum would be five.
fn more(sum: f32, a: vec4f, b: vec4f) -> f32 { return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

fn row_quad(row: u32, k: u32, squares: ptr<function, f32>) -> vec4f {
  let x = vec4f(a_quad(u.a0 + min(row, u.m - 1) * u.a_side + k * u.a_depth, u.a_depth));
  #if NORMED
    *squares = more(*squares, x, x);
    return x * weight_4(k);
  #else
    return x;
  #end
}

fn gather(result: u32, thread: u32) {
  var sums = vec3f();
  for (var lane = 0u; lane < LANES; lane++) {
    let other = (lane / NEAR * ITEMS + thread / NEAR % ITEMS) * NEAR + lane % NEAR;
    sums.x += shares[share(result, other)];
    #if PAIRED
      sums.y += shares[share(RESULTS + result, other)];
    #end
    #if NORMED
      sums.z += shares[share(SQUARES + result / $COLUMNS, other)];
    #end
  }
  product = sums.xy;
  #if NORMED
    product *= inverse_root(sums.z / f32(u.k) + bitcast<f32>(u.epsilon));
  #end
}

fn run(group: u32, thread: u32) {
  if (thread < TEAM) {
    b_sum(group, thread);
  }
  #if TWO
    if (thread >= $SPLIT * TEAM) {
      c_sum(group, thread % TEAM);
    }
  #end
  #if THREE
    d_sum(group, thread);
  #end
  #if SHARED
    workgroupBarrier();
  #end
  if (thread < TEAM) {
    b_finish(group, thread);
  }
  #if APART
    c_finish(group, thread);
  #end
  #if THREE
    d_finish(group, thread);
  #end
}
