//! Definitions as SQL text, in the forms of PostgreSQL's `pg_get_*` functions.
//!
//! The catalog keeps expressions and queries as text. To show one, it is parsed and bound, and the
//! syntax tree is printed with the help of the binder's [`Notes`]. There are three styles:
//!
//! ```text
//! written   lower(email) <> '' AND status IN ('new', 'paid')
//! plain     ((lower((email)::text) <> ''::text) AND (status = ANY (ARRAY['new'::state, 'paid'::state])))
//! pretty    lower(email::text) <> ''::text AND (status = ANY (ARRAY['new'::state, 'paid'::state]))
//! stored    ((lower((email)::text) <> ''::text) AND (status IN ('new'::public.state, 'paid'::public.state)))
//! ```
//!
//! The stored style means the same to every session, whatever its search path, date style and time zone.

mod call;
mod compare;
mod expr;
mod from;
mod grouping_sets;
mod object;
mod planned;
mod query;
mod quote_all;
mod scope;
mod term;

use std::collections::HashMap;
use std::rc::Rc;

use cohort_syntax::ast::{self, ExprKind, StatementKind};
use cohort_syntax::{parse, parse_expr};
use cohort_types::{Type, Value};
use cohort_wire::{Error, Result, error};

pub use self::object::{constraint_definition, direction, index_definition};
pub use self::planned::planned;
use self::query::Heading;
pub use self::quote_all::as_configured;
use self::scope::Level;
use self::term::Shape;
use crate::bind::Notes;
use crate::catalog::{Column, Oid, Table};
use crate::session::Session;

/// Stands for a line break that takes away the spaces before it. No name or value has this character.
const BREAK: char = '\0';

/// Lines are indented no further, so that the text grows no faster than the tree.
const MAX_INDENT: i32 = 80;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Plain,
    Pretty,
    Stored,
}

impl Style {
    fn shown(pretty: bool) -> Self {
        if pretty { Self::Pretty } else { Self::Plain }
    }
}

/// A bound query or expression. It is printed with the names that its tables, columns and types have
/// at that time, so one that is made before a rename gives the text to store after it.
pub struct Definition {
    tree: Tree,
    notes: Notes,
    constants: Constants,
    declared: Declared,
}

/// The type and typmod that each name in a column definition list stands for.
type Declared = HashMap<*const ast::TypeName, (Type, i32)>;

/// The value that each string has as input for a type and typmod.
type Constants = HashMap<(String, Type, i32), Value>;

enum Tree {
    Query(Box<ast::Query>),
    Value { expr: Box<ast::Expr>, table: Option<Rc<Table>>, ty: Type },
}

impl Definition {
    pub fn query(session: &Session, query: &ast::Query) -> Result<Self> {
        Self::bind(session, Tree::Query(Box::new(query.clone())))?.with_constants(session)
    }

    /// An expression over the columns of `table`, which may be the default or the formula of `column`.
    pub fn value(
        session: &Session,
        expr: &ast::Expr,
        table: Option<&Rc<Table>>,
        column: Option<&Column>,
    ) -> Result<Self> {
        let (expr, ty) = (Box::new(expr.clone()), column.map_or(Type::UNKNOWN, |column| column.ty));
        Self::bind(session, Tree::Value { expr, table: table.cloned(), ty })?.with_constants(session)
    }

    pub fn parse_query(session: &Session, text: &str) -> Result<Self> {
        Self::bind(session, query_tree(text)?)?.with_constants(session)
    }

    pub fn parse_value(session: &Session, text: &str, table: Option<&Rc<Table>>) -> Result<Self> {
        Self::value(session, &parse_expr(text)?, table, None)
    }

    fn bind(session: &Session, tree: Tree) -> Result<Self> {
        let notes = match &tree {
            Tree::Query(query) => Notes::of_query(session, query),
            Tree::Value { expr, table, .. } => Notes::of_expr(session, expr, table.as_ref()),
        }?;
        Ok(Self { tree, notes, constants: Constants::new(), declared: Declared::new() })
    }

    /// Reads the constants now, while the labels and names in them mean what they did.
    fn with_constants(self, session: &Session) -> Result<Self> {
        let mut printer = self.printer(session, Style::Stored);
        self.print(&mut printer, &[])?;
        let Printer { constants, declared, .. } = printer;
        Ok(Self { constants, declared, ..self })
    }

    /// The text for the catalog to keep.
    pub fn stored(&self, session: &Session) -> Result<String> {
        let text = self.print(&mut self.printer(session, Style::Stored), &[])?;
        // Its casts and parentheses may nest more deeply than the parser allows.
        let read_back = match self.tree {
            Tree::Query(_) => parse(&text).map(drop),
            Tree::Value { .. } => parse_expr(&text).map(drop),
        };
        read_back.map(|()| text).map_err(Error::without_offset)
    }

