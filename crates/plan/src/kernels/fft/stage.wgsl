// Stage S of a pass splits transforms of SPAN points into R shorter ones. A butterfly writes where it has read, so one
// barrier a stage is enough, and the LAST finds its points at reversed digits. Neighbouring threads take neighbouring
// butterflies, or ACROSS, neighbouring items: whichever lie side by side in storage.

// Rounded, so that the zeros and ones are exact and cost nothing.
const ROOTS$S = array(
  #for j R
    vec2f(round(vec2(cos(6.283185307179586 * $j / $R), sin(6.283185307179586 * $j / $R)) * 0x1p30) * 0x1p-30),
  #end
);

#if LAST
  fn reversed$S(digits: u32) -> u32 { return 0; }
#else
  fn reversed$S(digits: u32) -> u32 { return digits % $R * ($SPAN / $R) + reversed$NEXT(digits / $R); }
#end

fn stage$S(group: u32, thread: u32) {
  const R = $Ru;
  const STEP = $SPAN / R;
  const EACH = LENGTH / R;
  for (var turn = thread; turn < SHARE * EACH; turn += THREADS) {
    let own = select(turn / EACH, turn % SHARE, $ACROSS == 1);
    let butterfly = select(turn % EACH, turn / SHARE, $ACROSS == 1);
    let item = group * SHARE + own;
    if (item >= u.items) {
      continue;
    }
    #if LAST
      let first = own * LENGTH + reversed0(butterfly);
    #else
      let first = own * LENGTH + butterfly / STEP * $SPAN + butterfly % STEP;
    #end
    var v: array<vec2f, R>;
    #for j R
      #if S
        v[$j] = points[banked(first + $j * STEP)];
      #else
        v[$j] = load(item, butterfly + $j * STEP);
      #end
    #end

    // Points j and R - j meet the same cosines and opposite sines, and so do results k and R - k.
    #for j PAIRS
      let sum$j = v[$j + 1] + v[R - 1 - $j];
      let gap$j = v[$j + 1] - v[R - 1 - $j];
    #end
    var y: array<vec2f, R>;
    #for k HALF
    {
      var even = v[0];
      var odd = vec2f();
      #if EVEN
        even += v[R / 2] * (1 - $k % 2 * 2);
      #end
      #for j PAIRS
        even += sum$j * ROOTS$S[($j + 1) * $k % R].x;
        odd += gap$j * ROOTS$S[($j + 1) * $k % R].y;
      #end
      y[(R - $k) % R] = even - vec2(odd.y, -odd.x);
      y[$k] = even + vec2(odd.y, -odd.x);
    }
    #end

    #if LAST
      #for k R
        store(item, butterfly + $k * EACH, y[$k]);
      #end
    #else
      // Powers of one twiddle would multiply its error, so the fourth is worked out afresh.
      let twiddles = array(turned(butterfly % STEP, $SPAN), turned(butterfly % STEP * 4, $SPAN));
      #for k R
        #if k
        {
          const BACK = select(1, 4, $k >= 4);
          v[$k] = select(times(v[$k - BACK], twiddles[BACK / 4]), twiddles[BACK / 4], $k == BACK);
          y[$k] = times(y[$k], v[$k]);
        }
        #end
        points[banked(first + $k * STEP)] = y[$k];
      #end
    #end
  }
}
