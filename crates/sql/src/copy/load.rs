//! COPY FROM: from fields to stored rows.
//!
//! Each field goes straight into the encoded row, with no list of values in between, and a string
//! that fits its column is just copied. An error says where in the data it arose.

use std::rc::Rc;

use cohort_storage::{Intent, LockMode};
use cohort_syntax::ast::{Expr, Ident, QualifiedName};
use cohort_types::{CastContext, NO_TYPMOD, Value, apply_typmod, row, text, validate_utf8};
use cohort_wire::{Error, Result, error};

use super::fields::{Field, Fields};
use super::input::Input;
use super::lines::Lines;
use super::options::{Format, Header, Options, Verbosity};
use super::{binary, column_positions};
use crate::bind::Clause;
use crate::catalog::{Column, Demand, Rights, Table, TableKind};
use crate::engine_error::OrSql;
use crate::plan::RowExpr;
use crate::session::Session;
use crate::table::{Batch, Decoder, Writer, bind_default, clip};

/// How much of a row or a field an error quotes.
const MAX_QUOTED_BYTES: usize = 100;

pub(super) fn copy_from(
    session: &Session,
    name: &QualifiedName,
    columns: &[Ident],
    filter: Option<&Expr>,
    options: &Options<'_>,
) -> Result<u64> {
    session.catalog.check_schema(name)?;
    let table = session.catalog.open_table(
        &session.txn,
        name,
        LockMode::RowExclusive,
        Demand::OnColumns(Rights::INSERT),
    )?;
    if table.is_view() {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot copy to view \"{}\"", table.name));
    }
    session.catalog.require_columns(&table, Rights::INSERT, &column_positions(&table, columns)?)?;
    if table.kind != TableKind::Temporary {
        session.require_writable("COPY FROM")?;
    }
    let source = Source::new(session, &table, columns, options)?;
    let writer = Writer::new(session, &table)?;
    let mut sink = Sink::new(session, &table, &writer, filter)?;
    // This begins the command. Nothing is read, so the snapshot need not stay pinned.
    drop(session.txn.snapshot(Intent::Write).sql()?);
    session.begin_copy_in(options.format == Format::Binary, source.names.len())?;
    let input = &mut Input::new(session, options.encoding);
    if options.format == Format::Binary {
        source.load_binary(input, &mut sink)?;
    } else {
        source.load_text(input, &mut sink)?;
    }
    sink.flush()?;
    Ok(sink.count)
}

/// Adds `COPY t, line 3` and then `more`, unless the error already says where it is from.
#[cold]
fn locate(mut error: Error, table: &Table, line: u64, more: &str) -> Error {
    error.context.get_or_insert_with(|| format!("COPY {}, line {line}{more}", table.name));
    error
}

fn quoted(text: &str) -> String {
    format!(": \"{}\"", clip(text, MAX_QUOTED_BYTES))
}

/// How the data's fields make up a row.
struct Source<'a> {
    session: &'a Session,
    table: &'a Table,
    options: &'a Options<'a>,
    /// The column of each field.
    names: Vec<&'a str>,
    /// One for each column of the table.
    targets: Vec<Target<'a>>,
}

struct Target<'a> {
    column: &'a Column,
    /// Which field of the data is this column's.
    field: Option<usize>,
    default: Option<RowExpr>,
    force_null: bool,
    force_not_null: bool,
}

/// A field that is no value of its column's type.
struct Malformed<'a> {
    column: &'a str,
    text: &'a str,
    error: Error,
}

impl<'a> Source<'a> {
    fn new(
        session: &'a Session,
        table: &'a Table,
        listed: &[Ident],
        options: &'a Options<'a>,
    ) -> Result<Self> {
        let positions = column_positions(table, listed)?;
        let names: Vec<_> = positions.iter().map(|&position| table.columns[position].name.as_str()).collect();
        let force_not_null = options.forced("force_not_null", &names, Some(table))?;
        let force_null = options.forced("force_null", &names, Some(table))?;
        let target = |(position, column)| {
            let field = positions.iter().position(|&listed| listed == position);
            Ok(Target {
                column,
                field,
                default: bind_default(session, column)?,
                force_null: field.is_some_and(|field| force_null[field]),
                force_not_null: field.is_some_and(|field| force_not_null[field]),
            })
        };
        let targets = table.columns.iter().enumerate().map(target).collect::<Result<_>>()?;
        Ok(Self { session, table, options, names, targets })
    }

