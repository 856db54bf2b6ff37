//! Scaled dot-product attention, with a running softmax, so that no score is ever stored.

use crate::tensor::DType::{Bool, F32, I32, U32};
use crate::tensor::launch::Launch;
use crate::tensor::layout::View;
use crate::tensor::lazy::{Strided, Tensor};
use crate::tensor::shader::wgsl;
use crate::tensor::shape::{self, Listed};
use sluice_error::{Result, bail};

/// A thread holds up to this many vectors of a query, and of a result. A longer query is read again
/// for each key, and a longer result is shared out in slices.
const MOST_QUADS: u32 = 16;

pub(crate) struct AttentionOptions {
    pub mask: Option<Tensor>,
    pub key_length: Option<Tensor>,
    pub causal: bool,
    pub scale: Option<f64>,
}

impl AttentionOptions {
    fn check(&self, scores: &[u32; 4]) -> Result<()> {
        if let Some(mask) = &self.mask {
            if mask.dtype() != Bool {
                bail!(InvalidArgument, "attention's mask must be bool, not {}.", mask.dtype());
            }
            shape::check_broadcasts_to(mask.shape(), scores)
                .map_err(|error| error.about(format_args!("attention's mask")))?;
        }
        if let Some(length) = &self.key_length
            && !(matches!(length.dtype(), I32 | U32) && [1, scores[0]].contains(&length.count()))
        {
            let (dtype, shape) = (length.dtype(), Listed(length.shape()));
            bail!(
                InvalidArgument,
                "keyLength must be int32, with 1 or {} elements, not {dtype} of shape {shape}.",
                scores[0]
            );
        }
        Ok(())
    }
}

/// Gives the kernel the operand `name`, and its four strides and offset under the names `strides`.
fn add_operand(
    launch: &mut Launch<'_>,
    [name, strides]: [&'static str; 2],
    tensor: &Tensor,
    shape: &[u32],
) -> Result<()> {
    let operand: Strided = tensor.strided()?;
    let operand = operand.viewed(View::Broadcast(shape)).unwrap_or(operand);
    launch.reads_strided(name, &operand, Some(3).filter(|_| tensor.dtype() != Bool));
    let axes = &operand.strides.axes;
    launch.values(
        strides,
        &[operand.strides.offset, axes[0].stride, axes[1].stride, axes[2].stride, axes[3].stride],
    );
    Ok(())
}

impl Tensor {
    /// All three are [batch, heads, length, dim]. Each key head serves an equal share of query heads.
    pub fn attention(&self, k: &Self, v: &Self, options: &AttentionOptions) -> Result<Self> {
        let engine = self.engine();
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
            return engine.full(&[batches, heads, queries, value_dim], 0.0, F32);
        }

        let mut launch = Launch::new(engine, "attention");
        add_operand(&mut launch, ["q", "q0 q_batch q_head q_row q_step"], self, self.shape())?;
        add_operand(
            &mut launch,
            ["k", "k0 k_batch k_head k_row k_step"],
            k,
            &[batches, key_heads, keys, dim],
        )?;
        add_operand(
            &mut launch,
            ["v", "v0 v_batch v_head v_row v_step"],
            v,
            &[batches, key_heads, keys, value_dim],
        )?;
        if let Some(mask) = &options.mask {
            add_operand(
                &mut launch,
                ["mask", "mask0 mask_batch mask_head mask_row mask_step"],
                mask,
                &scores,
            )?;
        }
        if let Some(length) = &options.key_length {
            length.contents()?;
            launch.reads(
                "lengths",
                &length.shaped(&[length.count()])?.broadcast_to(&[batches])?.program()?,
                false,
            )?;
        }
        // Heads lie side by side, as the projection that usually follows wants them.
        let (result, out) = engine.blank(&[batches, queries, heads, value_dim], F32)?;
        let (quads, value_quads, wide) =
            (dim.div_ceil(4), value_dim.div_ceil(4), value_dim.is_multiple_of(4));
        let (slices, all_queries) = (value_quads.div_ceil(MOST_QUADS), batches * heads * queries);
        launch.writes(&out, F32, wide, true);
        launch.constants(&[
            ("MASKED", options.mask.is_some().into()),
            ("BOUNDED", options.key_length.is_some().into()),
            ("WIDE", wide.into()),
            ("RAGGED", (dim % 4).min(1)),
            ("HELD", if quads <= MOST_QUADS { quads } else { 0 }),
        ]);
        let scale = F32.register_bits(options.scale.unwrap_or(1.0 / f64::from(dim).sqrt()));
        launch.values(
            "heads sharing queries keys dim value_dim slices causal scale",
            &[heads, heads / key_heads, queries, keys, dim, value_dim, slices, options.causal.into(), scale],
        );
        launch.include(wgsl!("../../../crates/plan/src/kernels/attention/query.wgsl"));
        if engine.tuning.get().workgroup_per_query(queries, all_queries) {
            launch.lanes(crate::tensor::tuning::THREADS, false, 0);
            launch
                .run(wgsl!("../../../crates/plan/src/kernels/attention/single.wgsl"), all_queries * slices)?;
        } else {
            launch.constants(&[("QUADS", value_quads.min(MOST_QUADS))]);
            launch.run_each(
                wgsl!("../../../crates/plan/src/kernels/attention/many.wgsl"),
                all_queries * slices,
            )?;
        }
        result.swapped(1, 2)
    }
}
