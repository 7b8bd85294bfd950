//! The functions that read, change and reload settings.

use cohort_storage::timestamp;
use cohort_types::{Type, Value};
use cohort_wire::{Result, SqlState, error};

use super::definition::{SessionFunction, lenient, stable, volatile};
use super::require_superuser;
use crate::session::Session;

const BOOL: Type = Type::BOOL;
const TEXT: Type = Type::TEXT;

pub static FUNCTIONS: &[SessionFunction] = &[
    stable(&["current_setting"], &[TEXT], TEXT, current_setting),
    stable(&["current_setting"], &[TEXT, BOOL], TEXT, current_setting),
    lenient(volatile(&["set_config"], &[TEXT, TEXT, BOOL], TEXT, set_config)),
    volatile(&["pg_reload_conf"], &[], BOOL, |s, _| {
        require_superuser(s, "pg_reload_conf")?;
        Ok(s.backend.request_reload.get().is_some_and(|request| request()).into())
    }),
    stable(&["pg_conf_load_time"], &[], Type::TIMESTAMPTZ, |s, _| {
        Ok(timestamp(s.settings.server().loaded_at()).into())
    }),
];

fn current_setting(session: &Session, args: &[Value]) -> Result<Value> {
    match session.examine(args[0].as_str()) {
        Err(error) if error.code == SqlState::UNDEFINED_OBJECT && args.get(1).is_some_and(Value::as_bool) => {
            Ok(Value::Null)
        }
        shown => shown.map(Value::from),
    }
}

fn set_config(session: &Session, args: &[Value]) -> Result<Value> {
    if args[0].is_null() {
        return Err(error!(NULL_VALUE_NOT_ALLOWED, "SET requires parameter name"));
    }
    let value = (!args[1].is_null()).then(|| args[1].as_str());
    session.set_config(args[0].as_str(), value, args[2].as_bool()).map(Value::from)
}
