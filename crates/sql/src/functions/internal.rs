//! Functions that stand for pieces of syntax, and that no statement can call by name.

use cohort_types::{Type, Value};
use cohort_wire::error;

use super::definition::{SessionFunction, stable, volatile};
use crate::sequence::next_value;

const TIDS: Type = Type::TID.array().expect("there are arrays of TIDs");

/// Takes a cursor's name, and a table's OID and name. Gives the versions of the row that the cursor is on.
pub static CURRENT_OF: SessionFunction =
    stable(&["current_of"], &[Type::TEXT, Type::OID, Type::TEXT], TIDS, |session, args| {
        session.current_of(args[0].as_str(), args[1].as_int() as u32, args[2].as_str())
    });

/// The `nextval` of an identity column, which takes no privilege on the sequence.
pub static NEXT_IDENTITY: SessionFunction =
    volatile(&["nextval"], &[Type::REGCLASS], Type::INT8, |session, args| {
        next_value(session, args[0].as_int() as u32, None).map(Value::Int)
    });

/// It is bound like an aggregate, and replaced once the keys of its query are known.
pub static GROUPING: SessionFunction = stable(&["grouping"], &[], Type::INT4, |_, _| {
    Err(error!(GROUPING_ERROR, "grouping operations are not allowed here"))
});
