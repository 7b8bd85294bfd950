CREATE TABLE t AS SELECT id, repeat('x', 100) AS pad FROM generate_series(1, 20000) id;
--> SELECT 20000
SELECT count(*) FROM t TABLESAMPLE BERNOULLI (100);
--> count
--> 20000
--> SELECT 1
SELECT count(*) FROM t TABLESAMPLE SYSTEM (0);
--> count
--> 0
--> SELECT 1
SELECT count(*) BETWEEN 1700 AND 2300 AS near FROM t TABLESAMPLE BERNOULLI (10);
--> near
--> t
--> SELECT 1
SELECT count(*) BETWEEN 6000 AND 14000 AS near FROM t AS u TABLESAMPLE SYSTEM (25 + 25) WHERE u.id > 0;
--> near
--> t
--> SELECT 1

-- SYSTEM takes whole pages, so few of its rows lack the next one.
WITH s AS (SELECT id FROM t TABLESAMPLE SYSTEM (50))
SELECT count(*) < 400 AS few FROM s WHERE id + 1 NOT IN (SELECT id FROM s);
--> few
--> t
--> SELECT 1

-- A seed decides the sample. Without one, each mention of a table has its own.
SELECT (SELECT sum(id) FROM t TABLESAMPLE BERNOULLI (10) REPEATABLE (1)) =
       (SELECT sum(id) FROM t TABLESAMPLE BERNOULLI (10) REPEATABLE (seed)) AS same
FROM generate_series(1, 2) seed;
--> same
--> t
--> f
--> SELECT 2
SELECT count(*) < 400 AS few FROM t a TABLESAMPLE BERNOULLI (10) JOIN t b TABLESAMPLE BERNOULLI (10) USING (id);
--> few
--> t
--> SELECT 1

-- It is taken before any join, and its rows can be locked.
SELECT count(*), count(b.id) FROM t a LEFT JOIN t b TABLESAMPLE BERNOULLI (0) USING (id);
--> count | count
--> 20000 | 0
--> SELECT 1
SELECT id FROM t TABLESAMPLE SYSTEM (100) WHERE id = 7 FOR UPDATE;
--> id
--> 7
--> SELECT 1
DELETE FROM t USING t s TABLESAMPLE SYSTEM (100) WHERE s.id = t.id AND s.id < 3;
--> DELETE 2

SELECT id FROM t TABLESAMPLE SYSTEM (101);
--> id
--> ERROR 2202H: sample percentage must be between 0 and 100
SELECT id FROM t TABLESAMPLE SYSTEM (NULL);
--> id
--> ERROR 2202H: TABLESAMPLE parameter cannot be null
SELECT id FROM t TABLESAMPLE SYSTEM (1) REPEATABLE (NULL);
--> id
--> ERROR 2202G: TABLESAMPLE REPEATABLE parameter cannot be null
SELECT id FROM t TABLESAMPLE other (1);
--> ERROR 42704: tablesample method other does not exist
WITH w AS (SELECT 1) SELECT * FROM w TABLESAMPLE SYSTEM (1);
--> ERROR 0A000: TABLESAMPLE clause can only be applied to tables and materialized views
