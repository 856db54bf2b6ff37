// Sorts a tile of words in workgroup memory, four bits at a time. A word has digits in its high half, and in its
// low half the slot that it came from.
//
// A thread ranks 15 neighbours by itself. So its 16 counts fit the nibbles of two registers, the odd stride meets no
// bank twice, and there is nothing for subgroups to do.
//
// Functions here bound numbers by min(), which changes nothing. It shows the browser's compiler that the
// indices made from them are in range, so that it does not clamp each one.

const TILE = 15 * THREADS;
// While the words are in registers, the tile holds eight rows of counts, and after them the sums of scan().
const ROW = THREADS + THREADS / 32;
const SUMS = 8 * ROW;

var<workgroup> tile: array<u32, TILE>;

// Replaces 16 numbers by the sums of those before them, and puts their total next.
fn rake(start: u32, stride: u32) {
  let first = min(start, SUMS + THREADS);
  let step = min(stride, 17);
  #for k 16
    let number$k = tile[first + $k * step];
  #end
  var sum = 0u;
  #for k 16
    tile[first + $k * step] = sum;
    sum += number$k;
  #end
  tile[first + 16 * step] = sum;
}

// The sum of the numbers of earlier threads, and that of all.
fn scan(number: u32, lane: u32) -> vec2u {
  let thread = min(lane, THREADS - 1);
  let own = SUMS + thread + thread / 16;
  tile[own] = number;
  workgroupBarrier();
  if (thread < THREADS / 16) {
    rake(SUMS + 17 * thread, 1);
  }
  workgroupBarrier();
  if (thread == 0) {
    rake(SUMS + 16, 17);
  }
  workgroupBarrier();
  return vec2(tile[own] + tile[SUMS + 16 + thread / 16 * 17], tile[SUMS + 16 + THREADS / 16 * 17]);
}

// Orders the tile by the four bits from `shift`, and keeps the order of equals.
fn split(shift: u32, lane: u32) {
  let thread = min(lane, THREADS - 1);
  var low = 0u;
  var high = 0u;
  #for k 15
    let word$k = tile[15 * thread + $k];
    var rank$k = 0u;
    {
      let nibble = (word$k >> (shift - 2)) & 28;
      let is_high = (word$k & (8u << shift)) != 0;
      let counts = select(low, high, is_high);
      let more = counts + (1u << nibble);
      rank$k = (counts >> nibble) & 15;
      low = select(more, low, is_high);
      high = select(high, more, is_high);
    }
  #end
  workgroupBarrier();
  // Row d counts the digit d in its high halves, and d + 8 in its low ones.
  let column = thread + thread / 32;
  let rows = vec2((low << 16) | (high & 0xffff), (low & 0xffff0000) | (high >> 16));
  #for d 8
    tile[$d * ROW + column] = (rows[$d / 4] >> ($d % 4 * 4)) & 0xf000f;
  #end
  workgroupBarrier();
  let first = 8 * thread + thread / 4;
  var sum = 0u;
  #for j 8
    let before$j = sum;
    sum += tile[first + $j];
  #end
  let sums = scan(sum, thread);
  #for j 8
    tile[first + $j] = sums.x + (sums.y >> 16) + before$j;
  #end
  workgroupBarrier();
  #for k 15
    rank$k += (tile[min((word$k >> shift) & 7, 7) * ROW + column] << ((word$k >> (shift - 1)) & 16)) >> 16;
  #end
  workgroupBarrier();
  #for k 15
    tile[rank$k] = word$k;
  #end
  workgroupBarrier();
}
