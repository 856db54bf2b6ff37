//! Names for the parts of a type, such as `lights[2].color`: from path to offset, and back.

use alloc::rc::Rc;
use core::fmt::Write;

use super::layout::{Form, Shape, Type};
use super::listing::Listing;
use super::scanner::{prefix, split};
use sluice_base::prelude::*;
use sluice_error::{Result, bail, error};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The index of a vector's component.
pub(super) fn component(letter: u8) -> Option<u32> {
    let position = b"xyzwrgba".iter().position(|&other| other == letter)?;
    Some(position as u32 % 4)
}

impl Type {
    /// The byte offset and the type of the part at `path`; `""` is the whole.
    pub fn member(self: &Rc<Self>, path: &str) -> Result<(u32, Rc<Type>)> {
        let (mut offset, mut ty) = (0_u32, self);
        let mut rest = path;
        while !rest.is_empty() {
            let step = ty.step(&mut rest, path.len());
            let (inner, part) = step.map_err(|e| e.about(format_args!("member \"{path}\"")))?;
            match offset.checked_add(inner) {
                Some(sum) if sum.checked_add(part.size).is_some() => (offset, ty) = (sum, part),
                _ => bail!(OutOfRange, "member \"{path}\" lies past any buffer's end"),
            }
        }
        Ok((offset, ty.clone()))
    }

    /// Reads one `name`, `.name` or `[index]` from the rest of a path that was `length` long.
    fn step(&self, rest: &mut &str, length: usize) -> Result<(u32, &Rc<Self>)> {
        let malformed = || error!(InvalidArgument, "expected a path such as \"a.b[2]\"");
        if let Some(inside) = rest.strip_prefix('[') {
            let (digits, after) = split(inside, prefix(inside, |c| c.is_ascii_digit()));
            let after = after.strip_prefix(']').filter(|_| !digits.is_empty());
            *rest = after.ok_or_else(malformed)?;
            let index = digits
                .bytes()
                .fold(0_u32, |index, digit| index.saturating_mul(10).saturating_add((digit - b'0').into()));
            return match &self.shape {
                Shape::List(list) if index < list.count || list.form == Form::RuntimeArray => {
                    Ok((index.saturating_mul(list.stride), &list.element))
                }
                Shape::List(list) => {
                    bail!(OutOfRange, "index {digits} is not below {}", list.count)
                }
                _ => bail!(InvalidArgument, "only arrays, vectors and matrices take an index"),
            };
        }
        if rest.len() < length {
            *rest = rest.strip_prefix('.').ok_or_else(malformed)?;
        }
        let name;
        (name, *rest) = split(rest, prefix(rest, |c| c != '.' && c != '['));
        let mut names = Listing::default();
        match &self.shape {
            Shape::Struct(members) => match members.iter().find(|m| m.name.text == name) {
                Some(member) => return Ok((member.offset, &member.ty)),
                None => names = Listing::of(members),
            },
            Shape::List(list) if list.form == Form::Vector => {
                if let &[letter] = name.as_bytes()
                    && let Some(part) = component(letter).and_then(|index| self.part(index))
                {
                    return Ok(part);
                }
                for name in COMPONENTS.iter().take(list.count as usize) {
                    names.push(name);
                }
            }
            _ => {}
        }
        bail!(InvalidArgument, "there is no \"{name}\"; the members are {names}")
    }

    /// Calls `visit` with the offset of every scalar, in order. A runtime array counts as one element.
    pub fn for_each_scalar(&self, visit: &mut dyn FnMut(u32)) {
        self.visit_from(0, visit);
    }

    fn visit_from(&self, offset: u32, visit: &mut dyn FnMut(u32)) {
        if let Shape::Scalar(_) = self.shape {
            return visit(offset);
        }
        let mut index = 0;
        while let Some((inner, part)) = self.part(index) {
            part.visit_from(offset + inner, visit);
            index += 1;
        }
    }

    /// The path of the scalar at `offset`.
    pub fn path_at(&self, offset: u32) -> String {
        self.path_to(offset, None)
    }

    /// The path of the part at `offset` whose type is `target`, or else of the scalar there.
    pub(super) fn path_to(&self, mut offset: u32, target: Option<&Self>) -> String {
        let mut path = String::new();
        let mut ty = self;
        while !target.is_some_and(|target| core::ptr::eq(ty, target)) {
            let dot = if path.is_empty() { "" } else { "." };
            let _ = match &ty.shape {
                Shape::Scalar(_) => break,
                Shape::List(list) => {
                    let index = offset.checked_div(list.stride).unwrap_or(0);
                    (offset, ty) = (offset - index * list.stride, &list.element);
                    match COMPONENTS.get(index as usize) {
                        Some(name) if list.form == Form::Vector => write!(path, "{dot}{name}"),
                        _ => write!(path, "[{index}]"),
                    }
                }
                Shape::Struct(members) => {
                    let Some(member) = members.iter().rfind(|m| m.offset <= offset) else {
                        break;
                    };
                    (offset, ty) = (offset - member.offset, &member.ty);
                    write!(path, "{dot}{}", member.name.text)
                }
            };
        }
        path
    }
}
