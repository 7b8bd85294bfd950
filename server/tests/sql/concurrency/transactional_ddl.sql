-- Schema changes commit and roll back like rows do. Sessions are spread over the backends, so `b`
-- and `c` between them see each change from the changer's backend and from another.
a: BEGIN; CREATE TABLE t (id int, v int); INSERT INTO t VALUES (1, 10); SELECT * FROM t;
--> BEGIN
--> CREATE TABLE
--> INSERT 0 1
--> id | v
--> 1 | 10
--> SELECT 1
b: SELECT * FROM t;
--> ERROR 42P01: relation "t" does not exist
c: SELECT * FROM t;
--> ERROR 42P01: relation "t" does not exist
a: COMMIT;
--> COMMIT
b: SELECT * FROM t;
--> id | v
--> 1 | 10
--> SELECT 1
c: SELECT * FROM t;
--> id | v
--> 1 | 10
--> SELECT 1

-- Readers wait for a DROP, and find the table again if it is rolled back.
a: BEGIN; DROP TABLE t;
--> BEGIN
--> DROP TABLE
b: SELECT * FROM t;
--> (waits)
c: SELECT * FROM t;
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: id | v
--> b: 1 | 10
--> b: SELECT 1
--> c: id | v
--> c: 1 | 10
--> c: SELECT 1

-- They find its successor if it is replaced, whatever plans they had cached.
a: BEGIN; DROP TABLE t; CREATE TABLE t (id int, name text, v int); INSERT INTO t VALUES (2, 'two', 20);
--> BEGIN
--> DROP TABLE
--> CREATE TABLE
--> INSERT 0 1
b: SELECT * FROM t;
--> (waits)
c: SELECT * FROM t;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: id | name | v
--> b: 2 | two | 20
--> b: SELECT 1
--> c: id | name | v
--> c: 2 | two | 20
--> c: SELECT 1

-- An index build waits for writers, and every later writer maintains the index.
b: INSERT INTO t VALUES (3, 'three', 30);
--> INSERT 0 1
c: BEGIN; INSERT INTO t VALUES (4, 'four', 40);
--> BEGIN
--> INSERT 0 1
a: CREATE UNIQUE INDEX t_by_id ON t (id);
--> (waits)
c: COMMIT;
--> COMMIT
--> a: CREATE INDEX
b: INSERT INTO t VALUES (4, 'again', 0);
--> ERROR 23505: duplicate key value violates unique constraint "t_by_id"
--> DETAIL: Key (id)=(4) already exists.
c: INSERT INTO t VALUES (3, 'again', 0);
--> ERROR 23505: duplicate key value violates unique constraint "t_by_id"
--> DETAIL: Key (id)=(3) already exists.
b: SELECT name FROM t WHERE id = 4;
--> name
--> four
--> SELECT 1
c: SELECT name FROM t WHERE id = 4;
--> name
--> four
--> SELECT 1
a: DROP INDEX t_by_id;
--> DROP INDEX
b: INSERT INTO t VALUES (4, 'again', 0);
--> INSERT 0 1
c: SELECT count(*) FROM t WHERE id = 4;
--> count
--> 2
--> SELECT 1

-- TRUNCATE waits for readers, and can be rolled back.
b: BEGIN; SELECT count(*) FROM t;
--> BEGIN
--> count
--> 4
--> SELECT 1
a: BEGIN; TRUNCATE t; INSERT INTO t VALUES (5, 'five', 50);
--> (waits)
b: COMMIT;
--> COMMIT
--> a: BEGIN
--> a: TRUNCATE TABLE
--> a: INSERT 0 1
c: SELECT count(*) FROM t;
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> c: count
--> c: 4
--> c: SELECT 1

-- ROLLBACK TO undoes schema changes too.
a: BEGIN; SAVEPOINT s; DROP TABLE t; CREATE TABLE u (id int); ROLLBACK TO s; COMMIT;
--> BEGIN
--> SAVEPOINT
--> DROP TABLE
--> CREATE TABLE
--> ROLLBACK
--> COMMIT
b: SELECT count(*) FROM t;
--> count
--> 4
--> SELECT 1
c: SELECT * FROM u;
--> ERROR 42P01: relation "u" does not exist

a: BEGIN; DROP TABLE t;
--> BEGIN
--> DROP TABLE
b: SELECT * FROM t;
--> (waits)
c: INSERT INTO t VALUES (6, 'six', 60);
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ERROR 42P01: relation "t" does not exist
--> c: ERROR 42P01: relation "t" does not exist
a: DROP TABLE IF EXISTS t;
--> NOTICE 00000: table "t" does not exist, skipping
--> DROP TABLE
