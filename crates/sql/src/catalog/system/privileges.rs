//! The views of `information_schema` that list privileges and roles.

use cohort_wire::Result;

use super::information_schema::{set_table, yes_or_no};
use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation};
use crate::catalog::{self, AclItem, Class, Object, PUBLIC, Rights, predefined};

pub(super) const RELATIONS: &[Relation] = &[
    relation(13_020, "table_privileges", Catalog(|out| table_privileges(out, true)), TABLE_PRIVILEGES),
    relation(13_021, "role_table_grants", Catalog(|out| table_privileges(out, false)), TABLE_PRIVILEGES),
    relation(13_022, "column_privileges", Catalog(|out| column_privileges(out, true)), COLUMN_PRIVILEGES),
    relation(13_023, "role_column_grants", Catalog(|out| column_privileges(out, false)), COLUMN_PRIVILEGES),
    relation(13_024, "usage_privileges", Catalog(|out| usage_privileges(out, true)), USAGE_PRIVILEGES),
    relation(13_025, "role_usage_grants", Catalog(|out| usage_privileges(out, false)), USAGE_PRIVILEGES),
    relation(13_026, "enabled_roles", Catalog(enabled_roles), "role_name:name"),
    relation(13_027, "applicable_roles", Catalog(|out| applicable_roles(out, false)), APPLICABLE_ROLES),
    relation(
        13_028,
        "administrable_role_authorizations",
        Catalog(|out| applicable_roles(out, true)),
        APPLICABLE_ROLES,
    ),
];

/// Adds a row for each of `among` that the current role has a part in, and has `describe` complete it.
fn privilege_rows(
    out: &mut Output,
    object: &Object,
    (list, among): (&[AclItem], Rights),
    with_public: bool,
    describe: impl Fn(&mut Output, Rights),
) {
    let (session, owner) = (out.session, object.owner().unwrap_or_default());
    for item in list {
        let is_own = |role| role != PUBLIC && session.has_privileges_of(role);
        if !(is_own(item.grantor) || is_own(item.grantee) || with_public && item.grantee == PUBLIC) {
            continue;
        }
        let is_owner =
            out.catalog.reaches(session.database_oid(), item.grantee, owner, catalog::Path::Inherit);
        for (right, _, name) in (item.rights & among).each() {
            row! { out; grantor: out.name(item.grantor), grantee: out.name(item.grantee).unwrap_or("PUBLIC"),
            privilege_type: name, is_grantable: yes_or_no(is_owner || item.grantable.meets(right)) }
            describe(out, right);
        }
    }
}

const TABLE_PRIVILEGES: &str = "grantor grantee table_catalog table_schema table_name:name privilege_type is_grantable with_hierarchy:varchar";

fn table_privileges(out: &mut Output, with_public: bool) -> Result<()> {
    for object in out.relations() {
        let Object::Table(table) = object else { continue };
        let among = Class::Table.all() - Rights::MAINTAIN;
        privilege_rows(out, object, (&object.acl(), among), with_public, |out, right| {
            set_table(out, table);
            set! { out; with_hierarchy: yes_or_no(right == Rights::SELECT) }
        });
    }
    Ok(())
}

const COLUMN_PRIVILEGES: &str = "grantor grantee table_catalog table_schema table_name column_name:name privilege_type is_grantable:varchar";

fn column_privileges(out: &mut Output, with_public: bool) -> Result<()> {
    for object in out.relations() {
        let Object::Table(table) = object else { continue };
        for (_, column) in table.live_columns() {
            let mut list = object.acl();
            column.acl.iter().for_each(|item| item.add_to(&mut list));
            privilege_rows(out, object, (&list, Rights::OF_COLUMNS), with_public, |out, _| {
                set_table(out, table);
                set! { out; column_name: &column.name }
            });
        }
    }
    Ok(())
}

const USAGE_PRIVILEGES: &str = "grantor grantee object_catalog object_schema object_name:name object_type=SEQUENCE \
     privilege_type is_grantable:varchar";

fn usage_privileges(out: &mut Output, with_public: bool) -> Result<()> {
    for it in out.relations().filter(|it| matches!(it, Object::Sequence(_))) {
        privilege_rows(out, it, (&it.acl(), Rights::USAGE), with_public, |out, _| {
            set! { out; object_catalog: out.session.database(), object_schema: it.schema().and_then(|it| out.name(it)),
            object_name: it.name() }
        });
    }
    Ok(())
}

fn enabled_roles(out: &mut Output) -> Result<()> {
    let actor = out.actor();
    for role in out.catalog.roles().filter(|role| actor.has_privileges_of(role.oid)) {
        row! { out; role_name: &role.name }
    }
    Ok(())
}

const APPLICABLE_ROLES: &str = "grantee role_name:name is_grantable:varchar";

fn applicable_roles(out: &mut Output, only_administered: bool) -> Result<()> {
    let (actor, owner) = (out.actor(), out.catalog.database(out.session.database_oid()).map(|it| it.owner));
    for member in out.catalog.roles().filter(|role| actor.has_privileges_of(role.oid)) {
        let implied = (owner == Some(member.oid)).then_some((predefined::DATABASE_OWNER, false));
        for (role, admin) in member.member_of.iter().map(|it| (it.role, it.admin)).chain(implied) {
            if admin || !only_administered {
                row! { out; grantee: &member.name, role_name: out.name(role), is_grantable: yes_or_no(admin) }
            }
        }
    }
    Ok(())
}