    fn load_text(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let (mut lines, mut fields, mut row) = (Lines::new(self.options), Fields::default(), Vec::new());
        let (mut header, mut skipped) = (self.options.header, 0);
        while let Some(range) =
            lines.next(input).map_err(|error| locate(error, self.table, lines.number, ""))?
        {
            let number = lines.number;
            let line =
                validate_utf8(input.taken(range)).map_err(|error| locate(error, self.table, number, ""))?;
            let outcome = match std::mem::replace(&mut header, Header::Absent) {
                Header::Present => Ok(()),
                Header::Match => self.match_header(line, &mut fields),
                Header::Absent => match self.encode_line(line, &mut fields, &mut row) {
                    Ok(None) => sink.push(&row, number),
                    Ok(Some(malformed)) => self.skip(malformed, number, &mut skipped),
                    Err(error) => Err(error),
                },
            };
            outcome.map_err(|error| locate(error, self.table, number, &quoted(line)))?;
        }
        if skipped > 0 && self.options.verbosity != Verbosity::Silent {
            let rows = if skipped == 1 { "row was" } else { "rows were" };
            self.session.notice(error!(
                SUCCESSFUL_COMPLETION,
                "{skipped} {rows} skipped due to data type incompatibility"
            ));
        }
        Ok(())
    }

    /// Replaces `row` with what the line stands for, unless one of its fields is malformed.
    #[inline]
    fn encode_line<'f>(
        &'f self,
        line: &'f str,
        fields: &'f mut Fields,
        row: &mut Vec<u8>,
    ) -> Result<Option<Malformed<'f>>> {
        let expected = self.names.len();
        fields.split(line, self.options, expected)?;
        if fields.count() > expected && !line.is_empty() {
            return Err(error!(BAD_COPY_FILE_FORMAT, "extra data after last expected column"));
        }
        let missing =
            || error!(BAD_COPY_FILE_FORMAT, "missing data for column \"{}\"", self.names[fields.count()]);
        row.clear();
        let mut writer = self.table.layout().writer(row);
        for target in &self.targets {
            let field = match target.field {
                Some(number) => fields.get(line, number).ok_or_else(missing)?,
                None => Field::Default,
            };
            let text = match field {
                Field::Text(text) if !(target.force_null && text == self.options.null) => text,
                Field::Null if target.force_not_null => self.options.null,
                Field::Null | Field::Text(_) => {
                    writer.field(row::Field::Null);
                    continue;
                }
                Field::Default => {
                    writer.value(&self.default(target)?)?;
                    continue;
                }
            };
            let column = target.column;
            if !writer.text_form(text, column.typmod) {
                match text::parse_with_typmod(
                    column.ty,
                    column.typmod,
                    CastContext::Assignment,
                    text,
                    self.session,
                ) {
                    Ok(value) => writer.value(&value)?,
                    Err(error) => return Ok(Some(Malformed { column: &column.name, text, error })),
                }
            }
        }
        Ok(None)
    }

    fn default(&self, target: &Target<'_>) -> Result<Value> {
        match &target.default {
            Some(default) => default.eval(self.session, &[]),
            None if target.field.is_none() => Ok(Value::Null),
            None => Err(error!(BAD_COPY_FILE_FORMAT, "unexpected default marker in COPY data")
                .with_detail(format!("Column \"{}\" has no default value.", target.column.name))),
        }
    }

    /// Passes over a row with a malformed field if `ON_ERROR` allows, and otherwise fails.
    #[cold]
    fn skip(
        &self,
        Malformed { column, text, error }: Malformed<'_>,
        line: u64,
        skipped: &mut u64,
    ) -> Result<()> {
        *skipped += 1;
        let error = match self.options.tolerance {
            None => error,
            Some(limit) if *skipped > limit => {
                error!(
                    INVALID_TEXT_REPRESENTATION,
                    "skipped more than REJECT_LIMIT ({limit}) rows due to data type incompatibility"
                )
            }
            Some(_) => {
                if self.options.verbosity == Verbosity::EachRow {
                    let place = format!("at line {line} for column \"{column}\"{}", quoted(text));
                    self.session.notice(error!(
                        SUCCESSFUL_COMPLETION,
                        "skipping row due to data type incompatibility {place}"
                    ));
                }
                return Ok(());
            }
        };
        Err(locate(error, self.table, line, &format!(", column {column}{}", quoted(text))))
    }

    fn match_header(&self, line: &str, fields: &mut Fields) -> Result<()> {
        /// Far more than any table has, so that the count in the message is right.
        const MAX_COUNTED: usize = 100_000;
        fields.split(line, self.options, MAX_COUNTED)?;
        let (count, expected) = (fields.count(), self.names.len());
        if count != expected {
            return Err(error!(
                BAD_COPY_FILE_FORMAT,
                "wrong number of fields in header line: got {count}, expected {expected}"
            ));
        }
        for (number, name) in self.names.iter().enumerate() {
            let got = match fields.get(line, number) {
                Some(Field::Text(text)) if text == *name => continue,
                Some(Field::Text(text)) => format!("\"{text}\""),
                _ => format!("null value (\"{}\")", self.options.null),
            };
            let number = number + 1;
            return Err(error!(
                BAD_COPY_FILE_FORMAT,
                "column name mismatch in header line field {number}: got {got}, expected \"{name}\""
            ));
        }
        Ok(())
    }

    fn load_binary(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<()> {
        binary::read_header(input)?;
        let (mut fields, mut row) = (Vec::new(), Vec::new());
        for line in 1.. {
            let in_row = |error| locate(error, self.table, line, "");
            let Some(range) = binary::read_row(input, self.names.len(), &mut fields).map_err(in_row)? else {
                break;
            };
            let data = input.taken(range);
            row.clear();
            let mut writer = self.table.layout().writer(&mut row);
            for target @ Target { column, .. } in &self.targets {
                let value = match target.field.map(|number| fields[number].clone()) {
                    None => self.default(target).map_err(in_row)?,
                    Some(None) => Value::Null,
                    Some(Some(range)) => cohort_types::binary::receive(column.ty, &data[range], self.session)
                        .and_then(|value| fit(value, column))
                        .map_err(|error| {
                            locate(error, self.table, line, &format!(", column {}", column.name))
                        })?,
                };
                writer.value(&value).map_err(in_row)?;
            }
            sink.push(&row, line).map_err(in_row)?;
        }
        Ok(())
    }
}

