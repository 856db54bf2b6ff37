//! Lays values out in bytes as their WGSL type demands, and reads them back.

use half::f16;

use super::layout::{Form, List, Member, Scalar, Shape, Type};
use super::listing::Listing;
use super::number::describe;
use super::value::{Data, Value};
use sluice_base::prelude::*;
use sluice_error::{Error, Result, bail, error};

impl Type {
    /// The bytes that `value` needs. A runtime array is padded no further than [`Self::min_size`]
    /// demands, since `arrayLength` would count the padding.
    pub fn packed_size<V: Value>(&self, value: &V, max: u32) -> Result<u32> {
        // A value of the wrong shape counts as empty here; `pack` says what is wrong with it.
        let needed = match &self.shape {
            _ if self.is_sized() => 0,
            Shape::List(list) => list.bytes_for(value)?,
            Shape::Struct(members) => match (members.last(), value.field_count()) {
                (Some(last), Some(_)) => match (&last.ty.shape, value.field(&last.name)?) {
                    (Shape::List(list), Some(tail)) => u64::from(last.offset) + list.bytes_for(&tail)?,
                    _ => 0,
                },
                _ => 0,
            },
            Shape::Scalar(_) => 0,
        };
        let size = needed.max(self.size.into());
        if size > max.into() {
            bail!(Limit, "the value needs {size} bytes; the limit is {max}");
        }
        Ok(size as u32)
    }

    /// Writes `value` into `out`, leaving the padding alone. Allocates only to report an error,
    /// after which `out` may be partly written.
    pub fn pack<V: Value>(&self, value: &V, out: &mut [u8]) -> Result<()> {
        Packer { root: self, out }.value(self, 0, value)
    }

    /// Writes a number into `out`, if this is a scalar type.
    #[inline]
    pub fn pack_number(&self, value: f64, out: &mut [u8]) -> Result<()> {
        if let Shape::Scalar(scalar) = self.shape
            && let Some(bits) = scalar.encode(value)
        {
            return store(scalar, bits, out, 0);
        }
        Err(self.mismatch(&describe(value)))
    }

    /// The value that `bytes` hold, which are at least [`Self::min_size`]. A matrix comes as a list of columns,
    /// and a runtime array with the elements that `arrayLength` would count.
    pub fn unpack(&self, bytes: &[u8]) -> Data {
        let from = |offset: usize| bytes.get(offset..).filter(|rest| !rest.is_empty());
        match &self.shape {
            Shape::Scalar(scalar) => Data::Number(load(*scalar, bytes)),
            Shape::List(list) => {
                let mut items = Vec::new();
                while (items.len() < list.count as usize || list.form == Form::RuntimeArray)
                    && let Some(rest) = from(items.len().saturating_mul(list.stride as usize))
                    && rest.len() >= list.stride as usize
                {
                    items.push(list.element.unpack(rest));
                }
                Data::List(items)
            }
            Shape::Struct(members) => {
                let mut fields = Vec::new();
                for member in members {
                    if let Some(rest) = from(member.offset as usize) {
                        fields.push((member.name.text.clone(), member.ty.unpack(rest)));
                    }
                }
                Data::Struct(fields)
            }
        }
    }

    #[cold]
    fn mismatch(&self, got: &str) -> Error {
        let expected = match &self.shape {
            Shape::Scalar(scalar) => scalar.expectation().into(),
            Shape::Struct(members) => format!("an object with {}", Listing::of(members)),
            Shape::List(list) => {
                let (count, each) = (list.count, list.numbers_each());
                let parts = if list.form == Form::Matrix { "columns" } else { "elements" };
                match (list.form, each) {
                    (Form::RuntimeArray, 0 | 1) => "an array".into(),
                    (Form::RuntimeArray, _) => {
                        format!("an array of elements, or of a multiple of {each} numbers")
                    }
                    (_, 0) => format!("an array of {count} elements"),
                    (_, 1) => format!("an array of {count} numbers"),
                    _ => format!("an array of {count} {parts}, or of {} numbers", count * each),
                }
            }
        };
        error!(InvalidArgument, "expected {expected}, got {got}")
    }
}

impl List {
    /// How many numbers make one element; 0 if it holds a struct.
    fn numbers_each(&self) -> u32 {
        self.element.flat.map_or(0, |(_, count)| count)
    }

    /// How many elements `value` supplies, and whether as one flat list of numbers; `None` if no
    /// whole number of them.
    fn measure<V: Value>(&self, value: &V) -> Result<Option<(u32, bool)>> {
        let Some(length) = value.length() else {
            return Ok(None);
        };
        let each = self.numbers_each();
        let may_be_flat = each > 0 && length > 0 && !matches!(self.element.shape, Shape::Scalar(_));
        Ok(if may_be_flat && value.item(0)?.number().is_some() {
            length.is_multiple_of(each).then(|| (length / each, true))
        } else {
            Some((length, false))
        })
    }

    fn bytes_for<V: Value>(&self, value: &V) -> Result<u64> {
        let count = self.measure(value)?.map_or(0, |(count, _)| count);
        Ok(u64::from(count) * u64::from(self.stride))
    }
}

/// One call of [`Type::pack`]. It keeps no path: a part's type and offset are enough to find it
/// again if there is an error.
struct Packer<'a> {
    root: &'a Type,
    out: &'a mut [u8],
}

