//! The limits of docs/limits.md: each is where the page says, and what is past it harms nobody else.

use std::io::{Read, Write};
use std::net::TcpStream;

use bytes::BytesMut;
use postgres_protocol::message::frontend;

use crate::harness::{Event, Failure, PATIENCE, Server, Session, wait_until};

const PAGE: &str = include_str!("../../../docs/limits.md");

/// Reaching these takes gigabytes or minutes.
const TOO_LARGE_TO_TRY: &[&str] = &[
    "Result row",
    "COPY row",
    "Table or index",
    "Tables and indexes",
    "Locks",
    "Snapshots of a backend",
    "Unfinished cursors of a backend",
    "Commands in a transaction",
    "Savepoints",
    "Queued constraint checks",
    "Catalog changes of a prepared transaction",
    "Notifications of a transaction",
    "Unread notifications",
];

/// These have tests of their own.
const TRIED_APART: &[&str] = &[
    "Sessions",
    "Time to log in",
    "Message before login",
    "Clients logging in to a backend",
    "Memory of a session",
    "Memory of all sessions",
    "Size of temporary files",
    "Prepared transactions",
];

/// `form` so many times, with each `#` replaced by a count from 1.
fn list(count: usize, form: &str, separator: &str) -> String {
    (1..=count).map(|n| form.replace('#', &n.to_string())).collect::<Vec<_>>().join(separator)
}

/// A text that takes `n` of what the row limits.
fn statement(row: &str, n: usize) -> Option<String> {
    let columns = |form| list(n, form, ", ");
    let statements = |form| list(n, form, ";");
    Some(match row {
        "Value" => format!("SELECT repeat('x', {n})"),
        "Array elements" => format!("SELECT array_fill(0, ARRAY[{n}])"),
        "Array dimensions" => format!("SELECT array_fill(0, ARRAY[{}])", columns("1")),
        "Digits before the point" => format!("SELECT 1e{}", n - 1),
        "JSON nesting" => format!("SELECT (repeat('[', {n}) || repeat(']', {n}))::json"),
        "Regular expression" => format!("SELECT '' ~ repeat('a', {n})"),
        "Stored row" => {
            let (definitions, values) =
                (list(n.div_ceil(8), "c# bigint", ", "), list(n.div_ceil(8), "#", ", "));
            format!("CREATE TABLE t ({definitions}); INSERT INTO t VALUES ({values})")
        }
        "Index key" => format!("CREATE TABLE t (k text UNIQUE); INSERT INTO t VALUES (repeat('x', {n}))"),
        "Columns of a table" => format!("CREATE TABLE t ({})", columns("c# int")),
        "Columns of an index" => format!("CREATE TABLE t (c int); CREATE INDEX ON t ({})", columns("c")),
        "Columns of a result" => format!("SELECT {}", columns("#")),
        "Columns of a join" => {
            let part = |width| format!("(SELECT {})", list(width, "# AS c#", ", "));
            format!(
                "SELECT 1 FROM {}{} rest",
                list(n / 1000, &format!("{} t# CROSS JOIN ", part(1000)), ""),
                part(n % 1000)
            )
        }
        "Parameters" => format!("PREPARE p AS SELECT ${n}"),
        "Nesting" => format!("SELECT {}1{}", "(".repeat(n), ")".repeat(n)),
        "Joined relations" => format!("CREATE TABLE t (); SELECT FROM {}", columns("t t#")),
        "WITH queries" => format!("WITH {} SELECT", columns("w# AS (SELECT)")),
        "View expansions" => format!("CREATE VIEW v AS SELECT 1; SELECT ARRAY[{}]", columns("(TABLE v)")),
        "Aggregates" => format!("SELECT ARRAY[{}]", columns("sum(#)")),
        "Window functions" => format!("SELECT ARRAY[{}]", columns("sum(#) OVER ()")),
        "Set-returning calls" => format!("SELECT ARRAY[{}]", columns("generate_series(1, 1 + 0 * #)")),
        "Grouping sets" => format!("SELECT 1 GROUP BY GROUPING SETS ({})", columns("()")),
        "Elements of a CUBE" => format!("SELECT 1 FROM abs(1) a GROUP BY CUBE ({})", columns("a")),
        "Subscripts of a jsonb" => {
            format!("CREATE TABLE t (j jsonb); UPDATE t SET j{} = '1'", "[0]".repeat(n))
        }
        "Unfinished cursors" => statements("DECLARE c# CURSOR FOR VALUES (1), (2); FETCH c#"),
        "Temporary files" => {
            let cursor = "COMMIT; DECLARE c# CURSOR WITH HOLD FOR SELECT repeat('x', 40000) FROM generate_series(1, 5); BEGIN";
            format!("SET work_mem = 64; {}; COMMIT", statements(cursor))
        }
        "Changed settings" => {
            format!("SELECT set_config('a.b' || g, '', false) FROM generate_series(1, {n}) g")
        }
        "Exported snapshots" => format!("SELECT pg_export_snapshot() FROM generate_series(1, {n})"),
        "Notification payload" => format!("SELECT pg_notify('c', repeat('x', {n}))"),
        _ => return None,
    })
}

