CREATE TABLE t (v text); INSERT INTO t VALUES ('shared');
--> CREATE TABLE
--> INSERT 0 1

-- One text, on one backend, means another table in each session.
a: SELECT * FROM t;
--> v
--> shared
--> SELECT 1
a: CREATE TEMP TABLE t (id serial PRIMARY KEY, v text); INSERT INTO t (v) VALUES ('of a');
--> CREATE TABLE
--> INSERT 0 1
b: CREATE TABLE pg_temp.t (v text); INSERT INTO t VALUES ('of b');
--> CREATE TABLE
--> INSERT 0 1
a: SELECT * FROM t;
--> id | v
--> 1 | of a
--> SELECT 1
b: SELECT * FROM t;
--> v
--> of b
--> SELECT 1
SELECT * FROM t;
--> v
--> shared
--> SELECT 1
a: SELECT * FROM public.t;
--> v
--> shared
--> SELECT 1
a: BEGIN READ ONLY; INSERT INTO t (v) VALUES ('allowed') RETURNING id;
--> BEGIN
--> id
--> 2
--> INSERT 0 1
a: INSERT INTO public.t SELECT v FROM t;
--> ERROR 25006: cannot execute INSERT in a read-only transaction
a: ROLLBACK;
--> ROLLBACK
a: DISCARD TEMP; SELECT * FROM t;
--> DISCARD TEMP
--> v
--> shared
--> SELECT 1

CREATE TEMP TABLE public.u (v int);
--> ERROR 42P16: cannot create temporary relation in non-temporary schema
CREATE UNLOGGED TABLE pg_temp.u (v int);
--> ERROR 42P16: only temporary relations may be created in temporary schemas
BEGIN; CREATE TEMP TABLE u (v int); ROLLBACK;
--> BEGIN
--> CREATE TABLE
--> ROLLBACK
SELECT * FROM u;
--> ERROR 42P01: relation "u" does not exist
SET search_path = pg_temp, public; CREATE TABLE u (v int); RESET search_path;
--> SET
--> CREATE TABLE
--> RESET
SELECT relpersistence FROM pg_class WHERE relname = 'u';
--> relpersistence
--> t
--> SELECT 1

CREATE TEMP TABLE emptied (id int PRIMARY KEY) ON COMMIT DELETE ROWS;
--> CREATE TABLE
BEGIN; CREATE TEMP TABLE dropped (id int PRIMARY KEY) ON COMMIT DROP;
--> BEGIN
--> CREATE TABLE
INSERT INTO emptied VALUES (1); INSERT INTO dropped VALUES (2);
--> INSERT 0 1
--> INSERT 0 1
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM emptied, dropped; COMMIT;
--> DECLARE CURSOR
--> COMMIT
FETCH held;
--> id | id
--> 1 | 2
--> FETCH 1
INSERT INTO emptied VALUES (1);
--> INSERT 0 1
SELECT * FROM emptied;
--> id
--> SELECT 0
SELECT * FROM dropped;
--> ERROR 42P01: relation "dropped" does not exist
CREATE TEMP TABLE child (id int REFERENCES emptied);
--> ERROR 0A000: unsupported ON COMMIT and foreign key combination
--> DETAIL: Table "child" references "emptied", but they do not have the same ON COMMIT setting.
CREATE TEMP SEQUENCE s; SELECT nextval('s');
--> CREATE SEQUENCE
--> nextval
--> 1
--> SELECT 1
b: SELECT nextval('s');
--> ERROR 42P01: relation "s" does not exist
DISCARD ALL;
--> DISCARD ALL
SELECT count(*) FROM pg_class WHERE relname IN ('s', 'u', 'emptied', 'emptied_pkey');
--> count
--> 0
--> SELECT 1

-- A read-only transaction may load a temporary table.
loader: CREATE TEMP TABLE loaded (a int);
--> CREATE TABLE
loader: BEGIN READ ONLY;
--> BEGIN
loader: COPY loaded FROM STDIN;
1
\.
--> COPY 1
loader: COMMIT;
--> COMMIT
