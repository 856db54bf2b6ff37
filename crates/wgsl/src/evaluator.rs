//! Works out what declarations and types mean: on demand, once each, and dependencies first.

use alloc::rc::Rc;

use super::MAX_NESTING;
use super::constant::Lanes;
use super::declarations::{Declaration, Keyword, Module, Names};
use super::expression::{Composite, Constant};
use super::fault::{Attempt, Reason};
use super::layout::{Form, Scalar, StructBuilder, Type};
use super::reach::Reach;
use super::restate::Changes;
use super::scanner::Kind;
use super::tokens::{Span, Tokens};
use sluice_base::prelude::*;

#[derive(Clone)]
pub(super) enum Meaning {
    Type(Rc<Type>),
    Constant(Constant),
}

/// A type or a type generator that WGSL declares.
#[derive(Clone, Copy)]
pub(super) enum Predeclared {
    Scalar(Scalar),
    /// A vector has no columns, and `vec3` or `mat2x2` no scalar.
    Grid {
        columns: Option<u32>,
        rows: u32,
        scalar: Option<Scalar>,
    },
    Array,
    Atomic,
}

impl Predeclared {
    pub fn find(name: &str) -> Option<Self> {
        let (columns, rows, suffix) = match name.as_bytes() {
            [b'v', b'e', b'c', rows @ b'2'..=b'4', suffix @ ..] => (None, rows, suffix),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4', suffix @ ..] => {
                (Some(columns), rows, suffix)
            }
            _ => {
                return Some(match name {
                    "array" => Self::Array,
                    "atomic" => Self::Atomic,
                    "bool" => Self::Scalar(Scalar::Bool),
                    "i32" => Self::Scalar(Scalar::I32),
                    "u32" => Self::Scalar(Scalar::U32),
                    "f16" => Self::Scalar(Scalar::F16),
                    "f32" => Self::Scalar(Scalar::F32),
                    _ => return None,
                });
            }
        };
        Some(Self::Grid {
            columns: columns.map(|digit| (digit - b'0').into()),
            rows: (rows - b'0').into(),
            scalar: match suffix {
                b"" => None,
                b"i" => Some(Scalar::I32),
                b"u" => Some(Scalar::U32),
                b"h" => Some(Scalar::F16),
                b"f" => Some(Scalar::F32),
                _ => return None,
            },
        })
    }
}

/// A vector, or with `columns` a matrix.
pub(super) fn grid(columns: Option<u32>, rows: u32, scalar: Scalar) -> Result<Rc<Type>, Reason> {
    let vector = Type::list(Form::Vector, Type::scalar(scalar), rows)?;
    match columns {
        Some(columns) => Type::list(Form::Matrix, vector, columns),
        None => Ok(vector),
    }
}

#[derive(Clone, Default)]
struct Slot {
    /// The caller's value for an override.
    given: Option<f64>,
    /// A failure waits here, and is reported only if something needs the declaration.
    meaning: Option<Attempt<Meaning>>,
}