/// Sends a message for each of `n` names. All but the last thousand must succeed.
fn send_each(session: &mut Session, n: usize, message: impl Fn(&str, &mut BytesMut)) {
    for first in (1..=n).step_by(1000) {
        if first > 1 {
            session.finish().unwrap();
        }
        session.write(|out| {
            (first..=n).take(1000).for_each(|name| message(&name.to_string(), out));
            frontend::sync(out);
        });
    }
}

/// The SQLSTATE with which the server refuses `n` of what the row limits.
fn refusal(server: &Server, row: &str, n: usize) -> String {
    let mut session = server.connect();
    let mut header =
        |tag: u8| session.write(|out| out.extend([tag].into_iter().chain((n as u32).to_be_bytes())));
    match row {
        "Message with a query or data" => header(b'Q'),
        "Any other message" => header(b'C'),
        "Prepared statements" => {
            send_each(&mut session, n, |name, out| frontend::parse(name, "", [], out).unwrap());
        }
        "Cursors and portals" => {
            session.run("BEGIN; PREPARE p AS SELECT");
            let no_value = |(), _: &mut BytesMut| unreachable!("no parameters");
            send_each(&mut session, n, |name, out| {
                assert!(frontend::bind(name, "p", [], [(); 0], no_value, [], out).is_ok());
            });
        }
        _ => session
            .send(&format!("BEGIN; {}", statement(row, n).unwrap_or_else(|| panic!("no test of {row}")))),
    }
    match session.finish() {
        Err(Failure::Error(report)) => report.code().into(),
        other => format!("{:?}", other.map(drop)),
    }
}

