-- WITH: plain, recursive and data-modifying.
CREATE TABLE t (id int PRIMARY KEY, parent int); CREATE TABLE log (id int);
--> CREATE TABLE
--> CREATE TABLE
INSERT INTO t VALUES (1, NULL), (2, 1), (3, 1), (4, 3);
--> INSERT 0 4
WITH w (a) AS (SELECT id, parent FROM t), v AS (SELECT * FROM w WHERE a > 2) SELECT * FROM v JOIN t ON t.id = v.parent ORDER BY a;
--> a | parent | id | parent
--> 3 | 1 | 1 | NULL
--> 4 | 3 | 3 | 1
--> SELECT 2
WITH w AS (SELECT id, parent FROM t) SELECT x.id, y.id FROM w x LEFT JOIN w y ON y.parent = x.id ORDER BY 1, 2;
--> id | id
--> 1 | 2
--> 1 | 3
--> 2 | NULL
--> 3 | 4
--> 4 | NULL
--> SELECT 5
WITH t AS (SELECT id + 10 AS id FROM t) SELECT max(id), (SELECT min(id) FROM t), (SELECT min(id) FROM public.t) FROM t;
--> max | min | min
--> 14 | 11 | 1
--> SELECT 1
WITH r AS (SELECT random() AS x) SELECT count(DISTINCT (SELECT x FROM r WHERE id > 0)) FROM t;
--> count
--> 1
--> SELECT 1
WITH unused AS MATERIALIZED (SELECT 1 / (id - 1) FROM t) SELECT 1;
--> ?column?
--> 1
--> SELECT 1
-- A stored query that reads an outer row is run again for each.
SELECT id, (WITH c AS (SELECT id FROM t WHERE parent = o.id) SELECT count(*) FROM c x, c y) FROM t o ORDER BY id;
--> id | count
--> 1 | 4
--> 2 | 0
--> 3 | 1
--> 4 | 0
--> SELECT 4

WITH RECURSIVE up AS (SELECT *, 0 AS depth FROM t WHERE id = 4 UNION ALL SELECT t.*, depth + 1 FROM t JOIN up ON t.id = up.parent) TABLE up;
--> id | parent | depth
--> 4 | 3 | 0
--> 3 | 1 | 1
--> 1 | NULL | 2
--> SELECT 3
WITH RECURSIVE endless (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM endless) SELECT n FROM endless LIMIT 3;
--> n
--> 1
--> 2
--> 3
--> SELECT 3
WITH RECURSIVE ring (n) AS (SELECT 0 UNION SELECT (n + 1) % 3 FROM ring) SELECT count(*) FROM ring x, ring y;
--> count
--> 9
--> SELECT 1
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL (WITH s AS (TABLE r) SELECT x.n + y.n FROM s x, s y WHERE x.n < 8)) TABLE r;
--> n
--> 1
--> 2
--> 4
--> 8
--> SELECT 4

-- Every part sees the same snapshot, and runs to its end whether it is read or not.
WITH gone AS (DELETE FROM t WHERE id > 2 RETURNING id) INSERT INTO log SELECT id FROM gone;
--> INSERT 0 2
WITH i AS (INSERT INTO log VALUES (5), (6)) SELECT count(*) FROM log;
--> count
--> 2
--> SELECT 1
WITH u AS (UPDATE log SET id = id * 10 RETURNING id) SELECT * FROM u LIMIT 1;
--> id
--> 30
--> SELECT 1
WITH u AS (UPDATE log SET id = id + 1 RETURNING id) UPDATE t SET parent = (SELECT max(id) FROM u) RETURNING *;
--> id | parent
--> 1 | 61
--> 2 | 61
--> UPDATE 2
WITH u AS (UPDATE t SET parent = 0 WHERE id = 1 RETURNING *) UPDATE t SET parent = 1 FROM u RETURNING t.*;
--> id | parent
--> 2 | 1
--> UPDATE 1
TABLE log;
--> id
--> 31
--> 41
--> 51
--> 61
--> SELECT 4
BEGIN READ ONLY; WITH d AS (DELETE FROM log) SELECT 1;
--> BEGIN
--> ERROR 25006: cannot execute SELECT in a read-only transaction
ROLLBACK;
--> ROLLBACK

-- Rows are locked only as they are read.
a: BEGIN; WITH l AS (SELECT id FROM t ORDER BY id FOR UPDATE) SELECT * FROM l LIMIT 1;
--> BEGIN
--> id
--> 1
--> SELECT 1
b: SELECT id FROM t FOR UPDATE SKIP LOCKED;
--> id
--> 2
--> SELECT 1
a: UPDATE t SET parent = 7 WHERE id = 1;
--> UPDATE 1
b: WITH u AS (UPDATE t SET parent = parent + 1 WHERE id = 1 RETURNING parent) SELECT * FROM u UNION ALL SELECT parent FROM t WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: parent
--> b: 8
--> b: 0
--> b: SELECT 2

WITH w AS (SELECT 1), w AS (SELECT 2) TABLE w;
--> ERROR 42712: WITH query name "w" specified more than once
WITH w (a, b) AS (SELECT 1) TABLE w;
--> ERROR 42P10: WITH query "w" has 1 columns available but 2 columns specified
WITH w AS (DELETE FROM log) TABLE w;
--> ERROR 0A000: WITH query "w" does not have a RETURNING clause
SELECT (WITH w AS (DELETE FROM log RETURNING id) TABLE w);
--> ERROR 0A000: WITH clause containing a data-modifying statement must be at the top level
WITH w AS (TABLE t) SELECT * FROM w FOR UPDATE OF w;
--> ERROR 0A000: FOR UPDATE cannot be applied to a WITH query
WITH RECURSIVE r AS (TABLE r) TABLE r;
--> ERROR 42P19: recursive query "r" does not have the form non-recursive-term UNION [ALL] recursive-term
WITH RECURSIVE r AS (TABLE r UNION SELECT 1) TABLE r;
--> ERROR 42P19: recursive reference to query "r" must not appear within its non-recursive term
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT x.n FROM r x, r y) TABLE r;
--> ERROR 42P19: recursive reference to query "r" must not appear more than once
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT (TABLE r)) TABLE r;
--> ERROR 42P19: recursive reference to query "r" must not appear within a subquery
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM t LEFT JOIN r ON true) TABLE r;
--> ERROR 42P19: recursive reference to query "r" must not appear within an outer join
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT max(n) FROM r) TABLE r;
--> ERROR 42P19: aggregate functions are not allowed in a recursive query's recursive term
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 0.5 FROM r) TABLE r;
--> ERROR 42804: recursive query "r" column 1 has type integer in non-recursive term but type numeric overall
WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n FROM r LIMIT 1) TABLE r;
--> ERROR 0A000: LIMIT in a recursive query is not implemented
