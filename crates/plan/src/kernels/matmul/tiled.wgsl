// A matmul of tiles. A workgroup of DOWN × ACROSS threads keeps DEPTH steps of A and B in workgroup
// memory, and each thread keeps ROWS × COLUMNS blocks of 4 × 4 results in registers. The next slice
// is loaded into registers while this one is multiplied.

// Vectors along the sides of the tile.
const A_SIDE = $DOWNu * $ROWS;
const B_SIDE = $ACROSSu * $COLUMNS;
// A slice is loaded in blocks: A's, then B's.
const QUADS = $QUADSu;
const A_BLOCKS = A_SIDE * QUADS;
const BLOCKS = A_BLOCKS + B_SIDE * QUADS;
const SLICE = BLOCKS * 4;

var<workgroup> slices: array<V, SLICE * (1 + $SPARE)>;

// A block's place along the side and along k. Neighbouring threads load neighbouring memory.
fn block_place(block: u32, side: u32, deep: bool) -> vec2u {
  return select(vec2(block % side, block / side), vec2(block / QUADS, block % QUADS), deep);
}

// Threads that load along k would all store to the same banks, so each quad of k is shuffled.
fn shuffled(place: u32, quad: u32, deep: bool) -> u32 {
  return select(place, place ^ (quad * 8 / QUADS), deep);
}

// Some Adreno drivers refuse a function that returns arrays from its branches.
fn fetch(block: u32, bases: vec2u, corner: vec2u, k: u32) -> Bits {
  var bits: Bits;
  if (block < A_BLOCKS) {
    let place = block_place(block, A_SIDE, bool($ADEEP)) * 4;
    bits = a_fetch_block(bases.x, corner.x + place.x, k + place.y);
  } else if (block < BLOCKS) {
    let place = block_place(block - A_BLOCKS, B_SIDE, bool($BDEEP)) * 4;
    bits = b_fetch_block(bases.y, corner.y + place.x, k + place.y);
  }
  return bits;
}

fn store(block: u32, slice: u32, bits: Bits, k: u32) {
  let of_a = block < A_BLOCKS;
  let side = select(B_SIDE, A_SIDE, of_a);
  let deep = select(bool($BDEEP), bool($ADEEP), of_a);
  let place = block_place(block - select(A_BLOCKS, 0, of_a), side, deep);
  let at = slice + select(A_BLOCKS * 4, 0, of_a) + place.y * 4 * side + shuffled(place.x, place.y, deep);
  var values: Block;
  if (of_a) {
    values = a_settle_block(bits, k + place.y * 4);
  } else {
    values = b_settle_block(bits, k + place.y * 4);
  }
  if (block < BLOCKS) {
    #for j 4
      slices[at + $j * side] = values[$j];
    #end
  }
}

fn run(group: u32, thread: u32) {
  let across = (u.n + B_SIDE * 4 - 1) / (B_SIDE * 4);
  let down = (u.m + A_SIDE * 4 - 1) / (A_SIDE * 4);
  let batch = group / across / down;
  let corner = vec2(group / across % down * A_SIDE, group % across * B_SIDE) * 4;
  let bases = vec2(a_index(batch % u.batches), b_index(batch % u.batches));
  let range = range_of(batch);
  // Each 32 threads cover 4 × 8 blocks, in an order that lets pairs of them share each read.
  let x = (thread & 1) | ((thread >> 1) & 6) | ((thread >> 2) & 0xf8);
  let y = ((thread >> 1) & 1) | ((thread >> 3) & 2) | (thread / (4 * $ACROSS) * 4);
  // Chromium's compiler drops the bounds check of a read if `%` in this same function proves it.
  #for q QUADS
    let x$q = shuffled(x % $ACROSS, $q, bool($BDEEP)) % $ACROSS;
    let y$q = shuffled(y, $q, bool($ADEEP)) % $DOWN;
  #end

  #for r ROWS
    #for c COLUMNS
      #for i 4
        var sum$r_$c_$i = V();
      #end
    #end
  #end
  #for l LOADS
    var next$l = fetch(thread + $l * THREADS, bases, corner, range.x);
  #end
  // It also leaves out its guard against endless loops if the counter goes up by one to a `let`.
  let steps = (range.y + $DEPTH - 1) / $DEPTH;
  for (var step = 0u; step < steps; step++) {
    let slice = step % (1 + $SPARE) * SLICE;
    #for l LOADS
      store(thread + $l * THREADS, slice, next$l, range.x + step * $DEPTH);
    #end
    workgroupBarrier();
    if (step + 1 < steps) {
      #for l LOADS
        next$l = fetch(thread + $l * THREADS, bases, corner, range.x + (step + 1) * $DEPTH);
      #end
    }
    #for q QUADS
    #for d 4
    {
      #for r ROWS
        let a$r = slices[slice + y$q + (($q * 4 + $d) * A_SIDE + $r * $DOWN)];
      #end
      #for c COLUMNS
        let b$c = slices[slice + x$q + (A_BLOCKS * 4 + ($q * 4 + $d) * B_SIDE + $c * $ACROSS)];
      #end
      #for r ROWS
        #for i 4
          #for c COLUMNS
            sum$r_$c_$i += a$r[$i] * b$c;
          #end
        #end
      #end
    }
    #end
    #end
    #if SPARE
    #else
      workgroupBarrier();
    #end
  }
  // A loop that moves the sums up each time, so that the epilogue is compiled for one row and they stay in registers.
  var sums = array(
    #for r ROWS
      #for i 4
        #for c COLUMNS
          sum$r_$c_$i,
        #end
      #end
    #end
  );
  for (var row = 0u; row < $ROWS * 4; row++) {
    #for c COLUMNS
      finish(batch, corner.x + (y + row / 4 * $DOWN) * 4 + row % 4, corner.y + (x % $ACROSS + $c * $ACROSS) * 4, sums[$c]);
    #end
    #for s REST
      sums[$s] = sums[$s + $COLUMNS];
    #end
  }
}
