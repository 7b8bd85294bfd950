//! Types, and what PostgreSQL's catalog says about each.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

use cohort_wire::{Error, Result, error};
use serde::{Deserialize, Serialize};

/// A data type: a [`Kind`], or an array of one. Match on the constants, such as [`Type::INT4`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    kind: Kind,
    shape: Shape,
    /// For an enum, its OID and that of its array type. Zero for a built-in type.
    oids: [u32; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Shape {
    Scalar,
    Array,
    /// int2vector or oidvector: an array that is numbered from 0 and written as `1 2 3`.
    Vector,
}

thread_local! {
    /// What `Display` calls each enum, by OID. Messages name types in many places that have no catalog.
    static ENUM_NAMES: RefCell<BTreeMap<u32, String>> = const { RefCell::new(BTreeMap::new()) };
}

/// The family within which resolution converts implicitly. `category as u8` is `typcategory`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Category {
    Array = b'A',
    Boolean = b'B',
    DateTime = b'D',
    Enum = b'E',
    Network = b'I',
    Numeric = b'N',
    Pseudo = b'P',
    String = b'S',
    Timespan = b'T',
    User = b'U',
    Unknown = b'X',
    Internal = b'Z',
}

struct Facts {
    oid: u32,
    /// Zero if there is no array of this type.
    array_oid: u32,
    name: &'static str,
    array_name: &'static str,
    sql_name: &'static str,
    length: i16,
    category: Category,
}

macro_rules! types {
    ($($kind:ident $constant:ident $oid:literal $array_oid:literal $name:literal $sql_name:literal
       $length:literal, $category:ident;)*) => {
        /// A type that is not an array. The catalog stores the names of these variants.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Kind { $($kind),* }

        /// The constants of [`Type`] under short names, for the function table.
        #[allow(dead_code)]
        pub(crate) mod names {
            $(pub(crate) const $constant: super::Type = super::Type::$constant;)*
        }

        impl Type {
            $(pub const $constant: Self = Self::built_in(Kind::$kind, Shape::Scalar);)*
            const SCALARS: &[Self] = &[$(Self::$constant),*];

            const fn facts(self) -> &'static Facts {
                match self.kind {
                    $(Kind::$kind => &Facts {
                        oid: $oid,
                        array_oid: $array_oid,
                        name: $name,
                        array_name: concat!("_", $name),
                        sql_name: $sql_name,
                        length: $length,
                        category: Category::$category,
                    }),*
                }
            }
        }
    };
}

