// Finds a workgroup's tile of ROWS queries, which share a key head.

struct Tile {
  // The place of its first query among those of the key head.
  corner: u32,
  // Its last query, for the keys and the values.
  query: Query,
  // The keys of its part, and those that all its queries see but for a mask.
  range: vec2u,
  clear: vec2u,
}

// A query by its place among those that share the key head. Past the last, it is the last.
fn nth_query(place: u32, group: u32) -> Query {
  let key_heads = u.heads / u.sharing;
  let rest = group / key_heads / u.batches;
  let own = min(place, u.sharing * u.queries - 1);
  let head = group % key_heads * u.sharing + own % u.sharing;
  return query_at(group / key_heads % u.batches, head, own / u.sharing, rest % u.slices, rest / u.slices % u.parts);
}

// The last tiles go first, since under a causal mask they take longest.
fn tile_of(group: u32) -> Tile {
  let layer = u.heads / u.sharing * u.batches * u.slices * u.parts;
  let corner = ((u.sharing * u.queries - 1) / $ROWS - group / layer) * $ROWS;
  let first = nth_query(corner, group);
  let last = nth_query(corner + $ROWS - 1, group);
  return Tile(corner, last, keys_of(vec2(first.start, last.end), last.part, 64), vec2(last.start, first.end));
}

fn is_partly_seen(tile: Tile, key: u32, count: u32) -> bool {
  return bool($MASKED) || key < tile.clear.x || key + count > tile.clear.y;
}
