// Softmax or its LOGS, layer norm and RMS norm along the rows of the program x. A short row is HELD in
// registers, that many values to a lane; a long one is read again for each pass. On the way BACK, `weight` is the
// gradient of a norm's result before its weight and bias.

#if LAYER
  alias V = vec2f;
#else
  alias V = f32;
#end
#if WIDE
  alias X = vec4f;
  alias BITS = vec4u;
  fn sum_of(x: X) -> f32 { return (x.x + x.y) + (x.z + x.w); }
  fn top_of(x: X) -> f32 { return max(max(x.x, x.y), max(x.z, x.w)); }
#else
  alias X = f32;
  alias BITS = u32;
  fn sum_of(x: X) -> f32 { return x; }
  fn top_of(x: X) -> f32 { return x; }
#end

const SUM = 0u;
const TOP = 1u;
// Fast math may make anything of a constant infinity.
const FLOOR = -0x1.fffffep127f;

fn merge(a: V, b: V, way: u32) -> V { return select(a + b, max(a, b), way == TOP); }

// The uniform zero keeps fast math from joining this subtraction to the next.
fn less(x: X, origin: f32) -> X { return bitcast<X>(bitcast<BITS>(x - origin) | BITS(u.zero)); }

#if LAYER
  // Elements count from zero or from the first of their row, whichever is nearer their mean, so that a mean far
  // larger than their spread costs no digits.
  fn from_origin(x: X, origin: f32) -> X { return less(x, origin); }
#else
  fn from_origin(x: X, origin: f32) -> X { return x; }
#end

#if HELD
  var<private> held: array<X, $HELD>;
  fn value(turn: u32, i: u32) -> X { return held[turn]; }
#else
  fn value(turn: u32, i: u32) -> X { return x_$W(i); }
#end

const STEP = LANES * $W;

fn power_of(x: X) -> X { return exp(max(x, X(-128))); }

fn run(group: u32, thread: u32) {
  let row = item_of(group, thread);
  let start = min(row, u.rows - 1) * u.length;
  let first = start + lane_of(thread) * $W;
  // Lanes past the last row have no elements, but must reach the barriers.
  let left = select(0, u.length - min(lane_of(thread) * $W, u.length), row < u.rows);
  #if HELD
    const turns = $HELDu;
  #else
    let turns = (left + STEP - 1) / STEP;
  #end
  #for t HELD
    held[$t] = x_$W(select(start, first + $t * STEP, $t * STEP < left));
  #end

  var origin = 0.0;
  var centre = 0.0;
  #if SOFTMAX
    centre = FLOOR;
    for (var t = 0u; t < turns; t++) {
      centre = select(centre, max(centre, top_of(value(t, first + t * STEP))), t * STEP < left);
    }
    centre = across_lanes(centre, thread, TOP);
  #end
  #if LAYER
    let leader = x_1(start);
    var sums = V();
    for (var t = 0u; t < turns; t++) {
      let x = value(t, first + t * STEP);
      sums += select(V(), V(sum_of(x), sum_of(from_origin(x, leader))), t * STEP < left);
    }
    let means = across_lanes(sums, thread, SUM) / f32(u.length);
    origin = select(0, leader, abs(means.y) < abs(means.x));
    centre = select(means.x, means.y, abs(means.y) < abs(means.x));
  #end

  var total = 0.0;
  for (var t = 0u; t < turns; t++) {
    let x = from_origin(value(t, first + t * STEP), origin) - centre;
    #if SOFTMAX
      // max may turn NaN into a number. No x is above 0, so their sum is NaN only if one is.
      total += select(0, or_nan(sum_of(x), sum_of(power_of(x))), t * STEP < left);
    #else
      total += select(0, sum_of(x * x), t * STEP < left);
    #end
  }
  total = vec2f(across_lanes(V(total), thread, SUM)).x;

  #if BACK
    // Neither a stretch of the row nor, in a layer norm, a shift changes the result, so the gradient has none.
    let variance = total / f32(u.length) + bitcast<f32>(u.epsilon);
    var stretch = 0.0;
    var shift = 0.0;
    for (var t = 0u; t < turns; t++) {
      let i = first + t * STEP;
      if (t * STEP < left) {
        stretch += sum_of(weight_$W(i) * (from_origin(value(t, i), origin) - centre));
        shift += sum_of(weight_$W(i)) * $LAYER;
      }
    }
    stretch = vec2f(across_lanes(V(stretch), thread, SUM)).x / f32(u.length) / variance;
    shift = vec2f(across_lanes(V(shift), thread, SUM)).x / f32(u.length);
  #end

  for (var t = 0u; t < turns; t++) {
    let i = first + t * STEP;
    if (t * STEP < left) {
      #if SOFTMAX
        #if LOGS
          out_$W(i, less(value(t, i), centre) - select(logarithm(total), nan(), total == 0));
        #else
          out_$W(i, power_of(value(t, i) - centre) * select(1 / total, nan(), total == 0));
        #end
      #else
        let scale = inverse_root(total / f32(u.length) + bitcast<f32>(u.epsilon));
        #if BACK
          out_$W(i, (weight_$W(i) - shift - (from_origin(value(t, i), origin) - centre) * stretch) * scale);
        #else
          out_$W(i, (from_origin(value(t, i), origin) - centre) * scale * weight_$W(i) + bias_$W(i));
        #end
      #end
    }
  }
}
