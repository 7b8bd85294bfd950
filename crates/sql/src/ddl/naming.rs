//! Names for indexes and constraints that were given none, as PostgreSQL would choose them.
//!
//! A name is `table_columns_label`, as in `orders_shop_day_key`. If that is taken, the label gets a
//! number: `key1`, `key2`. If it is too long, the table and the columns are cut, the longer first.

use cohort_syntax::MAX_IDENTIFIER_BYTES;
use cohort_wire::{Result, error};

use crate::catalog::{Namespace, Oid};
use crate::session::Session;

/// The first generated name that `claim` accepts.
pub(super) fn generate(
    table: &str,
    columns: &[&str],
    label: &str,
    mut claim: impl FnMut(&str) -> Result<bool>,
) -> Result<String> {
    let columns = join_distinct(columns);
    let mut number = 0;
    loop {
        let name = compose(table, &columns, &numbered(label, number));
        if claim(&name)? {
            return Ok(name);
        }
        number += 1;
    }
}

fn numbered(name: &str, number: u32) -> String {
    if number == 0 { name.into() } else { format!("{name}{number}") }
}

/// A column that comes twice gets a number the second time.
fn join_distinct(columns: &[&str]) -> String {
    let mut names: Vec<String> = Vec::new();
    for column in columns {
        let unused = (0..u32::MAX).map(|number| numbered(column, number)).find(|name| !names.contains(name));
        names.extend(unused);
    }
    names.join("_")
}

fn compose(table: &str, columns: &str, label: &str) -> String {
    let separator = if columns.is_empty() { "" } else { "_" };
    let room = MAX_IDENTIFIER_BYTES - separator.len() - 1 - label.len();
    let column_room = room.saturating_sub(table.len()).max(room / 2).min(columns.len());
    let table = &table[..table.floor_char_boundary(room - column_room)];
    format!("{table}{separator}{}_{label}", &columns[..columns.floor_char_boundary(column_room)])
}

/// Reserves the name of a new table or index. Returns false if it is taken.
pub(super) fn claim_relation(session: &Session, schema: Oid, name: &str) -> Result<bool> {
    session.catalog.claim_name(&session.txn, Namespace::Relations(schema), name)
}

/// A table or a view cannot have the name of a type, since its rows are of a type of its own name.
pub(super) fn is_type(session: &Session, schema: Oid, name: &str) -> bool {
    session.catalog.current().find(Namespace::Types(schema), name).is_some()
}

/// For a generated name. It does not wait for another transaction, since the next name will do as well.
pub(super) fn try_claim(session: &Session, schema: Oid, name: &str) -> Result<bool> {
    session.catalog.reserve(&session.txn, Namespace::Relations(schema), name, false)
}

/// Like [`claim_relation`], but a name that is taken is an error, or under `IF NOT EXISTS` a notice.
pub(super) fn claim_or_skip(session: &Session, schema: Oid, name: &str, if_not_exists: bool) -> Result<bool> {
    if claim_relation(session, schema, name)? {
        return Ok(true);
    }
    let taken = error!(DUPLICATE_TABLE, "relation \"{name}\" already exists");
    if !if_not_exists {
        return Err(taken);
    }
    super::skip(session, &taken);
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taken_names_and_repeated_columns_get_numbers() {
        let name = generate("t", &["a", "a"], "idx", |name| Ok(name != "t_a_a1_idx"));
        assert_eq!(name.unwrap(), "t_a_a1_idx1");
    }

    #[test]
    fn the_longer_part_is_cut_first_and_never_inside_a_character() {
        let (long, accents) = ("x".repeat(63), "é".repeat(31));
        assert_eq!(compose(&long, "id", "key"), format!("{}_id_key", &long[..56]));
        assert_eq!(compose("t", &long, "key"), format!("t_{}_key", &long[..57]));
        assert_eq!(compose(&long, &long, "key1"), format!("{}_{}_key1", &long[..29], &long[..28]));
        assert_eq!(compose(&accents, "", "pkey1"), format!("{}_pkey1", "é".repeat(28)));
    }
}
