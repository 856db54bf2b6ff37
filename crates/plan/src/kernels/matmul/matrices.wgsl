// A matmul on subgroup matrices, which multiply float16 exactly and sum in float32. Each of 2 × 2 subgroups keeps
// MATRICES × MATRICES results of SIDE × SIDE. Slices 32 deep go through workgroup memory as they lie in their
// buffers, and the next is loaded into registers while this one is multiplied.

const SIDE = $SIDEu;
const TILE = 2 * $MATRICES * SIDE;
const LANES = THREADS / 4;
alias Left = subgroup_matrix_left<f16, SIDE, SIDE>;
alias Right = subgroup_matrix_right<f16, SIDE, SIDE>;

// An entry is eight halves or four results. Each line has a spare one, so that lines start in different banks.
const SLICE = TILE * 5;
const RESULT_LINE = TILE / 8 + 1;
var<workgroup> slices: array<vec4u, max(2 * SLICE, 4 * SIDE * RESULT_LINE)>;

fn entries_in_line(deep: bool) -> u32 { return select(TILE / 8, 4, deep); }

// The places of an entry's two lines, each along the side and along k.
fn entry_places(entry: u32, deep: bool, corner: vec2u) -> vec4u {
  let line = entry / entries_in_line(deep);
  let within = entry % entries_in_line(deep) * 8;
  return corner.xyxy + select(vec4(within, line, within + 4, line), vec4(line, within, line, within + 4), deep);
}

fn entry_index(entry: u32, deep: bool) -> u32 { return entry + entry / entries_in_line(deep); }

// Where the matrix at a place along the side and along k starts.
fn matrix_index(side: u32, k: u32, deep: bool) -> u32 {
  return select(k * (TILE / 8 + 1) + side / 8, side * 5 + k / 8, deep);
}

fn run(group: u32, thread: u32) {
  let across = (u.n + TILE - 1) / TILE;
  let down = (u.m + TILE - 1) / TILE;
  let batch = group / across / down;
  let corner = vec2(group / across % down, group % across) * TILE;
  let bases = vec2(a_index(batch % u.batches), b_index(batch % u.batches));
  let range = range_of(batch);
  // Known to be the same in all lanes, it makes the browser's bounds checks of the matrices cheaper.
  let subgroup = subgroupBroadcastFirst(thread / LANES) % 4;
  let own = vec2(subgroup / 2, subgroup % 2) * (TILE / 2);

  #for r MATRICES
    #for c MATRICES
      var sum$r_$c = subgroup_matrix_result<f32, SIDE, SIDE>();
    #end
  #end
  #for l LOADS
    var next_a$l = a_entry(thread + $l * THREADS, bases.x, vec2(corner.x, range.x));
    var next_b$l = b_entry(thread + $l * THREADS, bases.y, vec2(corner.y, range.x));
  #end
  let steps = (range.y + 31) / 32;
  for (var step = 0u; step < steps; step++) {
    let k = range.x + step * 32;
    #for l LOADS
      slices[entry_index(thread + $l * THREADS, bool($ADEEP))] = next_a$l;
      slices[SLICE + entry_index(thread + $l * THREADS, bool($BDEEP))] = next_b$l;
    #end
    workgroupBarrier();
    if (step + 1 < steps) {
      #for l LOADS
        next_a$l = a_entry(thread + $l * THREADS, bases.x, vec2(corner.x, k + 32));
        next_b$l = b_entry(thread + $l * THREADS, bases.y, vec2(corner.y, k + 32));
      #end
    }
    #for d DEPTHS
    {
      #for r MATRICES
        let at_a$r = matrix_index(own.x + $r * SIDE, $d * SIDE, bool($ADEEP));
        let at_b$r = matrix_index(own.y + $r * SIDE, $d * SIDE, bool($BDEEP));
        let a$r = subgroupMatrixLoad<Left, $AORDER>(&slices, at_a$r, entries_in_line(bool($ADEEP)) + 1);
        let b$r = subgroupMatrixLoad<Right, $BORDER>(&slices, SLICE + at_b$r, entries_in_line(bool($BDEEP)) + 1);
      #end
      #for r MATRICES
        #for c MATRICES
          sum$r_$c = subgroupMatrixMultiplyAccumulate(a$r, b$c, sum$r_$c);
        #end
      #end
    }
    #end
    workgroupBarrier();
  }

  // Threads cannot reach into a matrix, so the results come out through memory, a row of matrices at a time.
  let results = subgroup * SIDE * RESULT_LINE;
  #for r MATRICES
    #for c MATRICES
      subgroupMatrixStore<row_major>(&slices, results + $c * SIDE / 4, sum$r_$c, RESULT_LINE);
    #end
    workgroupBarrier();
    for (var entry = thread % LANES; entry < SIDE * TILE / 8; entry += LANES) {
      let at = corner + own + vec2($r * SIDE + entry / (TILE / 8), entry % (TILE / 8) * 4);
      finish(batch, at.x, at.y, bitcast<V>(slices[results + entry + entry / (TILE / 8)]));
    }
    workgroupBarrier();
  #end
}
