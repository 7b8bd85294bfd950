CREATE SEQUENCE s;
--> CREATE SEQUENCE
CREATE SEQUENCE IF NOT EXISTS s;
--> NOTICE 42P07: relation "s" already exists, skipping
--> CREATE SEQUENCE
SELECT lastval();
--> lastval
--> ERROR 55000: lastval is not yet defined in this session
SELECT currval('s');
--> currval
--> ERROR 55000: currval of sequence "s" is not yet defined in this session
SELECT last_value, is_called FROM s;
--> last_value | is_called
--> 1 | f
--> SELECT 1
BEGIN; SELECT nextval('s'), nextval('s'); ROLLBACK;
--> BEGIN
--> nextval | nextval
--> 1 | 2
--> SELECT 1
--> ROLLBACK
SELECT nextval('s'), currval('s'), lastval();
--> nextval | currval | lastval
--> 3 | 3 | 3
--> SELECT 1
SELECT setval('s', 10, false), currval('s'), nextval('s'), setval('s', 20), currval('s'), nextval('s');
--> setval | currval | nextval | setval | currval | nextval
--> 10 | 3 | 10 | 20 | 20 | 21
--> SELECT 1
SELECT setval('s', 0);
--> setval
--> ERROR 22003: setval: value 0 is out of bounds for sequence "s" (1..9223372036854775807)
BEGIN READ ONLY; SELECT nextval('s');
--> BEGIN
--> nextval
--> ERROR 25006: cannot execute nextval() in a read-only transaction
ROLLBACK;
--> ROLLBACK
UPDATE s SET last_value = 1;
--> ERROR 42809: cannot change sequence "s"
DISCARD SEQUENCES; SELECT currval('s');
--> DISCARD SEQUENCES
--> currval
--> ERROR 55000: currval of sequence "s" is not yet defined in this session

-- Bounds, cycles and caches.
CREATE SEQUENCE down AS smallint INCREMENT -20000;
--> CREATE SEQUENCE
SELECT nextval('down'), nextval('down');
--> nextval | nextval
--> -1 | -20001
--> SELECT 1
SELECT nextval('down');
--> nextval
--> ERROR 2200H: nextval: reached minimum value of sequence "down" (-32768)
CREATE SEQUENCE ring MINVALUE 2 MAXVALUE 9 START 4 INCREMENT 2 CACHE 2 CYCLE;
--> CREATE SEQUENCE
SELECT nextval('ring') FROM generate_series(1, 9);
--> nextval
--> 4
--> 6
--> 8
--> 2
--> 4
--> 6
--> 8
--> 2
--> 4
--> SELECT 9
CREATE SEQUENCE wide START 9223372036854775806 CACHE 100;
--> CREATE SEQUENCE
SELECT nextval('wide'), nextval('wide');
--> nextval | nextval
--> 9223372036854775806 | 9223372036854775807
--> SELECT 1
SELECT nextval('wide');
--> nextval
--> ERROR 2200H: nextval: reached maximum value of sequence "wide" (9223372036854775807)
CREATE SEQUENCE cached CACHE 10;
--> CREATE SEQUENCE
a: SELECT nextval('cached');
--> nextval
--> 1
--> SELECT 1
b: SELECT nextval('cached');
--> nextval
--> 11
--> SELECT 1
a: SELECT nextval('cached'), last_value FROM cached;
--> nextval | last_value
--> 2 | 20
--> SELECT 1
ALTER SEQUENCE cached RESTART 100;
--> ALTER SEQUENCE
a: SELECT currval('cached'), nextval('cached');
--> currval | nextval
--> 2 | 100
--> SELECT 1
ALTER SEQUENCE down AS int;
--> ALTER SEQUENCE
SELECT sequencename, data_type, start_value, min_value, max_value, increment_by, cycle, cache_size, last_value
  FROM pg_sequences ORDER BY 1;
