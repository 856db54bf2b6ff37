// Fills a byte range with a pattern. Follows edges.wgsl.

fn new_word(first: u32, end: u32) -> u32 {
  return span.operand;
}
