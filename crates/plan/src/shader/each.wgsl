// For kernels with one thread for each item of work. They define each().

fn run(group: u32, thread: u32) {
  let item = group * THREADS + thread;
  if (item < u.items) {
    each(item);
  }
}
