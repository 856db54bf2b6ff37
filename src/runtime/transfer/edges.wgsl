// What fill.wgsl and copy.wgsl share: one thread per word of a byte range, keeping the bytes of
// that word which lie outside the range. THREADS is declared before it.

struct Span {
  start: u32,
  end: u32,
  // The pattern of a fill, or the first source byte of a copy.
  operand: u32,
}

@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let word = span.start / 4 + id.x;
  let first = max(word * 4, span.start);
  let end = min(word * 4 + 4, span.end);
  if (first >= end) {
    return;
  }
  let mask = (0xffffffffu >> (8 * (4 - (end - first)))) << (8 * (first % 4));
  words[word] = (words[word] & ~mask) | (new_word(first, end) & mask);
}