types! {
    Unknown            UNKNOWN            705  0    "unknown"      "unknown"                     -2, Unknown;
    Void               VOID               2278 0    "void"         "void"                        4,  Pseudo;
    Bool               BOOL               16   1000 "bool"         "boolean"                     1,  Boolean;
    Int2               INT2               21   1005 "int2"         "smallint"                    2,  Numeric;
    Int4               INT4               23   1007 "int4"         "integer"                     4,  Numeric;
    Int8               INT8               20   1016 "int8"         "bigint"                      8,  Numeric;
    Float4             FLOAT4             700  1021 "float4"       "real"                        4,  Numeric;
    Float8             FLOAT8             701  1022 "float8"       "double precision"            8,  Numeric;
    Numeric            NUMERIC            1700 1231 "numeric"      "numeric"                     -1, Numeric;
    Text               TEXT               25   1009 "text"         "text"                        -1, String;
    Varchar            VARCHAR            1043 1015 "varchar"      "character varying"           -1, String;
    Bpchar             BPCHAR             1042 1014 "bpchar"       "character"                   -1, String;
    Name               NAME               19   1003 "name"         "name"                        64, String;
    Char               CHAR               18   1002 "char"         "\"char\""                    1,  Internal;
    Bytea              BYTEA              17   1001 "bytea"        "bytea"                       -1, User;
    Date               DATE               1082 1182 "date"         "date"                        4,  DateTime;
    Time               TIME               1083 1183 "time"         "time without time zone"      8,  DateTime;
    Timestamp          TIMESTAMP          1114 1115 "timestamp"    "timestamp without time zone" 8,  DateTime;
    Timestamptz        TIMESTAMPTZ        1184 1185 "timestamptz"  "timestamp with time zone"    8,  DateTime;
    Interval           INTERVAL           1186 1187 "interval"     "interval"                    16, Timespan;
    Uuid               UUID               2950 2951 "uuid"         "uuid"                        16, User;
    PgLsn              PG_LSN             3220 3221 "pg_lsn"       "pg_lsn"                      8,  User;
    Oid                OID                26   1028 "oid"          "oid"                         4,  Numeric;
    Xid                XID                28   1011 "xid"          "xid"                         4,  User;
    Xid8               XID8               5069 271  "xid8"         "xid8"                        8,  User;
    Tid                TID                27   1010 "tid"          "tid"                         6,  User;
    Regclass           REGCLASS           2205 2210 "regclass"     "regclass"                    4,  Numeric;
    Regtype            REGTYPE            2206 2211 "regtype"      "regtype"                     4,  Numeric;
    Regnamespace       REGNAMESPACE       4089 4090 "regnamespace" "regnamespace"                4,  Numeric;
    Record             RECORD             2249 2287 "record"       "record"                      -1, Pseudo;
    Any                ANY                2276 0    "any"          "\"any\""                     4,  Pseudo;
    AnyElement         ANYELEMENT         2283 0    "anyelement"   "anyelement"                  4,  Pseudo;
    AnyArray           ANYARRAY           2277 0    "anyarray"     "anyarray"                    -1, Pseudo;
    AnyNonArray        ANYNONARRAY        2776 0    "anynonarray"  "anynonarray"                 4,  Pseudo;
    AnyCompatible      ANYCOMPATIBLE      5077 0    "anycompatible"      "anycompatible"         4,  Pseudo;
    AnyCompatibleArray ANYCOMPATIBLEARRAY 5078 0    "anycompatiblearray" "anycompatiblearray"    -1, Pseudo;
    Json               JSON               114  199  "json"         "json"                        -1, User;
    Jsonb              JSONB              3802 3807 "jsonb"        "jsonb"                       -1, User;
    Timetz             TIMETZ             1266 1270 "timetz"       "time with time zone"         12, DateTime;
    Inet               INET               869  1041 "inet"         "inet"                        -1, Network;
    Cidr               CIDR               650  651  "cidr"         "cidr"                        -1, Network;
    Regproc            REGPROC            24   1008 "regproc"      "regproc"                     4,  Numeric;
    Regprocedure       REGPROCEDURE       2202 2207 "regprocedure" "regprocedure"                4,  Numeric;
    Regoper            REGOPER            2203 2208 "regoper"      "regoper"                     4,  Numeric;
    Regoperator        REGOPERATOR        2204 2209 "regoperator"  "regoperator"                 4,  Numeric;
    Regrole            REGROLE            4096 4097 "regrole"      "regrole"                     4,  Numeric;
    Regcollation       REGCOLLATION       4191 4192 "regcollation" "regcollation"                4,  Numeric;
    Regconfig          REGCONFIG          3734 3735 "regconfig"    "regconfig"                   4,  Numeric;
    Cid                CID                29   1012 "cid"          "cid"                         4,  User;
    Aclitem            ACLITEM            1033 1034 "aclitem"      "aclitem"                     16, User;
    PgNodeTree         PG_NODE_TREE       194  0    "pg_node_tree" "pg_node_tree"                -1, Internal;
    Enum               ANYENUM            3500 0    "anyenum"      "anyenum"                     4,  Pseudo;
}

/// PostgreSQL's built-in types that have no counterpart here.
const MISSING: &str = "\
    bit box circle datemultirange daterange int4multirange int4range int8multirange int8range jsonpath line \
    lseg macaddr macaddr8 money nummultirange numrange path pg_snapshot point polygon refcursor \
    regdictionary tsmultirange tsquery tsrange tstzmultirange tstzrange tsvector txid_snapshot varbit xml";

impl Type {
    pub const TEXT_ARRAY: Self = Self::built_in(Kind::Text, Shape::Array);
    pub const INT4_ARRAY: Self = Self::built_in(Kind::Int4, Shape::Array);
    pub const INT2VECTOR: Self = Self::built_in(Kind::Int2, Shape::Vector);
    pub const OIDVECTOR: Self = Self::built_in(Kind::Oid, Shape::Vector);

    const fn built_in(kind: Kind, shape: Shape) -> Self {
        Self { kind, shape, oids: [0; 2] }
    }

    /// An enum. Its labels come from [`crate::Context::enum_label`].
    pub const fn enumeration(oid: u32, array_oid: u32) -> Self {
        Self { kind: Kind::Enum, shape: Shape::Scalar, oids: [oid, array_oid] }
    }

    /// Tells this process what messages should call an enum, whenever its definition is loaded or changed.
    pub fn name_enum(oid: u32, name: &str) {
        ENUM_NAMES.with_borrow_mut(|names| names.insert(oid, name.to_owned()));
    }

    /// Whether this is an enum, and not an array of one.
    pub const fn is_enum(self) -> bool {
        self.oids[0] != 0 && !self.is_array()
    }

    pub(crate) const fn enum_oids(self) -> [u32; 2] {
        self.oids
    }

    pub const fn is_vector(self) -> bool {
        matches!(self.shape, Shape::Vector)
    }