    /// The relations that its `regclass` constants name.
    pub fn relations(&self) -> Vec<Oid> {
        let named = self.constants.iter().filter(|((_, ty, _), _)| *ty == Type::REGCLASS);
        let oids: std::collections::BTreeSet<_> = named.map(|(_, oid)| oid.as_int() as Oid).collect();
        oids.into_iter().collect()
    }

    /// The types of its parts, each once.
    pub fn types(&self) -> Vec<Type> {
        let mut types: Vec<_> = self
            .notes
            .exprs
            .values()
            .map(|note| note.0)
            .chain(self.constants.keys().map(|key| key.1))
            .chain(self.declared.values().map(|declared| declared.0))
            .collect();
        types.sort_unstable_by_key(|ty| ty.oid());
        types.dedup();
        types
    }

    fn printer<'a>(&'a self, session: &'a Session, style: Style) -> Printer<'a> {
        let mut printer = Printer {
            constants: self.constants.clone(),
            declared: self.declared.clone(),
            ..Printer::new(session, &self.notes, style)
        };
        if let Tree::Value { table: Some(table), .. } = &self.tree {
            printer.enter_table(table);
        }
        printer
    }

    fn print(&self, printer: &mut Printer<'_>, names: &[String]) -> Result<String> {
        let text = match &self.tree {
            Tree::Query(query) => printer.query(query, Heading { names, ..Heading::VISIBLE })?,
            Tree::Value { expr, ty, .. } => printer.expr_as(expr, *ty)?.text,
        };
        Ok(with_line_breaks(&text))
    }
}

fn query_tree(text: &str) -> Result<Tree> {
    match parse(text)?.pop().map(|statement| statement.kind) {
        Some(StatementKind::Query(query)) => Ok(Tree::Query(query)),
        _ => Err(error!(INTERNAL_ERROR, "a view's definition is not a query")),
    }
}

/// `pg_get_expr`, for a stored expression over the columns of `table`, or several with commas between.
pub fn expression(session: &Session, text: &str, table: Option<&Rc<Table>>, pretty: bool) -> Result<String> {
    expressions(session, text, table, pretty, |term| term.text)
}

/// An index's expression, which needs parentheses unless it looks like a call.
pub fn index_key(session: &Session, text: &str, table: &Rc<Table>, pretty: bool) -> Result<String> {
    expressions(session, text, Some(table), pretty, |term| match term.shape {
        Shape::Call => term.text,
        _ => format!("({})", term.text),
    })
}

fn expressions(
    session: &Session,
    text: &str,
    table: Option<&Rc<Table>>,
    pretty: bool,
    finish: fn(term::Term) -> String,
) -> Result<String> {
    let expr = Box::new(parse_expr(&format!("ROW({text})"))?);
    let definition =
        Definition::bind(session, Tree::Value { expr, table: table.cloned(), ty: Type::RECORD })?;
    let mut printer = definition.printer(session, Style::shown(pretty));
    let mut texts = Vec::new();
    if let Tree::Value { expr, .. } = &definition.tree
        && let ExprKind::Row(exprs) = &expr.kind
    {
        texts.extend(printer.exprs(exprs)?.into_iter().map(finish));
    }
    Ok(with_line_breaks(&texts.join(", ")))
}

/// `pg_get_viewdef`, for a view's stored query and the names of its columns.
pub fn view_definition(session: &Session, text: &str, names: &[String], pretty: bool) -> Result<String> {
    let definition = Definition::bind(session, query_tree(text)?)?;
    Ok(definition.print(&mut definition.printer(session, Style::shown(pretty)), names)? + ";")
}

struct Printer<'a> {
    session: &'a Session,
    notes: &'a Notes,
    style: Style,
    /// The column that a new line starts in, unless it asks for another.
    indent: i32,
    /// The queries being printed, outermost first.
    levels: Vec<Level>,
    /// How many subqueries have been printed in expressions.
    subqueries: usize,
    constants: Constants,
    declared: Declared,
}

impl<'a> Printer<'a> {
    fn new(session: &'a Session, notes: &'a Notes, style: Style) -> Self {
        Self {
            session,
            notes,
            style,
            indent: 0,
            levels: Vec::new(),
            subqueries: 0,
            constants: Constants::new(),
            declared: Declared::new(),
        }
    }

    /// A new line that starts `shift` columns from the current indentation.
    fn line(&self, shift: i32) -> String {
        format!("{BREAK}{:1$}", "", (self.indent + shift).clamp(0, MAX_INDENT) as usize)
    }

    fn indented<T>(&mut self, shift: i32, print: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.indent += shift;
        let printed = print(self);
        self.indent -= shift;
        printed
    }
}

fn with_line_breaks(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, line) in text.split(BREAK).enumerate() {
        if at > 0 {
            out.truncate(out.trim_end_matches(' ').len());
            out.push('\n');
        }
        out.push_str(line);
    }
    out
}
