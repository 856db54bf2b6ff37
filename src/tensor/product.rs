//! A matrix product that has been put off, so that what follows can be its epilogue, and seeing to it that
//! it runs once however many values read it.

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, OnceCell};

use super::candidates::Problem;
use super::kernels::{Matmul, Windows};
use super::launch::{Launch, Output};
use super::layout::Strides;
use super::packing::Packing;
use super::program::MOST_INPUTS;
use super::projection::Norm;
use super::serial::serial;
use super::shape::count;
use super::value::{Value, bytes_of};
use super::version::{Origin, Version, WeakValues};
use super::{DType, Input, Program, Strided};
use crate::runtime::{Buffer, Gpu};
use sluice_base::prelude::*;
use sluice_error::Result;

/// Storing a product as well as its epilogue's result costs little beside sums this long, or if it has no
/// more elements than this.
const LONG_SUMS: u32 = 128;
const FEW_ELEMENTS: u32 = 1 << 18;

/// [batch…, m, k] times [batch…, k, n], or times the patches of [batch…, c, h, w].
pub(super) struct Product {
    pub operands: [Strided; 2],
    pub patches: Option<Windows>,
    /// What the rows of the first operand pass through.
    pub norm: Option<Rc<Norm>>,
    pub dtype: DType,
    pub serial: u64,
    /// It has the serial number of the product before it, so that one program may wait for both.
    pub is_partner: bool,
    pub readers: WeakValues,
    /// The next run stores it, whoever is known to wait.
    pub keep: Cell<bool>,
    result: OnceCell<Rc<Version>>,
}

impl Value {
    /// `dtype` is that of the sums.
    pub fn of_product(
        operands: [Strided; 2],
        patches: Option<Windows>,
        dtype: DType,
        shape: &[u32],
    ) -> Result<Self> {
        Self::of_normed_product(operands, patches, None, dtype, shape)
    }

    pub fn of_normed_product(
        operands: [Strided; 2],
        patches: Option<Windows>,
        norm: Option<Rc<Norm>>,
        dtype: DType,
        shape: &[u32],
    ) -> Result<Self> {
        let gpu = operands[0].source.buffer().gpu().clone();
        bytes_of(&gpu, shape, dtype)?;
        let (readers, keep, result) = Default::default();
        let product = Product {
            operands,
            patches,
            norm,
            dtype,
            serial: serial(),
            is_partner: false,
            readers,
            keep,
            result,
        };
        Self::reading(&gpu, Origin::Product(product.listed()), dtype, shape)
    }

    /// Readies it for a kernel that compiles its program in, which a matmul cannot be. If other values may
    /// want the product, and the steps after it read only smaller ones, then the product is stored in its stead.
    pub fn settle_product(&self) -> Result<()> {
        self.settle_outsider()?;
        let Some(product) = self.product() else {
            return Ok(());
        };
        let is_small = |input: &Input| match &input.source {
            Origin::Stored(version) => version.buffer().size() < u64::from(self.count()) * 4,
            _ => true,
        };
        let light =
            self.is_lazy_and(|program| program.steps.len() > 1 && program.inputs.iter().all(is_small));
        if light && product.is_read_beside(self, |_| true) {
            product.store(self)?;
        }
        self.end_product()
    }

    /// Has it wait for no matmul. One that can take others along does so, and leaves the steps after it.
    pub fn end_product(&self) -> Result<()> {
        self.settle_outsider()?;
        let Some(product) = self.product() else {
            return Ok(());
        };
        if !product.siblings().is_empty() {
            product.store(self)?;
        }
        self.product().map_or(Ok(()), |_| self.storage().map(drop))
    }

    /// Rehearses the kernel that computes it once a scope has freed the steps on the way. It stays lazy.
    pub fn rehearse_alone(&self) -> Result<()> {
        match (self.product(), self.peek(|program| Some(program.clone()))) {
            (Some(product), Some(epilogue)) if product.takes(&epilogue, false) => {
                product.run(epilogue, &self.gpu().scratch(self.bytes())?, None)
            }
            _ => Ok(()),
        }
    }

    /// A user is about to compute it, and may go on to ask for another value of the same product.
    pub fn expect_siblings(&self) {
        if let Some(product) = self.product()
            && (product.sizes()[3] >= LONG_SUMS || self.count() <= FEW_ELEMENTS)
            && product.is_read_beside(self, |_| true)
        {
            product.keep.set(true);
        }
    }
}

impl Product {
    pub fn result(&self) -> Option<&Rc<Version>> {
        self.result.get()
    }

    /// The number of batches, and m, n and k.
    pub fn sizes(&self) -> [u32; 4] {
        Matmul::sizes(&self.operands[0].strides, &self.operands[1].strides, self.patches)
    }

    /// What bears on its speed besides its sizes.
    fn details(&self) -> [u32; 5] {
        let ([a, b], step) =
            (&self.operands, |of: &Strided| of.strides.axes.last().map_or(0, |axis| axis.stride));
        let width = self.patches.map_or(0, |patches| patches.outputs[1]);
        let packing = u32::from(Packing::number(b.source.packing));
        [
            a.dtype as u32,
            b.dtype as u32 | packing << 8 | u32::from(self.norm.is_some()) << 16,
            step(a),
            step(b),
            width,
        ]
    }

