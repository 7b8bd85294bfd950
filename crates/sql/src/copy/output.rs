//! COPY TO: a query's rows, one message each. A table is copied as the query that selects its columns.

use std::cell::RefCell;

use cohort_storage::LockMode;
use cohort_syntax::ast::{self, Expr, ExprKind, FromItem, Ident, QualifiedName, StatementKind};
use cohort_types::{Type, Value, text};
use cohort_wire::{Result, error};

use super::binary::{NULL_LENGTH, SIGNATURE, TRAILER};
use super::column_positions;
use super::fields::CONTROL_LETTERS;
use super::options::{Format, Header, Options};
use crate::catalog::{Demand, Rights, Table};
use crate::plan::Plan;
use crate::session::Session;

pub(super) fn copy_table(
    session: &Session,
    name: &QualifiedName,
    columns: &[Ident],
    options: &Options<'_>,
) -> Result<u64> {
    session.catalog.check_schema(name)?;
    let table = session.catalog.open_table(
        &session.txn,
        name,
        LockMode::AccessShare,
        Demand::OnColumns(Rights::SELECT),
    )?;
    if table.is_view() {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot copy from view \"{}\"", table.name)
            .with_hint("Try the COPY (SELECT ...) TO variant."));
    }
    let item = |position: usize| {
        let kind = ExprKind::Column(vec![table.columns[position].name.clone()]);
        ast::SelectItem { expr: Expr { kind, offset: name.offset }, alias: None }
    };
    let select = ast::Select {
        items: column_positions(&table, columns)?.into_iter().map(item).collect(),
        from: vec![FromItem::Table { name: name.clone(), alias: None }],
        ..ast::Select::default()
    };
    let body = ast::QueryBody::Select(Box::new(select));
    let query = ast::Query {
        with: None,
        body,
        order_by: Vec::new(),
        limit: None,
        with_ties: false,
        skip: None,
        locking: Vec::new(),
    };
    copy_query(session, &StatementKind::Query(Box::new(query)), Some(&table), options)
}

/// `table` is the one that the query stands for, if any.
pub(super) fn copy_query(
    session: &Session,
    kind: &StatementKind,
    table: Option<&Table>,
    options: &Options<'_>,
) -> Result<u64> {
    let output = RefCell::new(Output {
        session,
        options,
        columns: Vec::new(),
        message: Vec::new(),
        field: Vec::new(),
    });
    let begin = |plan: &Plan| output.borrow_mut().begin(plan, table);
    let count = session.run_query(kind, begin, &mut |row| output.borrow_mut().row(row))?;
    output.into_inner().end()?;
    Ok(count)
}

struct Output<'a> {
    session: &'a Session,
    options: &'a Options<'a>,
    /// Each column's type, and whether it is always quoted.
    columns: Vec<(Type, bool)>,
    message: Vec<u8>,
    /// A value's text, before it is escaped.
    field: Vec<u8>,
}

impl Output<'_> {
    fn begin(&mut self, plan: &Plan, table: Option<&Table>) -> Result<()> {
        if !plan.returns_rows {
            return Err(error!(FEATURE_NOT_SUPPORTED, "COPY query must have a RETURNING clause"));
        }
        let names: Vec<_> = plan.columns.iter().map(|column| column.name.as_str()).collect();
        let forced = self.options.forced("force_quote", &names, table)?;
        let binary = self.options.format == Format::Binary;
        self.session.begin_copy_out(binary, names.len())?;
        if binary {
            // No flags and no extension. The header goes out with the first row.
            self.message = [SIGNATURE, &[0; 8]].concat();
        } else if self.options.header == Header::Present {
            self.columns = vec![(Type::TEXT, false); names.len()];
            self.row(&names.into_iter().map(Value::from).collect::<Vec<_>>())?;
        }
        self.columns = plan.columns.iter().map(|column| column.ty).zip(forced).collect();
        Ok(())
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        if self.options.format == Format::Binary {
            self.binary_row(values)?;
        } else {
            self.text_row(values)?;
        }
        self.session.write_copy_data(&self.options.encoding.encode(&self.message)?)?;
        self.message.clear();
        Ok(())
    }

    fn end(mut self) -> Result<()> {
        if self.options.format == Format::Binary {
            self.message.extend_from_slice(&TRAILER.to_be_bytes());
            self.session.write_copy_data(&self.message)?;
        }
        self.session.end_copy_out()
    }

    fn binary_row(&mut self, values: &[Value]) -> Result<()> {
        let out = &mut self.message;
        out.extend_from_slice(&(self.columns.len() as i16).to_be_bytes());
        for (&(ty, _), value) in self.columns.iter().zip(values) {
            out.extend_from_slice(&NULL_LENGTH.to_be_bytes());
            if !value.is_null() {
                let start = out.len();
                cohort_types::binary::send(out, ty, value, self.session)?;
                let length = (out.len() - start) as i32;
                out[start - size_of::<i32>()..start].copy_from_slice(&length.to_be_bytes());
            }
        }
        Ok(())
    }

    fn text_row(&mut self, values: &[Value]) -> Result<()> {
        let (out, field, options) = (&mut self.message, &mut self.field, self.options);
        for (number, (&(ty, forced), value)) in self.columns.iter().zip(values).enumerate() {
            if number > 0 {
                out.push(options.delimiter);
            }
            if value.is_null() {
                out.extend_from_slice(options.null.as_bytes());
                continue;
            }
            field.clear();
            text::write(field, ty, value, self.session)?;
            if options.format == Format::Text {
                escape(out, field, options.delimiter);
            } else if forced || needs_quotes(field, options, values.len() == 1) {
                quote(out, field, options);
            } else {
                out.extend_from_slice(field);
            }
        }
        out.push(b'\n');
        Ok(())
    }
}

/// Like `any`, but with no early exit, so that the compiler can test many bytes at a time.
#[inline]
fn contains(text: &[u8], wanted: impl Fn(u8) -> bool) -> bool {
    text.iter().fold(false, |found, &byte| found | wanted(byte))
}

fn escape(out: &mut Vec<u8>, text: &[u8], delimiter: u8) {
    if !contains(text, |byte| byte < b' ' || byte == b'\\' || byte == delimiter) {
        return out.extend_from_slice(text);
    }
    for &byte in text {
        match CONTROL_LETTERS.iter().find(|(_, control)| *control == byte) {
            Some(&(letter, _)) => out.extend_from_slice(&[b'\\', letter]),
            None if byte == b'\\' || byte == delimiter => out.extend_from_slice(&[b'\\', byte]),
            None => out.push(byte),
        }
    }
}

/// Whether the text would not read back without them. A line of just `\.` would stop some readers.
fn needs_quotes(text: &[u8], options: &Options<'_>, alone: bool) -> bool {
    let Options { delimiter, quote, null, .. } = *options;
    contains(text, |byte| byte == delimiter || byte == quote || byte == b'\n' || byte == b'\r')
        || text == null.as_bytes()
        || (alone && text == b"\\.")
}

fn quote(out: &mut Vec<u8>, text: &[u8], options: &Options<'_>) {
    out.push(options.quote);
    for &byte in text {
        if byte == options.quote || byte == options.escape {
            out.push(options.escape);
        }
        out.push(byte);
    }
    out.push(options.quote);
}
