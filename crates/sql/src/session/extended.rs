//! The extended query protocol: Parse makes a prepared statement, Bind makes a portal of that, and
//! Execute runs the portal.

use std::rc::Rc;

use cohort_types::{Type, Value, binary, text, validate_utf8};
use cohort_wire::backend::{self as wire, Signal};
use cohort_wire::frontend::{Bind, Parse, Target};
use cohort_wire::{Error, Format, Formats, Result, SqlState, error};

use super::Session;
use super::command::Command;
use super::portal::{Lifetime, Portal};

pub struct Prepared {
    pub command: Rc<Command>,
    /// The text of the PREPARE that made it, if one did.
    pub source: Option<Box<str>>,
    pub time: i64,
}

fn no_statement(name: &str) -> Error {
    if name.is_empty() {
        return error!(INVALID_SQL_STATEMENT_NAME, "unnamed prepared statement does not exist");
    }
    error!(INVALID_SQL_STATEMENT_NAME, "prepared statement \"{name}\" does not exist")
        .with_routine("FetchPreparedStatement")
}

fn no_portal(name: &str) -> Error {
    error!(INVALID_CURSOR_NAME, "portal \"{name}\" does not exist")
}

impl Session {
    fn parameter_type(&self, oid: u32) -> Result<Type> {
        if let Some(builtin) = if oid == 0 { Some(Type::UNKNOWN) } else { Type::from_oid(oid) } {
            return Ok(builtin);
        }
        self.catalog.refresh(&self.txn)?;
        let declared = self.catalog.type_of(oid);
        declared.ok_or_else(|| Error::unsupported(format_args!("a parameter of the type with OID {oid}")))
    }

    pub(super) fn parse(&self, message: &Parse<'_>) -> Result<()> {
        self.show_text(message.sql);
        if message.name.is_empty() {
            self.statements.borrow_mut().remove("");
        }
        let types = message.types().map(|oid| self.parameter_type(oid)).collect::<Result<Vec<_>>>()?;
        let command = self.prepare(message.sql, &types);
        if !command.as_ref().is_ok_and(|command| !command.has_long_names) {
            self.report_long_names(message.sql);
        }
        self.store_statement(message.name, command?, None)?;
        self.signal(Signal::ParseComplete);
        Ok(())
    }

    pub(super) fn store_statement(
        &self,
        name: &str,
        command: Rc<Command>,
        source: Option<&str>,
    ) -> Result<()> {
        let mut statements = self.statements.borrow_mut();
        if statements.get(name).is_some() {
            return Err(error!(DUPLICATE_PREPARED_STATEMENT, "prepared statement \"{name}\" already exists"));
        }
        if !name.is_empty() {
            statements.check_room("prepared statements", super::named::MAX_STATEMENTS)?;
        }
        let time = self.timing.statement_start.get();
        statements.insert(name, Prepared { command, source: source.map(Box::from), time });
        Ok(())
    }

    pub(super) fn deallocate(&self, name: &str) -> Result<()> {
        self.statements.borrow_mut().remove(name).map(drop).ok_or_else(|| no_statement(name))
    }

    fn statement(&self, name: &str) -> Result<Rc<Command>> {
        self.statements.borrow().get(name).map(|it| Rc::clone(&it.command)).ok_or_else(|| no_statement(name))
    }

    /// A prepared statement, valid and with its tables locked.
    #[inline]
    pub(super) fn valid_statement(&self, name: &str) -> Result<Rc<Command>> {
        self.make_valid(name, self.statement(name)?)
    }

    #[inline]
    fn make_valid(&self, name: &str, command: Rc<Command>) -> Result<Rc<Command>> {
        let Some(fresh) = self.revalidate(&command)? else { return Ok(command) };
        if let Some(prepared) = self.statements.borrow_mut().get_mut(name) {
            prepared.command = Rc::clone(&fresh);
        }
        Ok(fresh)
    }

