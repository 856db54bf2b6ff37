//! WGSL types, and where their parts lie in a buffer.

use alloc::rc::Rc;

use super::MAX_NESTING;
use super::fault::Reason;
use super::value::Name;
use crate::rounding::to_f16;
use sluice_base::prelude::*;

/// A scalar type. When two meet in an expression, the later one is the type of the result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scalar {
    AbstractInt,
    AbstractFloat,
    Bool,
    I32,
    U32,
    F16,
    F32,
}

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self, Self::AbstractFloat | Self::F16 | Self::F32)
    }

    /// The type that an abstract value takes when nothing else decides.
    pub fn concrete(self) -> Self {
        match self {
            Self::AbstractInt => Self::I32,
            Self::AbstractFloat => Self::F32,
            concrete => concrete,
        }
    }

    /// The bits that hold `value`, unless it would be wrapped, truncated or made infinite.
    #[inline]
    pub fn encode(self, value: f64) -> Option<u32> {
        let (bits, fits) = match self {
            Self::F32 | Self::AbstractFloat => {
                let float = value as f32;
                (float.to_bits(), float.is_finite() == value.is_finite())
            }
            Self::F16 => {
                let float = to_f16(value);
                let fits = float.is_finite() == value.is_finite();
                (float.to_bits().into(), fits)
            }
            Self::I32 | Self::AbstractInt => (value as i32 as u32, f64::from(value as i32) == value),
            Self::U32 => (value as u32, f64::from(value as u32) == value),
            Self::Bool => (value as u32, value == 0.0 || value == 1.0),
        };
        fits.then_some(bits)
    }

    /// What [`Self::encode`] accepts, in words.
    pub fn expectation(self) -> &'static str {
        match self {
            Self::F32 | Self::AbstractFloat => "an f32 (a number within ±3.4e38)",
            Self::F16 => "an f16 (a number within ±65504)",
            Self::I32 | Self::AbstractInt => "an i32 (a whole number, -2147483648 to 2147483647)",
            Self::U32 => "a u32 (a whole number, 0 to 4294967295)",
            Self::Bool => "a bool (0 or 1)",
        }
    }
}

/// A type with its layout. Every offset inside it fits a `u32`, and it nests at most
/// [`MAX_NESTING`] deep, so code that walks it may add offsets and recurse.
pub struct Type {
    pub(super) shape: Shape,
    pub(super) size: u32,
    pub(super) align: u32,
    /// Whether an `@align` inside it has a say in `align`.
    pub(super) realigned: bool,
    /// The scalar that the type is made of, and how many; `None` if it holds a struct.
    pub(super) flat: Option<(Scalar, u32)>,
    depth: usize,
    /// Empty unless it is a struct.
    name: Box<str>,
}

/// A type as users see it.
pub struct Outline<'a> {
    /// `scalar`, `vector`, `matrix`, `array` or `struct`.
    pub kind: &'static str,
    /// Of a scalar or a struct.
    pub name: &'a str,
    pub align: u32,
    /// The element of a vector, a matrix or an array, its stride, and the count unless a buffer decides that.
    pub list: Option<(&'a Type, u32, Option<u32>)>,
}

pub(super) enum Shape {
    /// Atomics too: they are laid out as what they hold.
    Scalar(Scalar),
    List(List),
    Struct(Vec<Member>),
}

/// A vector, a matrix (a list of columns) or an array.
pub(super) struct List {
    pub form: Form,
    pub element: Rc<Type>,
    /// 1 for a runtime array, and 0 for a `buffer` of no size.
    pub count: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Vector,
    Matrix,
    Array,
    RuntimeArray,
}

pub(super) struct Member {
    pub name: Name,
    pub offset: u32,
    pub ty: Rc<Type>,
}

impl Type {
    /// Unless it holds a struct: the scalar that it is made of, and whether it has gaps, as after a `vec3`.
    pub fn scalars(&self) -> Option<(&'static str, bool)> {
        let (scalar, count) = self.flat?;
        let (name, bytes) = match scalar {
            Scalar::F16 => ("f16", 2),
            Scalar::F32 => ("f32", 4),
            Scalar::I32 => ("i32", 4),
            _ => ("u32", 4),
        };
        Some((name, self.size / bytes > count))
    }

    pub(super) fn scalar(scalar: Scalar) -> Rc<Self> {
        let size = if scalar == Scalar::F16 { 2 } else { 4 };
        let (shape, flat) = (Shape::Scalar(scalar), Some((scalar, 1)));
        Rc::new(Self { shape, size, align: size, realigned: false, flat, depth: 0, name: Box::default() })
    }

    /// `u32`, which holds any four bytes.
    pub fn word() -> Rc<Self> {
        Self::scalar(Scalar::U32)
    }

