//! One epoch: a device, the subsystems that die with it, and its end. `Current` says which epoch a context is in.
//!
//! Each subsystem keeps its state in cells of its own. No borrow is held across a call that can run a
//! user's code or throw through Rust.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, RefCell};

use wasm_bindgen::JsValue;

use crate::runtime::buffers::{Block, Class, Heap};
use crate::runtime::device::{Device, Limits, Loss, LossListener, LossWatch, Options, sys, usage};
use crate::runtime::pipeline::{Pipeline, Shader};
use crate::runtime::queue::{Command, Mapped, Queue, Waits};
use crate::runtime::recording::Recorder;
use crate::runtime::stats::Stats;
use crate::runtime::timeline::{Failure, Pending, Timeline};
use crate::runtime::tuner::Tuner;
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error, room};
use sluice_plan::tuning::Tuning;

/// What all the epochs of one context share.
pub(crate) struct Common {
    pub options: Options,
    pub stats: Rc<RefCell<Stats>>,
}

pub(crate) struct Gpu {
    pub device: Rc<Device>,
    /// How tensors choose their kernels.
    pub tuning: Cell<Tuning>,
    /// A gradient is on its way back. Nothing is rounded to float16 then, as slopes are often too small for it.
    pub is_going_back: Cell<bool>,
    pub tuner: Tuner,
    pub(super) common: Rc<Common>,
    pub(super) timeline: Rc<Timeline>,
    pub(super) heap: Rc<Heap>,
    pub(super) waits: Rc<Waits>,
    pub(super) queue: Rc<Queue>,
    pub(super) recorder: Recorder,
    watch: Cell<Option<LossWatch>>,
    refused_count: RefCell<Option<Rc<Block>>>,
}

impl Gpu {
    pub(super) async fn open(raw: JsValue, owned: bool, common: Rc<Common>) -> Result<Rc<Self>> {
        let device = Rc::new(Device::new(raw, owned, common.stats.clone()).await?);
        let usual = Tuning::of(&device.vendor(), device.is_software(), device.limits.invocations);
        let tuning = Cell::new(Tuning {
            matrices: device.matrices().await,
            half: common.options.half_precision,
            ..usual
        });
        let gpu = Rc::new_cyclic(|this| {
            let timeline = Rc::new(Timeline::default());
            let heap = Heap::new(device.clone(), timeline.clone(), &common.options);
            let waits = Waits::new(device.clone(), timeline.clone(), heap.clone(), Self::loser(this.clone()));
            let queue = Queue::new(waits.clone(), common.options.max_batch);
            let recorder = Recorder::new(device.clone(), heap.clone(), queue.clone());
            let (tuner, watch, refused_count) = Default::default();
            Self {
                device,
                tuning,
                is_going_back: Cell::new(false),
                tuner,
                common,
                timeline,
                heap,
                waits,
                queue,
                recorder,
                watch,
                refused_count,
            }
        });
        if !owned && let Some(loss) = gpu.waits.find_loss().await {
            let error = loss.error("Adopt a live device.").about(format_args!("cannot adopt it"));
            gpu.end(error.clone());
            return Err(error);
        }
        gpu.watch.set(Some(LossWatch::new(&gpu.device, Self::loser(Rc::downgrade(&gpu)))));
        Ok(gpu)
    }

    /// What ends the epoch when its device is lost.
    fn loser(this: Weak<Self>) -> LossListener {
        Rc::new(move |loss: &Loss| {
            if let Some(gpu) = this.upgrade()
                && gpu.end(loss.error("Call recover(), and make the buffers again."))
                && let Some(on_lost) = &gpu.common.options.on_lost
            {
                on_lost(loss);
            }
        })
    }

