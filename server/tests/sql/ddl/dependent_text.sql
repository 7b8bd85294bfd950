-- A view's aliases stay with their columns when another column is dropped.
CREATE TABLE t (a int, b int, c int, d int); INSERT INTO t VALUES (1, 2, 3, 4);
--> CREATE TABLE
--> INSERT 0 1
CREATE TABLE u (a int, e int); INSERT INTO u VALUES (1, 5);
--> CREATE TABLE
--> INSERT 0 1
CREATE VIEW plain AS SELECT z FROM t AS s (x, y, z);
--> CREATE VIEW
CREATE VIEW joined AS SELECT r, e FROM (t JOIN u USING (a)) AS j (p, q, r);
--> CREATE VIEW
ALTER TABLE t DROP b;
--> ALTER TABLE
SELECT * FROM plain, joined;
--> z | r | e
--> 3 | 3 | 5
--> SELECT 1
ALTER TABLE t DROP d;
--> ALTER TABLE
SELECT * FROM plain, joined;
--> z | r | e
--> 3 | 3 | 5
--> SELECT 1
SELECT pg_get_viewdef('plain');
--> pg_get_viewdef
--> " SELECT z\n   FROM t s(x, z);"
--> SELECT 1
ALTER TABLE t DROP c;
--> ERROR 2BP01: cannot drop column c of table t because other objects depend on it
--> DETAIL: view plain depends on column c of table t
--> view joined depends on column c of table t

-- A view depends on the types in a column definition list, and follows their names.
CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE SCHEMA other;
--> CREATE TYPE
--> CREATE SCHEMA
CREATE VIEW listed AS SELECT n, m::text FROM json_to_record('{"n": 1, "m": "ok"}') AS r (n int, m mood);
--> CREATE VIEW
CREATE VIEW unread AS SELECT n FROM json_to_record('{"n": 1}') AS r (n int, m mood);
--> CREATE VIEW
ALTER TYPE mood RENAME TO feeling; ALTER TYPE feeling SET SCHEMA other;
--> ALTER TYPE
--> ALTER TYPE
SELECT * FROM listed, unread;
--> n | m | n
--> 1 | ok | 1
--> SELECT 1
SELECT pg_get_viewdef('unread');
--> pg_get_viewdef
--> " SELECT n\n   FROM json_to_record('{\"n\": 1}'::json) r(n integer, m other.feeling);"
--> SELECT 1
DROP VIEW listed;
--> DROP VIEW
DROP TYPE other.feeling;
--> ERROR 2BP01: cannot drop type other.feeling because other objects depend on it
--> DETAIL: view unread depends on type other.feeling

-- A check on a varchar goes on comparing text when the column gets another type.
CREATE TABLE k (n varchar(5) CHECK (n IN ('1', '2')), m varchar CHECK (m NOT IN ('sad', 'x') AND m BETWEEN 'a' AND 'z'));
--> CREATE TABLE
INSERT INTO k VALUES ('1', 'ok');
--> INSERT 0 1
ALTER TABLE k ALTER n TYPE int USING n::int, ALTER m TYPE other.feeling USING m::other.feeling;
--> ALTER TABLE
INSERT INTO k VALUES (2, 'ok');
--> INSERT 0 1
INSERT INTO k VALUES (3, 'ok');
--> ERROR 23514: new row for relation "k" violates check constraint "k_n_check"
--> DETAIL: Failing row contains (3, ok).
INSERT INTO k VALUES (2, 'sad');
--> ERROR 23514: new row for relation "k" violates check constraint "k_m_check"
--> DETAIL: Failing row contains (2, sad).
