//! What PostgreSQL documents and Cohort lacks, so that a call gets 0A000 and not "does not exist".
//!
//! Operators that only serve absent types are not listed: their operands are refused first.

use crate::Type;
use crate::ty::names::{BYTEA, INT4, INTERVAL, JSONB, NAME, NUMERIC, RECORD, TEXT, TIMESTAMPTZ, TIMETZ};

/// A name that ends in `*` stands for all that start so, and one that starts with `*` for all that end so.
const NAMES: &str = "\
    area array_to_tsvector bound_box box brin_* center circle convert current_query cursor_to_xml* \
    database_to_xml* diagonal diameter erf erfc gamma get_current_ts_config gin_clean_pending_list \
    has_foreign_data_wrapper_privilege has_language_privilege has_largeobject_privilege \
    has_parameter_privilege has_server_privilege has_tablespace_privilege height icu_unicode_version \
    is_normalized isclosed isempty isopen json_* jsonb_* lgamma line lo_* loread lower_inc lower_inf \
    lowrite lseg macaddr8_set7bit makeaclitem *multirange mxid_age normalize npoints numnode parse_ident \
    path pclose point polygon popen query_to_xml* querytree radius range_agg range_intersect_agg \
    range_merge daterange int4range int8range numrange tsrange tstzrange row_security_active \
    schema_to_xml* setseed setweight slope strip table_to_xml* timeofday to_ascii to_regoper \
    to_regoperator to_regtypemod *to_tsquery to_tsvector ts_* tsquery_phrase tsvector_to_array txid_* \
    unicode_assigned unicode_version unistr upper_inc upper_inf width xml* xpath xpath_exists \
    pg_available_wal_summaries pg_backup_* pg_basetype pg_clear_* pg_collation_* pg_column_* \
    pg_control_* pg_copy_* pg_create_* pg_current_* pg_database_collation_actual_version \
    pg_drop_replication_slot pg_event_trigger_* pg_filenode_relation pg_identify_* \
    pg_import_system_collations pg_index_has_property pg_input_* pg_is_wal_replay_paused pg_jit_available \
    pg_last_* pg_log_* pg_logical_* pg_ls_* pg_mcv_list_items pg_numa_available pg_partition_* pg_promote \
    pg_read_* pg_relation_filepath pg_replication_* pg_restore_* pg_rotate_logfile \
    pg_settings_get_flags pg_sleep_* pg_snapshot_* pg_split_walfile_name pg_stat_* \
    pg_switch_wal pg_sync_replication_slots pg_tablespace_databases pg_trigger_depth \
    pg_visible_in_snapshot pg_wal* pg_xact_*";

/// Absent operators, and absent overloads of functions that exist.
const SIGNATURES: &[(&str, &[Type])] = &[
    ("@?", &[JSONB, Type::UNKNOWN]),
    ("@@", &[JSONB, Type::UNKNOWN]),
    ("@@", &[TEXT, TEXT]),
    ("*=", &[RECORD; 2]),
    ("*<>", &[RECORD; 2]),
    ("*<", &[RECORD; 2]),
    ("*<=", &[RECORD; 2]),
    ("*>", &[RECORD; 2]),
    ("*>=", &[RECORD; 2]),
    ("~<~", &[TEXT; 2]),
    ("~<=~", &[TEXT; 2]),
    ("~>~", &[TEXT; 2]),
    ("~>=~", &[TEXT; 2]),
    ("age", &[Type::XID]),
    ("gcd", &[NUMERIC; 2]),
    ("lcm", &[NUMERIC; 2]),
    ("generate_series", &[TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL, TEXT]),
    ("length", &[BYTEA, NAME]),
    ("like_escape", &[BYTEA; 2]),
    ("overlaps", &[TIMETZ; 4]),
    ("overlay", &[BYTEA, BYTEA, INT4]),
    ("overlay", &[BYTEA, BYTEA, INT4, INT4]),
    ("pg_relation_size", &[Type::REGCLASS, TEXT]),
    ("random", &[NUMERIC; 2]),
    ("timezone", &[TIMETZ]),
    ("uuidv7", &[INTERVAL]),
];

/// Whether PostgreSQL has a function or operator for a call that no overload here matches.
pub(crate) fn is_missing(name: &str, has_overloads: bool, args: &[Type]) -> bool {
    let name = name.strip_prefix("pg_catalog.").unwrap_or(name);
    let is_named = |pattern: &str| {
        pattern == name
            || pattern.strip_suffix('*').is_some_and(|start| name.starts_with(start))
            || pattern.strip_prefix('*').is_some_and(|end| name.ends_with(end))
    };
    let takes = |types: &[Type]| {
        types.len() == args.len()
            && args.iter().zip(types).all(|(&from, &to)| from == to || crate::resolve::is_implicit(from, to))
    };
    !has_overloads && NAMES.split(' ').any(is_named)
        || SIGNATURES.iter().any(|&(known, types)| known == name && takes(types))
}
