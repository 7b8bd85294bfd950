//! Access control lists: who has granted what on an object to whom.
//!
//! ```text
//! {ann=arwdDxtm/ann, bob=r*w/ann, =r/bob}     ann owns it. bob may read and update, and may pass
//!                                             on reading, which he has done for everyone.
//! ```
//!
//! An object without a list has [`Class::default_list`].

use std::ops::{BitAnd, BitOr, Sub};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Object, Oid, predefined};

/// The grantee that stands for every role.
pub const PUBLIC: Oid = 0;

/// A set of privileges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rights(u16);

/// By bit, each with its letter in an `aclitem`.
#[rustfmt::skip]
const PRIVILEGES: [(u8, &str); 15] = [
    (b'a', "INSERT"), (b'r', "SELECT"), (b'w', "UPDATE"), (b'd', "DELETE"), (b'D', "TRUNCATE"), (b'x', "REFERENCES"),
    (b't', "TRIGGER"), (b'X', "EXECUTE"), (b'U', "USAGE"), (b'C', "CREATE"), (b'T', "TEMPORARY"), (b'c', "CONNECT"),
    (b's', "SET"), (b'A', "ALTER SYSTEM"), (b'm', "MAINTAIN"),
];

impl Rights {
    pub const NONE: Self = Self(0);
    pub const INSERT: Self = Self::of("a");
    pub const SELECT: Self = Self::of("r");
    pub const UPDATE: Self = Self::of("w");
    pub const DELETE: Self = Self::of("d");
    pub const TRUNCATE: Self = Self::of("D");
    pub const REFERENCES: Self = Self::of("x");
    pub const USAGE: Self = Self::of("U");
    pub const CREATE: Self = Self::of("C");
    pub const TEMPORARY: Self = Self::of("T");
    pub const CONNECT: Self = Self::of("c");
    pub const MAINTAIN: Self = Self::of("m");
    /// Those that can be granted on single columns.
    pub const OF_COLUMNS: Self = Self::of("arwx");

    /// Those that have these letters.
    pub const fn of(letters: &str) -> Self {
        let (mut bits, mut at) = (0, 0);
        while at < letters.len() * PRIVILEGES.len() {
            let bit = at % PRIVILEGES.len();
            if letters.as_bytes()[at / PRIVILEGES.len()] == PRIVILEGES[bit].0 {
                bits |= 1 << bit;
            }
            at += 1;
        }
        Self(bits)
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case("temp") { "temporary" } else { name };
        PRIVILEGES.iter().position(|it| it.1.eq_ignore_ascii_case(name)).map(|bit| Self(1 << bit))
    }

