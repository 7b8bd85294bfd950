-- Sorts and hash tables that outgrow work_mem give the same results from temporary files.
SET work_mem = '64kB';
--> SET
SET maintenance_work_mem = '64kB';
--> SET
CREATE TABLE t (i int, k int, n int, s text);
--> CREATE TABLE
INSERT INTO t SELECT i, (i * 7919) % 6007, nullif(i % 5003, 0), 'row ' || i % 4001 FROM generate_series(1, 12000) i;
--> INSERT 0 12000
SELECT md5(string_agg(i || s, ',')) FROM (SELECT i, s FROM t ORDER BY s DESC, n NULLS FIRST, i) sorted;
--> md5
--> b96cf395fa48775143ef777d4a599292
--> SELECT 1
SELECT i, s FROM t ORDER BY k, i OFFSET 5000 LIMIT 2;
--> i | s
--> 10479 | row 2477
--> 4073 | row 72
--> SELECT 2

-- Every kind of value survives the trip.
SELECT md5(string_agg(v::text, ',')) FROM (
  SELECT i * 10000000000, i % 2 = 0, i / 7.0, i::float8 / 4, s::bytea, interval '1 day' * i, md5(s)::uuid,
         ARRAY[[i, n], [k, 0]], ROW(i, ARRAY[s]), s::char(12)
  FROM t WHERE i <= 3000 ORDER BY k, i) v;
--> md5
--> 58daa2b4c0516d7544bfca4b08580a19
--> SELECT 1

SELECT count(*), sum(c * k), sum(total), max(longest)
FROM (SELECT k, count(*) c, sum(n) FILTER (WHERE i % 2 = 0) total, max(s) longest FROM t GROUP BY k) g;
--> count | sum | sum | max
--> 6007 | 36041789 | 13507509 | row 999
--> SELECT 1
SELECT count(*), sum(d), md5(string_agg(list, ';' ORDER BY n))
FROM (SELECT n, count(DISTINCT k) d, string_agg(s, ',' ORDER BY i DESC) list FROM t GROUP BY n) g;
--> count | sum | md5
--> 5003 | 12000 | 414a47cf1bf85be1c624137fd38a2f07
--> SELECT 1
SELECT count(DISTINCT s), count(DISTINCT n), sum(DISTINCT k) FROM t;
--> count | count | sum
--> 4001 | 5002 | 18039021
--> SELECT 1
SELECT count(*), sum(n) FROM (SELECT DISTINCT n FROM t) d;
--> count | sum
--> 5003 | 12512503
--> SELECT 1
SELECT count(*), sum(i % 4001) FROM (SELECT DISTINCT ON (s) s, i FROM t) d;
--> count | sum
--> 4001 | 8002000
--> SELECT 1
SELECT count(*), sum(i) FROM (SELECT DISTINCT ON (s) s, i FROM t ORDER BY s, i DESC) d;
--> count | sum
--> 4001 | 40010000
--> SELECT 1

SELECT count(*), sum(k) FROM (SELECT k FROM t UNION SELECT n + 3000 FROM t) u;
--> count | sum
--> 8004 | 32020003
--> SELECT 1
SELECT count(*), sum(k) FROM (SELECT k FROM t INTERSECT SELECT n + 3000 FROM t) u;
--> count | sum
--> 3006 | 13537521
--> SELECT 1
SELECT count(*), sum(k) FROM (SELECT k FROM t INTERSECT ALL SELECT n + 3000 FROM t) u;
--> count | sum
--> 6007 | 27051857
--> SELECT 1
SELECT count(*), sum(k) FROM (SELECT k FROM t EXCEPT SELECT n + 3000 FROM t) u;
--> count | sum
--> 3001 | 4501500
--> SELECT 1
SELECT count(*), sum(k) FROM (SELECT k FROM t EXCEPT SELECT 7) u;
--> count | sum
--> 6006 | 18039014
--> SELECT 1
SELECT count(*), sum(n) FROM (SELECT n FROM t EXCEPT ALL SELECT k - 2000 FROM t) u;
--> count | sum
--> 3997 | 10977522
--> SELECT 1

SELECT count(*), sum(a.i - b.k), max(a.s || b.s) FROM t a JOIN t b ON a.k = b.n AND a.i < b.i;
--> count | sum | max
--> 11976 | 11919816 | row 9row 3190
--> SELECT 1
SELECT count(*), count(b.i), sum(a.i) FROM t a LEFT JOIN t b ON a.k = b.n;
--> count | count | sum
--> 25976 | 23968 | 155861642
--> SELECT 1
SELECT count(*), count(a.i), count(b.i), sum(a.k + b.k) FROM t a FULL JOIN t b ON a.k = b.n + 3000;
--> count | count | count | sum
--> 25985 | 21991 | 19992 | 118083132
--> SELECT 1
-- One key cannot be split.
SELECT count(*), sum(b.i) FROM t a JOIN t b ON a.i = b.i / 100000 + 1;
--> count | sum
--> 12000 | 72006000
--> SELECT 1

CREATE INDEX ON t (s, k);
--> CREATE INDEX
SELECT i FROM t WHERE s = 'row 77' ORDER BY k;
--> i
--> 4078
--> 8079
--> 77
--> SELECT 3
CREATE UNIQUE INDEX ON t (i);
--> CREATE INDEX
\errors code
CREATE UNIQUE INDEX ON t (k);
--> ERROR 23505

SELECT count(*), sum(i) FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.n = a.k AND b.i > a.i AND b.i % 3 = 0);
--> count | sum
--> 3976 | 15860032
--> SELECT 1
SELECT count(*), sum(i) FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.k = a.n + 3000 AND b.i > a.i);
--> count | sum
--> 5999 | 46896794
--> SELECT 1

-- A bounded sort tells its scan which rows are beaten already.
SELECT i FROM t ORDER BY n DESC, i LIMIT 4;
--> i
--> 5003
--> 10006
--> 5002
--> 10005
--> SELECT 4
SELECT i FROM t ORDER BY n NULLS FIRST, i DESC LIMIT 4;
--> i
--> 10006
--> 5003
--> 10007
--> 5004
--> SELECT 4
SELECT x, (SELECT k FROM t WHERE k > x ORDER BY k OFFSET 3 LIMIT 1) FROM (VALUES (1), (4000)) v (x);
--> x | k
--> 1 | 3
--> 4000 | 4002
--> SELECT 2
