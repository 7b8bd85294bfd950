//! The functions that concern the server's settings file.

use cohort_storage::timestamp;
use cohort_types::Type;

use super::require_superuser;
use super::session::{SessionFunction, stable, volatile};

pub static FUNCTIONS: &[SessionFunction] = &[
    volatile(&["pg_reload_conf"], &[], Type::BOOL, |s, _| {
        require_superuser(s, "pg_reload_conf")?;
        Ok(s.backend.request_reload.get().is_some_and(|request| request()).into())
    }),
    stable(&["pg_conf_load_time"], &[], Type::TIMESTAMPTZ, |s, _| {
        Ok(timestamp(s.settings.server().loaded_at()).into())
    }),
];
