// Attention with a thread for each query. Neighbouring threads read the same key and value at the
// same time, so each is fetched once for all of them, with no barrier.

fn each(item: u32) {
  let query = find_query(item);
  hold(query, 0);
  var top = FLOOR;
  var total = 0.0;
  #for d QUADS
    var sum$d = vec4f();
  #end
  for (var key = query.start; key < query.end; key += 4) {
    #for j 4
      let seen$j = sees(query, key + $j);
      let score$j = select(FLOOR, score(query, key + $j), seen$j);
    #end
    let next = max(max(top, max(score0, score1)), max(score2, score3));
    if (next > top) {
      let shrink = exp(max(top - next, -128));
      total *= shrink;
      #for d QUADS
        sum$d *= shrink;
      #end
      top = next;
    }
    #for j 4
      // A value that is not seen may be NaN, so a weight of zero would not do.
      if (seen$j) {
        let weight = exp(score$j - top);
        total += weight;
        #for d QUADS
          sum$d += weight * value_quad(query, key + $j, $d);
        #end
      }
    #end
  }
  #for d QUADS
    finish(query, $d, sum$d, total, top);
  #end
}
