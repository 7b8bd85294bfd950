//! The Prometheus endpoint.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use crate::harness::{PATIENCE, Port, Server, wait_for};

fn connect(port: &Port) -> TcpStream {
    let stream = wait_for("the endpoint", || TcpStream::connect((Ipv4Addr::LOCALHOST, port.number)).ok());
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

fn answer(mut stream: TcpStream, request: &str) -> String {
    let mut answer = String::new();
    _ = stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut answer));
    answer
}

#[test]
fn metrics_are_served_without_query_texts_and_despite_bad_clients() {
    let port = Port::reserve();
    let server = Server::with(&[&format!("metrics_port={}", port.number)]);
    let mut session = server.connect();
    session.run("CREATE DATABASE \"a\"\"b\"");
    session.run("BEGIN; SELECT 'marker'");
    let mut silent = connect(&port);

    let page = answer(connect(&port), "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n");
    for expected in [
        "HTTP/1.1 200 OK\r\n",
        "\ncohort_database_xact_commit_total{datname=\"postgres\"} 1\n",
        "\ncohort_database_xact_commit_total{datname=\"a\\\"b\"} 0\n",
        "\ncohort_sessions{state=\"idle in transaction\"} 1\n",
        "\ncohort_commit_group_size_bucket{le=\"+Inf\"} ",
    ] {
        assert!(page.contains(expected), "{expected} is not in {page}");
    }
    assert!(!page.contains("marker"));
    assert!(answer(connect(&port), "GET / HTTP/1.0\n\n").starts_with("HTTP/1.1 404"));
    assert!(answer(connect(&port), "POST /metrics HTTP/1.0\n\n").starts_with("HTTP/1.1 405"));
    assert_eq!(answer(connect(&port), &"x".repeat(10_000)), "");
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}
