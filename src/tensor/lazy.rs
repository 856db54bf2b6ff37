//! A tensor: either stored in a buffer, or a program that is computed when something needs it.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use js_sys::Uint8Array;

use super::layout::{Strides, View};
use super::product::Product;
use super::shape::{Listed, checked_count, count};
use super::version::{Origin, Source};
use super::{DType, Engine, Input, Program, Shape};
use crate::runtime::{Buffer, Pending};
use sluice_error::{Result, bail};

const MOST_PINNED_BYTES: u64 = 1 << 30;

enum State {
    /// Contiguous, in a buffer that is its own from now on. Lazy tensors read it through the source.
    Stored(Buffer, Weak<Source>),
    Lazy(Program),
}

pub(super) struct Node {
    engine: Rc<Engine>,
    shape: Shape,
    dtype: DType,
    /// It was made in the body of the sequence now being recorded, if it is lazy.
    recorded: bool,
    state: RefCell<State>,
}

/// An array on the GPU. Clones are the same tensor.
#[derive(Clone)]
pub(crate) struct Tensor(pub(super) Rc<Node>);

/// Stored elements as matmul, attention and the like read them.
#[derive(Clone)]
pub(super) struct Strided {
    pub source: Rc<Source>,
    pub dtype: DType,
    pub strides: Strides,
}

impl Engine {
    fn tensor(self: &Rc<Self>, shape: &[u32], dtype: DType, state: State) -> Tensor {
        let (engine, recorded) = (self.clone(), self.gpu.is_recording());
        Tensor(Rc::new(Node {
            engine,
            shape: shape.iter().copied().collect(),
            dtype,
            recorded,
            state: RefCell::new(state),
        }))
    }

    /// A tensor over `buffer`, which it shares.
    pub fn stored(self: &Rc<Self>, buffer: Buffer, shape: &[u32], dtype: DType) -> Result<Tensor> {
        buffer.check_for_kernels(&self.gpu)?;
        let (bytes, size) = (self.bytes_of(shape, dtype)?, buffer.size());
        if bytes != size {
            bail!(
                InvalidArgument,
                "a {dtype} tensor of shape {} has {bytes} bytes, but {buffer} has {size}.",
                Listed(shape)
            );
        }
        Ok(self.tensor(shape, dtype, State::Stored(buffer, Weak::new())))
    }

    /// A tensor of any contents, for a kernel to fill.
    pub(super) fn blank(self: &Rc<Self>, shape: &[u32], dtype: DType) -> Result<(Tensor, Buffer)> {
        let buffer = self.gpu.scratch(self.bytes_of(shape, dtype)?)?;
        Ok((self.tensor(shape, dtype, State::Stored(buffer.clone(), Weak::new())), buffer))
    }

    pub(super) fn lazy(self: &Rc<Self>, shape: &[u32], program: Program) -> Result<Tensor> {
        self.gpu.alive()?;
        let dtype = program.dtype();
        if checked_count(shape)? == 0 {
            return Ok(self.blank(shape, dtype)?.0);
        }
        let tensor = self.tensor(shape, dtype, State::Lazy(program));
        if let State::Lazy(program) = &*tensor.0.state.borrow() {
            for input in &program.inputs {
                if let Origin::Stored(source) = &input.source {
                    source.add_reader(&tensor);
                }
            }
        }
        Ok(tensor)
    }

    pub(super) fn reading(self: &Rc<Self>, source: Origin, dtype: DType, strides: Strides) -> Result<Tensor> {
        self.lazy(&strides.shape(), Program::of_input(Input { source, dtype, layout: strides.into() }))
    }
}

impl Tensor {
    pub fn engine(&self) -> &Rc<Engine> {
        &self.0.engine
    }

    pub fn shape(&self) -> &[u32] {
        &self.0.shape
    }

    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    pub fn count(&self) -> u32 {
        count(self.shape())
    }

    /// Itself, unless its device is gone.
    pub fn alive(self) -> Result<Self> {
        self.engine().gpu.alive().map(|()| self)
    }

