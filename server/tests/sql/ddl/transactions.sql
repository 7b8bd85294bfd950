-- DDL is private until it commits, and is undone by a rollback.
a: BEGIN; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
--> BEGIN
--> CREATE TABLE
--> INSERT 0 1
b: SELECT * FROM t;
--> ERROR 42P01: relation "t" does not exist
a: SAVEPOINT s; DROP TABLE t; CREATE TABLE t (name text); INSERT INTO t VALUES ('other');
--> SAVEPOINT
--> DROP TABLE
--> CREATE TABLE
--> INSERT 0 1
a: SELECT * FROM t;
--> name
--> other
--> SELECT 1
-- What others commit meanwhile shows through, also after a rollback to the savepoint.
b: CREATE TABLE meanwhile (a int);
--> CREATE TABLE
a: SELECT * FROM meanwhile;
--> a
--> SELECT 0
a: ROLLBACK TO s;
--> ROLLBACK
a: SELECT * FROM meanwhile;
--> a
--> SELECT 0
a: SELECT * FROM t;
--> id
--> 1
--> SELECT 1
a: COMMIT;
--> COMMIT
b: SELECT * FROM t;
--> id
--> 1
--> SELECT 1

a: BEGIN; DROP TABLE t; ROLLBACK;
--> BEGIN
--> DROP TABLE
--> ROLLBACK
b: SELECT * FROM t;
--> id
--> 1
--> SELECT 1

-- A reader that waited for a lock finds the table that has the name by then.
a: BEGIN; DROP TABLE t; CREATE TABLE t (word text); INSERT INTO t VALUES ('new');
--> BEGIN
--> DROP TABLE
--> CREATE TABLE
--> INSERT 0 1
b: SELECT * FROM t;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: word
--> b: new
--> b: SELECT 1

a: BEGIN; DROP TABLE t;
--> BEGIN
--> DROP TABLE
b: SELECT * FROM t;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ERROR 42P01: relation "t" does not exist

-- DDL waits for readers.
a: BEGIN; SELECT * FROM meanwhile;
--> BEGIN
--> a
--> SELECT 0
b: TRUNCATE meanwhile;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: TRUNCATE TABLE

-- The second creator of a name waits for the first.
a: BEGIN; CREATE TABLE contested (a int);
--> BEGIN
--> CREATE TABLE
b: CREATE TABLE contested (b int);
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: CREATE TABLE
SELECT * FROM contested;
--> b
--> SELECT 0

-- A statement that has run before obeys the constraints and indexes that were added since.
INSERT INTO meanwhile VALUES (1);
--> INSERT 0 1
b: CREATE UNIQUE INDEX ON meanwhile (a);
--> CREATE INDEX
INSERT INTO meanwhile VALUES (1);
--> ERROR 23505: duplicate key value violates unique constraint "meanwhile_a_idx"
--> DETAIL: Key (a)=(1) already exists.
b: BEGIN; ALTER TABLE meanwhile ADD CHECK (a < 2);
--> BEGIN
--> ALTER TABLE
b: INSERT INTO meanwhile VALUES (2);
--> ERROR 23514: new row for relation "meanwhile" violates check constraint "meanwhile_a_check"
--> DETAIL: Failing row contains (2).
b: ROLLBACK;
--> ROLLBACK
INSERT INTO meanwhile VALUES (2);
--> INSERT 0 1

BEGIN READ ONLY; CREATE TABLE refused ();
--> BEGIN
--> ERROR 25006: cannot execute CREATE TABLE in a read-only transaction
ROLLBACK;
--> ROLLBACK
