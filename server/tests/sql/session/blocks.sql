CREATE TABLE t (id int PRIMARY KEY);
--> CREATE TABLE

-- Outside a block, these warn or fail.
COMMIT;
--> WARNING 25P01: there is no transaction in progress
--> COMMIT
ROLLBACK;
--> WARNING 25P01: there is no transaction in progress
--> ROLLBACK
COMMIT AND CHAIN;
--> ERROR 25P01: COMMIT AND CHAIN can only be used in transaction blocks
SAVEPOINT s;
--> ERROR 25P01: SAVEPOINT can only be used in transaction blocks
RELEASE s;
--> ERROR 25P01: RELEASE SAVEPOINT can only be used in transaction blocks
ROLLBACK TO s;
--> ERROR 25P01: ROLLBACK TO SAVEPOINT can only be used in transaction blocks
LOCK t;
--> ERROR 25P01: LOCK TABLE can only be used in transaction blocks
SET TRANSACTION READ ONLY;
--> WARNING 25P01: SET TRANSACTION can only be used in transaction blocks
--> SET

-- The statements of one query share a transaction, which COMMIT can end and BEGIN can extend.
INSERT INTO t VALUES (1); SELECT 1 / 0;
--> INSERT 0 1
--> ERROR 22012: division by zero
INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (3); SELECT 1 / 0;
--> INSERT 0 1
--> WARNING 25P01: there is no transaction in progress
--> COMMIT
--> INSERT 0 1
--> ERROR 22012: division by zero
INSERT INTO t VALUES (4); BEGIN; INSERT INTO t VALUES (5);
--> INSERT 0 1
--> BEGIN
--> INSERT 0 1
ROLLBACK;
--> ROLLBACK
INSERT INTO t VALUES (6); nonsense;
--> ERROR 42601: syntax error at or near "nonsense"
SELECT id FROM t;
--> id
--> 2
--> SELECT 1
SELECT 1; SAVEPOINT s;
--> ?column?
--> 1
--> SELECT 1
--> ERROR 25P01: SAVEPOINT can only be used in transaction blocks
VACUUM t; SELECT 1;
--> ERROR 25001: VACUUM cannot run inside a transaction block
;

-- A failed block admits only its end.
BEGIN;
--> BEGIN
START TRANSACTION;
--> WARNING 25001: there is already a transaction in progress
--> START TRANSACTION
VACUUM t;
--> ERROR 25001: VACUUM cannot run inside a transaction block
SELECT id FROM t;
--> ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block
SHOW work_mem;
--> ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block
SAVEPOINT s;
--> ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block
ROLLBACK TO s;
--> ERROR 3B001: savepoint "s" does not exist
END;
--> ROLLBACK

-- A savepoint's name hides an outer one of the same name.
BEGIN; SAVEPOINT s; INSERT INTO t VALUES (7); SAVEPOINT s; INSERT INTO t VALUES (8);
--> BEGIN
--> SAVEPOINT
--> INSERT 0 1
--> SAVEPOINT
--> INSERT 0 1
INSERT INTO t VALUES (8);
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(8) already exists.
RELEASE s;
--> ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block
ROLLBACK TO s; SELECT id FROM t ORDER BY id;
--> ROLLBACK
--> id
--> 2
--> 7
--> SELECT 2
RELEASE s; ROLLBACK TO s; SELECT id FROM t ORDER BY id;
--> RELEASE
--> ROLLBACK
--> id
--> 2
--> SELECT 1
COMMIT;
--> COMMIT

-- Characteristics carry over a chain, and are fixed by the first query.
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; COMMIT AND CHAIN;
--> BEGIN
--> COMMIT
SHOW transaction_isolation;
--> transaction_isolation
--> repeatable read
--> SHOW
INSERT INTO t VALUES (9);
--> ERROR 25006: cannot execute INSERT in a read-only transaction
ROLLBACK AND CHAIN; SHOW transaction_read_only;
--> ROLLBACK
--> transaction_read_only
--> on
--> SHOW
SAVEPOINT s; SET TRANSACTION READ WRITE;
--> SAVEPOINT
--> ERROR 25001: cannot set transaction read-write mode inside a read-only transaction
ROLLBACK TO s; CREATE TABLE u ();
--> ROLLBACK
--> ERROR 25006: cannot execute CREATE TABLE in a read-only transaction
ROLLBACK TO s; TRUNCATE t;
--> ROLLBACK
--> ERROR 25006: cannot execute TRUNCATE TABLE in a read-only transaction
ROLLBACK TO s; SELECT id FROM t FOR UPDATE;
--> ROLLBACK
--> ERROR 25006: cannot execute SELECT FOR UPDATE in a read-only transaction
ROLLBACK; SHOW transaction_isolation;
--> ROLLBACK
--> transaction_isolation
--> read committed
--> SHOW
BEGIN; SELECT 1; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
--> ERROR 25001: SET TRANSACTION ISOLATION LEVEL must be called before any query
ROLLBACK;
--> ROLLBACK
BEGIN; SAVEPOINT s; SET TRANSACTION READ ONLY; RELEASE s; SHOW transaction_read_only; COMMIT;
--> BEGIN
--> SAVEPOINT
--> SET
--> RELEASE
--> transaction_read_only
--> off
--> SHOW
--> COMMIT
SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY;
--> SET
DELETE FROM t;
--> ERROR 25006: cannot execute DELETE in a read-only transaction
BEGIN READ WRITE; DELETE FROM t; COMMIT;
--> BEGIN
--> DELETE 1
--> COMMIT
