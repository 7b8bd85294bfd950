-- A table's name is also that of the type of its rows.
CREATE TYPE e AS ENUM ('a'); CREATE TABLE t (a int); CREATE VIEW w AS SELECT 1 AS a; CREATE SCHEMA s; CREATE TABLE s.e (a int);
--> CREATE TYPE
--> CREATE TABLE
--> CREATE VIEW
--> CREATE SCHEMA
--> CREATE TABLE
ALTER TABLE t RENAME TO e;
--> ERROR 42710: type "e" already exists
ALTER VIEW w RENAME TO e;
--> ERROR 42710: type "e" already exists
ALTER TABLE s.e SET SCHEMA public;
--> ERROR 42710: type "e" already exists in schema "public"
CREATE SEQUENCE q; ALTER SEQUENCE q RENAME TO e;
--> CREATE SEQUENCE
--> ALTER SEQUENCE

-- A view that uses such a type needs the table, and follows it to a new name.
CREATE TABLE p (a int, b text); CREATE VIEW v AS SELECT a, b FROM json_populate_record(NULL::p, '{"a": 1, "b": "x"}');
--> CREATE TABLE
--> CREATE VIEW
DROP TABLE p;
--> ERROR 2BP01: cannot drop table p because other objects depend on it
--> DETAIL: view v depends on table p
ALTER TABLE p DROP COLUMN a;
--> ERROR 2BP01: cannot drop column a of table p because other objects depend on it
--> DETAIL: view v depends on column a of table p
ALTER TABLE p RENAME TO renamed; ALTER TABLE renamed SET SCHEMA s; ALTER TABLE s.renamed ADD c int;
--> ALTER TABLE
--> ALTER TABLE
--> ALTER TABLE
SELECT * FROM v;
--> a | b
--> 1 | x
--> SELECT 1
DROP TABLE s.renamed CASCADE;
--> NOTICE 00000: drop cascades to view v
--> DROP TABLE

-- LIKE takes the columns of a system relation too, and keeps the names of constraints apart.
CREATE TABLE methods (LIKE pg_am INCLUDING DEFAULTS);
--> CREATE TABLE
INSERT INTO methods (oid) VALUES (1);
--> INSERT 0 1
CREATE TABLE checked (a int CONSTRAINT rule CHECK (a > 0));
--> CREATE TABLE
CREATE TABLE twin (LIKE checked INCLUDING CONSTRAINTS, CONSTRAINT rule UNIQUE (a));
--> ERROR 42710: constraint "rule" for relation "twin" already exists
