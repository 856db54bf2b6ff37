// Adds the integers of the program x to the output, at the program `places`. A thread takes u.turns × 4 of them.
//
// Additions to one place wait for each other. So a workgroup that is GATHERED sums by itself the places that it has
// a slot for: the first ones, and those that a sample of its elements finds.

#if GATHERED
  const SLOTS = 8 * THREADS;
  var<workgroup> owners: array<atomic<u32>, SLOTS>;
  var<workgroup> sums: array<atomic<u32>, SLOTS>;

  fn slot_of(place: u32) -> u32 { return (place ^ (place / SLOTS) ^ (place / SLOTS / SLOTS)) % SLOTS; }
#end

fn add(place: u32, number: u32) {
  #if GATHERED
    if (atomicLoad(&owners[slot_of(place)]) == place) {
      atomicAdd(&sums[slot_of(place)], number);
      return;
    }
  #end
  atomicAdd(&out[place], number);
}

fn run(group: u32, thread: u32) {
  let first = group * u.turns * 4 * THREADS;
  #if GATHERED
    for (var slot = thread; slot < SLOTS; slot += THREADS) {
      atomicStore(&owners[slot], slot);
    }
    workgroupBarrier();
    // An odd step meets every phase of a pattern.
    let sample = places_1(min(first + thread * (u.turns * 4 - 1), u.count - 1));
    if (sample < u.length) {
      atomicStore(&owners[slot_of(sample)], sample);
    }
    workgroupBarrier();
  #end
  for (var turn = 0u; turn < u.turns; turn++) {
    let i = first + turn * 4 * THREADS + thread;
    #for j 4
      let place$j = places_1(i + $j * THREADS);
      let number$j = u32(x_1(i + $j * THREADS));
    #end
    #for j 4
      if (i + $j * THREADS < u.count && place$j < u.length) {
        add(place$j, number$j);
      }
    #end
  }
  #if GATHERED
    workgroupBarrier();
    for (var slot = thread; slot < SLOTS; slot += THREADS) {
      let sum = atomicLoad(&sums[slot]);
      if (sum != 0) {
        atomicAdd(&out[atomicLoad(&owners[slot])], sum);
      }
    }
  #end
}
