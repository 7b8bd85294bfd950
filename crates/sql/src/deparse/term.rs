//! Printed expressions, their parentheses, and constants and casts.

use std::collections::hash_map::Entry;

use cohort_syntax::quote_ident;
use cohort_types::{CastContext, Context, DefaultContext, NO_TYPMOD, Type, Value, text};
use cohort_wire::Result;

use super::object::schema_name;
use super::{Printer, Style};

#[derive(Clone)]
pub struct Term {
    pub text: String,
    pub ty: Type,
    pub typmod: i32,
    pub shape: Shape,
}

/// What the expression around a term needs to know of it.
#[derive(Clone)]
pub enum Shape {
    /// A string or NULL that has yet to be given a type.
    Untyped(Option<String>),
    /// With its text before any `::type`.
    Constant(String),
    /// With its name, and its text when qualified.
    Column {
        name: String,
        qualified: String,
    },
    /// `name.*`, with the name.
    WholeRow(String),
    Row(Vec<Term>),
    Call,
    /// A cast that a function carries out.
    Conversion,
    /// Anything else that never needs parentheses.
    Closed,
    /// With its rank, if it is infix arithmetic.
    Operator(Option<u8>),
    And,
    Or,
    Not,
    /// Anything else that does need them.
    Open,
}

/// Where a term is an operand.
#[derive(Clone, Copy)]
pub enum Place {
    /// Of arithmetic that binds at least this tightly.
    Arithmetic(u8),
    And,
    Or,
    Not,
    Other,
}

impl Term {
    pub fn new(text: String, ty: Type, shape: Shape) -> Self {
        Self { text, ty, typmod: NO_TYPMOD, shape }
    }

    pub fn untyped(written: Option<&str>) -> Self {
        Self::new(
            written.map_or("NULL".into(), quoted),
            Type::UNKNOWN,
            Shape::Untyped(written.map(str::to_owned)),
        )
    }

    /// Its text where a star would stand for several values.
    pub fn single(&self) -> &str {
        if let Shape::WholeRow(name) = &self.shape { name } else { &self.text }
    }

    /// Whether the pretty style can do without parentheses around it.
    fn fits(&self, place: Place) -> bool {
        match (&self.shape, place) {
            (Shape::Operator(Some(rank)), Place::Arithmetic(least)) => *rank >= least,
            (Shape::Operator(_), Place::And | Place::Or | Place::Not)
            | (Shape::And | Shape::Not, Place::And | Place::Or)
            | (Shape::Or, Place::Or) => true,
            (Shape::Operator(_) | Shape::And | Shape::Or | Shape::Not | Shape::Open, _) => false,
            _ => true,
        }
    }
}

