// Softmax, layer norm and RMS norm along the rows of the program x. A short row is HELD in
// registers, that many values to a lane; a long one is read again for each pass.

alias V = f32;
#if WIDE
  alias X = vec4f;
  fn sum_of(x: X) -> f32 { return (x.x + x.y) + (x.z + x.w); }
  fn top_of(x: X) -> f32 { return max(max(x.x, x.y), max(x.z, x.w)); }
#else
  alias X = f32;
  fn sum_of(x: X) -> f32 { return x; }
  fn top_of(x: X) -> f32 { return x; }
#end

const SUM = 0u;
const TOP = 1u;

fn merge(a: V, b: V, way: u32) -> V { return select(a + b, max(a, b), way == TOP); }

#if HELD
  var<private> held: array<X, $HELD>;
  fn value(turn: u32, i: u32) -> X { return held[turn]; }
#else
  fn value(turn: u32, i: u32) -> X { return x_$W(i); }
#end

const STEP = LANES * $W;

fn run(group: u32, thread: u32) {
  let row = item_of(group, thread);
  let first = row * u.length + lane_of(thread) * $W;
  // Lanes past the last row have no elements, but must reach the barriers.
  let left = select(0, u.length - min(lane_of(thread) * $W, u.length), row < u.rows);
  #if HELD
    const turns = $HELDu;
  #else
    let turns = (u.length + STEP - 1) / STEP;
  #end
  #for t HELD
    held[$t] = x_$W(first + select(0, $t * STEP, $t * STEP < left));
  #end

  var centre = 0.0;
  #if CENTRED
    #if SOFTMAX
      const WAY = TOP;
      centre = -infinity();
    #else
      const WAY = SUM;
    #end
    for (var t = 0u; t < turns; t++) {
      let x = value(t, first + t * STEP);
      centre = select(centre, merge(centre, select(sum_of(x), top_of(x), WAY == TOP), WAY), t * STEP < left);
    }
    centre = across_lanes(centre, thread, WAY) / select(f32(u.length), 1, WAY == TOP);
  #end

  var total = 0.0;
  for (var t = 0u; t < turns; t++) {
    let x = value(t, first + t * STEP) - centre;
    #if SOFTMAX
      // exp may turn NaN into a number. No x is above 0, so their sum is NaN only if one is.
      total += select(0, or_nan(sum_of(x), sum_of(exp(x))), t * STEP < left);
    #else
      total += select(0, sum_of(x * x), t * STEP < left);
    #end
  }
  total = across_lanes(total, thread, SUM);

  for (var t = 0u; t < turns; t++) {
    let i = first + t * STEP;
    if (t * STEP < left) {
      #if SOFTMAX
        out_$W(i, exp(value(t, i) - centre) * (1 / total));
      #else
        let scale = inverse_root(total / f32(u.length) + bitcast<f32>(u.epsilon));
        out_$W(i, (value(t, i) - centre) * scale * weight_$W(i) + bias_$W(i));
      #end
    }
  }
}
