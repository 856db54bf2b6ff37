//! The elements behind a tensor: either stored in a buffer, or a program that is computed when something
//! needs it. Operations work on values, and may give back the very one that they were given.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, RefCell};
use core::mem::ManuallyDrop;

use super::layout::{Strides, View};
use super::packing::Packing;
use super::product::Product;
use super::projection::Norm;
use super::shape::{Listed, checked_count, count};
use super::version::{Origin, Version};
use super::{DType, Input, Program, Strided};
use crate::runtime::{Buffer, Gpu};
use sluice_base::prelude::*;
use sluice_error::{Result, bail};

pub(super) enum State {
    /// Contiguous, in a buffer of its own. Lazy values read it through the version.
    Stored(Buffer, Weak<Version>),
    Lazy(Program),
    /// Blocks of rows, each stored.
    Parts(Rc<[Value]>),
    /// A norm that is put off, since the products that read it may compute it on their way.
    Normed(Rc<Norm>),
}

pub(super) struct Node {
    gpu: Rc<Gpu>,
    shape: Box<[u32]>,
    count: u32,
    dtype: DType,
    /// It was made in the body of the sequence now being recorded, if it is lazy.
    recorded: bool,
    /// A user holds it, or did.
    pub published: Cell<bool>,
    /// Another program goes on from its own, so it may be no more than a step on the way.
    pub extended: Cell<bool>,
    /// Its buffer, or each of its parts, holds float32 in this format. Nothing writes to it.
    pub packing: Cell<Option<Packing>>,
    /// A gradient will need it, so it is more than a step on the way.
    pub needed: Cell<bool>,
    /// The stamp of its entry on the tape, if it has one.
    pub stamp: Cell<u64>,
    state: RefCell<State>,
}

/// Clones are the same value.
#[derive(Clone)]
pub(super) struct Value(pub ManuallyDrop<Rc<Node>>);

impl Drop for Value {
    /// Operations drop values at hundreds of places, and a call is a tenth of the code of `Rc`'s own drop.
    #[inline(never)]
    fn drop(&mut self) {
        // SAFETY: nothing uses it after this.
        unsafe { ManuallyDrop::drop(&mut self.0) }
    }
}

impl From<Rc<Node>> for Value {
    fn from(node: Rc<Node>) -> Self {
        Self(ManuallyDrop::new(node))
    }
}

pub(super) fn most_bytes(gpu: &Gpu) -> u64 {
    gpu.limits().storage_binding_bytes.min(gpu.limits().buffer_bytes) & !15
}

/// The bytes of such a tensor, if a kernel can bind them.
pub(crate) fn bytes_of(gpu: &Gpu, shape: &[u32], dtype: DType) -> Result<u64> {
    let bytes = u64::from(checked_count(shape)?) * u64::from(dtype.bytes());
    let limit = most_bytes(gpu);
    if bytes > limit {
        bail!(
            Limit,
            "the {dtype} tensor of shape {} needs {bytes} bytes; this device's \
             maxStorageBufferBindingSize allows {limit}. Work on it in parts.",
            Listed(shape)
        );
    }
    Ok(bytes)
}

impl Value {
    pub fn new(gpu: &Rc<Gpu>, shape: &[u32], dtype: DType, state: State) -> Self {
        Self::from(Rc::new(Node {
            gpu: gpu.clone(),
            shape: shape.into(),
            count: count(shape),
            dtype,
            recorded: gpu.is_recording(),
            published: Cell::new(false),
            extended: Cell::new(false),
            packing: Cell::new(None),
            needed: Cell::new(false),
            stamp: Cell::new(0),
            state: RefCell::new(state),
        }))
    }

    /// `buffer` must have its size.
    pub fn stored(buffer: Buffer, shape: &[u32], dtype: DType) -> Self {
        Self::new(&buffer.gpu().clone(), shape, dtype, State::Stored(buffer, Weak::new()))
    }

    /// It has any contents.
    pub fn blank(gpu: &Rc<Gpu>, shape: &[u32], dtype: DType) -> Result<Self> {
        Ok(Self::stored(gpu.scratch(bytes_of(gpu, shape, dtype)?)?, shape, dtype))
    }

    pub fn lazy(gpu: &Rc<Gpu>, shape: &[u32], program: Program) -> Result<Self> {
        gpu.alive()?;
        if checked_count(shape)? == 0 {
            return Self::blank(gpu, shape, program.dtype());
        }
        let value = Self::new(gpu, shape, program.dtype(), State::Lazy(program));
        value.follow(|_| true);
        Ok(value)
    }

