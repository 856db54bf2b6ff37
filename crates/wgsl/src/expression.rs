//! Evaluates const- and override-expressions while reading them.

use alloc::rc::Rc;

use super::constant::Lanes;
use super::evaluator::{Evaluator, Meaning, Predeclared, grid};
use super::fault::{Attempt, Reason};
use super::layout::{Form, Scalar, Shape, Type};
use super::path::component;
use super::scanner::{Kind, Operator};
use super::tokens::Span;
use super::{builtins, number};
use sluice_base::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Constant {
    Lanes(Lanes),
    /// An index into the evaluator's composites, and the scalar type that parts are converted to as
    /// they are taken out. Converting them all at once could take exponential time.
    Composite(usize, Option<Scalar>),
}

/// An array, a matrix or a struct.
pub(super) struct Composite {
    /// `None` for an array whose type is inferred.
    ty: Option<Rc<Type>>,
    /// Empty for a zero value, which may be gigabytes long.
    parts: Vec<Constant>,
}

impl Constant {
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Lanes(lanes) => Some(lanes.scalar),
            Self::Composite(_, scalar) => *scalar,
        }
    }

    pub fn convert(self, scalar: Option<Scalar>) -> Self {
        match (self, scalar) {
            (_, None) => self,
            (Self::Lanes(lanes), Some(scalar)) => Self::Lanes(lanes.convert(scalar)),
            (Self::Composite(index, _), _) => Self::Composite(index, scalar),
        }
    }

    fn lanes(&self) -> Option<&Lanes> {
        match self {
            Self::Lanes(lanes) => Some(lanes),
            Self::Composite(..) => None,
        }
    }
}

/// WGSL demands parentheses wherever its order would differ from C's.
fn precedence(operator: Operator) -> u8 {
    use Operator::*;
    match operator {
        OrElse | AndThen => 1,
        Or | Xor | And => 2,
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => 3,
        ShiftLeft | ShiftRight => 4,
        Add | Subtract => 5,
        Multiply | Divide | Remainder => 6,
    }
}

