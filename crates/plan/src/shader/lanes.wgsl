// LANES threads of a workgroup share one item of work. They are neighbours, unless the items
// themselves lie side by side in memory (SPREAD). The kernel defines merge() on values of type V.

const LANES = $LANESu;
const ITEMS = THREADS / LANES;

#if SPREAD
  const LANE_STEP = ITEMS;
  fn item_of(group: u32, thread: u32) -> u32 { return group * ITEMS + thread % ITEMS; }
#else
  const LANE_STEP = 1u;
  fn item_of(group: u32, thread: u32) -> u32 { return group * ITEMS + thread / LANES; }
#end

fn lane_of(thread: u32) -> u32 { return thread / LANE_STEP % LANES; }

#if ROUNDS
  var<workgroup> shares: array<V, THREADS>;
#end

// Gives every lane the merge of all their values. Each round merges four, and the last two or four.
fn across_lanes(value: V, thread: u32, way: u32) -> V {
  var merged = value;
  #if ROUNDS
    let lane = lane_of(thread);
    shares[thread] = merged;
    workgroupBarrier();
    #for r ROUNDS
    {
      const WIDTH = LANES >> (2 * $r);
      const NEXT = max(WIDTH / 4, 1);
      if (lane < NEXT) {
        for (var other = NEXT; other < WIDTH; other += NEXT) {
          merged = merge(merged, shares[thread + other * LANE_STEP], way);
        }
        shares[thread] = merged;
      }
      workgroupBarrier();
    }
    #end
    merged = shares[thread - lane * LANE_STEP];
    workgroupBarrier();
  #end
  return merged;
}