    pub(super) fn list(form: Form, element: Rc<Self>, count: u32) -> Result<Rc<Self>, Reason> {
        if !element.is_sized() {
            return Err(Reason::Invalid);
        }
        let stride = round_up(element.size, element.align)?;
        let size = stride.checked_mul(count).ok_or(Reason::TooLarge)?;
        let align = match form {
            Form::Vector => element.align.saturating_mul(if count == 2 { 2 } else { 4 }),
            _ => element.align,
        };
        Ok(Rc::new(Self {
            size,
            align,
            realigned: element.realigned,
            flat: element.flat.map(|(scalar, each)| (scalar, each * count)),
            depth: element.deeper()?,
            name: Box::default(),
            shape: Shape::List(List { form, element, count, stride }),
        }))
    }

    /// WGSL's `buffer`, as words. Without a size it has no least one: that depends on the views taken of it.
    pub(super) fn buffer(bytes: Option<u32>) -> Result<Rc<Self>, Reason> {
        match bytes {
            Some(bytes) => Self::list(Form::Array, Self::word(), bytes.div_ceil(4)),
            None => Self::list(Form::RuntimeArray, Self::word(), 0),
        }
    }

    pub fn outline(&self) -> Outline<'_> {
        let (kind, name, list) = match &self.shape {
            Shape::Scalar(_) => ("scalar", self.scalars().map_or("", |scalars| scalars.0), None),
            Shape::Struct(_) => ("struct", &*self.name, None),
            Shape::List(List { form, element, count, stride }) => (
                ["vector", "matrix", "array", "array"][*form as usize],
                "",
                Some((&**element, *stride, self.is_sized().then_some(*count))),
            ),
        };
        Outline { kind, name, align: self.align, list }
    }

    /// The name, offset and type of a struct's member.
    pub fn field(&self, index: usize) -> Option<(&str, u32, &Self)> {
        let Shape::Struct(members) = &self.shape else { return None };
        members.get(index).map(|member| (&*member.name.text, member.offset, &*member.ty))
    }

    /// The depth of a type that holds this one.
    fn deeper(&self) -> Result<usize, Reason> {
        if self.depth < MAX_NESTING { Ok(self.depth + 1) } else { Err(Reason::TooDeep) }
    }

    /// WebGPU's minimum binding size, in which a runtime array counts as one element.
    pub fn min_size(&self) -> u32 {
        self.size
    }

    /// False when the type ends in a runtime array.
    pub fn is_sized(&self) -> bool {
        let last = match &self.shape {
            Shape::Struct(members) => members.last().map_or(self, |member| &member.ty),
            _ => self,
        };
        !matches!(&last.shape, Shape::List(list) if list.form == Form::RuntimeArray)
    }

    /// The offset and type of a member, element, column or component.
    pub(super) fn part(&self, index: u32) -> Option<(u32, &Rc<Self>)> {
        match &self.shape {
            Shape::List(list) if index < list.count => Some((index * list.stride, &list.element)),
            Shape::Struct(members) => members.get(index as usize).map(|m| (m.offset, &m.ty)),
            _ => None,
        }
    }
}

/// A struct whose members are being placed.
#[derive(Default)]
pub(super) struct StructBuilder {
    members: Vec<Member>,
    end: u32,
    align: u32,
    realigned: bool,
    depth: usize,
}

impl StructBuilder {
    /// Places a member, with the values of its `@align` and `@size` if it has them.
    pub fn push(
        &mut self,
        name: &str,
        ty: Rc<Type>,
        align: Option<u32>,
        size: Option<u32>,
    ) -> Result<(), Reason> {
        self.realigned |= align.is_some() || ty.realigned;
        let (align, size) = (align.unwrap_or(ty.align), size.unwrap_or(ty.size));
        let follows_runtime_array = self.members.last().is_some_and(|last| !last.ty.is_sized());
        let is_unsized_struct = matches!(ty.shape, Shape::Struct(_)) && !ty.is_sized();
        if !align.is_power_of_two() || size < ty.size || follows_runtime_array || is_unsized_struct {
            return Err(Reason::Invalid);
        }
        let offset = round_up(self.end, align)?;
        self.end = offset.checked_add(size).ok_or(Reason::TooLarge)?;
        self.align = self.align.max(align);
        self.depth = self.depth.max(ty.deeper()?);
        let name = Name::new(name);
        self.members.push(Member { name, offset, ty });
        Ok(())
    }

    pub fn finish(self, name: &str) -> Result<Rc<Type>, Reason> {
        if self.members.is_empty() {
            return Err(Reason::Invalid);
        }
        Ok(Rc::new(Type {
            size: round_up(self.end, self.align)?,
            align: self.align,
            realigned: self.realigned,
            flat: None,
            depth: self.depth,
            name: name.into(),
            shape: Shape::Struct(self.members),
        }))
    }
}

fn round_up(size: u32, align: u32) -> Result<u32, Reason> {
    size.checked_next_multiple_of(align).ok_or(Reason::TooLarge)
}
