-- Rows that are read by position or by key give the same results from temporary files.
SET work_mem = '64kB';
--> SET
CREATE TABLE t (i int, k int, n int, s text);
--> CREATE TABLE
INSERT INTO t SELECT i, (i * 7919) % 6007, nullif(i % 5003, 0), 'row ' || i % 4001 FROM generate_series(1, 12000) i;
--> INSERT 0 12000

-- Window partitions.
SELECT md5(string_agg(w::text, ',' ORDER BY i)) FROM (
  SELECT i, count(*) OVER (), sum(n) OVER o, rank() OVER o, dense_rank() OVER o, cume_dist() OVER o, ntile(7) OVER u,
         lag(s, 5000) OVER u, lead(s, k % 50, 'none') OVER u, nth_value(s, 4000) OVER u,
         sum(i) OVER (u ROWS BETWEEN 3000 PRECEDING AND 10 FOLLOWING),
         max(s) OVER (o RANGE BETWEEN 3 PRECEDING AND 2 FOLLOWING),
         sum(n) OVER (o GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE TIES),
         last_value(s) OVER (PARTITION BY i % 2 ORDER BY i ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
  FROM t WINDOW o AS (ORDER BY k), u AS (ORDER BY k, i)) w;
--> md5
--> f1e8b3e4a8b60391272926b83b0d6e22
--> SELECT 1
SELECT sum(cardinality(a)) FROM (SELECT array_agg(i) OVER () a FROM t) w;
--> sum
--> 144000000
--> SELECT 1

-- WITH queries, with two readers at once, and with a wide or a long recursion.
WITH c AS MATERIALIZED (SELECT i, s, ROW(k, ARRAY[n]) r FROM t)
SELECT count(*), md5(string_agg(a.r::text || b.s, ',' ORDER BY a.i, b.i)) FROM c a JOIN c b ON a.i = b.i + 6000;
--> count | md5
--> 6000 | 138d24f9eaebee9df557e31658cce903
--> SELECT 1
WITH RECURSIVE r AS (SELECT i, s, 0 d FROM t UNION ALL SELECT i + 1, s, d + 1 FROM r WHERE d < 2)
SELECT count(*), sum(i), max(s) FROM r;
--> count | sum | max
--> 36000 | 216054000 | row 999
--> SELECT 1
WITH RECURSIVE r (x) AS (SELECT 1 UNION SELECT (x * m + 1) % 20011 FROM r, (VALUES (2), (3)) v (m))
SELECT count(*), sum(x) FROM r;
--> count | sum
--> 20011 | 200210055
--> SELECT 1

-- IN
SELECT count(*) FILTER (WHERE i IN (SELECT k * 2 FROM t)), count(*) FILTER (WHERE s NOT IN (SELECT s || 1 FROM t)),
       count(*) FILTER (WHERE (i IN (SELECT n FROM t)) IS NULL), count(*) FILTER (WHERE (n IN (SELECT i FROM t)) IS NULL)
FROM t;
--> count | count | count | count
--> 6000 | 10803 | 6998 | 2
--> SELECT 1
SELECT (n, s) IN (SELECT n, s FROM t WHERE i > 4000) AS found, count(*) FROM t GROUP BY 1 ORDER BY 1;
--> found | count
--> f | 3998
--> t | 7998
--> NULL | 4
--> SELECT 3
SELECT 11999 IN (SELECT i FROM t), 0 IN (SELECT n FROM t), (1, 'x') IN (SELECT i, s FROM t);
--> ?column? | ?column? | ?column?
--> t | NULL | f
--> SELECT 1

-- Correlated subqueries, with many keys and with one that most rows share.
SELECT sum((SELECT sum(b.i) FROM t b WHERE b.s = a.s)), count((SELECT max(b.s) FROM t b WHERE b.n = a.i)) FROM t a;
--> sum | count
--> 215981997 | 5002
--> SELECT 1
SELECT i, (SELECT sum(b.k) FROM t b WHERE greatest(b.i, 11000) = a.i) FROM t a WHERE i BETWEEN 10999 AND 11002 ORDER BY i;
--> i | sum
--> 10999 | NULL
--> 11000 | 33030167
--> 11001 | 3405
--> 11002 | 5317
--> SELECT 4

-- Joins without an equality, and one whose keys cannot be partitioned.
SELECT count(*), sum(b.i), max(b.s) FROM (SELECT * FROM t WHERE i % 1000 = 0) a LEFT JOIN t b ON b.k > a.i;
--> count | sum | max
--> 30048 | 180264379 | row 999
--> SELECT 1
SELECT count(*), count(a.i), count(b.s), sum(b.i)
FROM (SELECT * FROM t WHERE i % 4000 < 2) a FULL JOIN t b ON a.i / 20000 = b.i / 20000 AND b.k < a.k - 3000;
--> count | count | count | sum
--> 12537 | 2712 | 12534 | 75229000
--> SELECT 1
UPDATE t SET s = b.s FROM t b WHERE b.i = t.i + 1;
--> UPDATE 11999
SELECT md5(string_agg(s, ',' ORDER BY i)) FROM t;
--> md5
--> 181ca5f37e3563007572a035d1d721f8
--> SELECT 1

-- Cursors.
BEGIN;
--> BEGIN
DECLARE scrolled SCROLL CURSOR FOR SELECT i, s, ROW(k, n) FROM t ORDER BY i;
--> DECLARE CURSOR
DECLARE held CURSOR WITH HOLD FOR SELECT i, s FROM t ORDER BY i DESC;
--> DECLARE CURSOR
FETCH ABSOLUTE 9000 FROM scrolled;
--> i | s | row
--> 9000 | row 999 | (3952,3997)
--> FETCH 1
MOVE BACKWARD 5000 IN scrolled;
--> MOVE 5000
FETCH BACKWARD 2 FROM scrolled;
--> i | s | row
--> 3999 | row 4000 | (5184,3999)
--> 3998 | row 3999 | (3272,3998)
--> FETCH 2
FETCH LAST FROM scrolled;
--> i | s | row
--> 12000 | row 3998 | (3267,1994)
--> FETCH 1
FETCH FIRST FROM scrolled;
--> i | s | row
--> 1 | row 2 | (1912,1)
--> FETCH 1
FETCH 1 FROM held;
--> i | s
--> 12000 | row 3998
--> FETCH 1
COMMIT;
--> COMMIT
FETCH ABSOLUTE 7000 FROM held;
--> i | s
--> 5001 | row 1001
--> FETCH 1
FETCH LAST FROM held;
--> i | s
--> 1 | row 2
--> FETCH 1
MOVE BACKWARD ALL IN held;
--> MOVE 11999
CLOSE held;
--> CLOSE CURSOR
