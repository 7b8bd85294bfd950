//! SET, RESET and SHOW.

use cohort_wire::Result;

use super::Parser;
use crate::ast::{Set, SetValue, StatementKind};

impl Parser<'_> {
    pub(super) fn set_statement(&mut self) -> Result<StatementKind> {
        if !self.at_assignment() && self.eat("constraints") {
            let names = if self.eat("all") { Vec::new() } else { self.list(Self::qualified_name)? };
            let deferred = self.expect_choice(&[("deferred", true), ("immediate", false)])?;
            return Ok(StatementKind::SetConstraints { names, deferred });
        }
        let scoped = !self.at_assignment() && !matches!(self.peek_at(1), "authorization" | "characteristics");
        let local = scoped && !self.eat("session") && self.eat("local");
        self.set(local).map(StatementKind::Set)
    }

    /// Whether the next word is a setting's name, whatever else it could mean.
    fn at_assignment(&self) -> bool {
        matches!(self.peek_at(1), "=" | "to" | "." | "from")
    }

    /// What follows `SET [LOCAL | SESSION]`.
    pub(super) fn set(&mut self, local: bool) -> Result<Set> {
        if !self.at_assignment() {
            if self.eat("transaction snapshot") {
                return self.string().map(Set::Snapshot);
            } else if self.eat("transaction") {
                return self.transaction_modes(true).map(Set::Transaction);
            } else if self.eat("session characteristics as transaction") {
                return Ok(Set::SessionCharacteristics { modes: self.transaction_modes(true)?, local });
            } else if let Some((name, value)) = self.special_setting()? {
                let value = value.map_or(SetValue::Default, |value| SetValue::List(vec![value]));
                return Ok(Set::Value { name: name.into(), value, local });
            }
        }
        let name = self.dotted_text()?;
        if self.eat("from current") {
            return Ok(Set::Value { name, value: SetValue::Current, local });
        }
        self.expect_any(&["to", "="])?;
        let value =
            if self.eat("default") { SetValue::Default } else { SetValue::List(self.list(Self::scalar)?) };
        Ok(Set::Value { name, value, local })
    }

    /// A form without `TO`: its setting, and its value unless that is the default.
    fn special_setting(&mut self) -> Result<Option<(&'static str, Option<String>)>> {
        self.refuse_any("SET", &["catalog"])?;
        let Some(name) = self.choose(&[
            ("time zone", "timezone"),
            ("names", "client_encoding"),
            ("schema", "search_path"),
            ("role", "role"),
            ("session authorization", "session_authorization"),
            ("xml option", "xmloption"),
        ]) else {
            return Ok(None);
        };
        let value = match (name, self.peek()) {
            ("client_encoding", "" | ";") => None,
            ("timezone" | "client_encoding" | "session_authorization", "default") | ("timezone", "local") => {
                self.advance();
                None
            }
            ("timezone", "interval") => Some(self.zone_interval()?),
            ("client_encoding" | "search_path", _) => Some(self.string()?),
            _ => Some(self.scalar()?),
        };
        Ok(Some((name, value)))
    }

    fn zone_interval(&mut self) -> Result<String> {
        self.advance();
        self.precision()?;
        let text = self.string()?;
        // The fields matter only as the unit of a bare number.
        let unit = self.choose(&[("hour to minute", " minutes"), ("hour", " hours")]);
        let unit = unit.filter(|_| text.trim().parse::<i32>().is_ok()).unwrap_or_default();
        Ok(format!("INTERVAL '{text}{unit}'"))
    }

    pub(super) fn reset(&mut self) -> Result<Set> {
        self.setting_or_all().map(Set::Reset)
    }

    /// A setting's name, or nothing for `ALL`.
    pub(super) fn setting_or_all(&mut self) -> Result<Option<String>> {
        let special = self.choose(&[
            ("all", None),
            ("time zone", Some("timezone")),
            ("transaction isolation level", Some("transaction_isolation")),
            ("session authorization", Some("session_authorization")),
        ]);
        match special {
            Some(name) => Ok(name.map(str::to_owned)),
            None => self.dotted_text().map(Some),
        }
    }
}
