-- Above READ COMMITTED, the system relations list what the snapshot sees.
CREATE TABLE kept (id int PRIMARY KEY, v int DEFAULT 1); CREATE TABLE gone (id int); COMMENT ON TABLE kept IS 'old';
--> CREATE TABLE
--> CREATE TABLE
--> COMMENT
CREATE VIEW names AS SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
--> CREATE VIEW
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
s: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
c: BEGIN; SELECT 1;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
DROP TABLE gone; CREATE TABLE later (id int); ALTER TABLE kept ADD w int; COMMENT ON TABLE kept IS 'new';
--> DROP TABLE
--> CREATE TABLE
--> ALTER TABLE
--> COMMENT
a: TABLE names;
--> relname
--> gone
--> kept
--> kept_pkey
--> names
--> SELECT 4
s: TABLE names; COMMIT;
--> relname
--> gone
--> kept
--> kept_pkey
--> names
--> SELECT 4
--> COMMIT
c: TABLE names; COMMIT;
--> relname
--> kept
--> kept_pkey
--> later
--> names
--> SELECT 4
--> COMMIT
a: SELECT attname, attnum, atttypid FROM pg_attribute WHERE attrelid = 'kept'::regclass ORDER BY attnum;
--> attname | attnum | atttypid
--> tableoid | -6 | 26
--> cmax | -5 | 29
--> xmax | -4 | 28
--> cmin | -3 | 29
--> xmin | -2 | 28
--> ctid | -1 | 27
--> id | 1 | 23
--> v | 2 | 23
--> SELECT 8
a: SELECT column_name, column_default FROM information_schema.columns WHERE table_name = 'kept' ORDER BY 1;
--> column_name | column_default
--> id | NULL
--> v | 1
--> SELECT 2
a: SELECT obj_description('kept'::regclass, 'pg_class');
--> obj_description
--> old
--> SELECT 1
-- Statements run under the latest definitions.
a: SELECT * FROM kept, later;
--> id | v | w | id
--> SELECT 0
-- Its own DDL is listed, and can be rolled back.
a: SAVEPOINT p; CREATE TABLE own (id int); TABLE names;
--> SAVEPOINT
--> CREATE TABLE
--> relname
--> gone
--> kept
--> kept_pkey
--> names
--> own
--> SELECT 5
a: ROLLBACK TO p; TABLE names;
--> ROLLBACK
--> relname
--> gone
--> kept
--> kept_pkey
--> names
--> SELECT 4
a: COMMIT; TABLE names;
--> COMMIT
--> relname
--> kept
--> kept_pkey
--> later
--> names
--> SELECT 4

-- What cannot be exported or imported.
BEGIN; SET TRANSACTION SNAPSHOT '00000003-0000001B-1';
--> BEGIN
--> ERROR 0A000: a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ
ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '00000003-0000001B-1';
--> ROLLBACK
--> BEGIN
--> ERROR 42704: snapshot "00000003-0000001B-1" does not exist
ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT 'nonsense';
--> ROLLBACK
--> BEGIN
--> ERROR 22023: invalid snapshot identifier: "nonsense"
ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; SET TRANSACTION SNAPSHOT '00000003-0000001B-1';
--> ROLLBACK
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
--> ERROR 25001: SET TRANSACTION SNAPSHOT must be called before any query
ROLLBACK; BEGIN; SAVEPOINT p; CREATE TABLE x AS SELECT pg_export_snapshot();
--> ROLLBACK
--> BEGIN
--> SAVEPOINT
--> ERROR 25001: cannot export a snapshot from a subtransaction
ROLLBACK; BEGIN; SELECT pg_export_snapshot() IS NULL; PREPARE TRANSACTION 'p';
--> ROLLBACK
--> BEGIN
--> ?column?
--> f
--> SELECT 1
--> ERROR 0A000: cannot PREPARE a transaction that has exported snapshots
