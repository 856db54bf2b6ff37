//! The rules of convolutions, pooling, resizing, softmax and the norms.

use super::rules::Rule;
use super::step::Step;
use super::terms::{A, B, G, Term, Y, number, places, run};
use super::{guard, levels_of};
use crate::tensor::DType::{F32, I32};
use crate::tensor::ResizeOptions;
use crate::tensor::kernels::Normalization::{self, LogSoftmax, Softmax};
use crate::tensor::kernels::{Normalize, Overlap, Picking, Pool, Pooling, Resize};
use crate::tensor::launch::Launch;
use crate::tensor::shape::{around, count};
use crate::tensor::value::Value;
#[allow(unused_imports, reason = "with std, f64 has these methods itself")]
use sluice_base::prelude::*;
use sluice_error::error;

impl Rule<'_> {
    pub fn layer(&self, at: usize) -> Term {
        let (shape, result) = (self.shape(at), &*self.entry.shape);
        match self.entry.step {
            // The image, the weights and the result's gradient: each one's gradient comes from the other two.
            Step::Convolution(made, window, groups) => {
                let (slope, other) = (G.settled(), if at == 0 { B } else { A });
                let inputs = if made <= 1 - at { [slope, other] } else { [other, slope] };
                run(Step::Convolution(at + usize::from(at >= made), window, groups), inputs, shape)
            }
            Step::Pool(pool) => pool_slope(pool, shape, result),
            Step::Resize(resize) => (0..2).fold(G, |slope, axis| resize_slope(slope, resize, axis)),
            Step::Normalize(Softmax, _) => Y * (G - (G.settled() * Y).sum(-1)),
            Step::Normalize(LogSoftmax, _) => G - Y.exp() * G.sum(-1),
            Step::Normalize(kind, epsilon) if at == 0 => norm_slope(kind, epsilon),
            Step::Normalize(kind, epsilon) if at == 1 => {
                let [one, zero] = [number(1.0), number(0.0)];
                G * A.then(&|x| x.along_rows(kind, Some([&one.value(), &zero.value()]), epsilon))
            }
            // A view that keeps the order or repeats, and a norm's bias.
            _ => G,
        }
    }
}

fn norm_slope(kind: Normalization, epsilon: f64) -> Term {
    (G * B).then(&|slope| {
        let (gpu, x, [rows, length, _]) =
            (slope.gpu(), A.value(), around(slope.shape(), slope.shape().len() - 1));
        let kernel = Normalize::choose(kind, rows, length, epsilon, &gpu.tuning.get());
        let kernel =
            kernel.ok_or_else(|| error!(InvalidState, "kernels were tuned in the middle of a gradient."))?;
        Launch::new(&kernel, &[x.read_as(F32), slope.read()], &[])?.make(gpu, slope.shape(), F32)
    })
}

/// Each place in each window gets its share, and the kernel of transposed convolutions adds those up.
fn pool_slope(pool: Pool, shape: &[u32], result: &[u32]) -> Term {
    let (window, area, is_max) = (pool.windows.padded(), count(&result[2..]), pool.pooling == Pooling::Max);
    let (planes, taps) = (pool.planes, window.size[0].saturating_mul(window.size[1]));
    let kernel = Pool { planes: if is_max { planes } else { 1 }, back: true, ..pool };
    let found = if is_max { A } else { number(0.0) }.then(&|x| {
        Launch::new(&kernel, &[x.read_as(F32)], &[])?.make(x.gpu(), &[kernel.planes, 1, area], F32)
    });
    let slope = G.settled().shaped(&[planes, 1, area]);
    let shares = if is_max { found.equal(places(&[taps, 1])).pick(slope, 0.0) } else { slope / found };
    let bias = number(0.0);
    shares.broadcast(&[planes, taps, area]).then(&|shares| {
        let kernel =
            Overlap { images: planes, filters: 1, group: [1; 2], windows: window.between(result, shape) };
        let sums = Launch::new(&kernel, &[shares.read(), bias.value().read()], &[])?.make(
            shares.gpu(),
            shape,
            F32,
        )?;
        guard(&sums.storage()?, levels_of(shares), Some(&"the gradient of pooling"));
        Ok(sums)
    })
}

/// Along one axis. Each pixel of the result mixes a few neighbours, and resizing combs whose teeth are further apart
/// than those shows the weight of each.
fn resize_slope(slope: Term, resize: Resize, axis: usize) -> Term {
    let (Resize { mode, antialias, align_corners, planes, from, to }, [scale, offset, before]) =
        (resize, resize.band(axis));
    let (side, pixels, teeth) = (from[axis], to[axis], 2.0 * before + 2.0);
    if side == pixels {
        return slope;
    }
    let (combs, [outer, inner]) =
        (teeth as u32, if axis == 0 { [planes, to[1]] } else { [planes * from[0], 1] });
    let (comb, first) = (places(&[combs, 1, 1]), (places(&[pixels, 1]) * scale + offset).floor() - before);
    let indices = (first + (comb - first).r#mod(teeth)).cast(I32);
    let weights = places(&[side]).r#mod(teeth).equal(comb).cast(F32).settled();
    let weights = weights
        .then(&|combs: &Value| combs.resize([1, pixels], &ResizeOptions { mode, antialias, align_corners }));
    let shares = slope.settled().shaped(&[outer, 1, pixels, inner]) * weights.shaped(&[combs, pixels, 1]);
    let picking = Picking { sizes: [outer, side, inner], count: combs * pixels, along: false };
    run(Step::Spread(picking), [shares, indices], &picking.sizes)
}
