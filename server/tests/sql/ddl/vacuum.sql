-- VACUUM and ANALYZE.
CREATE TABLE t (id int PRIMARY KEY, v int) WITH (autovacuum_enabled = off);
--> CREATE TABLE
INSERT INTO t SELECT n, n FROM generate_series(1, 2000) n;
--> INSERT 0 2000
DELETE FROM t WHERE id > 10;
--> DELETE 1990
VACUUM t;
--> VACUUM
INSERT INTO t SELECT n, -n FROM generate_series(11, 20) n;
--> INSERT 0 10
SELECT count(*), sum(v) FROM t WHERE id > 0;
--> count | sum
--> 20 | -100
--> SELECT 1
VACUUM;
--> VACUUM
VACUUM FREEZE ANALYZE t (v);
--> VACUUM
VACUUM (INDEX_CLEANUP off, TRUNCATE false) t, pg_class;
--> VACUUM
ANALYZE;
--> ANALYZE
BEGIN; ANALYZE t (id); COMMIT;
--> BEGIN
--> ANALYZE
--> COMMIT

BEGIN; VACUUM t;
--> BEGIN
--> ERROR 25001: VACUUM cannot run inside a transaction block
ROLLBACK;
--> ROLLBACK
VACUUM missing;
--> ERROR 42P01: relation "missing" does not exist
VACUUM t_pkey;
--> WARNING 01000: skipping "t_pkey" --- cannot vacuum non-tables or special system tables
--> VACUUM
ANALYZE t_pkey;
--> WARNING 01000: skipping "t_pkey" --- cannot analyze non-tables or special system tables
--> ANALYZE
VACUUM t (v);
--> ERROR 0A000: ANALYZE option must be specified when a column list is provided
ANALYZE t (missing);
--> ERROR 42703: column "missing" of relation "t" does not exist
VACUUM (GENTLY) t;
--> ERROR 42601: unrecognized VACUUM option "gently"
ANALYZE (FREEZE) t;
--> ERROR 42601: unrecognized ANALYZE option "freeze"

a: BEGIN; LOCK t IN SHARE MODE;
--> BEGIN
--> LOCK TABLE
VACUUM (SKIP_LOCKED) t;
--> WARNING 55P03: skipping vacuum of "t" --- lock not available
--> VACUUM
VACUUM t;
--> (waits)
a: COMMIT;
--> COMMIT
--> main: VACUUM
