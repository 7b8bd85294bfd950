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

pub(super) struct Stored {
    pub text: String,
    pub sequences: Vec<Oid>,
    pub types: Vec<Oid>,
}

pub(super) fn value(
    session: &Session,
    expr: &cohort_syntax::ast::Sourced<cohort_syntax::ast::Expr>,
    _: Option<&std::rc::Rc<crate::catalog::Table>>,
    _: Option<&crate::catalog::Column>,
) -> Result<Stored> {
    use cohort_types::{CastContext, NO_TYPMOD, Type, text};
    let mut sequences = Vec::new();
    let text = cohort_syntax::resolve_relations(&expr.text, |name| {
        let oid = text::parse_with_typmod(Type::REGCLASS, NO_TYPMOD, CastContext::Implicit, name, session)?
            .as_int() as Oid;
        if let Some(crate::catalog::Object::Sequence(_)) =
            session.catalog.open_oid(&session.txn, oid, cohort_storage::LockMode::AccessShare)?
        {
            sequences.push(oid);
        }
        Ok(oid)
    })?;
    Ok(Stored { text, sequences, types: Vec::new() })
}
