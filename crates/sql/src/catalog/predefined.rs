//! The roles that every server has, under PostgreSQL's OIDs.

use super::{FIRST_ROLE, Membership, Oid, Role};

pub const MONITOR: Oid = 3373;
pub const READ_ALL_SETTINGS: Oid = 3374;
pub const READ_ALL_STATS: Oid = 3375;
pub const SIGNAL_BACKEND: Oid = 4200;
pub const CHECKPOINT: Oid = 4544;
/// Its one member is whoever owns the current database.
pub const DATABASE_OWNER: Oid = 6171;
pub const READ_ALL_DATA: Oid = 6181;
pub const WRITE_ALL_DATA: Oid = 6182;
pub const MAINTAIN: Oid = 6337;

const NAMES: [(Oid, &str); 9] = [
    (MONITOR, "pg_monitor"),
    (READ_ALL_SETTINGS, "pg_read_all_settings"),
    (READ_ALL_STATS, "pg_read_all_stats"),
    (SIGNAL_BACKEND, "pg_signal_backend"),
    (CHECKPOINT, "pg_checkpoint"),
    (DATABASE_OWNER, "pg_database_owner"),
    (READ_ALL_DATA, "pg_read_all_data"),
    (WRITE_ALL_DATA, "pg_write_all_data"),
    (MAINTAIN, "pg_maintain"),
];

/// Whether the role can never be dropped.
pub fn is_pinned(role: Oid) -> bool {
    role == FIRST_ROLE || NAMES.iter().any(|&(oid, _)| oid == role)
}

pub fn roles() -> impl Iterator<Item = Role> {
    NAMES.into_iter().map(|(oid, name)| {
        let groups =
            [(10_226, READ_ALL_SETTINGS), (10_227, READ_ALL_STATS)].into_iter().filter(|_| oid == MONITOR);
        let member_of = groups.map(|(oid, role)| Membership::new(oid, role, FIRST_ROLE)).collect();
        Role { member_of, ..Role::new(oid, name) }
    })
}
