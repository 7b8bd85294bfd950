//! Runs every `.sql` file under `tests/sql/`, each on a server of its own, and compares what the
//! server says with what the file expects.
//!
//! # The format
//!
//! ```sql
//! -- Comments and blank lines are kept as they are.
//! CREATE TABLE t (id int PRIMARY KEY, v int);
//! --> CREATE TABLE
//! COPY t FROM STDIN (FORMAT csv);
//! 1,10
//! \.
//! --> COPY 1
//!
//! a: BEGIN; UPDATE t SET v = v + 1
//!    WHERE id = 1;
//! --> BEGIN
//! --> UPDATE 1
//! b: SELECT id, v FROM t FOR UPDATE;
//! --> (waits)
//! a: COMMIT;
//! --> COMMIT
//! --> b: id | v
//! --> b: 1 | 11
//! --> b: SELECT 1
//! b: SELECT 1 / 0;
//! --> ERROR 22012: division by zero
//! ```
//!
//! - A step runs up to the first line that ends with `;`, and is sent as one simple query.
//! - `name:` before it picks a session, which connects on first use. The default one is `main`.
//!   In SQL, `{pid:name}` stands for that session's PID.
//! - After `COPY ... FROM STDIN` come its data, up to a line `\.`.
//! - Lines that start with `-->` are the expected output: column names, rows, COPY data, command
//!   tags, notices and errors. A value that could be misread, such as an empty one, is in quotes.
//! - A step that `pg_blocking_pids` reports as blocked prints `(waits)`, and the script goes on.
//!   Its output follows the step that frees it, behind its session's name. When sessions wait in
//!   a cycle, the runner waits for the server to break it. `name!:` runs a step to its end even
//!   if it blocks, which suits one that is to time out.
//!
//! | Directive | Effect |
//! |---|---|
//! | `\errors code`, `default` or `full` | errors and notices show their SQLSTATE; also message and detail; every field |
//! | `\protocol simple` or `extended` | how later steps are sent |
//! | `\disconnect name` | the session's client vanishes |
//! | `\server name=value` | a setting for the server's next start, the first one included |
//! | `\restart`, `\crash` | a clean stop or SIGKILL, then a start; all sessions end |
//! | `\stored name` | the same, but on the data folder that is kept as `tests/sql/formats/name.tar.gz` |
//!
//! # Running
//!
//! `cargo test --test e2e scripts` runs them all. Environment variables change that:
//!
//! | Variable | Effect |
//! |---|---|
//! | `COHORT_SCRIPT=text` | runs only the scripts whose path below `tests/sql/` contains the text |
//! | `COHORT_REWRITE=1` | writes the actual output into the files, so a new script needs only its SQL |
//! | `COHORT_REFERENCE=1` | uses scratch databases on the PostgreSQL that `PGHOST`, `PGPORT`, `PGUSER` and `PGPASSWORD` name, and skips scripts that control the server |

mod output;
mod parse;
mod player;
mod stored;
mod target;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, panic, thread};

use similar::TextDiff;

use player::Player;
pub use target::Target;

const SCRIPTS_AT_ONCE: usize = 2;

#[test]
fn all() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sql");
    let filter = env::var("COHORT_SCRIPT").unwrap_or_default();
    let name_of = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
    let mut paths = scripts_under(&root);
    paths.retain(|path| name_of(path).contains(&filter));
    assert!(!paths.is_empty(), "no script matches {filter:?}");

    let queue = Mutex::new(paths.iter());
    let next = || queue.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..SCRIPTS_AT_ONCE {
            scope.spawn(|| {
                while let Some(path) = next() {
                    if panic::catch_unwind(|| check(path)).is_err() {
                        eprintln!("--- {} failed ---\n", name_of(path));
                        failed.lock().unwrap().push(name_of(path));
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{} of {} scripts failed: {failed:?}", failed.len(), paths.len());
}

fn scripts_under(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(scripts_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "sql") {
            found.push(path);
        }
    }
    found.sort();
    found
}

fn check(path: &Path) {
    let expected = fs::read_to_string(path).unwrap();
    let items = parse::parse(&expected);
    let target = Target::from_environment();
    if matches!(target, Target::Reference { .. }) && items.iter().any(|item| item.action.controls_server()) {
        return eprintln!("skipped {}", path.display());
    }
    let mut player = Player::new(target);
    let actual = player.play(&items);
    if actual != expected && env::var_os("COHORT_REWRITE").is_some() {
        fs::write(path, actual).unwrap();
    } else if actual != expected {
        let diff = TextDiff::from_lines(&expected, &actual);
        panic!("{}", diff.unified_diff().header(&path.display().to_string(), "actual"));
    }
}
