//! The values that reach a plan from outside: parameters, and literals that are hidden as parameters.
//!
//! With hidden literals, `WHERE id = 7` and `WHERE id = 8` share a plan. A literal whose value shaped
//! the plan is *pinned*: the plan then serves only texts with the same value there. That goes for one
//! that the binder never made a parameter of, as in `ORDER BY 1`, and for those it has compared, as in
//! `SELECT a + 1 ... GROUP BY a + 1`.

use cohort_syntax::LiteralSpan;
use cohort_syntax::ast::{Literal, LiteralValue};
use cohort_types::function::Volatility;
use cohort_types::{Cast, CastContext, Type, Value, text};
use cohort_wire::{Error, Result, error};

use super::{Binder, Origin};
use crate::plan::{BitSet, Expr, Op, Slot};
use crate::session::Session;

/// The protocol counts parameters in 16 bits.
const MAX_PARAMETERS: u32 = 65_535;

#[derive(Clone, Copy)]
pub struct Parameter {
    pub ty: Type,
    pub slot: Option<Slot>,
}

#[derive(Default)]
pub struct HiddenLiterals {
    list: Vec<HiddenLiteral>,
    hidden: BitSet,
    pinned: BitSet,
}

struct HiddenLiteral {
    /// Its place among the text's literals.
    position: u32,
    negated: bool,
    ty: Type,
    slot: Slot,
    /// As it is in the text being bound.
    written: LiteralValue,
}

impl HiddenLiterals {
    pub fn is_pinned(&self, position: usize) -> bool {
        self.pinned.contains(position) || !self.hidden.contains(position)
    }

    pub fn pin(&mut self, position: Option<u32>) {
        self.pinned.extend(position.map(|position| position as usize));
    }

    /// The position and the text of the literal at this place in the list.
    pub(super) fn written(&self, at: usize) -> (u32, &LiteralValue) {
        (self.list[at].position, &self.list[at].written)
    }

    pub fn read(
        &self,
        session: &Session,
        sql: &str,
        spans: &[LiteralSpan],
        values: &mut Vec<Value>,
    ) -> Result<()> {
        for literal in &self.list {
            let span = spans.get(literal.position as usize);
            let span =
                span.ok_or_else(|| error!(INTERNAL_ERROR, "the text lacks a literal that its plan needs"))?;
            let value = match literal.written {
                LiteralValue::Integer(_) => {
                    Ok(Value::Int(if literal.negated { -span.integer } else { span.integer }))
                }
                _ if literal.negated => text::parse(literal.ty, &format!("-{}", span.text(sql)), session),
                _ => text::parse(literal.ty, &span.text(sql), session),
            };
            values.push(value.map_err(|error| error.at(span.range.start as u32))?);
        }
        Ok(())
    }
}

