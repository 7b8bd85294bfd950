//! Which words may serve as which names.
//!
//! Most keywords, such as `key` or `begin`, are ordinary words that the parser looks for in certain
//! places. Only those listed here are restricted.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// May name anything.
    Unreserved,
    /// May name a column or table, but no function or type.
    ColumnName,
    /// May name a function or type, but no column or table.
    FunctionName,
    /// A name only after `AS` or a dot.
    Reserved,
}

macro_rules! keywords {
    ($($($word:literal)|+ => $category:expr,)*) => {
        /// The category of a word in lower case.
        pub fn category(word: &str) -> Category {
            match word {
                $($($word)|+ => $category,)*
                _ => Category::Unreserved,
            }
        }

        pub fn restricted_keywords() -> impl Iterator<Item = (&'static str, Category)> {
            [$($(($word, $category),)+)*].into_iter()
        }
    };
}

keywords! {
    "all" | "analyse" | "analyze" | "and" | "any" | "array" | "as" | "asc" | "asymmetric" | "both"
    | "case" | "cast" | "check" | "collate" | "column" | "constraint" | "create" | "current_catalog"
    | "current_date" | "current_role" | "current_time" | "current_timestamp" | "current_user"
    | "default" | "deferrable" | "desc" | "distinct" | "do" | "else" | "end" | "except" | "false"
    | "fetch" | "for" | "foreign" | "from" | "grant" | "group" | "having" | "in" | "initially"
    | "intersect" | "into" | "lateral" | "leading" | "limit" | "localtime" | "localtimestamp" | "not"
    | "null" | "offset" | "on" | "only" | "or" | "order" | "placing" | "primary" | "references"
    | "returning" | "select" | "session_user" | "some" | "symmetric" | "system_user" | "table"
    | "then" | "to" | "trailing" | "true" | "union" | "unique" | "user" | "using" | "variadic"
    | "when" | "where" | "window" | "with" => Category::Reserved,

    "authorization" | "binary" | "collation" | "concurrently" | "cross" | "current_schema" | "freeze"
    | "full" | "ilike" | "inner" | "is" | "isnull" | "join" | "left" | "like" | "natural" | "notnull"
    | "outer" | "overlaps" | "right" | "similar" | "tablesample" | "verbose" => Category::FunctionName,

    "between" | "bigint" | "bit" | "boolean" | "char" | "character" | "coalesce" | "dec" | "decimal"
    | "exists" | "extract" | "float" | "greatest" | "grouping" | "inout" | "int" | "integer"
    | "interval" | "json" | "json_array" | "json_arrayagg" | "json_exists" | "json_object"
    | "json_objectagg" | "json_query" | "json_scalar" | "json_serialize" | "json_table"
    | "json_value" | "least" | "merge_action" | "national" | "nchar" | "none" | "normalize"
    | "nullif" | "numeric" | "out" | "overlay" | "position" | "precision" | "real" | "row" | "setof"
    | "smallint" | "substring" | "time" | "timestamp" | "treat" | "trim" | "values" | "varchar"
    | "xmlattributes" | "xmlconcat" | "xmlelement" | "xmlexists" | "xmlforest" | "xmlnamespaces"
    | "xmlparse" | "xmlpi" | "xmlroot" | "xmlserialize" | "xmltable" => Category::ColumnName,
}

/// Whether a word may label an output column without `AS`. This is independent of its category.
#[rustfmt::skip]
pub fn is_bare_label(word: &str) -> bool {
    !matches!(
        word,
        "array" | "as" | "char" | "character" | "create" | "day" | "except" | "fetch" | "filter" | "for"
        | "from" | "grant" | "group" | "having" | "hour" | "intersect" | "into" | "isnull" | "limit"
        | "minute" | "month" | "notnull" | "offset" | "on" | "order" | "over" | "overlaps" | "precision"
        | "returning" | "second" | "to" | "union" | "varying" | "where" | "window" | "with" | "within"
        | "without" | "year"
    )
}
