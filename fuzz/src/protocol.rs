//! A client's bytes: as the packets before authentication, and as the messages of a session.

use bytes::BytesMut;
use cohort_wire::{frontend, startup};
use postgres_protocol::IsNull;
use postgres_protocol::message::frontend as write;

use crate::sandbox;

const STATEMENTS: [&str; 7] = [
    "SELECT $1::int, $2::text",
    "SELECT * FROM wide WHERE a = $1 OR b = $2",
    "INSERT INTO t VALUES ($1 + 5, 0, $2) RETURNING *",
    "UPDATE t SET v = $1 WHERE name <> $2 RETURNING id",
    "DECLARE c SCROLL CURSOR FOR SELECT generate_series(0, $1), $2",
    "EXPLAIN SELECT * FROM t WHERE name > $2 LIMIT $1",
    "COPY t FROM STDIN",
];

pub fn seeds() -> Vec<Vec<u8>> {
    let mut packets = [(); 4].map(|()| BytesMut::new());
    write::startup_message([("user", "postgres"), ("_pq_.x", "y")], &mut packets[0]).unwrap();
    write::cancel_request(1, 2, &mut packets[1]);
    write::ssl_request(&mut packets[2]);
    write::sasl_initial_response("SCRAM-SHA-256", b"n,,n=,r=abc", &mut packets[3]).unwrap();
    let exchanges = STATEMENTS
        .into_iter()
        .flat_map(|sql| [("", 0), ("c", 1)].map(|(name, format)| exchange(sql, name, format)));
    packets.into_iter().chain(exchanges).map(Vec::from).collect()
}

fn exchange(sql: &str, name: &str, format: i16) -> BytesMut {
    let mut out = BytesMut::new();
    let values: &[&[u8]] =
        if sql.contains('$') { &[if format == 0 { b"1" } else { b"\0\0\0\x01" }, b"a"] } else { &[] };
    write::parse(name, sql, [23, 0].into_iter().take(values.len()), &mut out).unwrap();
    write::describe(b'S', name, &mut out).unwrap();
    let put = |value: &&[u8], out: &mut BytesMut| {
        out.extend_from_slice(value);
        Ok(IsNull::No)
    };
    assert!(write::bind(name, name, [format], values, put, [format], &mut out).is_ok());
    write::describe(b'P', name, &mut out).unwrap();
    write::execute(name, 1, &mut out).unwrap();
    write::CopyData::new(&b"7\t8\tx\n"[..]).unwrap().write(&mut out);
    write::copy_done(&mut out);
    write::flush(&mut out);
    write::query("FETCH c", &mut out).unwrap();
    write::execute(name, 0, &mut out).unwrap();
    write::close(b'P', name, &mut out).unwrap();
    write::sync(&mut out);
    out
}

pub fn run(input: &[u8]) {
    if let Ok(Some(length)) = startup::frame(input) {
        _ = startup::Packet::decode(&input[..length]);
    }
    if let Ok(Some(length)) = startup::sasl_frame(input) {
        _ = startup::sasl_initial_response(&input[frontend::HEADER_BYTES..length]);
    }
    let mut rest = BytesMut::from(input);
    sandbox::play(std::iter::from_fn(|| {
        Some(frontend::frame(&rest).ok()??).map(|length| rest.split_to(length))
    }));
}
