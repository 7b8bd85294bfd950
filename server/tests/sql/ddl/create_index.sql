-- CREATE INDEX over rows that are there, and rows that come later.
CREATE TABLE t (a int, b text);
--> CREATE TABLE
INSERT INTO t SELECT n, CASE WHEN n % 1000 <> 0 THEN 'v' || n % 7 END FROM generate_series(1, 5000) n;
--> INSERT 0 5000
CREATE UNIQUE INDEX ON t (a);
--> CREATE INDEX
CREATE INDEX ON t (a);
--> CREATE INDEX
CREATE INDEX mixed ON t (b DESC NULLS LAST, a NULLS FIRST) WITH (fillfactor = 70);
--> CREATE INDEX
INSERT INTO t VALUES (NULL, 'v6'), (NULL, 'v6');
--> INSERT 0 2
SELECT * FROM t WHERE a = 4321;
--> a | b
--> 4321 | v2
--> SELECT 1
SELECT * FROM t ORDER BY b DESC NULLS LAST, a NULLS FIRST LIMIT 4;
--> a | b
--> NULL | v6
--> NULL | v6
--> 6 | v6
--> 13 | v6
--> SELECT 4
SELECT count(*) FROM t WHERE b = 'v3' AND a < 100;
--> count
--> 14
--> SELECT 1
SELECT indexrelid::regclass, indisunique, indnatts, indkey[0], indoption[0] FROM pg_index
    WHERE indrelid = 't'::regclass ORDER BY indexrelid;
--> indexrelid | indisunique | indnatts | indkey | indoption
--> t_a_idx | t | 1 | 1 | 0
--> t_a_idx1 | f | 1 | 1 | 0
--> mixed | f | 2 | 2 | 1
--> SELECT 3

-- NULLs are not duplicates unless the index says so, and deleted rows never are.
CREATE TABLE u (a int, b text);
--> CREATE TABLE
INSERT INTO u VALUES (1, 'x'), (1, 'x'), (NULL, 'y'), (NULL, 'y');
--> INSERT 0 4
CREATE UNIQUE INDEX ON u (a, b);
--> ERROR 23505: could not create unique index "u_a_b_idx"
--> DETAIL: Key (a, b)=(1, x) is duplicated.
DELETE FROM u WHERE a = 1;
--> DELETE 2
CREATE UNIQUE INDEX ON u (a, b) NULLS NOT DISTINCT;
--> ERROR 23505: could not create unique index "u_a_b_idx"
--> DETAIL: Key (a, b)=(null, y) is duplicated.
CREATE UNIQUE INDEX ON u (a, b);
--> CREATE INDEX

CREATE INDEX mixed ON t (a);
--> ERROR 42P07: relation "mixed" already exists
CREATE INDEX IF NOT EXISTS mixed ON t (a);
--> NOTICE 42P07: relation "mixed" already exists, skipping
--> CREATE INDEX
CREATE INDEX ON t (c);
--> ERROR 42703: column "c" does not exist
CREATE INDEX ON t (ctid);
--> ERROR 0A000: index creation on system columns is not supported
CREATE INDEX ON mixed (a);
--> ERROR 42809: cannot open relation "mixed"
--> DETAIL: This operation is not supported for indexes.
CREATE INDEX ON missing (a);
--> ERROR 42P01: relation "missing" does not exist
CREATE INDEX ON pg_class (relkind);
--> ERROR 42501: permission denied: "pg_class" is a system catalog
SELECT * FROM mixed;
--> ERROR 42809: cannot open relation "mixed"
--> DETAIL: This operation is not supported for indexes.

-- A build waits for writers, and then sees their rows.
a: BEGIN; INSERT INTO u VALUES (7, 'late');
--> BEGIN
--> INSERT 0 1
b: CREATE INDEX by_b ON u (b);
--> (waits)
a: COMMIT;
--> COMMIT
--> b: CREATE INDEX
SELECT * FROM u WHERE b = 'late';
--> a | b
--> 7 | late
--> SELECT 1

-- A snapshot that is older than an index still finds the versions that the index lacks.
CREATE TABLE versions (a int);
--> CREATE TABLE
INSERT INTO versions SELECT generate_series(1, 2000);
--> INSERT 0 2000
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
UPDATE versions SET a = -5 WHERE a = 5;
--> UPDATE 1
CREATE UNIQUE INDEX ON versions (a);
--> CREATE INDEX
SELECT * FROM versions WHERE a = 5;
--> a
--> SELECT 0
a: SELECT * FROM versions WHERE a = 5;
--> a
--> 5
--> SELECT 1
a: SELECT * FROM versions WHERE a = -5;
--> a
--> SELECT 0
a: COMMIT;
--> COMMIT

-- Two builds on one table do not wait for each other, and both are kept up.
CREATE TABLE pair (a int, b int);
--> CREATE TABLE
a: BEGIN; CREATE UNIQUE INDEX ON pair (a);
--> BEGIN
--> CREATE INDEX
b: CREATE UNIQUE INDEX ON pair (b);
--> CREATE INDEX
a: INSERT INTO pair VALUES (1, 1), (2, 1);
--> ERROR 23505: duplicate key value violates unique constraint "pair_b_idx"
--> DETAIL: Key (b)=(1) already exists.
a: ROLLBACK;
--> ROLLBACK
INSERT INTO pair VALUES (1, 1), (1, 2);
--> INSERT 0 2
