//! Hands each message to its protocol, and deals with the errors that come back.

use cohort_storage::memory;
use cohort_wire::backend::Severity;
use cohort_wire::frontend::{Message, Target};
use cohort_wire::{Error, Result, SqlState};

use super::Session;
use crate::engine_error::OrSql;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The client has said goodbye.
    Close,
}

/// Whether the error ends the session, and not just the statement.
pub fn is_fatal(error: &Error) -> bool {
    [SqlState::ADMIN_SHUTDOWN, SqlState::TRANSACTION_TIMEOUT, SqlState::CONNECTION_FAILURE]
        .contains(&error.code)
}

impl Session {
    /// Acts on one whole message. An error is one that ends the session: it has not been reported.
    pub fn handle(&self, frame: &[u8]) -> Result<Flow> {
        let tag = frame.first().copied();
        match tag {
            Some(b'X') => return Ok(Flow::Close),
            Some(b'S') => self.skipping.set(false),
            _ if self.skipping.get() => return Ok(Flow::Continue),
            _ => {}
        }
        memory::start_message().sql()?;
        self.set_handling(true);
        // These are answered with ReadyForQuery, come what may.
        let ends_exchange = matches!(tag, Some(b'Q' | b'S' | b'F'));
        let message = Message::decode(frame);
        let handled = match &message {
            Ok(message) => self.dispatch(message),
            Err(error) => Err(error.clone()),
        };
        if let Err(error) = handled {
            if is_fatal(&error) {
                return Err(error);
            }
            self.report(&error, message.as_ref().ok());
            self.skipping.set(!ends_exchange);
        }
        if ends_exchange {
            self.end_statement();
            self.ready_for_query();
        }
        self.set_handling(false);
        Ok(Flow::Continue)
    }

    fn dispatch(&self, message: &Message<'_>) -> Result<()> {
        if let Message::Parse(_)
        | Message::Bind(_)
        | Message::Describe(_)
        | Message::Execute { .. }
        | Message::Query(_) = message
        {
            self.follow_reload();
            self.start_statement();
            self.txn.tick().sql()?;
        }
        match message {
            Message::Query(sql) => self.simple_query(sql)?,
            Message::Parse(parse) => self.parse(parse)?,
            Message::Bind(bind) => self.bind(bind)?,
            Message::Describe(target) => self.describe(*target)?,
            Message::Execute { portal, limit } => self.execute(portal, *limit)?,
            Message::Close(target) => self.close_target(*target),
            Message::Sync => self.commit_implicit()?,
            Message::Flush => self.mark_output_due(),
            Message::FunctionCall => return Err(Error::unsupported("the function call protocol")),
            // A client goes on sending data until it hears that its COPY has failed.
            Message::CopyData(_) | Message::CopyDone | Message::CopyFail(_) | Message::Terminate => {}
        }
        Ok(())
    }

    #[cold]
    fn report(&self, error: &Error, cause: Option<&Message<'_>>) {
        let statement = |name| self.statements.borrow().get(name).map(|it| it.command.clone());
        let command = match cause {
            Some(Message::Bind(bind)) => statement(bind.statement),
            Some(Message::Describe(Target::Statement(name))) => statement(name),
            Some(Message::Execute { portal, .. }) => {
                self.portals.borrow().get(portal).map(|it| it.command.clone())
            }
            _ => None,
        };
        let sql = match cause {
            Some(Message::Query(sql)) => sql,
            Some(Message::Parse(parse)) => parse.sql,
            _ => command.as_ref().map_or("", |command| &command.sql),
        };
        // Whatever fails at Sync may quote a parameter of an earlier message.
        let has_parameters = match cause {
            Some(Message::Query(_) | Message::Parse(_)) => false,
            _ => command.as_ref().is_none_or(|command| !command.parameter_types.is_empty()),
        };
        self.log_error(error, sql, has_parameters);
        self.count_error(error);
        if error.code == SqlState::QUERY_CANCELED {
            self.txn.clear_cancel();
        }
        self.shrink_output();
        // The rollback comes first: output can leave while it runs, and the client may act on the error.
        self.fail();
        self.end_statement();
        self.write_diagnostic(Severity::Error, error, sql);
    }
}