--> sequencename | data_type | start_value | min_value | max_value | increment_by | cycle | cache_size | last_value
--> cached | bigint | 1 | 1 | 9223372036854775807 | 1 | f | 10 | 109
--> down | integer | -1 | -2147483648 | -1 | -20000 | f | 1 | -20001
--> ring | bigint | 4 | 2 | 9 | 2 | t | 2 | 4
--> s | bigint | 1 | 1 | 9223372036854775807 | 1 | f | 1 | 21
--> wide | bigint | 9223372036854775806 | 1 | 9223372036854775807 | 1 | f | 100 | 9223372036854775807
--> SELECT 5
SELECT seqtypid::regtype, seqmin FROM pg_sequence WHERE seqrelid = 'down'::regclass;
--> seqtypid | seqmin
--> integer | -2147483648
--> SELECT 1

CREATE SEQUENCE bad INCREMENT 0;
--> ERROR 22023: INCREMENT must not be zero
CREATE SEQUENCE bad AS text;
--> ERROR 22023: sequence type must be smallint, integer, or bigint
CREATE SEQUENCE bad AS smallint MAXVALUE 100000;
--> ERROR 22023: MAXVALUE (100000) is out of range for sequence data type smallint
CREATE SEQUENCE bad MINVALUE 5 MAXVALUE 5;
--> ERROR 22023: MINVALUE (5) must be less than MAXVALUE (5)
CREATE SEQUENCE bad START 0;
--> ERROR 22023: START value (0) cannot be less than MINVALUE (1)
CREATE SEQUENCE bad CACHE 0;
--> ERROR 22023: CACHE (0) must be greater than zero
ALTER SEQUENCE s MAXVALUE 10;
--> ERROR 22023: RESTART value (21) cannot be greater than MAXVALUE (10)
ALTER SEQUENCE nothing RESTART;
--> ERROR 42P01: relation "nothing" does not exist
ALTER SEQUENCE IF EXISTS nothing RESTART;
--> NOTICE 00000: relation "nothing" does not exist, skipping
--> ALTER SEQUENCE

-- ALTER can be rolled back, and nextval waits for it.
a: BEGIN; ALTER SEQUENCE s RESTART 500; SELECT nextval('s');
--> BEGIN
--> ALTER SEQUENCE
--> nextval
--> 500
--> SELECT 1
b: SELECT nextval('s');
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: nextval
--> b: 22
--> b: SELECT 1
ALTER SEQUENCE s START 7; SELECT nextval('s'); ALTER SEQUENCE s RESTART; SELECT nextval('s');
--> ALTER SEQUENCE
--> nextval
--> 23
--> SELECT 1
--> ALTER SEQUENCE
--> nextval
--> 7
--> SELECT 1

-- An owned sequence goes with its table.
CREATE TABLE t (id bigserial, n int GENERATED ALWAYS AS IDENTITY (START 5 INCREMENT 5), v int);
--> CREATE TABLE
INSERT INTO t (v) VALUES (1), (2) RETURNING *;
--> id | n | v
--> 1 | 5 | 1
--> 2 | 10 | 2
--> INSERT 0 2
TRUNCATE t RESTART IDENTITY; INSERT INTO t (v) VALUES (3) RETURNING *;
--> TRUNCATE TABLE
--> id | n | v
--> 1 | 5 | 3
--> INSERT 0 1
SELECT nextval('t');
--> nextval
--> ERROR 42809: cannot open relation "t"
--> DETAIL: This operation is not supported for tables.
ALTER SEQUENCE t RESTART;
--> ERROR 42809: cannot open relation "t"
--> DETAIL: This operation is not supported for tables.
ALTER SEQUENCE t_n_seq OWNED BY NONE;
--> ERROR 0A000: cannot change ownership of identity sequence
--> DETAIL: Sequence "t_n_seq" is linked to table "t".
ALTER SEQUENCE s OWNED BY t.nothing;
--> ERROR 42703: column "nothing" of relation "t" does not exist
ALTER SEQUENCE s OWNED BY t.v; ALTER SEQUENCE t_id_seq OWNED BY NONE; DROP TABLE t;
--> ALTER SEQUENCE
--> ALTER SEQUENCE
--> DROP TABLE
SELECT lastval();
--> lastval
--> ERROR 55000: lastval is not yet defined in this session
SELECT sequencename FROM pg_sequences ORDER BY 1;
--> sequencename
--> cached
--> down
--> ring
--> t_id_seq
--> wide
--> SELECT 5
