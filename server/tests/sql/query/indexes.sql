-- Whatever index the planner picks, the rows are those that the conditions and the order ask for.
CREATE TABLE t (id int PRIMARY KEY, a int, b varchar(9), c char(4));
--> CREATE TABLE
INSERT INTO t SELECT n, nullif(n % 10, 0), nullif('v' || n % 7, 'v0'), n % 5 FROM generate_series(1, 1000) n;
--> INSERT 0 1000
CREATE INDEX ON t (a, b DESC);
--> CREATE INDEX
CREATE INDEX ON t (c NULLS FIRST);
--> CREATE INDEX

SELECT id FROM t WHERE id = 5::bigint;
--> id
--> 5
--> SELECT 1
SELECT id FROM t WHERE id = 5000000000;
--> id
--> SELECT 0
SELECT id FROM t WHERE id = 5.0;
--> id
--> 5
--> SELECT 1
SELECT id FROM t WHERE id = NULL;
--> id
--> SELECT 0
SELECT id FROM t WHERE id = 5 AND id = 6;
--> id
--> SELECT 0
SELECT id FROM t WHERE 998 < id ORDER BY id DESC;
--> id
--> 1000
--> 999
--> SELECT 2
SELECT id FROM t WHERE id >= 3 AND id < 5 AND id > 1 ORDER BY id;
--> id
--> 3
--> 4
--> SELECT 2
SELECT id FROM t WHERE id BETWEEN 5 AND 3;
--> id
--> SELECT 0
SELECT id FROM t WHERE id > NULL;
--> id
--> SELECT 0
SELECT id FROM t WHERE id IN (7, 300, 7, NULL, -1, 2) ORDER BY id DESC;
--> id
--> 300
--> 7
--> 2
--> SELECT 3
SELECT id FROM t WHERE id = a ORDER BY id DESC LIMIT 1;
--> id
--> 9
--> SELECT 1
SELECT id FROM t WHERE (id, a) > (998, 8) ORDER BY id;
--> id
--> 999
--> 1000
--> SELECT 2

-- A range with one end stops short of the NULLs, in either direction of the index.
SELECT count(*) FROM t WHERE a > 7;
--> count
--> 200
--> SELECT 1
SELECT count(*) FROM t WHERE a = 1 AND b > 'v4';
--> count
--> 28
--> SELECT 1
SELECT count(*) FROM t WHERE a = 1 AND b <= 'v2';
--> count
--> 29
--> SELECT 1
SELECT count(*) FROM t WHERE a IN (1, 2) AND b IN ('v1', 'v6');
--> count
--> 57
--> SELECT 1
SELECT count(*) FROM t WHERE c = '3';
--> count
--> 200
--> SELECT 1
SELECT count(*) FROM t WHERE c = '3  '::varchar;
--> count
--> 200
--> SELECT 1
SELECT count(*) FROM t WHERE c::text = '3  ';
--> count
--> 0
--> SELECT 1
SELECT count(*) FROM t WHERE b::char(5) = 'v1  ';
--> count
--> 143
--> SELECT 1

SELECT DISTINCT b FROM t WHERE a = 3 ORDER BY b LIMIT 2;
--> b
--> v1
--> v2
--> SELECT 2
SELECT a, b FROM t ORDER BY a, b DESC LIMIT 1;
--> a | b
--> 1 | NULL
--> SELECT 1
SELECT a, b FROM t ORDER BY a DESC, b LIMIT 1;
--> a | b
--> NULL | v1
--> SELECT 1
SELECT a, b FROM t ORDER BY a DESC NULLS LAST, b LIMIT 1;
--> a | b
--> 9 | v1
--> SELECT 1
SELECT a, b FROM t ORDER BY a, b LIMIT 1;
--> a | b
--> 1 | v1
--> SELECT 1
SELECT a, b FROM t WHERE a IN (4, 2) ORDER BY a DESC, b LIMIT 1;
--> a | b
--> 4 | v1
--> SELECT 1
SELECT min(id), max(id), min(a), max(a) FROM t;
--> min | max | min | max
--> 1 | 1000 | 1 | 9
--> SELECT 1
SELECT min(b), max(b) FROM t WHERE a = 2;
--> min | max
--> v1 | v6
--> SELECT 1
SELECT max(id) FROM t WHERE id < 0;
--> max
--> NULL
--> SELECT 1

SELECT t.id, p.id FROM t JOIN t p ON p.id = t.a WHERE t.id BETWEEN 9 AND 11 ORDER BY t.id;
--> id | id
--> 9 | 9
--> 11 | 1
--> SELECT 2
SELECT t.id, p.id FROM t LEFT JOIN t p ON p.id = t.a ORDER BY t.id DESC LIMIT 2;
--> id | id
--> 1000 | NULL
--> 999 | 9
--> SELECT 2
SELECT count(*), sum(p.id) FROM t JOIN t p ON p.id = t.a;
--> count | sum
--> 900 | 4500
--> SELECT 1

-- A snapshot from before an index was built still finds its rows.
CREATE TABLE u (id int, v int);
--> CREATE TABLE
INSERT INTO u VALUES (1, 1);
--> INSERT 0 1
old: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
--> BEGIN
--> ?column?
--> 1
--> SELECT 1
UPDATE u SET v = 2;
--> UPDATE 1
CREATE INDEX ON u (v);
--> CREATE INDEX
SELECT id FROM u WHERE v = 2;
--> id
--> 1
--> SELECT 1
old: SELECT id FROM u WHERE v = 1;
--> id
--> 1
--> SELECT 1
old: SELECT id FROM u WHERE v = 2;
--> id
--> SELECT 0