    pub fn reading(gpu: &Rc<Gpu>, source: Origin, dtype: DType, shape: &[u32]) -> Result<Self> {
        Self::lazy(
            gpu,
            shape,
            Program::of_input(Input { source, dtype, layout: Strides::contiguous(shape).into() }),
        )
    }

    /// Has the inputs of its program that `is_new` picks know that it reads them.
    pub fn follow(&self, is_new: impl Fn(&Origin) -> bool) {
        if let State::Lazy(program) = &mut *self.0.state.borrow_mut() {
            let new = program.inputs.iter_mut().filter(|input| is_new(&input.source));
            new.for_each(|input| input.source.add_reader(self));
        }
    }

    pub fn set_state(&self, state: State) {
        self.0.state.replace(state);
        self.follow(|_| true);
    }

    pub fn gpu(&self) -> &Rc<Gpu> {
        &self.0.gpu
    }

    pub fn shape(&self) -> &[u32] {
        &self.0.shape
    }

    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    pub fn count(&self) -> u32 {
        self.0.count
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.count()) * u64::from(self.dtype().bytes())
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// Looks at its program, if it is lazy.
    pub fn peek<T>(&self, look: impl FnOnce(&Program) -> Option<T>) -> Option<T> {
        match &*self.0.state.borrow() {
            State::Lazy(program) => look(program),
            _ => None,
        }
    }

    pub fn is_lazy_and(&self, holds: impl FnOnce(&Program) -> bool) -> bool {
        self.peek(|program| Some(holds(program))) == Some(true)
    }

    pub fn parts(&self) -> Option<Rc<[Self]>> {
        if let State::Parts(parts) = &*self.0.state.borrow() { Some(parts.clone()) } else { None }
    }

    pub fn put_off_norm(&self) -> Option<Rc<Norm>> {
        if let State::Normed(norm) = &*self.0.state.borrow() { Some(norm.clone()) } else { None }
    }

    pub fn is_stored_in(&self, buffer: &Buffer) -> bool {
        matches!(&*self.0.state.borrow(), State::Stored(own, _) if own.is_same(buffer))
    }

    /// What lazy values read of its buffer, if any do.
    pub fn version(&self) -> Option<Rc<Version>> {
        match &*self.0.state.borrow() {
            State::Stored(buffer, version) => version.upgrade().filter(|version| version.is_current(buffer)),
            _ => None,
        }
    }

    /// How many steps are put off, and how many buffers they read.
    pub fn backlog(&self) -> (usize, usize) {
        match &*self.0.state.borrow() {
            State::Lazy(Program { steps, inputs, .. }) => {
                (steps.len(), inputs.iter().filter(|input| !matches!(input.source, Origin::Index)).count())
            }
            State::Normed(_) => (1, 1),
            _ => (0, 1),
        }
    }

    /// The matmul that it waits for, if any. There is at most one, and perhaps the partner of that.
    pub fn product(&self) -> Option<Rc<Product>> {
        self.peek(|program| program.inputs.iter().find_map(|input| input.source.pending().cloned()))
    }

    /// Computes it if it is from outside the sequence being recorded: a replay must find it in a
    /// buffer, and not compute it again.
    pub fn settle_outsider(&self) -> Result<()> {
        if !self.0.recorded && self.gpu().is_recording() {
            self.storage()?;
        }
        Ok(())
    }

    /// Computes it unless it only views stored elements. Then each kernel that reads it sees the same bits,
    /// which two kernels of one program do not promise.
    pub fn settle_arithmetic(&self) -> Result<()> {
        if self.backlog().0 > 1 || self.product().is_some() {
            self.storage()?;
        }
        Ok(())
    }

    /// Its elements as they are now, whatever is written to it later.
    pub fn program(&self) -> Result<Program> {
        self.settle_outsider()?;
        self.0.extended.set(true);
        if matches!(*self.0.state.borrow(), State::Normed(_)) {
            self.storage()?;
        }
        match &mut *self.0.state.borrow_mut() {
            State::Lazy(program) => Ok(program.clone()),
            State::Parts(_) | State::Normed(_) => Err(self.too_large()),
            State::Stored(buffer, version) => {
                buffer.check(self.gpu(), 0)?;
                let current = version.upgrade().filter(|version| version.is_current(buffer));
                let current = current.unwrap_or_else(|| Version::new(buffer, self.0.packing.get()));
                *version = Rc::downgrade(&current);
                let layout = Strides::contiguous(self.shape()).into();
                Ok(Program::of_input(Input { source: Origin::Stored(current), dtype: self.dtype(), layout }))
            }
        }
    }

