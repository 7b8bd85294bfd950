//! What an operator can see of a running server.

mod activity;
mod counters;
mod logs;
mod metrics;

use bytes::BytesMut;
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend;

use crate::harness::{Failure, Session, wait_until};

/// Columns of another session's row in `pg_stat_activity`, joined by spaces.
fn activity(observer: &mut Session, pid: i32, columns: &str) -> String {
    observer.value(&format!("SELECT concat_ws(' ', {columns}) FROM pg_stat_activity WHERE pid = {pid}"))
}

#[track_caller]
fn await_wait(observer: &mut Session, waiter: &Session, wait: &str) {
    wait_until(wait, || activity(observer, waiter.pid(), "wait_event_type, wait_event") == wait);
}

/// Runs a statement with one parameter, over the extended protocol.
fn run_bound(session: &mut Session, sql: &str, parameter: &str) -> Result<Vec<Vec<String>>, Failure> {
    session.write(|out| {
        frontend::parse("", sql, [], out).unwrap();
        let write = |text: &str, out: &mut BytesMut| {
            out.extend_from_slice(text.as_bytes());
            Ok(IsNull::No)
        };
        assert!(frontend::bind("", "", [], [parameter], write, [], out).is_ok());
        frontend::execute("", 0, out).unwrap();
        frontend::sync(out);
    });
    session.finish()
}
