//! Sequences, and the options that identity columns share with them.

use cohort_wire::Result;

use super::{Parser, set_once};
use crate::ast::{Ddl, Persistence, SequenceOptions, SequenceOwner, SequenceValue};

impl Parser<'_> {
    pub(super) fn create_sequence(&mut self, persistence: Persistence) -> Result<Ddl> {
        self.advance();
        let if_not_exists = self.eat("if not exists");
        let name = self.qualified_name()?;
        Ok(Ddl::CreateSequence { name, persistence, if_not_exists, options: *self.sequence_options(false)? })
    }

    pub(super) fn sequence_options(&mut self, at_least_one: bool) -> Result<Box<SequenceOptions>> {
        let mut options = Box::default();
        if at_least_one && !self.sequence_option(&mut options)? {
            return Err(self.unexpected());
        }
        while self.sequence_option(&mut options)? {}
        Ok(options)
    }

    /// Reads one option, if one is there.
    pub(super) fn sequence_option(&mut self, options: &mut SequenceOptions) -> Result<bool> {
        let offset = self.offset();
        self.refuse_any("the sequence option", &["logged", "unlogged"])?;
        if self.eat("as") {
            set_once(&mut options.data_type, self.type_name()?, offset)?;
        } else if self.eat_any(&["increment by", "increment"]) {
            set_once(&mut options.increment, self.bigint()?, offset)?;
        } else if self.eat_any(&["start with", "start"]) {
            set_once(&mut options.start, self.bigint()?, offset)?;
        } else if self.eat("cache") {
            set_once(&mut options.cache, self.bigint()?, offset)?;
        } else if let Some(given) = self.choose(&[("minvalue", true), ("no minvalue", false)]) {
            set_once(&mut options.min, self.sequence_value(given)?, offset)?;
        } else if let Some(given) = self.choose(&[("maxvalue", true), ("no maxvalue", false)]) {
            set_once(&mut options.max, self.sequence_value(given)?, offset)?;
        } else if self.eat("restart") {
            let given = self.eat("with") || self.at_signed_number();
            set_once(&mut options.restart, self.sequence_value(given)?, offset)?;
        } else if let Some(cycle) = self.choose(&[("cycle", true), ("no cycle", false)]) {
            set_once(&mut options.cycle, cycle, offset)?;
        } else if self.eat("owned by") {
            set_once(&mut options.owned_by, self.sequence_owner()?, offset)?;
        } else if self.eat("sequence name") {
            set_once(&mut options.name, self.qualified_name()?, offset)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn sequence_value(&mut self, given: bool) -> Result<SequenceValue> {
        if given { self.bigint().map(SequenceValue::Given) } else { Ok(SequenceValue::Default) }
    }

    fn sequence_owner(&mut self) -> Result<SequenceOwner> {
        if self.peek_at(1) != "." && self.eat("none") {
            return Ok(SequenceOwner::None);
        }
        let (table, column) = self.table_and_column("invalid OWNED BY option")?;
        Ok(SequenceOwner::Column { table, column })
    }
}