    /// Its program under `views`. A matmul is computed first unless its order is kept, so that the
    /// steps after it stay fused with it.
    pub fn program_under(&self, views: &[View<'_>]) -> Result<Program> {
        let views = match views {
            [View::Broadcast(shape)] if shape.iter().eq(self.shape()) => &[],
            _ => views,
        };
        let keeps_order = |view: &View<'_>| match view {
            View::Reshape(_) => true,
            View::Broadcast(shape) => count(shape) == self.count(),
            _ => false,
        };
        if !views.iter().all(keeps_order) {
            self.end_product()?;
        }
        let mut program = self.program()?;
        if views.iter().all(|view| program.apply(*view)) {
            return Ok(program);
        }
        self.storage()?;
        let mut program = self.program()?;
        views.iter().for_each(|view| _ = program.apply(*view));
        Ok(program)
    }

    /// Adds its program, broadcast to `shape`, to `program`; see [`Program::join`].
    pub fn join_into(&self, program: &mut Program, shape: &[u32], dtype: DType) -> Result<u8> {
        let as_it_is = shape.iter().eq(self.shape()) && self.0.recorded == self.gpu().is_recording();
        self.0.extended.set(true);
        match self.peek(|own| as_it_is.then(|| program.join(own, dtype))) {
            Some(step) => Ok(step),
            None => Ok(program.join(&self.program_under(&[View::Broadcast(shape)])?, dtype)),
        }
    }

    /// Computes it unless it only views a buffer with strides.
    pub fn strided(&self) -> Result<Strided> {
        let is_strided = |program: &Program| matches!(program.as_view(), Some(Input { source: Origin::Stored(_), layout, .. }) if layout.below.is_empty());
        if self.is_lazy_and(|program| !is_strided(program)) {
            self.storage()?;
        }
        match self.program()?.inputs.pop() {
            Some(Input { source: Origin::Stored(source), dtype, layout }) => {
                Ok(Strided { source, dtype, strides: layout.top })
            }
            _ => unreachable!("it views a buffer"),
        }
    }

    /// What it is a reshape of, if it is no more than that.
    pub fn whole_origin(&self) -> Option<Origin> {
        self.peek(|program| {
            let input = program.as_view().filter(|input| input.layout.is_contiguous())?;
            let is_part =
                matches!(&input.source, Origin::Stored(version) if version.buffer().size() != self.bytes() || version.packing.is_some());
            (!is_part).then(|| input.source.clone())
        })
    }

    /// Its own buffer, computed if need be.
    pub fn storage(&self) -> Result<Buffer> {
        match &*self.0.state.borrow() {
            State::Stored(buffer, _) => return Ok(buffer.clone()),
            State::Parts(_) => return Err(self.too_large()),
            State::Lazy(_) | State::Normed(_) => {}
        }
        let store = || -> Result<_> {
            if let Some(norm) = self.put_off_norm() {
                return Ok((norm.compute()?, Weak::new()));
            }
            let (gpu, origin) = (self.gpu(), self.whole_origin());
            // A buffer that only this value can still see needs no copy.
            if let Some(Origin::Stored(version)) = &origin
                && Rc::strong_count(version) == 2
                && version.is_orphan()
            {
                return Ok((version.buffer(), Weak::new()));
            }
            let buffer = gpu.scratch(bytes_of(gpu, self.shape(), self.dtype())?)?;
            if let Some(product) = origin.as_ref().and_then(Origin::pending) {
                let shared = product.store_in(&buffer, self)?;
                return Ok((buffer, shared));
            }
            let program = self.peek(|program| Some(program.clone())).unwrap_or_else(Program::empty);
            self.compute(program, &buffer).map(|()| (buffer, Weak::new()))
        };
        let (buffer, version) = if self.0.recorded { store() } else { self.gpu().unrecorded(store) }?;
        self.set_state(State::Stored(buffer.clone(), version));
        Ok(buffer)
    }

    /// A buffer that holds it contiguously at this moment, which may be another value's.
    pub fn contents(&self) -> Result<Buffer> {
        match self.whole_origin() {
            Some(Origin::Stored(version)) if self.0.recorded == self.gpu().is_recording() => {
                Ok(version.buffer())
            }
            _ => self.storage(),
        }
    }
}
