//! Prints a result as a table, as records or as CSV, in bounded memory.
//!
//! ```text
//!  id | note        -[ RECORD 1 ]-        id,note
//! ----+------       id   | 1              1,"two
//!   1 | two  +      note | two            lines"
//!     | lines            | lines          2,
//!   2 | ∅
//! ```
//!
//! Only a table holds rows back, to measure its columns. Past a limit it prints what it has, and from then
//! on its columns can only widen.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::connection::Row;

const HELD_BYTES: usize = 16 << 20;
/// A wider value sticks out of its column, so that it does not pad every other row.
const WIDEST_COLUMN: usize = 1000;
const NULL: &str = "∅";

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub csv: bool,
    pub expanded: bool,
    /// Without headings and the row count.
    pub bare: bool,
}

pub struct Column {
    pub name: String,
    pub is_number: bool,
}

pub struct Table {
    style: Style,
    columns: Vec<Column>,
    widths: Vec<usize>,
    held: Vec<Vec<String>>,
    held_bytes: usize,
    rows: usize,
    needs_heading: bool,
}

impl Table {
    pub fn new(mut columns: Vec<Column>, style: Style) -> Self {
        if !style.csv {
            columns.iter_mut().for_each(|it| it.name = printable(&it.name).into_owned());
        }
        let widths = columns.iter().map(|it| if style.bare { 0 } else { width(&it.name) }).collect();
        Self { style, columns, widths, held: Vec::new(), held_bytes: 0, rows: 0, needs_heading: !style.bare }
    }

    pub fn push(&mut self, row: &Row, out: &mut impl Write) -> io::Result<()> {
        self.rows += 1;
        if self.style.csv {
            self.heading(out)?;
            return csv_line(row.iter().map(Option::as_deref), out);
        }
        let cells: Vec<_> =
            row.iter().map(|it| printable(it.as_deref().unwrap_or(NULL)).into_owned()).collect();
        if self.style.expanded {
            return self.record(&cells, out);
        }
        for (widest, cell) in self.widths.iter_mut().zip(&cells) {
            *widest = width(cell).min(WIDEST_COLUMN).max(*widest);
            self.held_bytes += cell.len() + 2 * size_of::<String>();
        }
        self.held_bytes += size_of::<Row>();
        self.held.push(cells);
        if self.held_bytes > HELD_BYTES { self.release(out) } else { Ok(()) }
    }

    pub fn finish(mut self, out: &mut impl Write) -> io::Result<()> {
        self.release(out)?;
        if self.style.csv || self.style.bare {
            return Ok(());
        }
        writeln!(out, "({} row{})\n", self.rows, if self.rows == 1 { "" } else { "s" })
    }

    fn release(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.heading(out)?;
        self.held_bytes = 0;
        std::mem::take(&mut self.held).iter().try_for_each(|cells| self.lines(cells, out))
    }

    fn heading(&mut self, out: &mut impl Write) -> io::Result<()> {
        if !std::mem::take(&mut self.needs_heading) {
            Ok(())
        } else if self.style.csv {
            csv_line(self.columns.iter().map(|it| Some(it.name.as_str())), out)
        } else if self.style.expanded {
            Ok(())
        } else {
            self.lines(&self.columns.iter().map(|it| it.name.clone()).collect::<Vec<_>>(), out)?;
            writeln!(out, "{}", self.widths.iter().map(|it| "-".repeat(it + 2)).collect::<Vec<_>>().join("+"))
        }
    }

    /// One row. A `+` follows each line of a value that has another.
    fn lines(&self, cells: &[String], out: &mut impl Write) -> io::Result<()> {
        let mut cells: Vec<_> = cells.iter().map(|cell| cell.split('\n').peekable()).collect();
        while cells.iter_mut().any(|cell| cell.peek().is_some()) {
            for (at, ((cell, column), width)) in
                cells.iter_mut().zip(&self.columns).zip(&self.widths).enumerate()
            {
                let text = cell.next().unwrap_or("");
                let gap = width.saturating_sub(text.width());
                let (left, right) = if column.is_number { (gap, 0) } else { (0, gap) };
                write!(out, "{}{:left$}{text}", if at == 0 { " " } else { "| " }, "")?;
                match cell.peek() {
                    Some(_) => write!(out, "{:right$}+", "")?,
                    None if at + 1 < self.columns.len() => write!(out, "{:right$} ", "")?,
                    None => {}
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn record(&self, cells: &[String], out: &mut impl Write) -> io::Result<()> {
        if !self.style.bare {
            writeln!(out, "-[ RECORD {} ]-", self.rows)?;
        } else if self.rows > 1 {
            writeln!(out)?;
        }
        let names = self.columns.iter().map(|it| it.name.width()).max().unwrap_or(0).min(WIDEST_COLUMN);
        for (column, cell) in self.columns.iter().zip(cells) {
            let mut name = column.name.as_str();
            for line in cell.split('\n') {
                writeln!(out, "{name}{:1$} | {line}", "", names.saturating_sub(name.width()))?;
                name = "";
            }
        }
        Ok(())
    }
}

fn width(cell: &str) -> usize {
    cell.split('\n').map(UnicodeWidthStr::width).max().unwrap_or(0)
}

/// As COPY writes it: NULL is nothing, and the empty string is `""`.
fn csv_line<'a>(values: impl Iterator<Item = Option<&'a str>>, out: &mut impl Write) -> io::Result<()> {
    for (at, value) in values.enumerate() {
        out.write_all(if at == 0 { b"" } else { b"," })?;
        match value {
            Some(text) if matches!(text, "" | "\\.") || text.contains([',', '"', '\n', '\r']) => {
                write!(out, "\"{}\"", text.replace('"', "\"\""))?;
            }
            text => out.write_all(text.unwrap_or("").as_bytes())?,
        }
    }
    writeln!(out)
}

/// The text with an escape for each character that a terminal would obey, except the newline.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_command = |it: char| {
        it.is_control() && it != '\n' || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_command) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_command(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(style: Style) -> Table {
        let column = |name: &str| Column { name: name.into(), is_number: name == "n" };
        Table::new(vec![column("text"), column("n")], style)
    }

    fn printed(style: Style) -> String {
        let (mut table, mut out) = (table(style), Vec::new());
        for row in [[Some("日本語"), Some("007")], [Some("a,\n\"\x1b"), None], [Some(""), Some("1")]] {
            table.push(&row.map(|it| it.map(String::from)).into(), &mut out).unwrap();
        }
        table.finish(&mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn each_style_keeps_awkward_values_apart() {
        let aligned = [
            " text    |   n",
            "---------+-----",
            " 日本語  | 007",
            " a,     +|   ∅",
            " \"\\u{1b} |    ",
            "         |   1",
            "(3 rows)\n\n",
        ];
        assert_eq!(printed(Style::default()), aligned.join("\n"));
        let csv = printed(Style { csv: true, ..Style::default() });
        assert_eq!(csv, "text,n\n日本語,007\n\"a,\n\"\"\x1b\",\n\"\",1\n");
        let records = printed(Style { expanded: true, ..Style::default() });
        assert!(records.contains("-[ RECORD 2 ]-\ntext | a,\n     | \"\\u{1b}\nn    | ∅\n"), "{records}");
    }

    #[test]
    fn a_large_table_is_printed_as_it_comes() {
        let (mut table, mut out) = (table(Style::default()), Vec::new());
        let row = vec![Some("x".repeat(HELD_BYTES / 4)), None];
        (0..5).for_each(|_| table.push(&row, &mut out).unwrap());
        assert_eq!((table.held.len(), out.len() / HELD_BYTES), (1, 1));
    }
}
