//! The executor: runs a plan by pushing rows from its scans to its root.
//!
//! A node runs to completion in one call. For each row it writes its slots of the frame and calls its
//! consumer, a closure of the node above. Whatever a node must remember is in its local variables, so
//! there is no state to build before an execution and none to tear down.
//!
//! ```text
//! SELECT b FROM t WHERE a > 0 LIMIT 2
//!
//! run(Limit) -> run(Scan) -> Heap::scan -> decode a, test, decode b -> Limit's closure -> sink
//!                                                   after two rows, it returns Stop::Enough
//! ```
//!
//! A cursor suspends the whole call chain on a fiber of its own, so nothing here is ever pulled.

mod aggregate;
mod conflict;
mod distinct;
mod eval;
mod index_scan;
mod join;
mod lock;
mod node;
mod partitions;
mod profile;
mod scan;
mod sort;
mod spill;
mod subquery;
mod window;
mod window_frame;
mod with;
mod write;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use cohort_storage::{RowBuf, Snapshot, fiber};
use cohort_types::Value;
use cohort_types::function::Volatility;
use cohort_wire::{Error, Result, error};

use self::lock::StoredRow;
pub use self::profile::{Activity, Profile};
pub use self::scan::{from_tid, to_tid};
pub use self::spill::hash_table::HashTable;
use self::spill::lookup::Lookup;
pub use self::spill::merge_sort::MergeSort;
pub use self::spill::sorter::Sorter;
pub use self::spill::spool::Spool;
use self::subquery::ValueSet;
use crate::engine_error::OrSql;
use crate::plan::{Expr, Plan, Slot, Subplan};
use crate::session::Session;

/// A session keeps this many sets of buffers for later executions.
const POOLED_BUFFERS: usize = 4;
/// Buffers are not kept after a plan with a larger frame.
const MAX_POOLED_SLOTS: usize = 1024;

/// What a session's executions share.
#[derive(Default)]
pub struct Resources {
    #[expect(clippy::vec_box, reason = "they are large, and go in and out for each row that a CHECK tests")]
    pool: RefCell<Vec<Box<Buffers>>>,
    temporary_files: Rc<spill::temporary_file::Usage>,
    /// The bytes that have been written to temporary files.
    spilled: Cell<u64>,
}

#[derive(Default)]
struct Buffers {
    frame: Vec<Value>,
    /// Arguments, keys and output rows in the making. Whoever pushes values takes them off again.
    stack: Vec<Value>,
    /// For index keys and row versions.
    spare: Vec<Vec<u8>>,
    /// The row that an UPDATE or DELETE has come to.
    target: StoredRow,
    newer: RowBuf,
}

/// One execution.
struct Executor<'a> {
    session: &'a Session,
    /// `None` for an expression that stands alone, and so reads no table.
    snapshot: Option<&'a Snapshot>,
    subplans: &'a [Subplan],
    frame: &'a mut [Value],
    stack: &'a mut Vec<Value>,
    spare: &'a mut Vec<Vec<u8>>,
    target: &'a mut StoredRow,
    newer: &'a mut RowBuf,
    /// See [`crate::plan::Op::In`].
    hashed_arrays: Vec<Option<ValueSet<'a>>>,
    /// The rows of WITH queries, by subplan.
    stored: Vec<Option<Rc<Spool<&'a Session>>>>,
    /// See [`crate::plan::Kept`].
    kept: Vec<Rc<Lookup>>,
    profile: Option<&'a Profile>,
}

/// Why a node did not run to its end.
enum Stop {
    Failed(Error),
    /// A consumer wants no more rows. It knows that this is its own signal, and turns it into success.
    Enough,
}

