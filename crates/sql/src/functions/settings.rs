//! The functions that concern the server's settings file.

use cohort_types::Type;
use cohort_wire::error;

use super::session::{SessionFunction, stable, volatile};
use crate::catalog::system::timestamp;

pub static FUNCTIONS: &[SessionFunction] = &[
    volatile(&["pg_reload_conf"], &[], Type::BOOL, |s, _| {
        if !s.is_superuser() {
            return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied for function pg_reload_conf"));
        }
        Ok(s.backend.request_reload.get().is_some_and(|request| request()).into())
    }),
    stable(&["pg_conf_load_time"], &[], Type::TIMESTAMPTZ, |s, _| {
        Ok(timestamp(s.settings.server().loaded_at()).into())
    }),
];
