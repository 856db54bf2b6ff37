// A pass of Stockham's transform over rows of the program x. An item is a transform of LENGTH points that lie u.apart
// in a row, and joins those of u.done points that earlier passes made. A workgroup takes SHARE items, through
// the stages of stage.wgsl.

const LENGTH = $LENGTHu;
const SHARE = $SHAREu;

#if STAGED
  var<workgroup> points: array<vec2f, $CAPACITY>;

  // Points that are a power of two apart must not share a bank.
  fn banked(at: u32) -> u32 { return at ^ (((at >> 4) ^ (at >> 8)) & 15); }
#end

// Where they are known to be 1, the compiler drops the divisions.
fn apart() -> u32 { return select(1, u.apart, $APART == 1); }
fn done() -> u32 { return select(1, u.done, $LATER == 1); }

// The row has u.given elements, and is cut or padded with zeros to u.n.
fn load(item: u32, point: u32) -> vec2f {
  let i = item % apart() + point * apart();
  var at = i;
  var sign = bitcast<f32>(u.sign);
  #if MIRRORED
    at = min(i, u.n - i);
    sign = select(-sign, sign, at == i);
  #end
  let first = item / apart() * u.given + at;
  #if REAL
    var v = vec2(x_1(first), 0);
  #else
    var v = vec2(x_1(2 * first), sign * x_1(2 * first + 1));
  #end
  #if MIRRORED
    v.y = select(v.y, 0, (at == 0) | (2 * at == u.n));
  #end
  v = select(vec2f(), v, (at < u.given) & (i < u.n));
  #if BEFORE
    v = times(v, vec2(before_1(2 * i), before_1(2 * i + 1)));
  #end
  #if LATER
    v = times(v, turned(item % done() * point, done() * LENGTH));
  #end
  return v;
}

// Only the first u.wanted elements of a row are written.
fn store(item: u32, point: u32, result: vec2f) {
  let k = item % done();
  let i = (item % apart() - k) * LENGTH + k + point * done();
  var v = result;
  #if AFTER
    v = times(v, vec2(after_1(2 * i), -after_1(2 * i + 1)));
  #end
  v *= bitcast<vec2f>(vec2(u.real_scale, u.imaginary_scale));
  if (i < u.wanted) {
    #if PAIRED
      out[item / apart() * u.wanted + i] = bitcast<vec2u>(v);
    #else
      out_1(item / apart() * u.wanted + i, v.x);
    #end
  }
}

fn run(group: u32, thread: u32) {
  #for s STAGES
    #if s
      workgroupBarrier();
    #end
    stage$s(group, thread);
  #end
}
