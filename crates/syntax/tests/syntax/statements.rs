//! Statements: their extent, and the spellings that mean the same.

use cohort_syntax::ast::{ColumnDefault, ConstraintKind, Ddl, StatementKind};
use cohort_syntax::parse;

use crate::assert_same;

#[test]
fn ranges_leave_out_semicolons_and_comments() {
    let sql = "; /* a */ SELECT ';' ;; COMMIT -- b";
    let texts: Vec<_> = parse(sql).unwrap().into_iter().map(|statement| &sql[statement.range]).collect();
    assert_eq!(texts, ["SELECT ';'", "COMMIT"]);
}

#[test]
fn queries() {
    assert_same(
        parse,
        "TABLE ONLY t                                   ⇒ SELECT ALL * FROM t
         SELECT 1 like, a AND b and, 3 name             ⇒ SELECT 1 AS like, a AND b AS and, 3 AS name
         TABLE a EXCEPT TABLE b UNION TABLE c INTERSECT TABLE d ⇒ (TABLE a EXCEPT TABLE b) UNION (TABLE c INTERSECT TABLE d)
         (TABLE t ORDER BY a USING >) OFFSET 2 ROWS FETCH NEXT ROW ONLY ⇒ TABLE t ORDER BY a DESC NULLS FIRST LIMIT 1 OFFSET 2
         TABLE t FOR KEY SHARE OF t SKIP LOCKED LIMIT ALL ⇒ TABLE t LIMIT NULL FOR KEY SHARE OF t SKIP LOCKED
         SELECT FROM a JOIN b LEFT JOIN c ON x ON y     ⇒ SELECT FROM a INNER JOIN (b LEFT OUTER JOIN c ON x) ON y
         SELECT FROM a CROSS JOIN b NATURAL JOIN c      ⇒ SELECT FROM (a CROSS JOIN b) NATURAL JOIN c
         SELECT FROM ((SELECT 1) a JOIN b USING (x))    ⇒ SELECT FROM ((SELECT 1)) AS a JOIN b USING (x)
         SELECT FROM LATERAL unnest(a, b) WITH ORDINALITY t ⇒ SELECT FROM ROWS FROM (pg_catalog.unnest(a), pg_catalog.unnest(b)) WITH ORDINALITY t
         SELECT FROM f() t (a int)                      ⇒ SELECT FROM ROWS FROM (f() AS (a int)) t
         SELECT FROM t GROUP BY (a, b), ()              ⇒ SELECT FROM t GROUP BY a, b
         SELECT FROM t GROUP BY ()                      ⇒ SELECT FROM t HAVING true
         SELECT f() OVER (ROWS 1 PRECEDING)             ⇒ SELECT f() OVER (ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
         SELECT a INTO TEMP u FROM t                    ⇒ CREATE TEMPORARY TABLE u AS SELECT a FROM t WITH DATA
         INSERT INTO t (SELECT 1)                       ⇒ INSERT INTO t SELECT 1
         UPDATE t x SET (a, b[1]) = (1, DEFAULT)        ⇒ UPDATE t AS x SET a = 1, b[1] = DEFAULT",
    );
}

#[test]
fn utility_statements() {
    assert_same(
        parse,
        "COPY t FROM STDIN WITH CSV HEADER NULL AS '' FORCE NULL a ⇒ COPY t FROM STDIN (FORMAT csv, HEADER, NULL '', FORCE_NULL (a))
         COPY BINARY t TO STDOUT                        ⇒ COPY t TO STDOUT (FORMAT 'binary')
         BEGIN WORK READ ONLY ISOLATION LEVEL SERIALIZABLE ⇒ BEGIN ISOLATION LEVEL SERIALIZABLE, READ ONLY
         END TRANSACTION AND NO CHAIN                   ⇒ COMMIT
         ROLLBACK TO savepoint                          ⇒ ROLLBACK WORK TO SAVEPOINT \"savepoint\"
         SET LOCAL TIME ZONE -8                         ⇒ SET LOCAL timezone = '-8'
         SET SESSION SESSION AUTHORIZATION DEFAULT      ⇒ SET session_authorization TO DEFAULT
         SET SCHEMA 'a'                                 ⇒ SET search_path TO a
         SHOW TRANSACTION ISOLATION LEVEL               ⇒ SHOW transaction_isolation
         LOCK t                                         ⇒ LOCK TABLE t IN ACCESS EXCLUSIVE MODE
         FETCH PRIOR IN c                               ⇒ FETCH BACKWARD 1 FROM c
         FETCH next                                     ⇒ FETCH NEXT FROM \"next\"
         EXPLAIN ANALYSE VERBOSE (SELECT 1)             ⇒ EXPLAIN (ANALYZE, VERBOSE) SELECT 1
         VACUUM FREEZE ANALYZE t (a)                    ⇒ VACUUM (FREEZE, ANALYZE) t (a)",
    );
}

#[test]
fn definitions() {
    assert_same(
        parse,
        "CREATE TABLE t (a int NOT NULL PRIMARY KEY CHECK (a > 0)) ⇒ CREATE TABLE t (a int, NOT NULL a, PRIMARY KEY (a), CHECK (a > 0))
         CREATE TABLE t (a int REFERENCES u INITIALLY DEFERRED) ⇒ CREATE TABLE t (a int, FOREIGN KEY (a) REFERENCES u ON DELETE NO ACTION DEFERRABLE INITIALLY DEFERRED)
         CREATE TABLE t (LIKE u INCLUDING ALL EXCLUDING ALL) ⇒ CREATE TABLE t (LIKE u) USING heap WITHOUT OIDS
         CREATE INDEX ON t (a, f(b) DESC)               ⇒ CREATE INDEX ON t USING btree ((a) ASC NULLS LAST, (f(b)) DESC NULLS FIRST)
         CREATE SEQUENCE s START 1 INCREMENT -1         ⇒ CREATE SEQUENCE s INCREMENT BY -1 START WITH 1
         ALTER TABLE t ADD a int, DROP b, ALTER c TYPE text ⇒ ALTER TABLE ONLY t ADD COLUMN a int, DROP COLUMN b RESTRICT, ALTER COLUMN c SET DATA TYPE text
         CREATE USER u PASSWORD 'p'                     ⇒ CREATE ROLE u WITH ENCRYPTED PASSWORD 'p' LOGIN
         ALTER GROUP g ADD USER u                       ⇒ ALTER ROLE g USER u
         REVOKE ALL ON t FROM GROUP u                   ⇒ REVOKE ALL PRIVILEGES ON TABLE t FROM u RESTRICT
         COMMENT ON COLUMN s.t.a IS ''                  ⇒ COMMENT ON COLUMN s.t.a IS NULL",
    );
}

#[test]
fn definitions_keep_their_text() {
    let statement =
        parse("CREATE TABLE t (a int DEFAULT 1 + F(2) NOT NULL CHECK ( A > 0 -- b\n))").unwrap().remove(0);
    let StatementKind::Ddl(ddl) = statement.kind else { panic!("{statement:?}") };
    let Ddl::CreateTable(table) = *ddl else { panic!("{ddl:?}") };
    assert!(matches!(&table.columns[0].default, Some(ColumnDefault::Expr(expr)) if expr.text == "1 + F(2)"));
    assert!(matches!(&table.constraints[1].kind, ConstraintKind::Check(expr) if expr.text == "A > 0"));
}
