-- Indexes that are built, rebuilt and dropped beside writers.
CREATE TABLE t (id int, name varchar(9));
--> CREATE TABLE
INSERT INTO t SELECT n, 'n' || n % 500 FROM generate_series(1, 1000) n;
--> INSERT 0 1000
BEGIN; CREATE INDEX CONCURRENTLY ON t (id);
--> BEGIN
--> ERROR 25001: CREATE INDEX CONCURRENTLY cannot run inside a transaction block
ROLLBACK;
--> ROLLBACK

-- The build waits for an earlier writer, and holds up no later one.
a: BEGIN; INSERT INTO t VALUES (1001, 'early');
--> BEGIN
--> INSERT 0 1
b: CREATE UNIQUE INDEX CONCURRENTLY by_id ON t (id);
--> (waits)
INSERT INTO t VALUES (1002, 'late'); UPDATE t SET id = -id WHERE id = 7;
--> INSERT 0 1
--> UPDATE 1
a: COMMIT;
--> COMMIT
--> b: CREATE INDEX
SELECT * FROM t WHERE id IN (7, -7, 1001, 1002) ORDER BY id;
--> id | name
--> -7 | n7
--> 1001 | early
--> 1002 | late
--> SELECT 3
INSERT INTO t VALUES (1001);
--> ERROR 23505: duplicate key value violates unique constraint "by_id"
--> DETAIL: Key (id)=(1001) already exists.

-- A failed build leaves an index that no query uses.
DELETE FROM t WHERE id > 501;
--> DELETE 501
CREATE UNIQUE INDEX CONCURRENTLY by_name ON t (name varchar_pattern_ops);
--> ERROR 23505: could not create unique index "by_name"
--> DETAIL: Key (name)=(n1) is duplicated.
SELECT id FROM t WHERE name = 'n1' ORDER BY id;
--> id
--> 1
--> 501
--> SELECT 2
ALTER TABLE t ADD UNIQUE USING INDEX by_name;
--> ERROR 55000: index "by_name" is not valid
DELETE FROM t WHERE id = 501;
--> DELETE 1
REINDEX INDEX by_name;
--> REINDEX
INSERT INTO t VALUES (0, 'n2');
--> ERROR 23505: duplicate key value violates unique constraint "by_name"
--> DETAIL: Key (name)=(n2) already exists.
REINDEX TABLE CONCURRENTLY t;
--> REINDEX
VACUUM FULL t;
--> VACUUM
SELECT id FROM t WHERE name = 'n1';
--> id
--> 1
--> SELECT 1
ALTER TABLE t ADD CONSTRAINT t_pk PRIMARY KEY USING INDEX by_id;
--> NOTICE 00000: ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "by_id" to "t_pk"
--> ALTER TABLE
INSERT INTO t VALUES (NULL);
--> ERROR 23502: null value in column "id" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (null, null).
DROP INDEX CONCURRENTLY t_pk;
--> ERROR 2BP01: cannot drop index t_pk because constraint t_pk on table t requires it

a: BEGIN; SELECT count(*) FROM t;
--> BEGIN
--> count
--> 500
--> SELECT 1
b: DROP INDEX CONCURRENTLY by_name;
--> (waits)
INSERT INTO t VALUES (2000, 'new');
--> INSERT 0 1
a: COMMIT;
--> COMMIT
--> b: DROP INDEX
INSERT INTO t VALUES (0, 'n2');
--> INSERT 0 1

CREATE INDEX ON t (id text_pattern_ops);
--> ERROR 42804: operator class "text_pattern_ops" does not accept data type integer
CREATE INDEX ON t (id missing_ops);
--> ERROR 42704: operator class "missing_ops" does not exist for access method "btree"
CREATE INDEX ON t USING btree (id int4_ops, name COLLATE "C" text_ops);
--> CREATE INDEX

-- Two builds that would choose the same name do not wait for each other.
a: BEGIN; CREATE INDEX ON t (name);
--> BEGIN
--> CREATE INDEX
b: CREATE INDEX ON t (name);
--> CREATE INDEX
a: COMMIT;
--> COMMIT
DROP INDEX t_name_idx, t_name_idx1;
--> DROP INDEX

-- A generated constraint name is new to the schema.
CREATE TABLE a_b (c int CHECK (c > 0)); CREATE TABLE a (b_c int CHECK (b_c > 0));
--> CREATE TABLE
--> CREATE TABLE
INSERT INTO a VALUES (0);
--> ERROR 23514: new row for relation "a" violates check constraint "a_b_c_check1"
--> DETAIL: Failing row contains (0).