pub fn list(terms: &[Term]) -> String {
    terms.iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl Printer<'_> {
    /// In the pretty style, an operand gets parentheses if it needs them.
    pub fn operand(&self, term: &Term, place: Place) -> String {
        if self.style != Style::Pretty || term.fits(place) {
            term.text.clone()
        } else {
            format!("({})", term.text)
        }
    }

    /// In the other styles, every operation has its own.
    pub fn enclosed(&self, text: String) -> String {
        if self.style == Style::Pretty { text } else { format!("({text})") }
    }

    pub fn condition(&self, text: String, shape: Shape) -> Term {
        Term::new(self.enclosed(text), Type::BOOL, shape)
    }

    pub fn type_name(&self, ty: Type, typmod: i32) -> String {
        let catalog = self.session.catalog.current();
        let Some(definition) = catalog.enum_type(ty.oid()) else {
            return ty.format(if ty == Type::RECORD { NO_TYPMOD } else { typmod });
        };
        let shown = self.session.object_name(Type::REGTYPE, ty.oid()).filter(|_| self.style != Style::Stored);
        shown.unwrap_or_else(|| {
            let brackets = if ty.is_array() { "[]" } else { "" };
            format!(
                "{}.{}{brackets}",
                schema_name(self.session, definition.schema),
                quote_ident(&definition.name)
            )
        })
    }

    /// The constant of type `ty` that `written` is the input for.
    pub fn constant(&mut self, written: Option<&str>, ty: Type, typmod: i32) -> Result<Term> {
        let Some(written) = written else {
            let text = format!("NULL::{}", self.type_name(ty, typmod));
            return Ok(Term { text, ty, typmod, shape: Shape::Constant("NULL".into()) });
        };
        let value = self.read(written, ty, typmod)?;
        self.value(&value, ty, typmod)
    }

    pub fn read(&mut self, written: &str, ty: Type, typmod: i32) -> Result<Value> {
        Ok(match self.constants.entry((written.to_owned(), ty, typmod)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(entry) => {
                let typmod = if ty == Type::INTERVAL { typmod } else { NO_TYPMOD };
                entry
                    .insert(text::parse_with_typmod(
                        ty,
                        typmod,
                        CastContext::Explicit,
                        written,
                        self.session,
                    )?)
                    .clone()
            }
        })
    }

    pub fn value(&self, value: &Value, ty: Type, typmod: i32) -> Result<Term> {
        let is_portable = self.is_stored() && self.session.catalog.current().enum_type(ty.oid()).is_none();
        let context: &dyn Context = if is_portable { &DefaultContext } else { self.session };
        let shown = text::to_string(ty, value, context)?;
        let is_unsigned = shown.starts_with(|c: char| c.is_ascii_digit());
        let (bare, is_evident) = match ty {
            Type::BOOL => ((shown == "t").to_string(), true),
            Type::INT4 if is_unsigned => (shown, true),
            Type::NUMERIC if is_unsigned && shown.contains('.') => (shown, true),
            _ => (quoted(&shown), ty == Type::UNKNOWN),
        };
        let label = self.type_name(ty, typmod);
        let text = if is_evident && typmod == NO_TYPMOD { bare.clone() } else { format!("{bare}::{label}") };
        Ok(Term { text, ty, typmod, shape: Shape::Constant(bare) })
    }

    /// Gives type `to` to a term that has none. A cast that any other term needs is not shown.
    pub fn settled(&mut self, term: Term, to: Type) -> Result<Term> {
        match &term.shape {
            Shape::Untyped(written) if !to.is_pseudo() => self.constant(written.as_deref(), to, NO_TYPMOD),
            _ => Ok(term),
        }
    }

    /// Shows an implicit cast, if one is needed.
    pub fn coerced(&mut self, term: Term, to: Type) -> Result<Term> {
        if term.ty == to || to.is_pseudo() { Ok(term) } else { self.cast(term, to, NO_TYPMOD) }
    }

    pub fn cast(&mut self, term: Term, ty: Type, typmod: i32) -> Result<Term> {
        let (operand, shape) = match &term.shape {
            _ if (term.ty, term.typmod) == (ty, typmod) => return Ok(term),
            Shape::Untyped(written) => return self.constant(written.as_deref(), ty, typmod),
            Shape::Constant(bare) if (term.ty, term.typmod) == (ty, NO_TYPMOD) => {
                (bare.clone(), Shape::Conversion)
            }
            _ => {
                let has_function = typmod != NO_TYPMOD
                    || matches!(term.ty, Type::BOOL | Type::BPCHAR | Type::NAME)
                    || !(ty.is_string() || term.ty.is_string() || ty.is_array());
                let shape = match (has_function, term.fits(Place::Other)) {
                    (true, _) => Shape::Conversion,
                    (false, true) => Shape::Closed,
                    (false, false) => Shape::Open,
                };
                (self.enclosed(self.operand(&term, Place::Other)), shape)
            }
        };
        Ok(Term { text: format!("{operand}::{}", self.type_name(ty, typmod)), ty, typmod, shape })
    }
}