    pub(super) fn bind(&self, message: &Bind<'_>) -> Result<()> {
        let command = self.statement(message.statement)?;
        self.show_bound(&command);
        let command = self.make_valid(message.statement, command)?;
        let (given, wanted) = (message.parameter_count, command.parameter_types.len());
        if given != wanted {
            let name = message.statement;
            return Err(error!(
                PROTOCOL_VIOLATION,
                "bind message supplies {given} parameters, but prepared statement \"{name}\" requires {wanted}"
            ));
        }
        if !message.portal.is_empty() {
            self.check_portal_name(message.portal)?;
        }
        let mut values = self.spare_values.take();
        for ((format, bytes), &ty) in message.parameters().zip(&command.parameter_types) {
            let value = self.parameter(ty, format, bytes);
            values.push(value.map_err(|error| blame_parameter(error, message.portal, values.len() + 1))?);
        }
        let formats = match &command.result {
            Some(result) => message.result_formats(result.types.len())?,
            None => Formats::TEXT,
        };
        let portal = Portal::open(self, command, values, formats)?;
        self.portals.borrow_mut().insert(message.portal, portal);
        self.signal(Signal::BindComplete);
        Ok(())
    }

    #[inline]
    fn parameter(&self, ty: Type, format: Format, bytes: Option<&[u8]>) -> Result<Value> {
        match (bytes, format) {
            (None, _) => Ok(Value::Null),
            (Some(bytes), Format::Text) => text::parse(ty, validate_utf8(bytes)?, self),
            (Some(bytes), Format::Binary) => binary::receive(ty, bytes, self),
        }
    }

    pub(super) fn describe(&self, target: Target<'_>) -> Result<()> {
        match target {
            Target::Statement(name) => {
                let mut command = self.statement(name)?;
                if command.result.is_some() {
                    command = self.valid_statement(name)?;
                }
                wire::parameter_description(
                    &mut self.out(),
                    command.parameter_types.iter().map(|ty| ty.oid()),
                );
                self.describe_result(&command, &Formats::TEXT)
            }
            Target::Portal(name) => {
                let portals = self.portals.borrow();
                let portal = portals.get(name).ok_or_else(|| no_portal(name))?;
                self.describe_result(&portal.command, &portal.formats)
            }
        }
    }

    #[inline]
    fn describe_result(&self, command: &Command, formats: &Formats) -> Result<()> {
        if let Some(result) = &command.result {
            self.require_healthy()?;
            result.description.write(&mut self.out(), formats);
        } else {
            self.signal(Signal::NoData);
        }
        Ok(())
    }

    pub(super) fn execute(&self, name: &str, limit: Option<u64>) -> Result<()> {
        self.admit(&self.portals.borrow().get(name).ok_or_else(|| no_portal(name))?.command)?;
        // The portal leaves the table while it runs, since its statement may close all that are there.
        let mut portal = self.portals.borrow_mut().remove(name).ok_or_else(|| no_portal(name))?;
        let command = Rc::clone(&portal.command);
        self.show_executed(&command);
        self.log_statement("execute", &command.sql, || self.effect_of_command(&command));
        let outcome = portal.execute(self, name, limit);
        if self.in_transaction() || portal.lifetime == Lifetime::Session {
            self.portals.borrow_mut().insert(name, portal);
        }
        let outcome = outcome?;
        self.after_execute()?;
        match outcome {
            Some(completion) => self.complete(completion),
            None => self.signal(Signal::PortalSuspended),
        }
        self.log_if_slow("execute", &command.sql);
        self.end_statement();
        Ok(())
    }

    pub(super) fn close_target(&self, target: Target<'_>) {
        match target {
            Target::Statement(name) => drop(self.statements.borrow_mut().remove(name)),
            Target::Portal(name) => drop(self.portals.borrow_mut().remove(name)),
        }
        self.signal(Signal::CloseComplete);
    }
}

#[cold]
fn blame_parameter(mut error: Error, portal: &str, number: usize) -> Error {
    if error.code == SqlState::INVALID_BINARY_REPRESENTATION
        && error.message == "incorrect binary data format"
    {
        error.message = format!("incorrect binary data format in bind parameter {number}");
    }
    error.with_context(match portal {
        "" => format!("unnamed portal parameter ${number}"),
        name => format!("portal \"{name}\" parameter ${number}"),
    })
}
