//! Transaction control, prepared statements, cursors, locks and maintenance.

use cohort_wire::{Result, error};

use super::Parser;
use crate::ast::{
    DeclareCursor, Discard, FetchDirection, IsolationLevel, Maintenance, StatementKind, TableLockMode,
    Transaction, TransactionModes,
};

const ISOLATION_LEVELS: &[(&str, IsolationLevel)] = &[
    ("read uncommitted", IsolationLevel::ReadUncommitted),
    ("read committed", IsolationLevel::ReadCommitted),
    ("repeatable read", IsolationLevel::RepeatableRead),
    ("serializable", IsolationLevel::Serializable),
];

const LOCK_MODES: &[(&str, TableLockMode)] = &[
    ("access share mode", TableLockMode::AccessShare),
    ("row share mode", TableLockMode::RowShare),
    ("row exclusive mode", TableLockMode::RowExclusive),
    ("share update exclusive mode", TableLockMode::ShareUpdateExclusive),
    ("share mode", TableLockMode::Share),
    ("share row exclusive mode", TableLockMode::ShareRowExclusive),
    ("exclusive mode", TableLockMode::Exclusive),
    ("access exclusive mode", TableLockMode::AccessExclusive),
];

impl Parser<'_> {
    pub(super) fn transaction(&mut self) -> Result<Transaction> {
        let word = self.advance();
        match word {
            "savepoint" => return self.name().map(Transaction::Savepoint),
            "release" => return self.name_after_noise("savepoint").map(Transaction::Release),
            "commit" if self.eat("prepared") => return self.string().map(Transaction::CommitPrepared),
            "rollback" if self.eat("prepared") => return self.string().map(Transaction::RollbackPrepared),
            "start" => self.expect("transaction")?,
            _ => _ = self.eat_any(&["work", "transaction"]),
        }
        Ok(match word {
            "begin" | "start" => {
                Transaction::Begin { modes: self.transaction_modes(false)?, start: word == "start" }
            }
            "commit" | "end" => Transaction::Commit { chain: self.and_chain() },
            "rollback" if self.eat("to") => Transaction::RollbackTo(self.name_after_noise("savepoint")?),
            _ => Transaction::Rollback { chain: self.and_chain() },
        })
    }

    fn and_chain(&mut self) -> bool {
        !self.eat("and no chain") && self.eat("and chain")
    }

    /// Consumes an optional word, unless it is itself the name that must follow.
    fn skip_noise(&mut self, word: &str) {
        if self.token(1).is_label() {
            self.eat(word);
        }
    }

    fn name_after_noise(&mut self, word: &str) -> Result<String> {
        self.skip_noise(word);
        self.name()
    }

    pub(super) fn transaction_modes(&mut self, mut required: bool) -> Result<TransactionModes> {
        let mut modes = TransactionModes::default();
        loop {
            if self.eat("isolation level") {
                modes.isolation = Some(self.expect_choice(ISOLATION_LEVELS)?);
            } else if let Some(read_only) = self.choose(&[("read only", true), ("read write", false)]) {
                modes.read_only = Some(read_only);
            } else if let Some(deferrable) = self.choose(&[("deferrable", true), ("not deferrable", false)]) {
                modes.deferrable = Some(deferrable);
            } else {
                return if required { Err(self.unexpected()) } else { Ok(modes) };
            }
            required = self.eat(",");
        }
    }

    pub(super) fn prepare(&mut self) -> Result<StatementKind> {
        if self.token(1).is_string() && self.eat("transaction") {
            return Ok(StatementKind::Transaction(Transaction::Prepare(self.string()?)));
        }
        let (name, parameter_types) = (self.name()?, self.optional_paren_list(Self::type_name)?);
        self.expect("as")?;
        let statement = Box::new(self.statement(|p| p.data_statement(true))?);
        Ok(StatementKind::Prepare { name, parameter_types, statement })
    }

    pub(super) fn execute(&mut self) -> Result<StatementKind> {
        Ok(StatementKind::Execute { name: self.name()?, args: self.optional_paren_list(Self::expr)? })
    }

    pub(super) fn deallocate(&mut self) -> Result<StatementKind> {
        self.skip_noise("prepare");
        self.name_or("all").map(StatementKind::Deallocate)
    }

    pub(super) fn declare_cursor(&mut self) -> Result<StatementKind> {
        let name = self.name()?;
        let (mut binary, mut scroll) = (false, None);
        while !self.eat("cursor") {
            if let Some(wanted) = self.choose(&[("scroll", true), ("no scroll", false)]) {
                if scroll.replace(wanted) == Some(!wanted) {
                    return Err(error!(
                        INVALID_CURSOR_DEFINITION,
                        "cannot specify both SCROLL and NO SCROLL"
                    ));
                }
            } else {
                // Every cursor is insensitive.
                binary |=
                    self.expect_choice(&[("binary", true), ("insensitive", false), ("asensitive", false)])?;
            }
        }
        let hold = !self.eat("without hold") && self.eat("with hold");
        self.expect("for")?;
        let statement = self.statement(|p| p.query().map(StatementKind::Query))?;
        Ok(StatementKind::DeclareCursor(Box::new(DeclareCursor { name, binary, scroll, hold, statement })))
    }

    pub(super) fn fetch(&mut self, discard_rows: bool) -> Result<StatementKind> {
        use FetchDirection::{Absolute, Backward, Forward, Relative};
        let only_name = self.at_name() && matches!(self.peek_at(1), "" | ";");
        let steps =
            [("next", Forward(1)), ("prior", Backward(1)), ("first", Absolute(1)), ("last", Absolute(-1))];
        let direction = if only_name {
            Forward(1)
        } else if let Some(step) = self.choose(&steps) {
            step
        } else if self.eat("absolute") {
            Absolute(self.signed_integer()?.into())
        } else if self.eat("relative") {
            Relative(self.signed_integer()?.into())
        } else {
            let way = if !self.eat("forward") && self.eat("backward") { Backward } else { Forward };
            way(self.row_count()?)
        };
        self.eat_any(&["from", "in"]);
        Ok(StatementKind::Fetch { cursor: self.name()?, direction, discard_rows })
    }

    fn row_count(&mut self) -> Result<i64> {
        if self.at_signed_number() {
            return self.signed_integer().map(i64::from);
        }
        Ok(if self.eat("all") { FetchDirection::ALL } else { 1 })
    }

    pub(super) fn discard(&mut self) -> Result<StatementKind> {
        let what = self.expect_choice(&[
            ("all", Discard::All),
            ("plans", Discard::Plans),
            ("sequences", Discard::Sequences),
            ("temp", Discard::Temporary),
            ("temporary", Discard::Temporary),
        ]);
        what.map(StatementKind::Discard)
    }

    pub(super) fn lock(&mut self) -> Result<StatementKind> {
        self.eat("table");
        let tables = self.list(Self::relation)?;
        let mode =
            self.after("in", |p| p.expect_choice(LOCK_MODES))?.unwrap_or(TableLockMode::AccessExclusive);
        Ok(StatementKind::Lock { tables, mode, nowait: self.eat("nowait") })
    }

    pub(super) fn notify(&mut self) -> Result<StatementKind> {
        Ok(StatementKind::Notify {
            channel: self.name()?,
            payload: self.after(",", Self::string)?.unwrap_or_default(),
        })
    }

    pub(super) fn truncate(&mut self) -> Result<StatementKind> {
        self.eat("table");
        let tables = self.list(Self::relation)?;
        let restart_identity = !self.eat("continue identity") && self.eat("restart identity");
        Ok(StatementKind::Truncate { tables, restart_identity, cascade: self.cascade() })
    }

    /// VACUUM or ANALYZE, which take `words` as options without parentheses.
    pub(super) fn maintenance(&mut self, words: &[&str]) -> Result<Maintenance> {
        let options = self.options_or_words(words)?;
        let tables = match self.peek() {
            "" | ";" => Vec::new(),
            _ => self.list(|p| Ok((p.relation()?, p.optional_column_list()?)))?,
        };
        Ok(Maintenance { options, tables })
    }
}