    /// Every built-in type, arrays and pseudo-types included.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::SCALARS
            .iter()
            .flat_map(|&ty| [Some(ty), ty.array()])
            .flatten()
            .chain([Self::INT2VECTOR, Self::OIDVECTOR])
    }

    pub fn from_oid(oid: u32) -> Option<Self> {
        Self::all().find(|ty| ty.oid() == oid)
    }

    /// Finds a type by its catalog name, such as `int4` or `_text`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|ty| ty.name() == name)
    }

    /// [`Type::from_name`], with 0A000 for a type that only PostgreSQL has and 42704 for any other.
    pub fn lookup(name: &str) -> Result<Self> {
        Self::from_name(name).ok_or_else(|| {
            if MISSING.split(' ').any(|missing| missing == name) {
                Error::unsupported(format_args!("type {name}"))
            } else {
                error!(UNDEFINED_OBJECT, "type \"{name}\" does not exist")
            }
        })
    }

    /// The kind of this type or, for an array, of its elements.
    pub const fn kind(self) -> Kind {
        self.kind
    }

    /// True for the vectors too.
    pub const fn is_array(self) -> bool {
        !matches!(self.shape, Shape::Scalar)
    }

    /// The type of arrays of this type. An array of arrays has the type of its rows.
    pub const fn array(self) -> Option<Self> {
        let array = Self { shape: Shape::Array, ..self };
        if array.oid() == 0 { None } else { Some(array) }
    }

    pub const fn element(self) -> Option<Self> {
        if self.is_array() { Some(self.scalar()) } else { None }
    }

    /// The element type of an array, and any other type itself.
    pub const fn scalar(self) -> Self {
        Self { shape: Shape::Scalar, ..self }
    }

    pub const fn oid(self) -> u32 {
        let [scalar, array] =
            if self.oids[0] == 0 { [self.facts().oid, self.facts().array_oid] } else { self.oids };
        match (self.shape, self.kind) {
            (Shape::Scalar, _) => scalar,
            (Shape::Array, _) => array,
            (Shape::Vector, Kind::Int2) => 22,
            (Shape::Vector, _) => 30,
        }
    }

    /// `typname` of a built-in type, such as `int4`. `Display` gives the SQL name, such as `integer`.
    pub const fn name(self) -> &'static str {
        match (self.shape, self.kind) {
            (Shape::Scalar, _) => self.facts().name,
            (Shape::Array, _) => self.facts().array_name,
            (Shape::Vector, Kind::Int2) => "int2vector",
            (Shape::Vector, _) => "oidvector",
        }
    }

    /// `typlen`, as sent in a RowDescription.
    pub const fn length(self) -> i16 {
        if self.is_array() { -1 } else { self.facts().length }
    }

    pub fn category(self) -> Category {
        if self.is_array() && self.kind != Kind::Record {
            Category::Array
        } else if self.is_enum() {
            Category::Enum
        } else {
            self.facts().category
        }
    }

    /// Whether resolution favours this type over the rest of its category.
    pub fn is_preferred(self) -> bool {
        matches!(
            self,
            Self::BOOL
                | Self::FLOAT8
                | Self::OID
                | Self::TEXT
                | Self::TIMESTAMPTZ
                | Self::INTERVAL
                | Self::INET
        )
    }

    /// Whether a table's column cannot have this type.
    pub fn is_pseudo(self) -> bool {
        matches!(self.scalar().category(), Category::Pseudo | Category::Unknown)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::INT2 | Self::INT4 | Self::INT8)
    }

    pub fn is_string(self) -> bool {
        self.category() == Category::String
    }

    /// Whether this is an OID that is read and shown as the name of a catalog object.
    pub fn is_object_name(self) -> bool {
        matches!(
            self,
            Self::REGCLASS
                | Self::REGTYPE
                | Self::REGNAMESPACE
                | Self::REGPROC
                | Self::REGPROCEDURE
                | Self::REGOPER
                | Self::REGOPERATOR
                | Self::REGROLE
                | Self::REGCOLLATION
                | Self::REGCONFIG
        )
    }

    /// Whether SQL may sort and index by this type.
    pub fn is_orderable(self) -> bool {
        self.kind == Kind::Record
            || !(self.is_pseudo() || matches!(self.kind, Kind::Xid | Kind::Cid | Kind::Json | Kind::Aclitem))
    }

    /// Passes on a number that fits this integer type. `None` stands for one past 64 bits.
    #[inline]
    pub fn check_integer(self, number: Option<i64>) -> Result<i64> {
        match (self.kind, number) {
            (Kind::Int2, Some(number)) if i16::try_from(number).is_ok() => Ok(number),
            (Kind::Int4, Some(number)) if i32::try_from(number).is_ok() => Ok(number),
            (Kind::Int8, Some(number)) => Ok(number),
            _ => Err(self.out_of_range()),
        }
    }

    #[cold]
    pub(crate) fn out_of_range(self) -> Error {
        error!(NUMERIC_VALUE_OUT_OF_RANGE, "{self} out of range")
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape {
            Shape::Vector => f.write_str(self.name()),
            Shape::Array => write!(f, "{}[]", self.scalar()),
            Shape::Scalar if self.is_enum() => ENUM_NAMES
                .with_borrow(|names| f.write_str(names.get(&self.oid()).map_or("enum", String::as_str))),
            Shape::Scalar => f.write_str(self.facts().sql_name),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
