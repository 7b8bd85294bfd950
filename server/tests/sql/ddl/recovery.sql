-- A crash keeps committed DDL, and takes back the rest.
CREATE TABLE kept (id int PRIMARY KEY, v int DEFAULT 5 CHECK (v > 0));
--> CREATE TABLE
INSERT INTO kept VALUES (1);
--> INSERT 0 1
CREATE TABLE emptied (id int PRIMARY KEY);
--> CREATE TABLE
INSERT INTO emptied VALUES (1);
--> INSERT 0 1
TRUNCATE emptied;
--> TRUNCATE TABLE
CREATE TABLE dropped (id int);
--> CREATE TABLE
DROP TABLE dropped;
--> DROP TABLE
CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY);
--> CREATE TABLE
INSERT INTO scratch VALUES (1);
--> INSERT 0 1
a: BEGIN; TRUNCATE kept; DROP TABLE emptied; CREATE TABLE unfinished (id int PRIMARY KEY);
--> BEGIN
--> TRUNCATE TABLE
--> DROP TABLE
--> CREATE TABLE
CHECKPOINT;
--> CHECKPOINT
\crash
SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
--> relname
--> emptied
--> emptied_pkey
--> kept
--> kept_pkey
--> scratch
--> scratch_pkey
--> SELECT 6
SELECT * FROM kept;
--> id | v
--> 1 | 5
--> SELECT 1
INSERT INTO kept VALUES (1);
--> ERROR 23505: duplicate key value violates unique constraint "kept_pkey"
--> DETAIL: Key (id)=(1) already exists.
INSERT INTO kept VALUES (2, 0);
--> ERROR 23514: new row for relation "kept" violates check constraint "kept_v_check"
--> DETAIL: Failing row contains (2, 0).
INSERT INTO emptied VALUES (1);
--> INSERT 0 1

-- An unlogged table is empty after a crash, and keeps its rows over a clean stop.
INSERT INTO scratch VALUES (1);
--> INSERT 0 1
\restart
SELECT * FROM scratch;
--> id
--> 1
--> SELECT 1