type Flow = Result<(), Stop>;
type Consumer<'c, 'a> = dyn FnMut(&mut Executor<'a>) -> Flow + 'c;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The result of a run that nothing above can have stopped.
fn finished(flow: Flow) -> Result<()> {
    if let Err(Stop::Failed(error)) = flow { Err(error) } else { Ok(()) }
}

/// Runs a plan. Returns the number of rows that it returned or changed.
pub fn run(
    session: &Session,
    plan: &Plan,
    snapshot: &Snapshot,
    params: &[Value],
    sink: &mut dyn FnMut(&[Value]) -> Result<()>,
) -> Result<u64> {
    run_profiled(session, plan, snapshot, params, None, sink)
}

/// Like [`run`], and notes in `profile` what each node does.
#[inline]
pub fn run_profiled(
    session: &Session,
    plan: &Plan,
    snapshot: &Snapshot,
    params: &[Value],
    profile: Option<&Profile>,
    sink: &mut dyn FnMut(&[Value]) -> Result<()>,
) -> Result<u64> {
    with_executor(session, plan.frame_size, |executor| {
        let mut executor =
            Executor { snapshot: Some(snapshot), subplans: &plan.subplans, profile, ..executor };
        executor.load(&plan.inputs, params)?;
        plan.constants.iter().try_for_each(|constant| executor.eval(constant).map(drop))?;
        let mut count = 0;
        finished(executor.run(&plan.root.node, &mut |executor| {
            count += 1;
            if plan.returns_rows {
                executor.with_values(&plan.root.outputs, &mut *sink)?;
            }
            Ok(())
        }))?;
        executor.finish_writers(&plan.writers)?;
        Ok(count)
    })
}

/// Whether the plan fails on a constant expression, as PostgreSQL would find while planning.
pub fn fails_early(session: &Session, plan: &Plan, params: &[Value]) -> bool {
    let inputs: HashSet<_> = plan.inputs.iter().map(|input| input.1).collect();
    let mut varies = |part: &Expr| {
        part.op.volatility() != Volatility::Immutable
            || part.as_slot().is_some_and(|slot| !inputs.contains(&slot))
    };
    let outputs = plan.root.outputs.iter().filter(|output| output.find(&mut varies).is_none());
    with_executor(session, plan.frame_size, |mut executor| {
        executor.load(&plan.inputs, params)?;
        plan.constants.iter().chain(outputs).try_for_each(|constant| executor.eval(constant).map(drop))
    })
    .is_err()
}

/// Evaluates an expression that has no subquery. `inputs` pairs positions in `values` with slots.
pub fn evaluate(
    session: &Session,
    expr: &Expr,
    frame_size: usize,
    inputs: &[(usize, Slot)],
    values: &[Value],
) -> Result<Value> {
    with_executor(session, frame_size, |mut executor| {
        executor.load(inputs, values)?;
        executor.eval(expr)
    })
}

/// Evaluates an expression that reads no slot.
pub fn evaluate_constant(session: &Session, expr: &Expr) -> Result<Value> {
    evaluate(session, expr, 0, &[], &[])
}

/// To be called in every recursion whose depth the statement decides.
#[inline]
pub fn check_stack() -> Result<()> {
    if fiber::stack_is_low() {
        Err(error!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded"))
    } else {
        Ok(())
    }
}

#[inline]
fn with_executor<T>(
    session: &Session,
    frame_size: usize,
    body: impl FnOnce(Executor<'_>) -> Result<T>,
) -> Result<T> {
    let mut buffers = session.exec.pool.borrow_mut().pop().unwrap_or_default();
    let Buffers { frame, stack, spare, target, newer } = &mut *buffers;
    frame.resize_with(frame_size, Value::default);

    let result = body(Executor {
        session,
        snapshot: None,
        subplans: &[],
        frame,
        stack,
        spare,
        target,
        newer,
        hashed_arrays: Vec::new(),
        stored: Vec::new(),
        kept: Vec::new(),
        profile: None,
    });
    frame.clear();
    stack.clear();
    let mut pool = session.exec.pool.borrow_mut();
    if pool.len() < POOLED_BUFFERS && frame_size <= MAX_POOLED_SLOTS {
        pool.push(buffers);
    }
    result
}

impl<'a> Executor<'a> {
    #[inline]
    fn load(&mut self, inputs: &[(usize, Slot)], values: &[Value]) -> Result<()> {
        for &(position, slot) in inputs {
            let missing = || error!(UNDEFINED_PARAMETER, "no value found for parameter {}", position + 1);
            self.frame[slot].assign(values.get(position).ok_or_else(missing)?);
        }
        Ok(())
    }

    #[inline]
    fn snapshot(&self) -> &'a Snapshot {
        self.snapshot.expect("a plan runs with a snapshot")
    }

    /// To be called for each row that does not come straight from a scan.
    #[inline]
    fn tick(&self) -> Result<()> {
        self.session.txn.tick().sql()
    }

    /// Copies stored values back to the slots that they came from.
    #[inline]
    fn restore(&mut self, slots: &[Slot], values: &[Value]) {
        slots.iter().zip(values).for_each(|(&slot, value)| self.frame[slot].assign(value));
    }

    fn set_null(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.frame[slot] = Value::Null);
    }
}