impl Binder<'_> {
    pub fn parameter_types(&self) -> Result<Vec<Type>> {
        match self.parameters.iter().position(|parameter| parameter.ty == Type::UNKNOWN) {
            Some(at) => Err(undetermined(at)),
            None => Ok(self.parameters.iter().map(|parameter| parameter.ty).collect()),
        }
    }

    /// For each value that an execution is given, its position and its slot. Parameters come first.
    pub fn inputs(&self) -> Vec<(usize, Slot)> {
        let literals = self.literals.list.iter().map(|literal| Some(literal.slot));
        let slots = self.parameters.iter().map(|parameter| parameter.slot).chain(literals);
        slots.enumerate().filter_map(|(position, slot)| Some((position, slot?))).collect()
    }

    /// Whether the slot is filled before an execution starts.
    pub fn is_input(&self, slot: Slot) -> bool {
        matches!(self.slots[slot].origin, Origin::Parameter(_) | Origin::Literal(_))
    }

    pub fn is_literal(&self, slot: Slot) -> bool {
        matches!(self.slots[slot].origin, Origin::Literal(_))
    }

    /// The position and present value of the literal in a slot, unless settings could change that value.
    pub fn hidden_literal(&self, slot: Slot) -> Option<(u32, Value)> {
        let Origin::Literal(at) = self.slots[slot].origin else { return None };
        let HiddenLiteral { position, ty, written, .. } = &self.literals.list[at];
        let cast = Cast::find(Type::UNKNOWN, *ty, CastContext::Explicit)?;
        let value = match written {
            LiteralValue::Integer(number) => Value::Int(*number),
            LiteralValue::Number(digits) => text::parse_number(digits).ok()?.1,
            LiteralValue::String(written) if cast.volatility() == Volatility::Immutable => {
                text::parse(*ty, written, self.session).ok()?
            }
            _ => return None,
        };
        Some((*position, value))
    }

    /// Likewise for a label of an enum type.
    pub fn hidden_label(&self, slot: Slot) -> Option<(u32, Value)> {
        let Origin::Literal(at) = self.slots[slot].origin else { return None };
        let HiddenLiteral { position, ty, written: LiteralValue::String(label), .. } =
            &self.literals.list[at]
        else {
            return None;
        };
        Some((*position, text::parse(*ty, label, self.session).ok().filter(|_| ty.is_enum())?))
    }

    /// Binds something whose literals are always part of the plan.
    pub(super) fn with_plain_literals<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let hide_literals = std::mem::take(&mut self.hide_literals);
        let bound = bind(self);
        self.hide_literals = hide_literals;
        bound
    }

    pub(super) fn parameter(&mut self, number: u32, offset: u32) -> Result<Expr> {
        if !self.allow_parameters || !(1..=MAX_PARAMETERS).contains(&number) {
            return Err(error!(UNDEFINED_PARAMETER, "there is no parameter ${number}").at(offset));
        }
        let at = number as usize - 1;
        if self.parameters.len() <= at {
            self.parameters.resize(at + 1, Parameter { ty: Type::UNKNOWN, slot: None });
        }
        let slot = self.parameters[at].slot.unwrap_or_else(|| self.new_slot(Origin::Parameter(at), 0));
        self.parameters[at].slot = Some(slot);
        Ok(Expr::slot(slot, self.parameters[at].ty, offset))
    }

    pub(super) fn literal(&mut self, literal: &Literal, offset: u32) -> Result<Expr> {
        let position = literal.slot.filter(|_| self.hide_literals);
        let (ty, value) = match &literal.value {
            LiteralValue::Null => (Type::UNKNOWN, Value::Null),
            LiteralValue::Boolean(value) => (Type::BOOL, Value::Bool(*value)),
            LiteralValue::Integer(value) if i32::try_from(*value).is_ok() => (Type::INT4, Value::Int(*value)),
            LiteralValue::Integer(value) => (Type::INT8, Value::Int(*value)),
            LiteralValue::Number(digits) => text::parse_number(digits).map_err(|error| error.at(offset))?,
            LiteralValue::String(text) => {
                return Ok(Expr::new(
                    Op::Untyped(text.as_str().into(), position),
                    Vec::new(),
                    Type::UNKNOWN,
                    offset,
                ));
            }
            LiteralValue::Bits(_) => return Err(Error::unsupported("type bit").at(offset)),
        };
        Ok(match position {
            Some(position) => {
                Expr::slot(self.hide(position, literal.negated, ty, literal.value.clone()), ty, offset)
            }
            None => Expr::constant(value, ty, offset),
        })
    }

    fn hide(&mut self, position: u32, negated: bool, ty: Type, written: LiteralValue) -> Slot {
        let slot = self.new_slot(Origin::Literal(self.literals.list.len()), 0);
        self.literals.hidden.insert(position as usize);
        self.literals.list.push(HiddenLiteral { position, negated, ty, slot, written });
        slot
    }

    /// Gives a type to an expression that has none.
    pub(super) fn settle(&mut self, expr: Expr, cast: Cast) -> Result<Expr> {
        let (ty, offset) = (cast.to, expr.offset);
        match &expr.op {
            Op::Const(Value::Null) => Ok(Expr::null(ty, offset)),
            Op::Untyped(written, position) => {
                let value =
                    text::parse(ty, written.as_str(), self.session).map_err(|error| error.at(offset))?;
                Ok(if let Some(position) = *position {
                    Expr::slot(
                        self.hide(position, false, ty, LiteralValue::String(written.as_str().into())),
                        ty,
                        offset,
                    )
                } else if cast.volatility() == Volatility::Immutable {
                    Expr::constant(value, ty, offset)
                } else {
                    expr.wrap(Op::Cast(cast), ty)
                })
            }
            &Op::Slot(slot) if let Origin::Parameter(at) = self.slots[slot].origin => {
                let known = std::mem::replace(&mut self.parameters[at].ty, ty);
                if known != Type::UNKNOWN && known != ty {
                    let error =
                        error!(AMBIGUOUS_PARAMETER, "inconsistent types deduced for parameter ${}", at + 1);
                    return Err(error.with_detail(format!("{known} versus {ty}")).at(offset));
                }
                Ok(Expr { ty, ..expr })
            }
            _ => Ok(expr.wrap(Op::Cast(cast), ty)),
        }
    }
}

fn undetermined(parameter: usize) -> Error {
    error!(INDETERMINATE_DATATYPE, "could not determine data type of parameter ${}", parameter + 1)
}
