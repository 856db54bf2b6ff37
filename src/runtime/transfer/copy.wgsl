// Copies a byte range between any two alignments. Follows edges.wgsl.

@group(0) @binding(2) var<storage, read> source: array<u32>;

fn new_word(first: u32, end: u32) -> u32 {
  var word = 0u;
  for (var byte = first; byte < end; byte++) {
    let at = span.operand + byte - span.start;
    word |= ((source[at / 4] >> (8 * (at % 4))) & 0xff) << (8 * (byte % 4));
  }
  return word;
}