    /// Reads it, with half types widened to float32.
    pub fn read_with<T: 'static>(
        &self,
        take: impl FnOnce(&Uint8Array) -> Result<T> + 'static,
    ) -> Result<Pending<T>> {
        self.engine().gpu.refuse_while_recording("a read")?;
        self.engine().gpu.may_read()?;
        let wide = self.dtype().widened();
        match if wide == self.dtype() {
            self.contents()
        } else {
            self.cast(wide).and_then(|wide| wide.storage())
        } {
            Ok(buffer) => buffer.read_with(0, buffer.size(), take),
            Err(error) => Pending::if_gpu_failure(error),
        }
    }

    fn peek<T>(&self, look: impl FnOnce(&Program) -> Option<T>) -> Option<T> {
        match &*self.0.state.borrow() {
            State::Lazy(program) => look(program),
            State::Stored(..) => None,
        }
    }

    /// How many steps are put off, and how many buffers they read.
    pub(super) fn backlog(&self) -> (usize, usize) {
        self.peek(|program| Some((program.steps.len(), program.inputs.len()))).unwrap_or((0, 1))
    }

    /// Computes it now if it is too long for a kernel that unrolls its reads.
    pub(super) fn settle_if_long(&self) -> Result<()> {
        self.peek(|program| program.is_long().then_some(())).map(|()| self.storage()).transpose().map(drop)
    }

    /// The matmul that it waits for, if any.
    pub(super) fn product(&self) -> Option<Rc<Product>> {
        self.peek(|program| program.inputs.iter().find_map(|input| input.source.pending().cloned()))
    }

    /// Computes it now if it waits for a matmul, so that all views of it share the one result.
    pub(super) fn settle_product(&self) -> Result<()> {
        self.product().map(|_| self.storage()).transpose().map(drop)
    }

    /// Computes it if it is from outside the sequence being recorded: a replay must find it in a
    /// buffer, and not compute it again.
    pub(super) fn settle_outsider(&self) -> Result<()> {
        if !self.0.recorded && self.engine().gpu.is_recording() {
            self.storage()?;
        }
        Ok(())
    }

    /// Its elements as they are now, whatever is written to it later.
    pub(super) fn program(&self) -> Result<Program> {
        let gpu = &self.engine().gpu;
        let recording = gpu.is_recording();
        self.settle_outsider()?;
        match &mut *self.0.state.borrow_mut() {
            State::Lazy(program) => Ok(program.clone()),
            State::Stored(buffer, source) => {
                buffer.check(gpu, 0)?;
                let current = source.upgrade().filter(|source| source.serves(buffer, recording));
                let current = current.unwrap_or_else(|| Source::new(buffer, recording));
                *source = Rc::downgrade(&current);
                let layout = Strides::contiguous(self.shape()).into();
                Ok(Program::of_input(Input { source: Origin::Stored(current), dtype: self.dtype(), layout }))
            }
        }
    }

    /// Its program under `view`. A matmul is computed first unless its order is kept, so that the
    /// steps after it stay fused with it.
    pub(super) fn program_under(&self, view: View<'_>) -> Result<Program> {
        let keeps_order = match view {
            View::Reshape(_) => true,
            View::Broadcast(shape) => count(shape) == self.count(),
            _ => false,
        };
        let mut program = self.program()?;
        if matches!(view, View::Broadcast(shape) if shape.iter().eq(self.shape())) {
            return Ok(program);
        }
        if !((keeps_order || self.product().is_none()) && program.apply(view)) {
            self.storage()?;
            program = self.program()?;
            program.apply(view);
        }
        Ok(program)
    }

    /// Adds its program, broadcast to `shape`, to `program`; see [`Program::join`].
    pub(super) fn join_into(&self, program: &mut Program, shape: &[u32], dtype: DType) -> Result<u8> {
        let as_it_is = shape.iter().eq(self.shape()) && self.0.recorded == self.engine().gpu.is_recording();
        match self.peek(|own| as_it_is.then(|| program.join(own, dtype))) {
            Some(step) => Ok(step),
            None => Ok(program.join(&self.program_under(View::Broadcast(shape))?, dtype)),
        }
    }

    /// Computes it unless it only views a buffer with strides.
    pub(super) fn strided(&self) -> Result<Strided> {
        loop {
            let program = self.program()?;
            if let Some(Input { source: Origin::Stored(source), dtype, layout }) = program.as_view()
                && layout.below.is_empty()
            {
                return Ok(Strided { source: source.clone(), dtype: *dtype, strides: layout.top.clone() });
            }
            self.storage()?;
        }
    }

    /// The source that it is a reshape of, if it is no more than that.
    fn whole_source(&self) -> Option<Rc<Source>> {
        self.peek(|program| match program.as_view()? {
            Input { source: Origin::Stored(source), layout, dtype } => {
                let whole = source.buffer().size() == u64::from(self.count()) * u64::from(dtype.bytes());
                (whole && layout.below.is_empty() && layout.top.is_contiguous()).then(|| source.clone())
            }
            _ => None,
        })
    }

    /// Its own buffer, computed if need be, and the same one from then on.
    pub fn storage(&self) -> Result<Buffer> {
        // A buffer that only this tensor can still see needs no copy.
        let orphan = self.whole_source().filter(|source| Rc::strong_count(source) == 2 && source.is_orphan());
        let program = match &*self.0.state.borrow() {
            State::Stored(buffer, _) => return Ok(buffer.clone()),
            State::Lazy(program) => program.clone(),
        };
        let engine = self.engine();
        let compute = || {
            let buffer = engine.gpu.scratch(engine.bytes_of(self.shape(), self.dtype())?)?;
            engine.compute(&program, self.count(), &buffer).map(|()| buffer)
        };
        let buffer = match orphan {
            Some(source) => source.buffer(),
            None if self.0.recorded => compute()?,
            None => engine.gpu.unrecorded(compute)?,
        };
        self.0.state.replace(State::Stored(buffer.clone(), Weak::new()));
        Ok(buffer)
    }

    /// A buffer that holds it contiguously at this moment, which may be another tensor's.
    pub fn contents(&self) -> Result<Buffer> {
        let borrowed = self.whole_source().filter(|_| self.0.recorded == self.engine().gpu.is_recording());
        borrowed.map_or_else(|| self.storage(), |source| Ok(source.buffer()))
    }

    /// Checks a result before a user gets it. Nothing is put off over a buffer that others can
    /// write behind our back, or while it keeps far more memory alive than it would take itself.
    pub fn finished(mut self) -> Result<Self> {
        // An operation that changed nothing gave back its operand.
        if Rc::strong_count(&self.0) > 1 {
            self = self.snapshot()?;
        }
        let bytes = self.engine().bytes_of(self.shape(), self.dtype())?;
        let due = self.peek(|program| {
            let (mut shared, mut pinned) = (false, 0);
            for input in &program.inputs {
                input.source.each_buffer(&mut |buffer| {
                    shared |= buffer.is_shared();
                    pinned += buffer.size();
                });
            }
            (shared || (program.inputs.len() > 2 && pinned > MOST_PINNED_BYTES.max(2 * bytes))).then_some(())
        });
        if due.is_some() {
            self.storage()?;
        }
        Ok(self)
    }
}
