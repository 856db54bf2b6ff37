//! Scaled dot-product attention.

use crate::tensor::DType::{Bool, F16, F32, I32, U32};
use crate::tensor::autograd;
use crate::tensor::candidates::Problem;
use crate::tensor::kernels::{Attention, AttentionProblem};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::shape::{self, Listed};
use crate::tensor::value::Value;
use crate::tensor::{AttentionOptions, Strided};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};
use sluice_wgsl::show_number;

impl AttentionOptions {
    fn check(&self, scores: &[u32; 4]) -> Result<()> {
        if let Some(mask) = &self.mask {
            if mask.dtype() != Bool && !mask.dtype().is_float() {
                bail!(InvalidArgument, "attention's mask must be bool or float, not {}.", mask.dtype());
            }
            shape::check_broadcasts_to(mask.shape(), scores)
                .map_err(|error| error.about(format_args!("attention's mask")))?;
        }
        if let Some(length) = &self.key_length
            && !(matches!(length.dtype(), I32 | U32) && [1, scores[0]].contains(&length.size()))
        {
            let (dtype, shape) = (length.dtype(), Listed(length.shape()));
            bail!(
                InvalidArgument,
                "keyLength must be int32, with 1 or {} elements, not {dtype} of shape {shape}.",
                scores[0]
            );
        }
        if self.window == Some(0) {
            bail!(InvalidArgument, "attention's window must be at least 1, not 0.");
        }
        if let Some(cap) = self.softcap.filter(|cap| !(*cap > 0.0 && (*cap as f32).is_normal())) {
            bail!(
                InvalidArgument,
                "attention's softcap must be a finite number above 0, not {}.",
                show_number(cap)
            );
        }
        Ok(())
    }
}

impl Value {
    /// All three are [batch, heads, length, dim]. Each key head serves an equal share of query heads.
    pub fn attention(&self, k: &Self, v: &Self, options: &AttentionOptions) -> Result<Self> {
        if autograd::is_on() {
            return autograd::attention([self, k, v], options);
        }
        let gpu = self.gpu();
        let (batches, heads, queries, dim, key_heads, keys, value_dim) =
            match (self.shape(), k.shape(), v.shape()) {
                (
                    &[batches, heads, queries, dim @ (1..)],
                    &[key_batches, key_heads @ (1..), keys, key_dim],
                    &[.., value_dim],
                ) if (key_batches == batches || key_batches == 1)
                    && heads.is_multiple_of(key_heads)
                    && key_dim == dim
                    && *v.shape() == [key_batches, key_heads, keys, value_dim] =>
                {
                    (batches, heads, queries, dim, key_heads, keys, value_dim)
                }
                (q, k, v) => bail!(
                    InvalidArgument,
                    "attention needs shapes [batch, heads, length, dim] that agree, with a whole number of \
                 query heads for each key head, not {}, {} and {}.",
                    Listed(q),
                    Listed(k),
                    Listed(v)
                ),
            };
        let scores = [batches, heads, queries, keys];
        options.check(&scores)?;
        if keys == 0 || shape::checked_count(&[batches, heads, queries, value_dim])? == 0 {
            return Self::zeros(gpu, &[batches, heads, queries, value_dim], F32);
        }

        let mut strided: Vec<Strided> = Vec::new();
        for operand in [k, v] {
            strided.push(operand.strided()?.batched(&[batches], 3));
        }
        if let Some(mask) = &options.mask {
            strided.push(mask.0.strided()?.batched(&scores, 0));
        }
        let lengths = options.key_length.as_ref().map(|lengths| &lengths.0);
        let per_batch = [View::Reshape(&[lengths.map_or(1, Self::count)]), View::Broadcast(&[batches])];
        let lengths = lengths.map(|lengths| lengths.read().under(&per_batch));
        let problem = AttentionProblem {
            scores,
            key_heads,
            dim,
            value_dim,
            causal: options.causal,
            bounded: lengths.is_some(),
            scale: options.scale.unwrap_or(1.0 / f64::from(dim).sqrt()),
            // The kernels add it to a place.
            window: options.window.map(|window| window.min(i32::MAX as u32)),
            softcap: options.softcap,
            halves: [self, k, v].iter().all(|operand| operand.dtype() == F16),
        };
        let (causal, window) = (options.causal.into(), options.window.unwrap_or(0));
        let details = [key_heads, dim, value_dim, causal, window, strided.len() as u32, k.dtype() as u32];
        let again = || self.attention(k, v, options).map(drop);
        let mut kernel =
            Attention::choose(problem, &gpu.tuning_for(Problem::Attention(scores), &details, &again));
        kernel.computes = kernel.may_compute() && self.backlog().0 > 1 && self.product().is_none();
        let mut reads = Vec::from(lengths.as_slice());
        if kernel.computes {
            reads.push(self.read_as(F32));
        } else {
            strided.insert(0, self.strided()?.batched(&[batches], 3));
        }
        // Heads lie side by side, as the projection that usually follows wants them.
        let shape = [batches, queries, heads, value_dim];
        let (launch, rows) =
            (Launch::new(&kernel, &reads, &strided)?, kernel.parts * batches * heads * queries);
        if kernel.parts == 1 {
            return launch.make(gpu, &shape, F32)?.swapped(1, 2);
        }
        let [results, weights] = launch.make_two(gpu, &[rows, value_dim], [F32; 2], 2 * rows)?;
        let join = kernel.join(&gpu.tuning.get());
        Launch::new(&join, &[results.read(), weights.read()], &[])?.make(gpu, &shape, F32)?.swapped(1, 2)
    }
}
