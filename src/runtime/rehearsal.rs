//! Rehearsals: recordings that get no memory and never run, made for the kernels that they compile, and
//! timing those on scratch memory.

use alloc::rc::Rc;

use crate::runtime::buffer::Buffer;
use crate::runtime::device::sys;
use crate::runtime::dispatch::{Grid, Resource, dispatch};
use crate::runtime::gpu::Gpu;
use crate::runtime::recording::Recorded;
use crate::runtime::timeline::{Failure, Pending};
use crate::runtime::tuner::{Step, Trial};
use sluice_base::prelude::*;
use sluice_error::{Result, error};

/// An idle GPU runs several times slower, until it has been busy for about this long.
const WARM_UP_MS: f64 = 250.0;
/// Work is repeated to take this long, so that the wait for its end counts for little.
const SAMPLE_MS: f64 = 8.0;
const MOST_REPEATS: u32 = 1024;
const ROUNDS: u32 = 3;
/// Noise must not displace the usual choice, so another's time counts this many times.
const HANDICAP: f64 = 1.04;
/// An ordinary number in each float type, true as a mask, and more than any count of keys.
const FILLING: u32 = 0x3c3c_3c3c;

pub(super) fn rehearse(
    gpu: &Rc<Gpu>,
    timed: bool,
    body: &mut dyn FnMut() -> Result<()>,
) -> Result<impl Future<Output = Result<()>> + use<>> {
    gpu.alive()?;
    gpu.refuse_while_recording("prepare()")?;
    gpu.recorder.begin(true);
    if timed {
        gpu.tuner.begin();
    }
    let outcome = body();
    let (recording, trials) = (gpu.recorder.take(), gpu.tuner.end());
    gpu.queue.calls.sweep();
    let mut pipelines = Vec::new();
    if let Some(recording) = recording {
        let failure = Failure::new(error!(InvalidState, "what the body of prepare() makes has no contents."));
        failure.synced.set(true);
        for lease in recording.holdings.survivors() {
            lease.block().tracker.contents.borrow_mut().failure = Some(failure.clone());
        }
        // A read's refusal goes to its promise, which a body cannot await.
        recording.refusal.map_or(Ok(()), Err)?;
        for work in recording.work {
            if let Recorded::Command(command, _) = work {
                pipelines.extend(command.call().map(|call| call.pipeline.clone()));
            }
        }
    }
    outcome?;
    gpu.alive()?;
    let (gpu, compiled) = (gpu.clone(), gpu.queue.builtins.compiled());
    Ok(async move {
        compiled.await?;
        gpu.alive()?;
        if !pipelines.iter().all(|pipeline| pipeline.tracker.is_judged()) {
            let (judged, settle) = Pending::new();
            gpu.timeline.after(async { Ok(()) }, settle);
            judged.await?;
        }
        match pipelines.iter().find_map(|pipeline| pipeline.tracker.broken()) {
            Some(failure) => Err(failure.tell()),
            None => tune(&gpu, trials).await,
        }
    })
}

/// Times each trial's candidates in turns, so that a change of the GPU's clock favours none.
async fn tune(gpu: &Rc<Gpu>, trials: Vec<Trial>) -> Result<()> {
    let warm_at = sys::now() + WARM_UP_MS;
    for Trial(key, mut candidates) in trials {
        let mut repeats = 1;
        loop {
            if time(gpu, &candidates[0].steps, repeats).await? < SAMPLE_MS && repeats < MOST_REPEATS {
                repeats *= 2;
            } else if sys::now() >= warm_at {
                break;
            }
        }
        let (mut best_ms, mut best) = (f64::INFINITY, candidates[0].tuning);
        for round in 0..ROUNDS {
            for (at, candidate) in candidates.iter_mut().enumerate() {
                if round == 0 || at == 0 || candidate.least_ms < 1.5 * best_ms {
                    let ms = time(gpu, &candidate.steps, repeats).await?;
                    candidate.least_ms = candidate.least_ms.min(if at == 0 { ms } else { ms * HANDICAP });
                }
                if candidate.least_ms < best_ms {
                    (best_ms, best) = (candidate.least_ms, candidate.tuning);
                }
            }
        }
        gpu.tuner.remember(key, best);
    }
    Ok(())
}

/// By the host's clock, which every device has, and which also counts what a further dispatch costs.
async fn time(gpu: &Rc<Gpu>, steps: &[Step], repeats: u32) -> Result<f64> {
    let (mut buffers, mut began) = (Vec::new(), 0.0);
    for &size in steps.iter().flat_map(|step| &step.sizes) {
        let buffer = Buffer::scratch(gpu, size)?;
        buffer.fill(FILLING)?;
        buffers.push(buffer);
    }
    // The first run makes the bind groups, and may finish a driver's compiling.
    for repeats in [1, repeats] {
        began = sys::now();
        for _ in 0..repeats {
            let mut unbound = buffers.iter();
            for Step { pipeline, values, sizes, grid, effort } in steps {
                let mut resources = vec![Resource::Value(bytemuck::cast_slice(values))];
                for (&size, buffer) in sizes.iter().zip(&mut unbound) {
                    resources.push(Resource::Buffer { buffer, offset: 0, size, overwrites: false });
                }
                dispatch(gpu, pipeline, &pipeline.label, &resources, &Grid::Workgroups(*grid))?;
                gpu.note_effort(*effort);
            }
        }
        gpu.drain().await?;
    }
    let ms = sys::now() - began;
    // Work that WebGPU has dropped takes no time.
    buffers.iter().try_for_each(|buffer| buffer.check_contents()).map(|()| ms)
}
