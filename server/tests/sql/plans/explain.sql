-- The plans are Cohort's own, in PostgreSQL's layout.
CREATE TABLE a (id int PRIMARY KEY, x int, name text);
--> CREATE TABLE
CREATE TABLE b (id int PRIMARY KEY, a_id int, y int);
--> CREATE TABLE
CREATE INDEX ON a (name);
--> CREATE INDEX
CREATE INDEX ON a (lower(name));
--> CREATE INDEX
CREATE INDEX ON b (y, id);
--> CREATE INDEX
INSERT INTO a SELECT i, i % 10, 'n' || i FROM generate_series(1, 2000) i;
--> INSERT 0 2000
INSERT INTO b SELECT i, i % 2000, i % 2 FROM generate_series(1, 4000) i;
--> INSERT 0 4000
VACUUM a, b;
--> VACUUM
EXPLAIN (COSTS OFF) SELECT (SELECT max(y) FROM b WHERE a_id = a.id) FROM a;
--> QUERY PLAN
--> Seq Scan on a
--> "  SubPlan 1"
--> "    ->  Aggregate"
--> "          ->  Hash Join"
--> "                Hash Cond: (a.id = b.a_id)"
--> "                ->  Result"
--> "                ->  Hash"
--> "                      ->  Seq Scan on b"
--> EXPLAIN

EXPLAIN SELECT x FROM a WHERE id = 1;
--> QUERY PLAN
--> Index Scan using a_pkey on a  (cost=0.00..0.22 rows=1 width=4)
--> "  Index Cond: (id = 1)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM a WHERE name LIKE 'n1%' OR name IS NULL OR id = 5;
--> QUERY PLAN
--> Bitmap Heap Scan on a
--> "  Filter: ((name ~~ 'n1%'::text) OR (name IS NULL) OR (id = 5))"
--> "  ->  BitmapOr"
--> "        ->  Bitmap Index Scan on a_name_idx"
--> "              Index Cond: (name ~~ 'n1%'::text)"
--> "        ->  Bitmap Index Scan on a_name_idx"
--> "              Index Cond: (name IS NULL)"
--> "        ->  Bitmap Index Scan on a_pkey"
--> "              Index Cond: (id = 5)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM a ORDER BY lower(name) DESC LIMIT 1;
--> QUERY PLAN
--> Limit
--> "  ->  Index Scan Backward using a_lower_idx on a"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM b WHERE (y, id) > (1, 7) ORDER BY y, id LIMIT 10;
--> QUERY PLAN
--> Limit
--> "  ->  Index Scan using b_y_id_idx on b"
--> "        Index Cond: (ROW(y, id) > ROW(1, 7))"
--> "        Filter: ((y >= 1) AND (ROW(y, id) > ROW(1, 7)))"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM a WHERE id IN (SELECT a_id FROM b WHERE id < 5);
--> QUERY PLAN
--> Index Scan using a_pkey on a
--> "  Index Cond: (id = ANY (ARRAY(InitPlan 1)))"
--> "  InitPlan 1"
--> "    ->  Index Scan using b_pkey on b"
--> "          Index Cond: (id < 5)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a_id = a.id);
--> QUERY PLAN
--> Hash Anti Join
--> "  Hash Cond: (a.id = b.a_id)"
--> "  ->  Seq Scan on a"
--> "  ->  Hash"
--> "        ->  Seq Scan on b"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT x, count(*) FROM a LEFT JOIN b ON a_id = a.id GROUP BY x HAVING sum(y) > 1 ORDER BY 2 DESC;
--> QUERY PLAN
--> Sort
--> "  Sort Key: count(*) DESC"
--> "  ->  HashAggregate"
--> "        Group Key: a.x"
--> "        Filter: (sum(b.y) > 1)"
--> "        ->  Hash Right Join"
--> "              Hash Cond: (b.a_id = a.id)"
--> "              ->  Seq Scan on b"
--> "              ->  Hash"
--> "                    ->  Seq Scan on a"
--> EXPLAIN
-- The sample shows that a name picks fewer rows than a y does.
EXPLAIN (COSTS OFF) SELECT * FROM b JOIN a other ON other.id = b.id WHERE y = 1 AND name = 'n7';
--> QUERY PLAN
--> Nested Loop
--> "  ->  Index Scan using a_name_idx on a other"
--> "        Index Cond: (name = 'n7'::text)"
--> "  ->  Index Scan using b_pkey on b"
--> "        Index Cond: (other.id = id)"
--> "        Filter: (y = 1)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM b JOIN (SELECT id, x + 1 AS next FROM a) v ON v.id = a_id WHERE b.id = 3;
--> QUERY PLAN
--> Nested Loop
--> "  ->  Index Scan using b_pkey on b"
--> "        Index Cond: (id = 3)"
--> "  ->  Index Scan using a_pkey on a"
--> "        Index Cond: (id = b.a_id)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT * FROM (SELECT id FROM a UNION ALL SELECT id FROM b) u WHERE id = 3;
--> QUERY PLAN
--> Append
--> "  ->  Index Scan using a_pkey on a"
--> "        Index Cond: (id = 3)"
--> "  ->  Index Scan using b_pkey on b"
--> "        Index Cond: (id = 3)"
--> EXPLAIN
EXPLAIN (COSTS OFF) WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 5) SELECT rank() OVER (ORDER BY n) FROM r;
--> QUERY PLAN
--> WindowAgg
--> "  Window: w1 AS (ORDER BY 1)"
--> "  ->  Sort"
--> "        Sort Key: 1"
--> "        ->  Recursive Union"
--> "              ->  Result"
--> "              ->  WorkTable Scan on r"
--> "                    Filter: (r.column1 < 5)"
--> EXPLAIN
EXPLAIN (VERBOSE, COSTS OFF) UPDATE a SET x = x + 1 WHERE id = 1 RETURNING x;
--> QUERY PLAN
--> Update on public.a
--> "  Output: (a.x + 1)"
--> "  ->  Index Scan using a_pkey on public.a"
--> "        Index Cond: (a.id = 1)"
--> EXPLAIN

EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF) DELETE FROM b USING a WHERE a.id = b.id AND a.id IN (1, 2);
--> QUERY PLAN
--> Delete on b (actual rows=2.00 loops=1)
--> "  ->  Nested Loop (actual rows=2.00 loops=1)"
--> "        ->  Index Scan using a_pkey on a (actual rows=2.00 loops=1)"
--> "              Index Cond: (id = ANY ('{1,2}'::integer[]))"
--> "        ->  Index Scan using b_pkey on b (actual rows=1.00 loops=2)"
--> "              Index Cond: (a.id = id)"
--> EXPLAIN
SELECT count(*) FROM b;
--> count
--> 3998
--> SELECT 1
SET work_mem = '64kB';
--> SET
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF) SELECT name FROM a ORDER BY x;
--> QUERY PLAN
--> Sort (actual rows=2000.00 loops=1)
--> "  Sort Key: x"
--> "  Disk Usage: 17kB"
--> "  ->  Seq Scan on a (actual rows=2000.00 loops=1)"
--> EXPLAIN
EXPLAIN (FORMAT JSON, COSTS OFF) SELECT DISTINCT x FROM a WHERE x > 1;
--> QUERY PLAN
--> "[\n  {\n    \"Plan\": {\n      \"Node Type\": \"Aggregate\",\n      \"Strategy\": \"Hashed\",\n      \"Parallel Aware\": false,\n      \"Async Capable\": false,\n      \"Disabled\": false,\n      \"Group Key\": [\"x\"],\n      \"Plans\": [\n        {\n          \"Node Type\": \"Seq Scan\",\n          \"Relation Name\": \"a\",\n          \"Alias\": \"a\",\n          \"Parent Relationship\": \"Outer\",\n          \"Parallel Aware\": false,\n          \"Async Capable\": false,\n          \"Disabled\": false,\n          \"Filter\": \"(x > 1)\"\n        }\n      ]\n    }\n  }\n]"
--> EXPLAIN

EXPLAIN (FORMAT XML) SELECT 1;
--> ERROR 0A000: EXPLAIN format XML is not supported
EXPLAIN (TIMING) SELECT 1;
--> ERROR 22023: EXPLAIN option TIMING requires ANALYZE
EXPLAIN (COLOUR) SELECT 1;
--> ERROR 42601: unrecognized EXPLAIN option "colour"

CREATE TYPE state AS ENUM ('new', 'busy', 'done');
--> CREATE TYPE
CREATE TABLE job (id int, state state, due date);
--> CREATE TABLE
CREATE INDEX waiting ON job (id) WHERE state <> 'done';
--> CREATE INDEX
CREATE INDEX recent ON job (id) WHERE due > '2020-01-01';
--> CREATE INDEX
EXPLAIN (COSTS OFF) SELECT id FROM job WHERE state <> 'done' ORDER BY id LIMIT 1;
--> QUERY PLAN
--> Limit
--> "  ->  Index Scan using waiting on job"
--> "        Filter: (state <> ('done')::state)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT id FROM job WHERE state = 'new' ORDER BY id LIMIT 1;
--> QUERY PLAN
--> Limit
--> "  ->  Index Scan using waiting on job"
--> "        Filter: (state = ('new')::state)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT id FROM job WHERE due > '2021-01-01';
--> QUERY PLAN
--> Index Scan using recent on job
--> "  Used If: (('2021-01-01')::date >= ('2020-01-01')::date)"
--> "  Filter: (due > ('2021-01-01')::date)"
--> EXPLAIN
EXPLAIN (COSTS OFF) SELECT last.id FROM a, LATERAL (SELECT id FROM b WHERE a_id = a.id ORDER BY id DESC LIMIT 1) last;
--> QUERY PLAN
--> Nested Loop
--> "  ->  Seq Scan on a"
--> "  ->  Limit"
--> "        ->  Sort"
--> "              Sort Key: b.id DESC"
--> "              ->  Hash Join"
--> "                    Hash Cond: (a.id = b.a_id)"
--> "                    ->  Result"
--> "                    ->  Hash"
--> "                          ->  Seq Scan on b"
--> EXPLAIN