    /// Each privilege, with its letter and its name.
    pub fn each(self) -> impl Iterator<Item = (Self, char, &'static str)> {
        let all = PRIVILEGES.iter().enumerate().map(|(bit, it)| (Self(1 << bit), char::from(it.0), it.1));
        all.filter(move |it| self.meets(it.0))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the two have a privilege in common.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Rights {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Rights {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Rights {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Self> for Rights {
    fn from_iter<T: IntoIterator<Item = Self>>(sets: T) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

/// All that one role has granted to another. A list has one item for each such pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AclItem {
    pub grantee: Oid,
    pub grantor: Oid,
    pub rights: Rights,
    /// Those of `rights` that come with the grant option.
    pub grantable: Rights,
}

pub type Acl = Vec<AclItem>;

impl AclItem {
    pub fn new(grantee: Oid, grantor: Oid, rights: Rights) -> Self {
        Self { grantee, grantor, rights, grantable: Rights::NONE }
    }

    pub fn add_to(self, list: &mut Acl) {
        match list.iter_mut().find(|it| (it.grantee, it.grantor) == (self.grantee, self.grantor)) {
            Some(it) => (it.rights, it.grantable) = (it.rights | self.rights, it.grantable | self.grantable),
            None => list.extend((!self.rights.is_empty()).then_some(self)),
        }
    }
}

/// A kind of object that has a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    /// Views too.
    Table,
    Sequence,
    Type,
    Schema,
    Database,
}

impl Class {
    /// The privileges that it has.
    pub fn all(self) -> Rights {
        match self {
            Self::Table => const { Rights::of("arwdDxtm") },
            Self::Sequence => const { Rights::of("rwU") },
            Self::Type => Rights::USAGE,
            Self::Schema => Rights::USAGE | Rights::CREATE,
            Self::Database => const { Rights::of("CTc") },
        }
    }

    pub fn default_list(self, owner: Oid) -> Acl {
        let public = match self {
            Self::Type => Some(Rights::USAGE),
            Self::Database => Some(Rights::TEMPORARY | Rights::CONNECT),
            _ => None,
        };
        let items = public.map(|rights| (PUBLIC, rights)).into_iter().chain([(owner, self.all())]);
        items.map(|(grantee, rights)| AclItem::new(grantee, owner, rights)).collect()
    }

    /// The list of what everyone may use in this way, and only its owner in any other.
    pub fn open_list(self, owner: Oid, public: Rights) -> Acl {
        vec![AclItem::new(owner, owner, self.all()), AclItem::new(PUBLIC, owner, public)]
    }
}

/// What `role`'s new objects of one class start with. A database's replaces the default list, and a
/// schema's is added to that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DefaultAcl {
    pub oid: Oid,
    pub role: Oid,
    pub class: Class,
    pub acl: Acl,
}

impl Object {
    /// Its class, its owner and its own list. An index has none of them.
    pub fn guard(&self) -> Option<(Class, Oid, Option<&Acl>)> {
        Some(match self {
            Self::Table(it) => (Class::Table, it.owner, it.acl.as_ref()),
            Self::Sequence(it) => (Class::Sequence, it.owner, it.acl.as_ref()),
            Self::Enum(it) => (Class::Type, it.owner, it.acl.as_ref()),
            Self::Schema(it) => (Class::Schema, it.owner, it.acl.as_ref()),
            Self::Database(it) => (Class::Database, it.owner, it.acl.as_ref()),
            Self::Role(_) | Self::Index(_) | Self::ForeignKey(_) | Self::Comment(_) => return None,
        })
    }

    /// Its owner and its own list, to be changed.
    pub fn guard_mut(&mut self) -> Option<(&mut Oid, &mut Option<Acl>)> {
        macro_rules! fields {
            ($it:ident) => {{
                let it = Rc::make_mut($it);
                Some((&mut it.owner, &mut it.acl))
            }};
        }
        match self {
            Self::Table(it) => fields!(it),
            Self::Sequence(it) => fields!(it),
            Self::Enum(it) => fields!(it),
            Self::Schema(it) => fields!(it),
            Self::Database(it) => fields!(it),
            Self::Role(_) | Self::Index(_) | Self::ForeignKey(_) | Self::Comment(_) => None,
        }
    }

    pub fn owner(&self) -> Option<Oid> {
        self.guard().map(|(_, owner, _)| owner)
    }

    /// The list that is in force.
    pub fn acl(&self) -> Acl {
        let list = |(class, owner, own): (Class, Oid, Option<&Acl>)| {
            own.cloned().unwrap_or_else(|| class.default_list(owner))
        };
        self.guard().map(list).unwrap_or_default()
    }

    /// Its own list, and those of its columns with their numbers.
    pub fn lists(&self) -> impl Iterator<Item = (usize, &Acl)> {
        let columns = if let Self::Table(table) = self { &table.columns[..] } else { &[] };
        let own = self.guard().and_then(|(_, _, own)| Some((0, own?)));
        own.into_iter().chain((1..).zip(columns.iter().map(|column| &column.acl)))
    }

    pub fn default_acls(&self) -> &[DefaultAcl] {
        match self {
            Self::Schema(it) => &it.default_acls,
            Self::Database(it) => &it.default_acls,
            _ => &[],
        }
    }

    pub fn default_acls_mut(&mut self) -> Option<&mut Vec<DefaultAcl>> {
        match self {
            Self::Schema(it) => Some(&mut Rc::make_mut(it).default_acls),
            Self::Database(it) => Some(&mut Rc::make_mut(it).default_acls),
            _ => None,
        }
    }

    /// The roles that it names and that could be dropped, in order.
    pub fn roles(&self) -> Vec<Oid> {
        let defaults = self.default_acls().iter();
        let lists = self.lists().map(|(_, list)| list).chain(defaults.clone().map(|it| &it.acl));
        let mut roles: Vec<_> = lists.flatten().flat_map(|it| [it.grantee, it.grantor]).collect();
        roles.extend(defaults.map(|it| it.role).chain(self.owner()));
        if let Self::Role(role) = self {
            roles.extend(role.member_of.iter().flat_map(|it| [it.role, it.grantor]));
        }
        roles.retain(|&role| role != PUBLIC && !predefined::is_pinned(role));
        roles.sort_unstable();
        roles.dedup();
        roles
    }

    /// What a message calls its kind.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Role(_) => "role",
            Self::Database(_) => "database",
            Self::Schema(_) => "schema",
            Self::Table(table) if super::system::is_view(table) => "view",
            Self::Table(_) => "table",
            Self::Index(_) => "index",
            Self::Sequence(_) => "sequence",
            Self::ForeignKey(_) => "constraint",
            Self::Enum(_) => "type",
            Self::Comment(_) => "comment",
        }
    }
}