impl Evaluator<'_> {
    /// The value of all of `span`, whose dependencies are settled.
    pub fn expression(&mut self, mut span: Span) -> Attempt<Constant> {
        let value = self.binary(&mut span, 0)?;
        match span.is_empty() {
            true => Ok(value),
            false => Err(self.tokens.fault(span.start, Reason::Invalid)),
        }
    }

    /// Reads operands joined by operators whose precedence is greater than `above`.
    fn binary(&mut self, span: &mut Span, above: u8) -> Attempt<Constant> {
        self.descend(*span)?;
        let value = self.chain(span, above);
        self.ascend();
        value
    }

    fn chain(&mut self, span: &mut Span, above: u8) -> Attempt<Constant> {
        let mut left = self.unary(span)?;
        while !span.is_empty()
            && let Kind::Operator(operator) = self.tokens.kind(span.start)
            && precedence(operator) > above
        {
            let unevaluable = self.tokens.fault(span.start, Reason::Unevaluable);
            let lanes = left.lanes().ok_or(unevaluable)?;
            if let (Operator::OrElse, 1) | (Operator::AndThen, 0) = (operator, lanes.as_integer()) {
                // `&&` and `||` cannot be mixed without parentheses, so this decides the whole span.
                span.start = span.end;
                break;
            }
            span.start += 1;
            let right = self.binary(span, precedence(operator))?;
            let result = right.lanes().and_then(|right| lanes.apply(operator, right));
            left = Constant::Lanes(result.ok_or(unevaluable)?);
        }
        Ok(left)
    }

    fn unary(&mut self, span: &mut Span) -> Attempt<Constant> {
        const MINUS: Kind = Kind::Operator(Operator::Subtract);
        let tokens = self.tokens;
        let start = span.start;
        while tokens.take(span, MINUS).is_some() || tokens.take(span, Kind::Not).is_some() {}
        let prefixes = start..span.start;
        let mut value = self.primary(span)?;
        loop {
            let invalid = tokens.fault(span.start, Reason::Invalid);
            let part = if let Some(index) = tokens.take(span, Kind::Bracket) {
                let index = self.expression(index)?;
                let index = index.lanes().and_then(|i| i.as_integer().try_into().ok());
                index.and_then(|index| self.part(value, index))
            } else if tokens.take(span, Kind::Dot).is_some() {
                self.member(value, tokens.word(span)?)
            } else {
                break;
            };
            value = part.ok_or(invalid)?;
        }
        for prefix in prefixes.rev() {
            let result = value.lanes().and_then(|lanes| match tokens.kind(prefix) {
                Kind::Not => lanes.not(),
                _ => lanes.negate(),
            });
            value = Constant::Lanes(result.ok_or(tokens.fault(prefix, Reason::Unevaluable))?);
        }
        Ok(value)
    }

    fn primary(&mut self, span: &mut Span) -> Attempt<Constant> {
        let tokens = self.tokens;
        let start = span.start;
        if let Some(inner) = tokens.take(span, Kind::Paren) {
            return self.expression(inner);
        }
        if tokens.take(span, Kind::Number).is_some() {
            let value = number::parse(tokens.text(start)).map(Constant::Lanes);
            return value.ok_or(tokens.fault(start, Reason::Invalid));
        }
        let name = tokens.word(span)?;
        tokens.take(span, Kind::Template);
        let end = span.start;
        if let Some(mut list) = tokens.take(span, Kind::Paren) {
            let mut arguments = Vec::new();
            while let Some(argument) = tokens.item(&mut list) {
                arguments.push(self.expression(argument)?);
            }
            let value = self.call(Span { start, end }, arguments)?;
            return value.ok_or(tokens.fault(start, Reason::Unevaluable));
        }
        match (self.declared(start)?, name) {
            (Some(Meaning::Constant(value)), _) => Ok(value),
            (_, "true" | "false") => Ok(Constant::Lanes(Lanes::boolean(name == "true"))),
            _ => Err(tokens.fault(start, Reason::Unknown)),
        }
    }

    /// Calls a constructor or a built-in function; `None` if that is beyond us.
    fn call(&mut self, callee: Span, arguments: Vec<Constant>) -> Attempt<Option<Constant>> {
        let mut rest = callee;
        let name = self.tokens.word(&mut rest)?;
        let mut template = self.tokens.take(&mut rest, Kind::Template);
        let common = arguments.iter().filter_map(Constant::scalar).max();
        let is_declared = self.module.find(name).is_some();
        let ty = match (is_declared, Predeclared::find(name), &mut template) {
            (false, Some(Predeclared::Array), None) => {
                return Ok(Some(self.composite(None, common, arguments)));
            }
            (false, Some(Predeclared::Grid { columns, rows, scalar: None }), None) => {
                let least = columns.map_or(Scalar::AbstractInt, |_| Scalar::AbstractFloat);
                grid(columns, rows, common.unwrap_or(least).max(least)).ok()
            }
            (false, None, template) => {
                let lanes: Vec<_> = arguments.iter().filter_map(|a| a.lanes().copied()).collect();
                let target = template.as_mut().and_then(|list| self.tokens.item(list));
                let result = match (target, lanes.as_slice()) {
                    _ if lanes.len() != arguments.len() => None,
                    (Some(target), [value]) if name == "bitcast" => {
                        let target = self.ty(target)?.flat;
                        target.and_then(|(scalar, _)| builtins::bitcast(value, scalar))
                    }
                    _ => builtins::call(name, &lanes),
                };
                return Ok(result.map(Constant::Lanes));
            }
            _ => Some(self.ty(callee)?),
        };
        Ok(ty.and_then(|ty| self.construct(&ty, arguments)))
    }

    fn construct(&mut self, ty: &Rc<Type>, mut parts: Vec<Constant>) -> Option<Constant> {
        let scalar = ty.flat.map(|(scalar, _)| scalar);
        match &ty.shape {
            Shape::Scalar(scalar) => return vector(*scalar, 1, &parts),
            Shape::List(list) => match (list.form, parts.as_slice()) {
                (Form::Vector, _) => return vector(scalar?, list.count as usize, &parts),
                (Form::Matrix, [matrix]) => return Some(matrix.convert(scalar)),
                (Form::Matrix, scalars) if scalars.len() > list.count as usize => {
                    let rows = list.element.flat?.1 as usize;
                    let mut columns = Vec::new();
                    let mut rest = scalars;
                    while let Some((column, tail)) = rest.split_at_checked(rows) {
                        columns.push(vector(scalar?, rows, column)?);
                        rest = tail;
                    }
                    parts = columns;
                }
                _ => {}
            },
            Shape::Struct(members) => {
                for (part, member) in parts.iter_mut().zip(members) {
                    *part = part.convert(member.ty.flat.map(|(scalar, _)| scalar));
                }
            }
        }
        Some(self.composite(Some(ty.clone()), scalar, parts))
    }

    fn composite(&mut self, ty: Option<Rc<Type>>, scalar: Option<Scalar>, parts: Vec<Constant>) -> Constant {
        self.composites.push(Composite { ty, parts });
        Constant::Composite(self.composites.len() - 1, scalar)
    }

    fn part(&mut self, value: Constant, index: u32) -> Option<Constant> {
        let position = index as usize;
        let composite = match value {
            Constant::Lanes(lanes) => {
                return (position < lanes.count()).then(|| Constant::Lanes(lanes.lane(position)));
            }
            Constant::Composite(composite, _) => self.composites.get(composite)?,
        };
        let part = if composite.parts.is_empty() {
            let ty = composite.ty.as_ref()?.part(index)?.1.clone();
            self.construct(&ty, Vec::new())?
        } else {
            *composite.parts.get(position)?
        };
        Some(part.convert(value.scalar()))
    }

    /// A struct's member, or a vector's swizzle.
    fn member(&mut self, value: Constant, name: &str) -> Option<Constant> {
        match value {
            Constant::Lanes(lanes) => Lanes::build(name.len(), &mut |index| {
                Some(lanes.lane(component(*name.as_bytes().get(index)?)? as usize))
            })
            .map(Constant::Lanes),
            Constant::Composite(composite, _) => {
                let ty = self.composites.get(composite)?.ty.as_ref()?;
                let index = self.members.get(Rc::as_ptr(ty).addr(), name)?;
                self.part(value, index as u32)
            }
        }
    }
}

/// A scalar or a vector, from nothing (zero), one scalar (repeated), or all its components.
fn vector(scalar: Scalar, count: usize, parts: &[Constant]) -> Option<Constant> {
    let lanes = Lanes::build(count, &mut |mut index| {
        for part in parts {
            let lanes = part.lanes()?;
            if index < lanes.count() || parts.len() == 1 {
                return Some(lanes.lane(index).convert(scalar));
            }
            index -= lanes.count();
        }
        parts.is_empty().then(|| Lanes::float(scalar, 0.0))
    });
    lanes.map(Constant::Lanes)
}
