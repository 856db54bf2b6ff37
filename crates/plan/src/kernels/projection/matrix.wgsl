// One matrix X of a projection. An item is ROWS × COLUMNS results, whose lanes share out k.

// An item's first row and column. The row is past the last if the workgroup or the item has no work here.
fn $X_corner(group: u32, thread: u32) -> vec2u {
  let item = (group - u.$X_first) * ITEMS + thread / NEAR % ITEMS;
  let across = (u.$X_columns + $COLUMNS - 1) / $COLUMNS;
  return vec2(select(u.m, item / across * $ROWS, group - u.$X_first < u.$X_groups), item % across * $COLUMNS);
}

fn $X_sum(group: u32, thread: u32) {
  let corner = $X_corner(group, thread);
  if (corner.x < u.m) {
    #for c COLUMNS
      let line$c = u.$X0 + min(corner.y + $c, u.$X_columns - 1) * u.$X_side;
    #end
    #for r ROWS
      var squares$r = 0.0;
      #for c COLUMNS
        var sum$r_$c = 0.0;
      #end
    #end
    #if PACKED
      let steps = (u.k / 32 + LANES - 1 - lane_of(thread)) / LANES;
    #else
      let steps = (u.k / 4 + 2 * LANES - 1 - lane_of(thread)) / (2 * LANES);
    #end
    for (var step = 0u; step < steps; step++) {
      #for h 2
      {
        #if PACKED
          let unit = step * LANES + lane_of(thread);
          #for r ROWS
            #for w 4
              let x$r_$w = row_quad(corner.x + $r, $X_run(unit, $h) * 16 + $w * 4, &squares$r);
            #end
            let total$r = dot(x$r_0 + x$r_1 + x$r_2 + x$r_3, vec4(1));
          #end
          #for c COLUMNS
          {
            let levels = $X_levels(line$c / 32 + unit, $h);
            let scale = $X_scale(line$c / 32 + unit, $h);
            #for w 4
              let b$w = $X_numbers(levels[$w]);
            #end
            #for r ROWS
              sum$r_$c += scale.x * more(more(more(dot(b0, x$r_0), b1, x$r_1), b2, x$r_2), b3, x$r_3);
              if ($X_SHIFTED) {
                sum$r_$c += scale.y * total$r;
              }
            #end
          }
          #end
        #else
          // Both loads of a step go ahead of the test, so that they are on their way at once.
          let k = ((step * 2 + $h) * LANES + lane_of(thread)) * 4;
          #for c COLUMNS
            let b$c = vec4f($X_quad(line$c + min(k, u.k - 4), 1));
          #end
          #for r ROWS
          {
            var square = 0.0;
            let x = row_quad(corner.x + $r, min(k, u.k - 4), &square);
            squares$r += select(0, square, k < u.k);
            #for c COLUMNS
              sum$r_$c += select(0, dot(b$c, x), k < u.k);
            #end
          }
          #end
        #end
      }
      #end
    }
    #for r ROWS
      #if NORMED
        if ($SECOND == 0) {
          shares[share(SQUARES + $r, thread)] = squares$r;
        }
      #end
      #for c COLUMNS
        shares[share($SECOND * RESULTS + $r * $COLUMNS + $c, thread)] = sum$r_$c;
      #end
    #end
  }
}

// Each lane finishes results of its own, in a loop, so that the epilogue is compiled once.
fn $X_finish(group: u32, thread: u32) {
  let corner = $X_corner(group, thread);
  for (var result = lane_of(thread); result < RESULTS; result += LANES) {
    let at = corner + vec2(result / $COLUMNS, result % $COLUMNS);
    if (at.x < u.m && at.y < u.$X_columns) {
      let i = at.x * u.$X_columns + at.y;
      gather(result, thread);
      #if APART
        $OUT_1(i, product.x);
      #else
        out_1(i, epilogue_1(i));
      #end
      #if KEPT
        kept_1(i, product.x);
      #end
    }
  }
}