    /// Whether its kernel can compute `program` too, and store the product as well if it is `kept`.
    fn takes(&self, program: &Program, kept: bool) -> bool {
        program.dtype().bytes() == 4
            && program.inputs.len() + usize::from(kept) + usize::from(self.norm.is_some()) < MOST_INPUTS
            && !program.is_long()
    }

    /// Whether it must be stored when `reader` is computed.
    fn is_wanted(&self, reader: &Value) -> bool {
        self.keep.get()
            || self.is_read_beside(reader, |other| !other.0.extended.get() || other.0.needed.get())
    }

    /// Whether a value other than `reader`, and that `counts`, waits for it.
    fn is_read_beside(&self, reader: &Value, counts: impl Fn(&Value) -> bool) -> bool {
        self.readers.any(|other| !other.is(reader) && counts(other) && other.product().is_some())
    }

    fn scratch(&self, gpu: &Rc<Gpu>) -> Result<Buffer> {
        gpu.scratch(u64::from(count(&self.sizes()[..3])) * 4)
    }

    /// From now on its readers read `buffer`.
    fn share(&self, buffer: &Buffer) -> &Rc<Version> {
        let version = self.result.get_or_init(|| Version::new(buffer, None));
        self.readers.take().for_each(|reader| reader.follow(|origin| matches!(origin, Origin::Product(_))));
        version
    }

    /// The program that only reads `count` of its results.
    fn bare(self: &Rc<Self>, count: u32) -> Program {
        let layout = Strides::contiguous(&[count]).into();
        Program::of_input(Input { source: Origin::Product(self.clone()), dtype: self.dtype, layout })
    }

    fn run_bare(self: &Rc<Self>, out: &Buffer) -> Result<()> {
        let (bare, siblings) = (self.bare(count(&self.sizes()[..3])), self.siblings());
        if siblings.is_empty() {
            return self.run(bare, out, None);
        }
        let mut buffers = Vec::new();
        for sibling in &siblings {
            buffers.push(sibling.scratch(out.gpu())?);
        }
        self.project(&siblings, bare, out, [buffers.first(), buffers.get(1)], &out.gpu().tuning.get())?;
        siblings.iter().zip(&buffers).for_each(|(sibling, buffer)| _ = sibling.share(buffer));
        Ok(())
    }

    /// Computes it for all its readers, of which `reader` is one.
    fn store(self: &Rc<Self>, reader: &Value) -> Result<()> {
        let out = self.scratch(reader.gpu())?;
        self.run_bare(&out).map(|()| _ = self.share(&out))
    }

    /// Computes it into the buffer of `owner`, and gives the version through which any others read that.
    pub fn store_in(self: &Rc<Self>, out: &Buffer, owner: &Value) -> Result<Weak<Version>> {
        self.run_bare(out)?;
        self.keep.set(true);
        Ok(if self.is_read_beside(owner, |_| true) { Rc::downgrade(self.share(out)) } else { Weak::new() })
    }

    /// Computes `program`, which is `reader`'s, as its epilogue. If that cannot be, it stores itself and gives
    /// the program back.
    pub fn run_into(
        self: &Rc<Self>,
        program: Program,
        reader: &Value,
        out: &Buffer,
    ) -> Result<Option<Program>> {
        let (kept, partner) = (self.is_wanted(reader), self.partner_in(&program));
        if !self.takes(&program, kept)
            || partner.as_ref().is_some_and(|partner| kept || partner.is_wanted(reader))
        {
            return self.store(reader).map(|()| Some(program));
        }
        let kept = kept.then(|| self.scratch(reader.gpu())).transpose()?;
        self.run(program, out, kept.as_ref())?;
        self.keep.set(true);
        partner.inspect(|partner| partner.keep.set(true));
        kept.inspect(|kept| _ = self.share(kept));
        Ok(None)
    }

    fn run(self: &Rc<Self>, epilogue: Program, out: &Buffer, kept: Option<&Buffer>) -> Result<()> {
        let (gpu, again) = (out.gpu(), || self.run(epilogue.clone(), out, kept));
        let tuning = &gpu.tuning_for(Problem::Product(self.sizes()), &self.details(), &again);
        let partner = self.partner_in(&epilogue);
        if partner.is_some() || self.needs_projection(tuning) {
            return self.project(partner.as_slice(), epilogue, out, [kept, None], tuning);
        }
        let mut kernel = Matmul::choose(&self.operands, self.patches, self.dtype, tuning);
        let mut parts = None;
        if kernel.parts() > 1 {
            let count = kernel.parts() * count(&self.sizes()[..3]);
            let launch = Launch::of_program(&kernel, self.bare(count), &self.operands);
            parts = Some([launch.make(gpu, &[count], self.dtype)?.strided()?]);
            kernel = kernel.total(tuning);
        }
        kernel.kept = kept.is_some();
        let output = Output { kept, ..Output::of(&epilogue, out) };
        Launch::of_program(&kernel, epilogue, parts.as_ref().map_or(&self.operands, |parts| parts))
            .run(output)
    }
}
