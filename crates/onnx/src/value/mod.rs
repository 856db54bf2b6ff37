//! The values that flow through a graph. One that depends only on shapes and small constants is on the host, where
//! integers are exact. Any other is a tensor of JavaScript's. Operators are written once, for both.

mod arithmetic;
mod movement;
pub mod pass;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::bridge::{Arg, Handle, send};
use crate::error::Result;
use crate::shape::{self, Listed, Shape};
use crate::types::Type;

/// A result with more elements is computed on the GPU.
pub const MOST_ON_HOST: i64 = 1024;

#[derive(Clone)]
enum Place {
    /// Its words, and its copy on the GPU once it has one.
    Host(Rc<[i64]>, OnceCell<Rc<Handle>>),
    Device(Rc<Handle>),
    /// ONNX's sequence, or all the outputs of a node.
    List(Vec<Value>),
}

pub struct Facts {
    pub ty: Type,
    pub shape: Shape,
    /// No integer in it is larger in size.
    pub bound: f64,
    /// If each of its matrices stands several times in a row, a tensor that has each once.
    pub distinct: Option<Value>,
    place: Place,
}

#[derive(Clone)]
pub struct Value(Rc<Facts>);

impl std::ops::Deref for Value {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.0
    }
}

impl Value {
    fn new(ty: Type, shape: Shape, bound: f64, place: Place) -> Self {
        Self(Rc::new(Facts { ty, shape, bound, distinct: None, place }))
    }

    /// There must be a word for each element.
    pub fn host(ty: Type, shape: &[i64], words: Vec<i64>) -> Self {
        let bound = words.iter().fold(0.0, |bound, word| ty.number(*word).abs().max(bound));
        Self::new(ty, shape.into(), bound, Place::Host(words.into(), OnceCell::new()))
    }

    pub fn ints(ints: &[i64]) -> Self {
        Self::host(Type::I64, &[ints.len() as i64], ints.into())
    }

    pub fn scalar(ty: Type, number: f64) -> Self {
        Self::host(ty, &[], vec![ty.word_of_float(number)])
    }

    pub fn floats(shape: &[i64], floats: &[f64]) -> Self {
        Self::host(Type::F32, shape, floats.iter().map(|float| Type::F32.word_of_float(*float)).collect())
    }

    pub fn full(ty: Type, shape: &[i64], number: f64) -> Result<Self> {
        Self::scalar(ty, number).broadcast_to(shape)
    }

    /// Each element is its own flat index, as int32.
    pub fn places(shape: &[i64]) -> Result<Self> {
        match shape::checked_count(shape)? {
            count @ ..=MOST_ON_HOST => Ok(Self::host(Type::I32, shape, (0..count).collect())),
            count => {
                Self::call(Type::I32, args![Arg::Gpu, "arange", count])?.within(count as f64).reshape(shape)
            }
        }
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::new(Type::F32, Shape::new(), 0.0, Place::List(items))
    }

    pub fn device(ty: Type, (handle, shape): (Handle, Shape)) -> Self {
        let [least, most] = ty.range();
        let bound = if ty.is_float() { f64::INFINITY } else { most.max(-least) as f64 };
        Self::new(ty, shape, bound, Place::Device(Rc::new(handle)))
    }