#[test]
fn past_each_limit_of_the_table_comes_its_error() {
    let server = Server::new();
    let table = PAGE.lines().skip_while(|line| !line.starts_with("|---")).skip(1);
    let mut wrong = Vec::new();
    for line in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let (row, limit, past) = (cells[1], cells[2], cells[3]);
        if limit.is_empty() || TOO_LARGE_TO_TRY.contains(&row) || TRIED_APART.contains(&row) {
            continue;
        }
        let limit: usize = limit.split(' ').next().unwrap().replace(',', "").parse().expect("a number");
        let code = refusal(&server, row, limit + 1);
        if !past.contains(&code) {
            wrong.push(format!("{row}: {code}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

fn with_little_memory(settings: &[&str]) -> Server {
    let mut server = Server::with(settings);
    server.allow_in_log("out of memory");
    server
}

#[test]
fn whatever_takes_too_much_memory_fails_and_gives_it_back() {
    let server = with_little_memory(&["max_session_memory=8MB"]);
    let mut session = server.connect();
    session
        .run("CREATE TABLE p (k text PRIMARY KEY); CREATE TABLE c (k text REFERENCES p INITIALLY DEFERRED)");
    let endless = "FROM generate_series(1, 1000000000) g";
    for sql in [
        "SELECT repeat('x', 1000000000)".into(),
        "SELECT lpad('', 200000000)".into(),
        "SELECT array_fill(0, ARRAY[40000000])".into(),
        "SELECT string_to_array(repeat('x', 1000000), NULL)".into(),
        "SELECT ('[' || repeat('0,', 500000) || '0]')::jsonb".into(),
        format!("SELECT {} FROM (SELECT repeat('x', 1000000) v OFFSET 0) big", list(1000, "v", ", ")),
        format!("SELECT ARRAY[{}] FROM repeat('x', 1000000) v", list(1000, "upper(v)", ", ")),
        format!("SELECT array_agg(g) {endless}"),
        format!("SELECT string_agg(repeat('x', 100), '') {endless}"),
        format!("SELECT json_agg(repeat('x', 100)) {endless}"),
        format!("SELECT ARRAY(SELECT g {endless})"),
        format!("SELECT count(pg_notify('c', repeat('x', 1000) || g)) {endless}"),
        format!("SELECT count(set_config('a.b' || g, repeat('x', 100000), true)) {endless}"),
        format!("INSERT INTO c SELECT repeat('x', 1000) || g {endless}"),
        format!("SELECT 1 IN ({})", list(200_000, "#", ",")),
        format!("VALUES {}", list(200_000, "(#)", ",")),
        "SELECT;".repeat(200_000),
    ] {
        let report = session.error(&sql);
        assert_eq!(report.code(), "53200", "{sql:.100}");
        assert!(report.field('D').is_some_and(|detail| detail.contains("8 MB")), "{sql:.100}");
        assert_eq!(session.number("SELECT length(repeat('x', 2000000))"), 2_000_000, "after {sql:.100}");
    }
    session.run("SET work_mem = '1GB'");
    let sort = "SELECT g FROM generate_series(1, 200000) g ORDER BY repeat('x', 50) || g OFFSET 199999";
    assert_eq!(session.number(sort), 99_999);
}

#[test]
fn a_session_that_has_filled_its_memory_can_free_it() {
    let server = with_little_memory(&["max_session_memory=8MB"]);
    let mut session = server.connect();
    let prepare = |session: &mut Session, n| {
        session.try_rows(&format!("PREPARE p{n} AS SELECT '{}'", "x".repeat(5000)))
    };
    let failure = (0..2000).find_map(|n| prepare(&mut session, n).err());
    assert!(matches!(failure, Some(Failure::Error(report)) if report.code() == "53200"));
    session.run("DEALLOCATE ALL");
    prepare(&mut session, 0).unwrap();
}

#[test]
fn a_session_ends_if_its_input_or_its_small_steps_pass_the_limit() {
    let server = with_little_memory(&["max_session_memory=8MB"]);
    let is_fatal = |failure| matches!(failure, Some(Failure::Error(report)) if (report.severity(), report.code()) == ("FATAL", "53200"));
    let mut session = server.connect();
    session.write(|out| out.extend(b"Q\x10\0\0\0".iter().chain(&vec![b' '; 65_531])));
    assert!(is_fatal(session.finish().err()));

    let mut session = server.connect();
    let set = |n| {
        session.try_rows(&format!("SELECT length(set_config('a.b{n}', repeat('x', 10000), false))")).err()
    };
    assert!(is_fatal((0..5000).find_map(set)));
}

#[test]
fn sessions_of_all_backends_share_one_total() {
    let server = with_little_memory(&["max_total_session_memory=64MB", "backends=2"]);
    let (mut first, mut second) = (server.connect(), server.connect());
    let hold = "BEGIN; SELECT count(set_config('a.b' || g, repeat('x', 100000), true)) FROM generate_series(1, 400) g";
    first.run(hold);
    assert!(second.error(hold).field('D').unwrap().contains("max_total_session_memory"));
    first.run("ROLLBACK");
    second.run("ROLLBACK");
    wait_until("the memory to be free", || {
        second.try_rows(&format!("{hold}; ROLLBACK")).is_ok() || second.try_rows("ROLLBACK").is_err()
    });
}

#[test]
fn an_endless_result_that_nobody_reads_takes_no_memory() {
    let server = Server::with(&["max_session_memory=8MB", "backends=1"]);
    let (mut deaf, mut other) = (server.connect(), server.connect());
    deaf.send("SET statement_timeout = 500; SELECT repeat('x', 10000) FROM generate_series(1, 1000000000)");
    other.run("SELECT pg_sleep(0.6)");
    let events = deaf.poll(PATIENCE).unwrap();
    assert!(matches!(events.last(), Some(Event::Error(report)) if report.code() == "57014"));
}

#[test]
fn temporary_files_count_while_they_exist() {
    let mut server = Server::with(&["temp_file_limit=1MB", "work_mem=64kB"]);
    server.allow_in_log("temp_file_limit");
    let mut session = server.connect();
    let sort = |rows| format!("SELECT g FROM generate_series(1, {rows}) g ORDER BY -g OFFSET {rows} - 1");
    assert_eq!(session.error(&sort(1_000_000)).code(), "53400");
    (0..10).for_each(|_| assert_eq!(session.number(&sort(10_000)), 1));
}

#[test]
fn a_sort_too_large_for_one_go_is_in_order() {
    let server = Server::with(&["work_mem=100MB"]);
    let sorted = "SELECT n, row_number() OVER (ORDER BY n) place FROM generate_series(1, 300006) g, mod(g * 1009, 300007) n";
    assert_eq!(
        server.connect().number(&format!("SELECT count(*) FROM ({sorted}) s WHERE n = place")),
        300_006
    );
}

#[test]
fn long_computations_share_their_backend_and_can_be_cancelled() {
    let server = Server::with(&["backends=1"]);
    let (mut heavy, mut other) = (server.connect(), server.connect());
    let objects = "(SELECT jsonb_agg(jsonb_build_object('a', g)) j FROM generate_series(1, 50000) g) t";
    for sql in [
        "SELECT repeat('a', 10000000) LIKE '%' || repeat('a', 1000000) || 'b'".into(),
        "SELECT string_agg(md5(g::text), '') ~ '[0-7].{255}.{255}.{255}x' FROM generate_series(1, 30000) g"
            .into(),
        "SELECT max(md5(repeat(g::text, 50000000))) FROM generate_series(1, 1000) g".into(),
        format!("SELECT j @> j FROM {objects}"),
    ] {
        heavy.send(&sql);
        other.run("SELECT pg_sleep(0.5)");
        other.run(&format!("SELECT pg_cancel_backend({})", heavy.pid()));
        assert!(matches!(heavy.finish(), Err(Failure::Error(report)) if report.code() == "57014"), "{sql}");
        heavy.run("SELECT");
    }
}

/// All that the server says until it hangs up.
fn last_words(mut client: &TcpStream) -> String {
    let mut words = Vec::new();
    client.set_read_timeout(Some(PATIENCE)).unwrap();
    client.read_to_end(&mut words).unwrap();
    String::from_utf8_lossy(&words).into()
}

#[test]
fn silent_clients_make_way_for_real_ones() {
    let server = Server::with(&["backends=1", "max_connections=1"]);
    let silent: Vec<_> =
        (0..100).map(|_| TcpStream::connect(("127.0.0.1", server.port())).unwrap()).collect();
    assert!(last_words(&silent[35]).contains("53300"));
    let mut session = server.connect();
    assert_eq!(session.number("SELECT 1"), 1);
    assert!(server.try_connect().is_none());
}

#[test]
fn a_login_must_be_short_and_prompt() {
    let server = Server::with(&["authentication_timeout=1s"]);
    let [mut long, slow] = [(); 2].map(|()| TcpStream::connect(("127.0.0.1", server.port())).unwrap());
    long.write_all(&10_001_u32.to_be_bytes()).unwrap();
    assert!(last_words(&long).contains("08P01"));
    assert!(last_words(&slow).contains("57014"));
}
