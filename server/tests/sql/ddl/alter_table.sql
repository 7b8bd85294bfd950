-- A constraint that is added later must hold for the rows that are there.
\errors full
CREATE TABLE t (a int, b int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 1), (2, 1), (NULL, 3);
--> INSERT 0 3
ALTER TABLE t ADD PRIMARY KEY (a);
--> ERROR 23502: column "a" of relation "t" contains null values
--> SCHEMA: public
--> TABLE: t
--> COLUMN: a
ALTER TABLE t ADD PRIMARY KEY (b);
--> ERROR 23505: could not create unique index "t_pkey"
--> DETAIL: Key (b)=(1) is duplicated.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_pkey
ALTER TABLE t ADD CHECK (b < 3);
--> ERROR 23514: check constraint "t_b_check" of relation "t" is violated by some row
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_b_check
ALTER TABLE t ADD UNIQUE (a), ADD UNIQUE (b);
--> ERROR 23505: could not create unique index "t_b_key"
--> DETAIL: Key (b)=(1) is duplicated.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_b_key
SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass;
--> count
--> 0
--> SELECT 1

-- NOT VALID spares the old rows, until they are updated.
ALTER TABLE t ADD CONSTRAINT small CHECK (b < 3) NOT VALID;
--> ALTER TABLE
INSERT INTO t VALUES (4, 4);
--> ERROR 23514: new row for relation "t" violates check constraint "small"
--> DETAIL: Failing row contains (4, 4).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: small
UPDATE t SET a = 3 WHERE b = 3;
--> ERROR 23514: new row for relation "t" violates check constraint "small"
--> DETAIL: Failing row contains (3, 3).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: small

DELETE FROM t WHERE a IS NULL;
--> DELETE 1
ALTER TABLE t ADD PRIMARY KEY (a), ADD CHECK (a > 0);
--> ALTER TABLE
INSERT INTO t VALUES (NULL, 1);
--> ERROR 23502: null value in column "a" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (null, 1).
--> SCHEMA: public
--> TABLE: t
--> COLUMN: a
INSERT INTO t VALUES (2, 2);
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (a)=(2) already exists.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_pkey
INSERT INTO t VALUES (0, 2);
--> ERROR 23514: new row for relation "t" violates check constraint "t_a_check"
--> DETAIL: Failing row contains (0, 2).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_a_check

\errors default
ALTER TABLE t ADD PRIMARY KEY (b);
--> ERROR 42P16: multiple primary keys for table "t" are not allowed
ALTER TABLE t ADD CONSTRAINT small CHECK (true);
--> ERROR 42710: constraint "small" for relation "t" already exists
ALTER TABLE t ADD CONSTRAINT t_pkey CHECK (true);
--> ERROR 42710: constraint "t_pkey" for relation "t" already exists
ALTER TABLE t ADD UNIQUE (c);
--> ERROR 42703: column "c" named in key does not exist
ALTER TABLE missing ADD UNIQUE (a);
--> ERROR 42P01: relation "missing" does not exist
ALTER TABLE IF EXISTS missing ADD UNIQUE (a);
--> NOTICE 00000: relation "missing" does not exist, skipping
--> ALTER TABLE
ALTER TABLE pg_class ADD CHECK (true);
--> ERROR 42501: permission denied: "pg_class" is a system catalog

-- Rows count even if they were committed after the transaction's snapshot.
CREATE TABLE late (a int);
--> CREATE TABLE
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
INSERT INTO late VALUES (-1);
--> INSERT 0 1
a: ALTER TABLE late ADD CHECK (a > 0);
--> ERROR 23514: check constraint "late_a_check" of relation "late" is violated by some row
a: ROLLBACK;
--> ROLLBACK
