// A key of the program x with its place. The top key ranks first, and among equals the lowest place.

alias V = vec2u;
const LAST = V(0, 0x7fffffff);

fn merge(a: V, b: V, way: u32) -> V { return select(a, b, (b.x > a.x) | ((b.x == a.x) & (b.y < a.y))); }

// Element i, whose place is `at` unless an earlier pass has given the PLACES.
fn ranked(i: u32, at: u32) -> V {
  #if PLACES
    return V(x_1(i), u32(places_1(i)));
  #else
    return V(x_1(i), at);
  #end
}

fn store_ranked(i: u32, best: V) {
  out_1(i, i32(best.y));
  #if KEPT
    kept_1(i, best.x);
  #end
}