impl Packer<'_> {
    fn value<V: Value>(&mut self, ty: &Type, offset: u32, value: &V) -> Result<()> {
        match &ty.shape {
            Shape::Scalar(scalar) => {
                if let Some(bits) = value.number().and_then(|number| scalar.encode(number)) {
                    return store(*scalar, bits, self.out, offset);
                }
            }
            Shape::List(list) => {
                if self.list(list, offset, value)? {
                    return Ok(());
                }
                if matches!(list.form, Form::Vector | Form::Matrix)
                    && let Some(listed) = value.as_list()?
                    && self.list(list, offset, &listed)?
                {
                    return Ok(());
                }
            }
            Shape::Struct(members) => {
                // An `ArrayBuffer` is an object with no keys.
                if let Some(count) = value.field_count()
                    && (count > 0 || !self.bytes(ty, offset, value)?)
                {
                    return self.members(ty, members, offset, count, value);
                }
            }
        }
        if self.bytes(ty, offset, value)? {
            return Ok(());
        }
        Err(self.place(ty, offset, ty.mismatch(&value.shown())))
    }

    /// False unless `value` is packed already.
    #[cold]
    fn bytes<V: Value>(&mut self, ty: &Type, offset: u32, value: &V) -> Result<bool> {
        let place = self.out.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..ty.size as usize));
        place.filter(|_| ty.is_sized()).map_or(Ok(false), |place| value.copy_bytes(place))
    }

    /// False if `value` is no list of the right length.
    fn list<V: Value>(&mut self, list: &List, offset: u32, value: &V) -> Result<bool> {
        if let Some((count, is_flat)) = list.measure(value)?
            && (count == list.count || list.form == Form::RuntimeArray)
        {
            return self.elements(list, offset, count, value, is_flat.then_some(&mut 0)).map(|()| true);
        }
        // A matrix of three rows may come as it lies in memory, with a fourth.
        let is_padded =
            list.form == Form::Matrix && list.numbers_each() == 3 && value.length() == Some(4 * list.count);
        if let (true, Shape::List(column)) = (is_padded, &list.element.shape) {
            for index in 0..list.count {
                self.elements(column, offset + index * list.stride, 3, value, Some(&mut (4 * index)))?;
            }
        }
        Ok(is_padded)
    }

    /// Packs `count` elements: the items of `value`, or its numbers from `next_number` on.
    fn elements<V: Value>(
        &mut self,
        list: &List,
        offset: u32,
        count: u32,
        value: &V,
        mut next_number: Option<&mut u32>,
    ) -> Result<()> {
        let end = u64::from(offset) + u64::from(count) * u64::from(list.stride);
        if end > u32::MAX.into() {
            return Err(no_room());
        }
        for index in 0..count {
            let offset = offset + index * list.stride;
            let item = match (next_number.as_deref_mut(), &list.element.shape) {
                (Some(next), Shape::List(inner)) => {
                    self.elements(inner, offset, inner.count, value, Some(next))?;
                    continue;
                }
                (Some(next), _) => core::mem::replace(next, *next + 1),
                (None, _) => index,
            };
            self.value(&list.element, offset, &value.item(item)?)?;
        }
        Ok(())
    }

    fn members<V: Value>(
        &mut self,
        ty: &Type,
        members: &[Member],
        offset: u32,
        key_count: u32,
        value: &V,
    ) -> Result<()> {
        let mut missing = None;
        for member in members {
            match value.field(&member.name)? {
                Some(field) => self.value(&member.ty, offset + member.offset, &field)?,
                None => missing = missing.or(Some(member)),
            }
        }
        if missing.is_none() && key_count as usize <= members.len() {
            return Ok(());
        }
        Err(self.place(ty, offset, wrong_keys(members, missing, &value.field_names())))
    }

    #[cold]
    fn place(&self, ty: &Type, offset: u32, error: Error) -> Error {
        match self.root.path_to(offset, Some(ty)).as_str() {
            "" => error,
            path => error.about(format_args!("member \"{path}\"")),
        }
    }
}

/// An unknown key is named before a missing one, because a misspelling makes both.
#[cold]
fn wrong_keys(members: &[Member], missing: Option<&Member>, keys: &[String]) -> Error {
    let is_unknown = |key: &&String| members.iter().all(|member| member.name.text != **key);
    let names = Listing::of(members);
    match (keys.iter().find(is_unknown), missing) {
        (Some(key), _) => error!(InvalidArgument, "there is no \"{key}\"; the members are {names}"),
        (None, Some(Member { name, .. })) => {
            error!(InvalidArgument, "\"{}\" is missing; the members are {names}", name.text)
        }
        (None, None) => error!(InvalidArgument, "a member is given twice"),
    }
}

#[cold]
fn no_room() -> Error {
    error!(OutOfRange, "the value is longer than the space for it")
}

#[inline]
fn store(scalar: Scalar, bits: u32, out: &mut [u8], offset: u32) -> Result<()> {
    let out = out.get_mut(offset as usize..).unwrap_or_default();
    match scalar {
        Scalar::F16 => *out.first_chunk_mut().ok_or_else(no_room)? = (bits as u16).to_le_bytes(),
        _ => *out.first_chunk_mut().ok_or_else(no_room)? = bits.to_le_bytes(),
    }
    Ok(())
}

fn load(scalar: Scalar, bytes: &[u8]) -> f64 {
    let word = bytes.first_chunk().copied().unwrap_or_default();
    match scalar {
        Scalar::F16 => f16::from_le_bytes(bytes.first_chunk().copied().unwrap_or_default()).into(),
        Scalar::F32 => f32::from_le_bytes(word).into(),
        Scalar::I32 => i32::from_le_bytes(word).into(),
        _ => u32::from_le_bytes(word).into(),
    }
}