    /// The tensor that a method gives.
    pub fn call(ty: Type, call: &[Arg<'_>]) -> Result<Self> {
        Ok(Self::device(ty, send(call)?.swap_remove(0)))
    }

    /// The tensor that a method makes of this one's elements.
    pub fn moved(&self, call: &[Arg<'_>]) -> Result<Self> {
        Ok(Self::call(self.ty, call)?.within(self.bound))
    }

    /// The same, known to have no integer beyond `bound`.
    pub fn within(self, bound: f64) -> Self {
        if self.ty.is_float() || bound >= self.bound { self } else { self.retyped(self.ty, bound) }
    }

    /// The same elements, taken for a type that is held alike.
    pub fn retyped(&self, ty: Type, bound: f64) -> Self {
        Self::new(ty, self.shape.clone(), bound, self.place.clone())
    }

    /// A view that has just been made, known to repeat the matrices of `distinct`.
    fn repeating(mut self, distinct: Option<Self>) -> Self {
        if let Some(facts) = Rc::get_mut(&mut self.0) {
            facts.distinct = distinct;
        }
        self
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn count(&self) -> i64 {
        shape::count(&self.shape)
    }

    pub fn axis(&self, axis: i64) -> Result<usize> {
        shape::axis(axis, self.rank())
    }

    pub fn side(&self, axis: i64) -> Result<i64> {
        Ok(self.shape[self.axis(axis)?])
    }

    /// Its shape, which must have that many axes.
    pub fn sides<const N: usize>(&self) -> Result<[i64; N]> {
        self.shape[..].try_into().map_err(|_| self.misfit(N))
    }

    fn misfit(&self, rank: usize) -> crate::error::Error {
        error!(InvalidArgument, "shape {} must have {rank} axes.", Listed(&self.shape))
    }

    pub fn words(&self) -> Option<&[i64]> {
        if let Place::Host(words, _) = &self.place { Some(words) } else { None }
    }

    /// Its only element, if that is on the host.
    pub fn known(&self) -> Option<f64> {
        if let Some([word]) = self.words() { Some(self.ty.number(*word)) } else { None }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.place, Place::List(_))
    }

    pub fn items(&self) -> Result<&[Self]> {
        let Place::List(items) = &self.place else { bail!(Format, "a tensor stands where a sequence must.") };
        Ok(items)
    }

    /// Itself on the host. If it is on the GPU, the node stops here, and starts again when it has been read.
    pub fn read(&self) -> Result<Self> {
        match self.place {
            Place::Host(..) => Ok(self.clone()),
            _ if self.count() == 0 => Ok(Self::host(self.ty, &self.shape, Vec::new())),
            _ => pass::answer(self.on_device()?),
        }
    }

    pub fn read_ints(&self) -> Result<Vec<i64>> {
        Ok(self.read()?.cast(Type::I64)?.words().unwrap_or_default().into())
    }

    pub fn read_numbers(&self) -> Result<Vec<f64>> {
        Ok(self.read()?.words().unwrap_or_default().iter().map(|word| self.ty.number(*word)).collect())
    }

    pub fn read_int(&self) -> Result<i64> {
        Ok(self.single()?.read_ints()?[0])
    }

    pub fn read_number(&self) -> Result<f64> {
        Ok(self.single()?.read_numbers()?[0])
    }

    fn single(&self) -> Result<&Self> {
        if self.count() != 1 {
            bail!(InvalidArgument, "shape {} stands where one number must.", Listed(&self.shape));
        }
        Ok(self)
    }

    /// A word that the GPU cannot hold.
    fn too_large(&self) -> Option<i64> {
        let [least, most] = self.ty.range();
        self.words()
            .filter(|_| self.ty.is_long())?
            .iter()
            .copied()
            .find(|word| !(least..=most).contains(word))
    }

    pub fn id(&self) -> f64 {
        if let Place::Device(handle) = &self.place { handle.0 } else { 0.0 }
    }

    /// Itself as a tensor. A constant or a range takes no buffer, and so joins the kernel that reads it.
    pub fn on_device(&self) -> Result<Self> {
        let (ty, (words, copy)) = match &self.place {
            Place::Host(words, copy) => (self.ty, (words, copy)),
            Place::Device(_) => return Ok(self.clone()),
            Place::List(_) => bail!(Format, "a sequence stands where a tensor must."),
        };
        if let Some(copy) = copy.get() {
            return Ok(Self::new(ty, self.shape.clone(), self.bound, Place::Device(copy.clone())));
        } else if let Some(word) = self.too_large() {
            bail!(
                OutOfRange,
                "the {} {word} must go to the GPU, and does not fit {}.",
                ty.name(),
                ty.dtype()
            );
        }
        // Arithmetic on a half type may have left its range.
        let (first, dtype) =
            (words.first().copied().unwrap_or(0), if ty.is_float() { "float32" } else { ty.dtype() });
        if words.iter().all(|word| *word == first) {
            return self.moved(args![Arg::Gpu, "full", &self.shape, ty.number(first), dtype]);
        } else if dtype == "int32" && words.iter().zip(first..).all(|(word, next)| *word == next) {
            let range = self.moved(args![Arg::Gpu, "arange", first, first + self.count(), 1.0, dtype])?;
            return range.reshape(&self.shape);
        }
        let bytes: Vec<u8> = words.iter().flat_map(|word| ty.number(*word).to_le_bytes()).collect();
        let uploaded =
            self.moved(args![Arg::Host, "upload", "float64", dtype, &self.shape, Arg::Bytes(&bytes)])?;
        // What a recording makes goes with it.
        if let (Place::Device(handle), false) = (&uploaded.place, pass::is_recording()) {
            copy.get_or_init(|| handle.clone());
        }
        Ok(uploaded)
    }

    /// A tensor of the very dtype that its type has on the GPU.
    pub fn stored(&self) -> Result<Self> {
        if self.ty.is_float() { self.copied() } else { self.on_device() }
    }

    /// Has it computed now, and once for all that read it.
    pub fn realized(self) -> Result<Self> {
        if let Place::Device(_) = self.place {
            send(args![Arg::Host, "realize", &self])?;
        }
        Ok(self)
    }
}

/// The operands on the host, if a result of `count` elements is to be computed there. That is also so, at the
/// price of a read, where one of them is too large for the GPU.
fn all_on_host(operands: &[&Value], count: i64) -> Result<Option<Vec<Value>>> {
    const MOST_FOR_EXACTNESS: i64 = 1 << 20;
    let is_small = count <= MOST_ON_HOST && operands.iter().all(|operand| operand.words().is_some());
    if !is_small
        && (count > MOST_FOR_EXACTNESS || operands.iter().all(|operand| operand.too_large().is_none()))
    {
        return Ok(None);
    }
    let mut read = Vec::new();
    for operand in operands {
        read.push(operand.read()?);
    }
    Ok(Some(read))
}
