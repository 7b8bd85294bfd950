//! COPY with data that a script cannot hold: binary rows, carriage returns, and messages that end anywhere.

use postgres_protocol::message::frontend;

use crate::harness::{Event, Failure, PATIENCE, Server, Session};

fn session_with_table(server: &Server) -> Session {
    let mut session = server.connect();
    session.run("CREATE TABLE t (id int, note text)");
    session
}

/// Empties the table, loads `data` in messages of `piece` bytes, and gives the rows as `id:note`.
fn load(session: &mut Session, options: &str, data: &[u8], piece: usize) -> Result<Vec<String>, Failure> {
    session.run("DELETE FROM t");
    session.send(&format!("COPY t FROM STDIN ({options})"));
    session.write(|out| {
        for piece in data.chunks(piece) {
            frontend::CopyData::new(piece).unwrap().write(out);
        }
        frontend::copy_done(out);
    });
    session.finish()?;
    Ok(session.rows("SELECT * FROM t ORDER BY id").iter().map(|row| row.join(":")).collect())
}

fn refusal(session: &mut Session, options: &str, data: &[u8]) -> String {
    match load(session, options, data, data.len()) {
        Err(Failure::Error(report)) => format!("{} ({})", report.message(), report.field('W').unwrap_or("")),
        other => panic!("{data:?} gave {other:?}"),
    }
}

/// `(1, 'é')` and `(2, NULL)`
const BINARY: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0\
    \0\x02\0\0\0\x04\0\0\0\x01\0\0\0\x02\xc3\xa9\
    \0\x02\0\0\0\x04\0\0\0\x02\xff\xff\xff\xff\
    \xff\xff";

#[test]
fn files_load_alike_wherever_their_messages_end() {
    let cases: [(&str, &[u8], &[&str]); 7] = [
        ("FORMAT text", "\u{feff}1\té\r\n2\t\\N\r\n".as_bytes(), &["1:é", "2:NULL"]),
        ("FORMAT text", b"1\ta\\\nb\\\\\n2\tlast", &["1:a\nb\\", "2:last"]),
        ("FORMAT text", b"1\ta\r2\tb\r", &["1:a", "2:b"]),
        ("FORMAT text", b"1\ta\r\n\\.\r\nnot data\r\n", &["1:a"]),
        (
            "FORMAT csv, HEADER match",
            "\u{feff}id,note\r\n1,\"a\r\n\"\"b\"\"\"\r\n2,\n".as_bytes(),
            &["1:a\r\n\"b\"", "2:NULL"],
        ),
        ("FORMAT csv, ESCAPE '\\'", b"1,\"a\\\"\n\\\\\"\n2,\"\"", &["1:a\"\n\\", "2:"]),
        ("FORMAT binary", BINARY, &["1:é", "2:NULL"]),
    ];
    let server = Server::new();
    let mut session = session_with_table(&server);
    for (options, data, rows) in cases {
        for piece in [1, 2, 3, data.len()] {
            assert_eq!(
                load(&mut session, options, data, piece).unwrap(),
                rows,
                "{options}, in pieces of {piece}"
            );
        }
    }
}

#[test]
fn stray_bytes_are_refused_with_their_line() {
    let server = Server::new();
    let mut session = session_with_table(&server);
    let cases: [(&str, &[u8], &str); 4] = [
        ("FORMAT text", b"1\ta\n2\tb\rc\n", "literal carriage return found in data"),
        ("FORMAT csv", b"1,a\r2,b\n", "unquoted newline found in data"),
        ("FORMAT csv", b"1,a\n2,\xff\n", "invalid byte sequence for encoding \"UTF8\": 0xff"),
        ("FORMAT csv", b"1,a\n2,\0\n", "invalid byte sequence for encoding \"UTF8\": 0x00"),
    ];
    for (options, data, message) in cases {
        assert_eq!(refusal(&mut session, options, data), format!("{message} (COPY t, line 2)"));
    }
}

#[test]
fn binary_data_that_is_cut_short_loads_whole_rows_or_nothing() {
    let server = Server::new();
    let mut session = session_with_table(&server);
    let row_ends = [19, 35, 49];
    for length in 1..BINARY.len() {
        let loaded = load(&mut session, "FORMAT binary", &BINARY[..length], length).ok();
        assert_eq!(
            loaded.map(|rows| rows.len()),
            row_ends.iter().position(|&end| end == length),
            "{length} bytes"
        );
    }
    let trailing = [BINARY, b"x"].concat();
    assert_eq!(
        refusal(&mut session, "FORMAT binary", &trailing),
        "received copy data after EOF marker (COPY t, line 3)"
    );
}

#[test]
fn binary_output_is_what_binary_input_reads() {
    let server = Server::new();
    let mut session = session_with_table(&server);
    session.run("INSERT INTO t VALUES (1, 'é'), (2, NULL)");
    session.send("COPY t TO STDOUT (FORMAT binary)");
    let events = session.poll(PATIENCE).unwrap().into_iter();
    let output: String = events
        .filter_map(|event| if let Event::CopyData(data) = event { Some(data) } else { None })
        .collect();
    assert_eq!(output, String::from_utf8_lossy(BINARY));
}

#[test]
fn a_duplicate_deep_in_a_large_file_names_its_own_line() {
    let server = Server::new();
    let mut session = session_with_table(&server);
    session.run("ALTER TABLE t ADD PRIMARY KEY (id)");
    let lines: Vec<_> =
        (1..=20_000).map(|line| format!("{}\tnote\n", if line == 12_345 { 7 } else { line })).collect();
    let message = refusal(&mut session, "FORMAT text", lines.concat().as_bytes());
    assert_eq!(message, "duplicate key value violates unique constraint \"t_pkey\" (COPY t, line 12345)");
    assert_eq!(session.number("SELECT count(*) FROM t"), 0);
}
