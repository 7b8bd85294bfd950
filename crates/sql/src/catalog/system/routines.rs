//! The system relations that describe functions, operators and casts.
//!
//! Their OIDs are positions in the sorted function tables, so they hold for one version of the server.

use std::sync::LazyLock;

use cohort_types::function::Volatility;
use cohort_types::{Cast, CastContext, Signature, Type};
use cohort_wire::Result;

use super::relation::Source::Catalog;
use super::relation::{Output, Relation, relation, vector};
use super::types;
use crate::catalog::Oid;
use crate::functions::{self, Routine};

/// Clients take an OID below 16,384 to be built in.
const FIRST_OID: Oid = 8000;

pub(super) const RELATIONS: &[Relation] = &[
    relation(1255, "pg_proc", Catalog(pg_proc), PG_PROC),
    relation(2600, "pg_aggregate", Catalog(pg_aggregate), PG_AGGREGATE),
    relation(2617, "pg_operator", Catalog(pg_operator), PG_OPERATOR),
    relation(2605, "pg_cast", Catalog(pg_cast), PG_CAST),
    relation(2612, "pg_language", Catalog(pg_language), PG_LANGUAGE),
];

/// A function or an operator.
pub struct Entry {
    pub name: String,
    pub args: Vec<Type>,
    pub result: Type,
    /// `None` for a function that `pg_type` names. SQL cannot call it, and only its name is known.
    pub routine: Option<Routine>,
}

impl Entry {
    fn is_operator(&self) -> bool {
        !self.name.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }

    /// The argument types, as a declaration lists them.
    pub fn arguments(&self, separator: &str) -> String {
        self.args.iter().map(Type::to_string).collect::<Vec<_>>().join(separator)
    }
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let callable = functions::all().map(|(name, routine)| Entry {
        name: name.into(),
        args: routine.args().into(),
        result: routine.result(),
        routine: Some(routine),
    });
    let conversions =
        types::conversions().map(|name| Entry { name, args: Vec::new(), result: Type::VOID, routine: None });
    let mut entries: Vec<_> = callable.chain(conversions).collect();
    entries.sort_by_cached_key(|it| (it.name.clone(), it.arguments(",")));
    entries.dedup_by(|a, b| a.name == b.name && (a.routine.is_none() || a.args == b.args));
    entries
});

pub fn get(oid: Oid) -> Option<&'static Entry> {
    ENTRIES.get(oid.checked_sub(FIRST_OID)? as usize)
}

/// The overloads of a name, with their OIDs.
pub fn named(name: &str) -> impl Iterator<Item = (Oid, &'static Entry)> {
    let first = ENTRIES.partition_point(|entry| entry.name.as_str() < name);
    (FIRST_OID + first as Oid..).zip(&ENTRIES[first..]).take_while(move |(_, entry)| entry.name == name)
}

/// Zero if there is none.
pub(super) fn oid(name: &str) -> Oid {
    named(name).next().map_or(0, |(oid, _)| oid)
}

fn entries(operators: bool) -> impl Iterator<Item = (Oid, &'static Entry)> {
    (FIRST_OID..).zip(&*ENTRIES).filter(move |(_, entry)| entry.is_operator() == operators)
}

const PG_PROC: &str = "oid:oid proname:name pronamespace=11 proowner=10 prolang=12:oid procost=1 prorows:float4 \
     provariadic:oid prosupport:regproc prokind=f:char prosecdef proleakproof proisstrict=t proretset:bool \
     provolatile=i proparallel=s:char pronargs pronargdefaults:int2 prorettype:oid proargtypes:oidvector \
     proallargtypes:_oid proargmodes:_char proargnames:_text proargdefaults:pg_node_tree protrftypes:_oid \
     prosrc probin:text prosqlbody:pg_node_tree proconfig:_text proacl:_aclitem";

fn pg_proc(out: &mut Output) -> Result<()> {
    for (oid, it) in entries(false) {
        row! { out; oid: oid, proname: &it.name, pronargs: it.args.len(), prorettype: it.result,
        proargtypes: vector(it.args.iter().copied()), prosrc: &it.name }
        let Some(routine) = it.routine else { continue };
        let volatility = match routine.volatility() {
            Volatility::Immutable => 'i',
            Volatility::Stable => 's',
            Volatility::Volatile => 'v',
        };
        set! { out; pronamespace: functions::schema(&it.name),
        provariadic: it.args.last().filter(|_| routine.is_variadic()).map_or(0, |ty| ty.oid()),
        prokind: if routine.is_aggregate() { 'a' } else { 'f' }, proisstrict: routine.is_strict(),
        proretset: routine.returns_set(), provolatile: volatility }
    }
    Ok(())
}

const PG_AGGREGATE: &str = "aggfnoid:regproc aggkind=n:char aggnumdirectargs:int2 aggtransfn aggfinalfn aggcombinefn aggserialfn \
     aggdeserialfn aggmtransfn aggminvtransfn aggmfinalfn:regproc aggfinalextra aggmfinalextra:bool \
     aggfinalmodify=r aggmfinalmodify=r:char aggsortop aggtranstype:oid aggtransspace:int4 \
     aggmtranstype:oid aggmtransspace:int4 agginitval aggminitval:text";

fn pg_aggregate(out: &mut Output) -> Result<()> {
    for (oid, _) in entries(false).filter(|(_, it)| it.routine.is_some_and(Routine::is_aggregate)) {
        row! { out; aggfnoid: oid }
    }
    Ok(())
}

const PG_OPERATOR: &str = "oid:oid oprname:name oprnamespace=11 oprowner=10:oid oprkind=l:char oprcanmerge oprcanhash:bool \
     oprleft oprright oprresult oprcom oprnegate:oid oprcode oprrest oprjoin:regproc";

fn pg_operator(out: &mut Output) -> Result<()> {
    for (oid, it) in entries(true) {
        row! { out; oid: oid, oprname: &it.name, oprright: it.args.last().copied(), oprresult: it.result }
        if let [left, _] = it.args[..] {
            set! { out; oprkind: 'b', oprleft: left }
        }
    }
    Ok(())
}

const PG_CAST: &str = "oid castsource casttarget castfunc:oid castcontext castmethod:char";

/// As in PostgreSQL, the conversions between a string and any other type by way of text are not listed.
fn pg_cast(out: &mut Output) -> Result<()> {
    let contexts =
        [(CastContext::Implicit, 'i'), (CastContext::Assignment, 'a'), (CastContext::Explicit, 'e')];
    let types = || Type::all().filter(|ty| !ty.is_array() && !ty.is_pseudo());
    for (from, to) in types().flat_map(|from| types().map(move |to| (from, to))) {
        let found = contexts.iter().find_map(|&(context, code)| Some((Cast::find(from, to, context)?, code)));
        let Some((cast, code)) = found else { continue };
        if from != to && (code == 'i' || from.is_string() == to.is_string()) {
            row! { out; oid: FIRST_OID + out.rows.len() as Oid, castsource: from, casttarget: to,
            castcontext: code, castmethod: if cast.is_identity() { 'b' } else { 'i' } }
        }
    }
    Ok(())
}

const PG_LANGUAGE: &str = "oid:oid lanname:name lanowner=10:oid lanispl lanpltrusted:bool lanplcallfoid laninline \
     lanvalidator:oid lanacl:_aclitem";

fn pg_language(out: &mut Output) -> Result<()> {
    row! { out; oid: 12, lanname: "internal" }
    Ok(())
}
