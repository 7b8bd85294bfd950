//! What a transaction does when it ends, beyond its rows.

use zerocopy::FromZeros;

use crate::{Engine, FileId};

/// Its numbers are logged.
#[derive(Clone, Copy, PartialEq, Eq, FromZeros)]
#[repr(u32)]
pub(crate) enum EffectKind {
    CreatedFile = 0,
    DroppedFile,
    ChangedCatalog,
}

/// The kind, and the file or OID.
pub(crate) type Effect = (EffectKind, u32);

pub(crate) fn of_kind(effects: &[Effect], wanted: EffectKind) -> impl Iterator<Item = u32> {
    effects.iter().filter(move |(kind, _)| *kind == wanted).map(|&(_, value)| value)
}

impl Engine {
    /// A commit announces before it is published as well as after it is visible, so that a cache
    /// which reads one of the new definitions in between knows to read them all.
    pub(super) fn announce(&self, effects: &[Effect]) {
        let oids: Vec<_> = of_kind(effects, EffectKind::ChangedCatalog).collect();
        self.cluster.catalog_changes.announce(&oids);
    }

    /// Removes the files that a commit, or else a rollback, leaves without an owner.
    pub(super) fn clear_away(&self, effects: &[Effect], committed: bool) {
        let kind = if committed { EffectKind::DroppedFile } else { EffectKind::CreatedFile };
        self.remove_files(of_kind(effects, kind).map(FileId), committed);
    }
}