pub(super) struct Evaluator<'a> {
    pub module: &'a Module<'a>,
    pub tokens: &'a Tokens<'a>,
    /// Constants refer to these by index, so that sharing one costs nothing.
    pub composites: Vec<Composite>,
    /// The position of each struct member, scoped by the address of its struct.
    pub members: Names<'a>,
    pub changes: Changes,
    reach: Reach<'a>,
    slots: Vec<Slot>,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        Self {
            module,
            tokens: &module.tokens,
            composites: Vec::new(),
            members: Names::default(),
            changes: Changes::default(),
            reach: Reach::new(module),
            slots: vec![Slot::default(); module.declarations.len()],
            depth: 0,
        }
    }

    /// Gives an override its value, before anything that depends on it is evaluated.
    pub fn give(&mut self, declaration: usize, value: f64) {
        if let Some(slot) = self.slots.get_mut(declaration) {
            slot.given = Some(value);
        }
    }

    /// The type that `span` spells.
    pub fn demand_type(&mut self, span: Span) -> Attempt<Rc<Type>> {
        self.settle(span);
        self.ty(span)
    }

    /// The value of the expression in `span`.
    pub fn demand_constant(&mut self, span: Span) -> Attempt<Constant> {
        self.settle(span);
        self.expression(span)
    }

    /// Reads the next argument of an attribute, which must be an integer no less than `least`.
    pub fn demand_integer(&mut self, arguments: &mut Span, least: u32) -> Attempt<u32> {
        let argument = self.tokens.item(arguments).unwrap_or(*arguments);
        self.settle(argument);
        self.integer(argument, least)
    }

    /// Evaluates all that `span` depends on, so that evaluating it never recurses into a declaration.
    fn settle(&mut self, span: Span) {
        self.reach.start(span);
        while let Some(index) = self.reach.next()
            && let Some(declaration) = self.module.declarations.get(index)
        {
            let given = self.slots.get(index).and_then(|slot| slot.given);
            let meaning = self.declaration(declaration, given);
            if let Some(slot) = self.slots.get_mut(index) {
                slot.meaning = Some(meaning);
            }
        }
    }

    /// What the word at `token` means, if the module declares it.
    pub fn declared(&self, token: usize) -> Attempt<Option<Meaning>> {
        let Some(index) = self.module.find(self.tokens.text(token)) else {
            return Ok(None);
        };
        match self.slots.get(index).and_then(|slot| slot.meaning.clone()) {
            Some(meaning) => meaning.map(Some),
            None => Err(self.tokens.fault(token, Reason::Cycle)),
        }
    }

    /// Goes one level deeper into a type or an expression. [`Self::ascend`] must follow.
    pub fn descend(&mut self, span: Span) -> Attempt<()> {
        if self.depth > MAX_NESTING {
            return Err(self.tokens.fault(span.start, Reason::TooDeep));
        }
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    fn declaration(&mut self, declaration: &Declaration, given: Option<f64>) -> Attempt<Meaning> {
        let Declaration { ty, body, .. } = *declaration;
        match declaration.keyword {
            Keyword::Alias => self.ty(body).map(Meaning::Type),
            Keyword::Struct => self.structure(declaration.name, body).map(Meaning::Type),
            Keyword::Const | Keyword::Override => {
                let stated = match ty.is_empty() {
                    true => None,
                    false => self.ty(ty)?.flat.map(|(scalar, _)| scalar),
                };
                let value = match (given, stated) {
                    (Some(given), Some(scalar)) => Constant::Lanes(Lanes::float(scalar, given)),
                    _ => self.expression(body)?.convert(stated),
                };
                let scalar = value.scalar().map(Scalar::concrete);
                Ok(Meaning::Constant(match (given, scalar) {
                    (Some(given), Some(scalar)) => Constant::Lanes(Lanes::float(scalar, given)),
                    _ if declaration.keyword == Keyword::Override => value.convert(scalar),
                    _ => value,
                }))
            }
            Keyword::Fn | Keyword::Var => Err(self.tokens.fault(declaration.name_token, Reason::Invalid)),
        }
    }

    fn structure(&mut self, name: &str, mut body: Span) -> Attempt<Rc<Type>> {
        let tokens = self.tokens;
        let start = body.start;
        let mut builder = StructBuilder::default();
        let mut names = Vec::new();
        while let Some(mut member) = tokens.item(&mut body) {
            let attributes = tokens.attributes(&mut member);
            let name_token = member.start;
            let name = tokens.word(&mut member)?;
            tokens.take(&mut member, Kind::Colon);
            let align = self.layout_attribute(attributes, "align")?;
            let size = self.layout_attribute(attributes, "size")?;
            let ty = self.ty(member)?;
            if ty.realigned && align.is_none() {
                self.changes.align(tokens.offset(name_token), ty.align);
            }
            let placed = builder.push(name, ty, align, size);
            placed.map_err(|reason| tokens.fault(name_token, reason))?;
            names.push(name);
        }
        let ty = builder.finish(name);
        let ty = ty.map_err(|reason| tokens.fault(start, reason))?;
        for (index, name) in names.iter().enumerate() {
            self.members.insert(Rc::as_ptr(&ty).addr(), name, index);
        }
        Ok(ty)
    }

    fn layout_attribute(&mut self, attributes: Span, name: &str) -> Attempt<Option<u32>> {
        let arguments = self.tokens.attribute(attributes, name);
        let argument = arguments.and_then(|mut arguments| self.tokens.item(&mut arguments));
        argument.map(|span| self.integer(span, 1)).transpose()
    }

    fn integer(&mut self, span: Span, least: u32) -> Attempt<u32> {
        let reason = match self.expression(span)? {
            Constant::Lanes(lanes) if lanes.count() == 1 && !lanes.scalar.is_float() => {
                match u32::try_from(lanes.as_integer()) {
                    Ok(value) if value >= least => return Ok(value),
                    _ if least > 0 && lanes.as_integer() < 1 => Reason::NotPositive,
                    _ => Reason::Invalid,
                }
            }
            _ => Reason::Invalid,
        };
        Err(self.tokens.fault(span.start, reason))
    }

    pub fn ty(&mut self, span: Span) -> Attempt<Rc<Type>> {
        self.descend(span)?;
        let ty = self.named_type(span);
        self.ascend();
        ty
    }

    fn named_type(&mut self, mut span: Span) -> Attempt<Rc<Type>> {
        let tokens = self.tokens;
        let start = span.start;
        let fault = |reason| tokens.fault(start, reason);
        let name = tokens.word(&mut span)?;
        let mut template = tokens.take(&mut span, Kind::Template).unwrap_or_default();
        match self.declared(start)? {
            _ if !span.is_empty() => return Err(fault(Reason::Invalid)),
            Some(Meaning::Type(ty)) => return Ok(ty),
            Some(Meaning::Constant(_)) => return Err(fault(Reason::Invalid)),
            None if name == "buffer" => {
                let bytes = tokens.item(&mut template).map(|bytes| self.integer(bytes, 1)).transpose()?;
                return Type::buffer(bytes).map_err(fault);
            }
            None => {}
        }
        let predeclared = Predeclared::find(name).ok_or(fault(Reason::Unknown))?;
        let element = tokens.item(&mut template).map(|span| self.ty(span));
        match (predeclared, element.transpose()?) {
            (Predeclared::Scalar(scalar), None) => Ok(Type::scalar(scalar)),
            (Predeclared::Grid { columns, rows, scalar }, element) => {
                let stated = element.and_then(|element| Some(element.flat?.0));
                let scalar = scalar.or(stated).ok_or(Reason::Invalid);
                scalar.and_then(|scalar| grid(columns, rows, scalar))
            }
            (Predeclared::Atomic, Some(element)) => Ok(element),
            (Predeclared::Array, Some(element)) => match tokens.item(&mut template) {
                Some(count) => Type::list(Form::Array, element, self.integer(count, 1)?),
                None => Type::list(Form::RuntimeArray, element, 1),
            },
            _ => Err(Reason::Invalid),
        }
        .map_err(fault)
    }
}
