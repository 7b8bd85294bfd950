//! What is refused, with which words, and where. `‸` marks the place that the error points at.

use cohort_syntax::parse;
use cohort_wire::SqlState;

use crate::rows;

#[test]
fn syntax_errors() {
    let table = r#"
        ‸SELEC 1                          ⇒ syntax error at or near "SELEC"
        SELECT 'é' +‸                     ⇒ syntax error at end of input
        SELECT 1 ‸2 'open                 ⇒ syntax error at or near "2"
        SELECT a < b ‸< c                 ⇒ syntax error at or near "<"
        SELECT a LIKE b ‸IN (c)           ⇒ syntax error at or near "IN"
        SELECT 1 ‸year                    ⇒ syntax error at or near "year"
        SELECT a FROM t WHERE a AND‸      ⇒ syntax error at end of input
        SELECT a FROM (t‸)                ⇒ syntax error at or near ")"
        SELECT a FROM t ORDER ‸a          ⇒ syntax error at or near "a"
        CREATE TABLE ‸user (a int)        ⇒ syntax error at or near "user"
        CREATE TABLE IF NOT ‸t (a int)    ⇒ syntax error at or near "t"
        LOCK t IN SHARE ROW ‸MODE         ⇒ syntax error at or near "MODE"
        SELECT ‸'a                        ⇒ unterminated quoted string at or near "'a"
        SELECT ‸/* /* */                  ⇒ unterminated /* comment at or near "/* /* */"
        SELECT ‸$a$ $b$                   ⇒ unterminated dollar-quoted string at or near "$a$ $b$"
        SELECT ‸""                        ⇒ zero-length delimited identifier at or near """"
        SELECT ‸1__0                      ⇒ trailing junk after numeric literal at or near "1__0"
        SELECT ‸0x                        ⇒ invalid hexadecimal integer at or near "0x"
        SELECT ‸$1a                       ⇒ trailing junk after parameter at or near "$1a"
        SELECT U&'a‸\00'                  ⇒ invalid Unicode escape
        (SELECT 1 LIMIT 1) LIMIT ‸2       ⇒ multiple LIMIT clauses not allowed
        SELECT (SELECT 1 INTO ‸t)         ⇒ SELECT ... INTO is not allowed here
        CREATE SEQUENCE s CYCLE ‸NO CYCLE ⇒ conflicting or redundant options
        CREATE TABLE t (a int NULL ‸NOT NULL) ⇒ conflicting NULL/NOT NULL declarations for column "a" of table "t"
    "#;
    for (marked, message) in rows(table) {
        let error = parse(&marked.replace('‸', "")).expect_err(marked);
        let offset = marked.find('‸').map(|offset| offset as u32);
        assert_eq!((error.code, &*error.message, error.offset), (SqlState::SYNTAX_ERROR, message, offset));
    }
}

#[test]
fn escapes_must_spell_utf8_without_zero_bytes() {
    for sql in [r"SELECT E'\0'", r"SELECT E'\xff'"] {
        assert_eq!(parse(sql).unwrap_err().code, SqlState::CHARACTER_NOT_IN_REPERTOIRE);
    }
}

#[test]
fn missing_features_are_named() {
    let table = "
        CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()     ⇒ CREATE TRIGGER
        CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 1         ⇒ CREATE FUNCTION
        CREATE MATERIALIZED VIEW v AS SELECT 1                      ⇒ CREATE MATERIALIZED VIEW
        DROP EXTENSION e                                            ⇒ DROP EXTENSION
        DO $$ BEGIN END $$                                          ⇒ DO
        MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE       ⇒ MERGE
        CREATE TABLE t (a int) PARTITION BY HASH (a)                ⇒ table partitioning
        CREATE TABLE t () INHERITS (u)                              ⇒ table inheritance
        CREATE INDEX ON t USING gin (a)                             ⇒ index access method \"gin\"
        CREATE TYPE c AS (a int)                                    ⇒ a composite type
        ALTER TABLE t ENABLE ROW LEVEL SECURITY                     ⇒ ALTER TABLE ... ENABLE ROW LEVEL SECURITY
        SELECT xmlelement(NAME a)                                   ⇒ XMLELEMENT
        SELECT a IS JSON WITH UNIQUE KEYS                           ⇒ IS JSON WITH UNIQUE
        COPY t FROM 'file'                                          ⇒ COPY with a file on the server
    ";
    for (sql, feature) in rows(table) {
        let error = parse(sql).expect_err(sql);
        assert_eq!(error.code, SqlState::FEATURE_NOT_SUPPORTED, "{sql}");
        assert_eq!(error.message, format!("{feature} is not supported"));
    }
}