    /// Fails all that is pending with `error` and destroys all that we made. False if it had ended.
    pub(super) fn end(&self, error: Error) -> bool {
        if !self.device.end(error.clone()) {
            return false;
        }
        self.queue.abandon(&error);
        drop((self.recorder.take(), self.watch.take()));
        self.heap.destroy();
        if self.device.owned {
            let _ = sys::call(&self.device.raw, "destroy", &[]);
        }
        true
    }

    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.device.limits
    }

    /// Fails unless it can take on more: its device lives, and wasm memory has room.
    #[inline]
    pub fn alive(&self) -> Result<()> {
        self.device.alive()?;
        room::check()
    }

    pub fn may_read(&self) -> Result<()> {
        if !self.common.options.allow_readback {
            bail!(InvalidState, "reads are refused: this context was made with allowReadback: false.");
        }
        Ok(())
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recorder.is_on()
    }

    /// Whether the recording under way is for `prepare()`, and so will never run.
    #[inline]
    pub fn is_rehearsing(&self) -> bool {
        self.recorder.is_rehearsal()
    }

    /// Has the flush at the end of this turn wait until that many settled promises have been awaited.
    #[cfg(feature = "bindings")]
    pub fn keep_batch_open(&self, awaits: u8) {
        self.queue.patience.set(awaits);
    }

    pub fn refuse_while_recording(&self, what: &str) -> Result<()> {
        if self.is_rehearsing() {
            let error = error!(
                InvalidState,
                "{what} is not allowed in the body of prepare(), which runs nothing. Do it afterwards."
            );
            self.recorder.note_refusal(&error);
            return Err(error);
        } else if self.is_recording() {
            bail!(
                InvalidState,
                "{what} is not allowed while a sequence is being recorded. Do it after record() \
                 returns; to read as part of the sequence, use sequence.download()."
            );
        }
        Ok(())
    }

    /// Runs `body` with commands going to the batch, even during a recording.
    pub fn unrecorded<T>(&self, body: impl FnOnce() -> T) -> T {
        self.recorder.paused(body)
    }

    /// Our compute pipeline known as `key`, whose entry point is `main`. A new one compiles in the
    /// background if it is recorded, or if the batch `may_wait` for it.
    #[inline]
    pub fn builtin(
        &self,
        key: &[u64],
        may_wait: bool,
        shader: impl FnOnce() -> Shader,
    ) -> Result<Rc<Pipeline>> {
        let builtins = &self.queue.builtins;
        builtins
            .cached(key)
            .map_or_else(|| builtins.compute(key, &shader(), may_wait || self.is_recording()), Ok)
    }

    /// Says how much work the dispatch just made is, as the bytes that a GPU could move in that time.
    #[inline]
    pub fn note_effort(&self, effort: u64) {
        self.recorder.note_effort(effort);
    }

    /// Says that a buffer was given up, so that no dispatch repeats unchecked.
    #[inline]
    pub fn note_change(&self) {
        self.heap.note_change();
    }

    /// Destroys idle buffers until at most `cap` bytes are left.
    pub fn trim_pool(&self, cap: u64) {
        self.heap.trim_pool(cap);
    }

    /// Submits the batch, and fails with any GPU failure that the user has not heard of.
    pub fn flush_commands(&self) -> Result<()> {
        self.device.alive()?;
        self.queue.flush_now();
        self.timeline.failures.report_untold()
    }

    pub fn sync(&self) -> Pending<()> {
        let allowed = self.alive().and_then(|()| self.refuse_while_recording("sync()"));
        let allowed = allowed.and_then(|()| self.check_refused_count());
        allowed.map_or_else(|error| Pending::ready(Err(error)), |()| self.queue.fence(true))
    }

    /// The word in which the GPU leaves a count of threads that was too large to run. WebGPU reports none.
    pub(super) fn refused_count(&self) -> Result<Rc<Block>> {
        let known = self.refused_count.take();
        let block = match known {
            Some(block) if block.is_ordinary() => block,
            _ => {
                known.into_iter().for_each(|broken| self.heap.retire(broken));
                self.heap.create(Class { capacity: 4, usage: usage::GENERAL, shape: 0 })?
            }
        };
        self.refused_count.replace(Some(block.clone()));
        Ok(block)
    }

    /// Has the next fence report what is in that word.
    fn check_refused_count(&self) -> Result<()> {
        let Some(block) = self.refused_count.borrow().clone().filter(|block| block.is_ordinary()) else {
            return Ok(());
        };
        let limit = self.limits().workgroups;
        let landing = move |mapped: Mapped<'_>| {
            let mut word = [0; 4];
            mapped.map_err(Rc::clone)?.copy_to(&mut word);
            match u32::from_le_bytes(word) {
                0 => Ok(()),
                count => Err(Failure::new(error!(
                    Limit,
                    "a count of {count} threads on the GPU passed this device's \
                     maxComputeWorkgroupsPerDimension of {limit}, so none of them ran."
                ))),
            }
        };
        self.queue.download(&block, 0, 4, Box::new(landing), None)?;
        self.device.count(|stats| stats.downloaded_bytes -= 4);
        self.queue.push(Command::Clear { block: block.clone(), offset: 0, size: 4 });
        // If this batch fails, that must not spoil the counts that come later.
        block.tracker.contents.take();
        Ok(())
    }

    /// Settles when all earlier work is done and its verdicts are in. Unlike [`Self::sync`], it
    /// leaves the failures of that work for others to report.
    pub fn drain(&self) -> Pending<()> {
        self.alive().map_or_else(|error| Pending::ready(Err(error)), |()| self.queue.fence(false))
    }
}

/// The epoch that a context is in, for what follows it from one device to the next.
pub(super) struct Current {
    pub gpu: RefCell<Rc<Gpu>>,
    pub disposed: Cell<bool>,
}

impl Current {
    #[inline]
    pub fn gpu(&self) -> Rc<Gpu> {
        self.gpu.borrow().clone()
    }

    #[inline]
    pub fn live_gpu(&self) -> Result<Rc<Gpu>> {
        self.undisposed()?;
        let gpu = self.gpu();
        gpu.device.alive().map(|()| gpu)
    }

    #[inline]
    pub fn undisposed(&self) -> Result<()> {
        if self.disposed.get() { Err(disposed()) } else { Ok(()) }
    }
}

pub(super) fn disposed() -> Error {
    error!(Disposed, "the context was disposed.")
}
