// Keys that ascend in the order that is wanted, from the bits of the program x. u.flip turns that order round.

fn bits_at(i: u32) -> u32 { return bitcast<u32>(x_1(i)); }

#if FLOAT
  fn key(bits: u32) -> u32 { return float_key(from_bits(bits ^ u.flip)); }
#else
  fn key(bits: u32) -> u32 { return bits ^ u.flip; }
#end

// What a pass moves for element i: the bits that are still needed, and beside them what is MERGED.
fn moved(bits: u32, i: u32) -> u32 {
  #if MERGED
    return (bits & u.mask) | bitcast<u32>(carried_1(i));
  #else
    return bits & u.mask;
  #end
}