#[inline]
fn fit(value: Value, column: &Column) -> Result<Value> {
    if column.typmod == NO_TYPMOD {
        Ok(value)
    } else {
        apply_typmod(value, column.ty, column.typmod, CastContext::Assignment)
    }
}

/// Filters encoded rows and stores them in batches.
struct Sink<'a> {
    session: &'a Session,
    table: &'a Table,
    /// The WHERE clause, with room for the columns that it reads.
    filter: Option<(RowExpr, Decoder, Vec<Value>)>,
    batch: Batch<'a>,
    /// The line of each row in the batch. A duplicate key shows only when the batch is stored.
    lines: Vec<u64>,
    count: u64,
}

impl<'a> Sink<'a> {
    fn new(
        session: &'a Session,
        table: &'a Rc<Table>,
        writer: &'a Writer,
        filter: Option<&Expr>,
    ) -> Result<Self> {
        let filter =
            filter.map(|filter| RowExpr::value(session, table, filter, Clause::CopyWhere)).transpose()?;
        let filter = filter.map(|filter| {
            let decoder = Decoder::in_place(table, filter.columns());
            (filter, decoder, vec![Value::Null; table.columns.len()])
        });
        Ok(Self { session, table, filter, batch: writer.batch(), lines: Vec::new(), count: 0 })
    }

    #[inline]
    fn push(&mut self, row: &[u8], line: u64) -> Result<()> {
        self.session.txn.tick().sql()?;
        if let Some((filter, decoder, values)) = &mut self.filter {
            decoder.decode(&self.session.txn, row, values)?;
            if !filter.eval(self.session, values)?.as_bool() {
                return Ok(());
            }
        }
        self.batch.push_encoded(self.session, row)?;
        self.lines.push(line);
        if self.batch.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if let Err(error) = self.batch.finish(self.session) {
            let line = self.batch.failed_row().map_or(self.lines.last(), |place| self.lines.get(place));
            return Err(locate(error, self.table, line.copied().unwrap_or(0), ""));
        }
        self.count += self.lines.len() as u64;
        self.lines.clear();
        Ok(())
    }
}
