//! The recipes that read or make packed weights, and those of products of few rows.

use super::*;
use crate::packing::Packing;

/// [k, n], with its sums along rows of its storage.
fn weights(checker: &mut Checker, packing: Option<Packing>) -> Strided<Feed> {
    let dense = checker.strided(if packing.is_some() { F32 } else { BF16 }, &[4096, 256]);
    Strided { source: Feed::Buffer { slot: checker.slot, ragged: false, packing }, ..dense }.transposed()
}

pub(super) fn packed(checker: &mut Checker) {
    let tuning = Tuning::default();
    let bare = |feed| viewing(feed, F32, Strides::contiguous(&[4096]).into());
    for (at, packing) in Packing::all().enumerate() {
        let strided = [checker.strided(F32, &[64, 256]), weights(checker, Some(packing))];
        let (tuning, fused) = (Tuning { native_halves: at % 2 == 0, ..tuning }, &[bare(Feed::Product)]);
        let kernel = Matmul::choose(&strided, None, F32, &tuning);
        checker.check(&kernel, &Operands { fused, strided: &strided, out: F32 }, &tuning);
        let Strided { source, strides, .. } = weights(checker, Some(packing));
        checker.fused(&Elementwise { count: 1 << 20 }, &[viewing(source, F32, strides.into())], F32, &tuning);
    }
    let mut ragged = [checker.strided(F32, &[64, 255]), weights(checker, Some(Packing::Q4_0))];
    ragged[1].strides =
        ragged[1].strides.viewed(View::Slice { axis: 0, start: 1, size: 255, step: 1 }).unwrap();
    let operands = Operands { fused: &[bare(Feed::Product)], strided: &ragged, out: F32 };
    checker.check(&Matmul::choose(&ragged, None, F32, &tuning), &operands, &tuning);

    // Rows, matrices, and whether those are paired, the product is kept, and a norm comes first.
    let cases =
        [(1, 1, [false, true, false]), (4, 2, [true, false, true]), (1, 2, [true; 3]), (2, 3, [false; 3])];
    for (at, packing) in Packing::all().map(Some).chain([None; 4]).enumerate() {
        let (rows, matrices, [paired, kept, normed]) = cases[at % 4];
        let (kept, tuning) = (kept && !paired, Tuning { barriers: at % 3 > 0, ..tuning });
        checker.slot = if paired { 0 } else { matrices - 1 + u8::from(kept) };
        let mut strided = vec![checker.strided(F16, &[rows, 256])];
        strided.extend((0..matrices).map(|_| weights(checker, packing)));
        let other = bare(if paired { Feed::Partner } else { Feed::Product });
        let mut fused = vec![applied(Op::Mul, &[bare(Feed::Product), other], [F32; 2])];
        fused.extend(normed.then(|| checker.stored(F32, &[256])));
        let kernel = Projection { paired, kept, epsilon: 0.0, tuning };
        checker.check(&kernel, &Operands { fused: &fused, strided: &strided, out: F32 }, &tuning);
    }

    for (packing, dtypes) in
        [(Packing::Q4_0, &[F32][..]), (Packing::Q8_0, &[F32]), (Packing::Q4_F32, &[U8, F32, F32])]
    {
        let fused: Vec<_> = dtypes.iter().map(|dtype| checker.stored(*dtype, &[64])).collect();
        checker.fused(&Quantize { packing, blocks: 2 }, &fused, U32, &tuning);
    }
}
