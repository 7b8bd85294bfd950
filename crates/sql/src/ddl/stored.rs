//! The SQL text that the catalog keeps.

use cohort_wire::Result;

use crate::catalog::Oid;
use crate::session::Session;

pub(super) fn renaming(
    session: &Session,
    objects: &[Oid],
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if objects.iter().any(|&oid| session.catalog.current().users(oid).next().is_some()) {
        return Err(cohort_wire::Error::unsupported("renaming an object that others refer to"));
    }
    change()
}
