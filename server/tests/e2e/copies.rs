//! Copies of a database's state: exported snapshots, templates, and enum values under new numbers.

use crate::harness::{Server, Session};

fn import(session: &mut Session, snapshot: &str) -> String {
    session.run("BEGIN ISOLATION LEVEL REPEATABLE READ");
    format!("SET TRANSACTION SNAPSHOT '{snapshot}'")
}

#[test]
fn an_imported_snapshot_outlives_its_exporter_and_vacuum() {
    let server = Server::with(&["backends=3"]);
    let [mut writer, mut exporter, mut importer] = [(); 3].map(|()| server.connect());
    for isolation in ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"] {
        writer.run("CREATE TABLE t AS SELECT 1 AS v FROM generate_series(1, 500)");
        exporter.run(&format!("BEGIN ISOLATION LEVEL {isolation}; INSERT INTO t VALUES (1000)"));
        let snapshot = exporter.value("SELECT pg_export_snapshot()");
        writer.run("UPDATE t SET v = 2; CREATE TABLE later ()");
        writer.run("VACUUM");
        let statement = import(&mut importer, &snapshot);
        importer.run(&statement);
        exporter.run("COMMIT");
        writer.run("UPDATE t SET v = 3");
        writer.run("VACUUM");
        assert_eq!(importer.number("SELECT sum(v) FROM t"), 500);
        assert_eq!(importer.number("SELECT count(*) FROM pg_class WHERE relname = 'later'"), 0);
        importer.run("COMMIT");
        let statement = import(&mut importer, &snapshot);
        assert_eq!(importer.error(&statement).code(), "42704");
        importer.run("ROLLBACK; DROP TABLE t, later");
    }
}

#[test]
fn definitions_are_printed_as_the_snapshot_saw_them() {
    const PRINT: &str = "SELECT pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod), definition
        FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum), pg_views WHERE viewname = 'v'";
    let server = Server::new();
    let (mut writer, mut reader) = (server.connect(), server.connect());
    writer.run("CREATE TYPE e AS ENUM ('a'); CREATE TABLE t (c e DEFAULT 'a'); CREATE VIEW v AS TABLE t");
    let before = writer.rows(PRINT);
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    writer.run("ALTER TYPE e RENAME TO f; ALTER TABLE t RENAME c TO d; DROP TABLE t CASCADE");
    assert_eq!((before.len(), reader.rows(PRINT)), (1, before));
}

#[test]
fn a_template_is_copied_whole_and_shares_nothing() {
    let mut server = Server::new();
    let mut session = server.connect();
    session.run(
        "CREATE SCHEMA s; CREATE TYPE s.e AS ENUM ('a', 'b'); CREATE TEMP TABLE scratch ();
         CREATE TABLE p (id serial PRIMARY KEY, e s.e CHECK (e <> 'b'), es s.e[], big text, r regclass);
         CREATE UNLOGGED TABLE s.c (id int GENERATED ALWAYS AS IDENTITY, p int REFERENCES p);
         CREATE INDEX ON p (e) WHERE e = 'a'; COMMENT ON COLUMN p.e IS 'noted';
         CREATE VIEW v AS SELECT id, es, length(big), r = 'p'::regclass AS own, r::text FROM p;
         INSERT INTO p (e, es, big, r) VALUES ('a', '{b,NULL}', repeat('x', 50000), 'p');
         INSERT INTO s.c (p) VALUES (1); ALTER TABLE p ADD late int DEFAULT 7",
    );
    session.run("CREATE DATABASE copy TEMPLATE postgres");
    session.run("SELECT nextval('p_id_seq'); DROP TABLE p, s.c CASCADE; DROP SCHEMA s CASCADE");
    server.crash_and_start();
    let mut copy = Session::open(&server.unix(), "postgres", "copy", None).unwrap();
    assert_eq!(copy.rows("TABLE v"), [["1", "{b,NULL}", "50000", "t", "p"]]);
    assert_eq!(copy.number("SELECT late FROM p WHERE id = 1 AND e = 'a'"), 7);
    assert_eq!(copy.number("INSERT INTO p (e) VALUES ('a') RETURNING id"), 2);
    assert_eq!(copy.value("SELECT col_description('p'::regclass, 2)"), "noted");
    assert_eq!(copy.number("SELECT count(*) FROM pg_class WHERE relname = 'scratch'"), 0);
    assert_eq!(copy.error("INSERT INTO p (id) VALUES (1)").code(), "23505");
    assert_eq!(copy.error("INSERT INTO p (e) VALUES ('b')").code(), "23514");
    assert_eq!(copy.error("INSERT INTO s.c (p) VALUES (9)").code(), "23503");
    assert_eq!(copy.error("DROP TYPE s.e").code(), "2BP01");
    assert_eq!(server.connect().error("CREATE DATABASE again TEMPLATE copy").code(), "55006");
}

#[test]
fn any_number_of_enum_labels_fit_at_one_place() {
    let server = Server::with(&["backends=2"]);
    let (mut writer, mut reader) = (server.connect(), server.connect());
    writer.run(
        "CREATE TYPE e AS ENUM ('first', 'last'); CREATE TABLE t (v e PRIMARY KEY, vs e[]);
         CREATE TABLE c (v e REFERENCES t); INSERT INTO t VALUES ('last', '{last,NULL}');
         INSERT INTO c VALUES ('last'); ALTER TABLE c ADD late e DEFAULT 'first'",
    );
    reader.run("PREPARE find AS SELECT vs, late FROM t JOIN c USING (v) WHERE v = 'last'");
    for number in 0..100 {
        writer.run(&format!("ALTER TYPE e ADD VALUE '{number}' BEFORE 'last'"));
        writer.run(&format!("INSERT INTO t VALUES ('{number}')"));
        assert_eq!(reader.rows("EXECUTE find"), [["{last,NULL}", "first"]]);
    }
    let sorted = reader.numbers("SELECT v::text::int AS n FROM t WHERE v < 'last' ORDER BY v");
    assert_eq!(sorted, (0..100).collect::<Vec<_>>());
}
