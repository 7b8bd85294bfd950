//! Constraints of tables and of columns.

use cohort_wire::{Result, error};

use super::{Parser, syntax_error};
use crate::ast::{Constraint, ConstraintKind, ForeignKey, Ident, ReferentialAction};

const ACTIONS: &[(&str, ReferentialAction)] = &[
    ("no action", ReferentialAction::NoAction),
    ("restrict", ReferentialAction::Restrict),
    ("cascade", ReferentialAction::Cascade),
    ("set null", ReferentialAction::SetNull),
    ("set default", ReferentialAction::SetDefault),
];

/// The words that may follow any constraint.
pub(super) struct Attributes {
    pub deferrable: bool,
    pub initially_deferred: bool,
    pub not_valid: bool,
}

impl Parser<'_> {
    pub(super) fn at_table_constraint(&self) -> bool {
        matches!(
            (self.peek(), self.peek_at(1)),
            ("constraint" | "check" | "not" | "unique" | "primary" | "foreign", _)
                | ("exclude", "(" | "using")
        )
    }

    pub(super) fn table_constraint(&mut self) -> Result<Constraint> {
        let offset = self.offset();
        let name = self.after("constraint", Self::ident)?;
        self.refuse("exclude", "an exclusion constraint")?;
        let kind = if self.eat("not null") {
            ConstraintKind::NotNull(self.ident()?)
        } else if self.eat("foreign key") {
            let columns = self.key_columns()?;
            self.expect("references")?;
            self.foreign_key(columns)?
        } else {
            self.check_or_unique(None)?.ok_or_else(|| self.unexpected())?
        };
        self.constraint_with_attributes(name, kind, offset, false)
    }

    pub(super) fn column_constraint(&mut self, column: &Ident) -> Result<Option<ConstraintKind>> {
        if self.eat("not null") {
            Ok(Some(ConstraintKind::NotNull(column.clone())))
        } else if self.eat("references") {
            self.foreign_key(vec![column.clone()]).map(Some)
        } else {
            self.check_or_unique(Some(column))
        }
    }

    /// The constraints that begin alike for a column and for a table.
    fn check_or_unique(&mut self, column: Option<&Ident>) -> Result<Option<ConstraintKind>> {
        if self.eat("check") {
            return Ok(Some(ConstraintKind::Check(self.parens(|p| p.sourced(Self::expr))?)));
        }
        let Some(primary) = self.choose(&[("primary key", true), ("unique", false)]) else { return Ok(None) };
        if column.is_none() && self.eat("using index") {
            return Ok(Some(ConstraintKind::UniqueUsingIndex { primary, index: self.ident()? }));
        }
        let nulls_not_distinct = !primary && self.nulls_not_distinct();
        let (columns, include) = match column {
            Some(column) => (vec![column.clone()], Vec::new()),
            None => (self.key_columns()?, self.include()?),
        };
        let options = self.with_storage_parameters()?;
        self.tablespace("using index tablespace")?;
        Ok(Some(ConstraintKind::Unique { primary, columns, include, nulls_not_distinct, options }))
    }

    fn key_columns(&mut self) -> Result<Vec<Ident>> {
        self.paren_list(|p| {
            if p.token(1).is_label() {
                p.refuse("period", "a temporal foreign key")?;
            }
            let column = p.ident()?;
            p.refuse_any("", &["without overlaps"])?;
            Ok(column)
        })
    }

    /// What follows `REFERENCES`.
    fn foreign_key(&mut self, columns: Vec<Ident>) -> Result<ConstraintKind> {
        let (table, referenced) = (self.qualified_name()?, self.optional_column_list()?);
        self.refuse_any("", &["match partial"])?;
        let match_full = !self.eat("match simple") && self.eat("match full");
        let (mut on_update, mut on_delete, mut on_delete_columns) = (None, None, Vec::new());
        loop {
            if on_update.is_none() && self.eat("on update") {
                on_update = Some(self.expect_choice(ACTIONS)?);
            } else if on_delete.is_none() && self.eat("on delete") {
                on_delete = Some(self.expect_choice(ACTIONS)?);
                if matches!(on_delete, Some(ReferentialAction::SetNull | ReferentialAction::SetDefault)) {
                    on_delete_columns = self.optional_column_list()?;
                }
            } else {
                break;
            }
        }
        let [on_update, on_delete] =
            [on_update, on_delete].map(|action| action.unwrap_or(ReferentialAction::NoAction));
        let key =
            ForeignKey { columns, table, referenced, match_full, on_update, on_delete, on_delete_columns };
        Ok(ConstraintKind::ForeignKey(key))
    }

    pub(super) fn constraint_with_attributes(
        &mut self,
        name: Option<Ident>,
        kind: ConstraintKind,
        offset: u32,
        of_column: bool,
    ) -> Result<Constraint> {
        let start = self.offset();
        let Attributes { deferrable, initially_deferred, not_valid } =
            self.constraint_attributes(of_column)?;
        let (words, refused) = match kind {
            ConstraintKind::NotNull(_) => ("NOT NULL", deferrable),
            ConstraintKind::Check(_) => ("CHECK", deferrable),
            ConstraintKind::Unique { primary, .. } | ConstraintKind::UniqueUsingIndex { primary, .. } => {
                (if primary { "PRIMARY KEY" } else { "UNIQUE" }, not_valid)
            }
            ConstraintKind::ForeignKey(_) => ("FOREIGN KEY", false),
        };
        if refused && of_column {
            return Err(syntax_error("misplaced DEFERRABLE clause", start));
        } else if refused {
            let mark = if matches!(words, "NOT NULL" | "CHECK") { "DEFERRABLE" } else { "NOT VALID" };
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "{words} constraints cannot be marked {mark}").at(start)
            );
        }
        Ok(Constraint { name, kind, deferrable, initially_deferred, not_valid, offset })
    }

    pub(super) fn constraint_attributes(&mut self, of_column: bool) -> Result<Attributes> {
        let (mut deferrable, mut deferred, mut not_valid) = (None, None, false);
        loop {
            let offset = self.offset();
            self.refuse_any("", &["not enforced"])?;
            let conflict =
                if let Some(value) = self.choose(&[("deferrable", true), ("not deferrable", false)]) {
                    deferrable.replace(value) == Some(!value)
                } else if let Some(value) =
                    self.choose(&[("initially deferred", true), ("initially immediate", false)])
                {
                    deferred.replace(value) == Some(!value)
                } else if !of_column && self.eat("not valid") {
                    not_valid = true;
                    false
                } else if self.eat_any(&["enforced", "no inherit"]) {
                    false
                } else {
                    let initially_deferred = deferred == Some(true);
                    return Ok(Attributes {
                        deferrable: deferrable.unwrap_or(initially_deferred),
                        initially_deferred,
                        not_valid,
                    });
                };
            if (deferrable, deferred) == (Some(false), Some(true)) {
                return Err(syntax_error(
                    "constraint declared INITIALLY DEFERRED must be DEFERRABLE",
                    offset,
                ));
            } else if conflict {
                return Err(syntax_error("conflicting constraint properties", offset));
            }
        }
    }
}
