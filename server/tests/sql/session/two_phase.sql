\server max_prepared_transactions=10
\errors full
CREATE TABLE t (id int PRIMARY KEY);
--> CREATE TABLE
PREPARE TRANSACTION 'outside';
--> WARNING 25P01: there is no transaction in progress
--> ROLLBACK
BEGIN; SELECT 1 / 0;
--> BEGIN
--> ERROR 22012: division by zero
PREPARE TRANSACTION 'failed';
--> ROLLBACK
COMMIT PREPARED 'failed';
--> ERROR 42704: prepared transaction with identifier "failed" does not exist

-- The session is free at once, and keeps its settings. The locks stay with the transaction.
BEGIN; SET application_name = 'kept'; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'one';
--> BEGIN
--> SET
--> INSERT 0 1
--> PREPARE TRANSACTION
SHOW application_name; SELECT count(*) FROM t;
--> application_name
--> kept
--> SHOW
--> count
--> 0
--> SELECT 1
BEGIN; LOCK t NOWAIT;
--> BEGIN
--> ERROR 55P03: could not obtain lock on relation "t"
ROLLBACK;
--> ROLLBACK
BEGIN; INSERT INTO t VALUES (2); PREPARE TRANSACTION 'one';
--> BEGIN
--> INSERT 0 1
--> ERROR 42710: transaction identifier "one" is already in use
BEGIN; COMMIT PREPARED 'one';
--> BEGIN
--> ERROR 25001: COMMIT PREPARED cannot run inside a transaction block
ROLLBACK;
--> ROLLBACK
b: COMMIT PREPARED 'one';
--> COMMIT PREPARED
BEGIN; INSERT INTO t VALUES (3); PREPARE TRANSACTION 'one';
--> BEGIN
--> INSERT 0 1
--> PREPARE TRANSACTION
ROLLBACK PREPARED 'one';
--> ROLLBACK PREPARED
SELECT * FROM t;
--> id
--> 1
--> SELECT 1

-- What lives in one session cannot be prepared.
BEGIN; NOTIFY c; PREPARE TRANSACTION 'no';
--> BEGIN
--> NOTIFY
--> ERROR 0A000: cannot PREPARE a transaction that has executed LISTEN, UNLISTEN, or NOTIFY
BEGIN; DECLARE c CURSOR WITH HOLD FOR SELECT 1; PREPARE TRANSACTION 'no';
--> BEGIN
--> DECLARE CURSOR
--> ERROR 0A000: cannot PREPARE a transaction that has created a cursor WITH HOLD
FETCH c;
--> ERROR 34000: cursor "c" does not exist
CREATE TEMP TABLE scratch (id int);
--> CREATE TABLE
BEGIN; SELECT * FROM scratch; PREPARE TRANSACTION 'no';
--> BEGIN
--> id
--> SELECT 0
--> ERROR 0A000: cannot PREPARE a transaction that has operated on temporary objects
BEGIN; SAVEPOINT s; LISTEN c; ROLLBACK TO s; PREPARE TRANSACTION 'yes';
--> BEGIN
--> SAVEPOINT
--> LISTEN
--> ROLLBACK
--> PREPARE TRANSACTION
COMMIT PREPARED 'yes';
--> COMMIT PREPARED

-- Deferred constraints are checked first.
CREATE TABLE child (id int REFERENCES t INITIALLY DEFERRED);
--> CREATE TABLE
\errors code
BEGIN; INSERT INTO child VALUES (9); PREPARE TRANSACTION 'no';
--> BEGIN
--> INSERT 0 1
--> ERROR 23503
ROLLBACK PREPARED 'no';
--> ERROR 42704
