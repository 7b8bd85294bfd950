-- Aggregates, GROUP BY, DISTINCT, ORDER BY and LIMIT.
CREATE TABLE t (id int PRIMARY KEY, kind text, n int, price numeric);
--> CREATE TABLE
SELECT count(*), count(n), sum(n), min(id), max(kind) FROM t;
--> count | count | sum | min | max
--> 0 | 0 | NULL | NULL | NULL
--> SELECT 1
SELECT kind, count(*) FROM t GROUP BY kind;
--> kind | count
--> SELECT 0
INSERT INTO t VALUES (1, 'a', 1, 1.0), (2, 'b', 2, 1.00), (3, 'a', 1, 2.5), (4, NULL, NULL, NULL), (5, NULL, 5, 3), (6, 'a', 6, NULL);
--> INSERT 0 6

SELECT count(*), count(n), sum(n), avg(n), min(id), max(kind), sum(price), count(DISTINCT price) FROM t;
--> count | count | sum | avg | min | max | sum | count
--> 6 | 5 | 15 | 3.0000000000000000 | 1 | b | 7.50 | 3
--> SELECT 1
SELECT kind, count(*), sum(n) FILTER (WHERE id > 1), count(DISTINCT n), array_agg(id ORDER BY n DESC, id), array_agg(DISTINCT n) FROM t GROUP BY kind ORDER BY kind;
--> kind | count | sum | count | array_agg | array_agg
--> a | 3 | 7 | 2 | {6,1,3} | {1,6}
--> b | 1 | 2 | 1 | {2} | {2}
--> NULL | 2 | 5 | 1 | {4,5} | {5,NULL}
--> SELECT 3
SELECT string_agg(DISTINCT kind, ',' ORDER BY kind DESC) FROM t;
--> string_agg
--> b,a
--> SELECT 1
SELECT n % 2 AS odd, n % 2 + 1, count(*) FROM t GROUP BY n % 2 HAVING count(*) > 1 ORDER BY count(*) DESC;
--> odd | ?column? | count
--> 1 | 2 | 3
--> 0 | 1 | 2
--> SELECT 2
SELECT upper(kind) AS u, CASE n + 0 WHEN 1 THEN 'one' END, count(*) FROM t GROUP BY u, 2 ORDER BY 1, 2;
--> u | case | count
--> A | one | 2
--> A | NULL | 1
--> B | NULL | 1
--> NULL | NULL | 2
--> SELECT 4
SELECT id, kind, n + 1 FROM t WHERE id < 3 GROUP BY id ORDER BY id;
--> id | kind | ?column?
--> 1 | a | 2
--> 2 | b | 3
--> SELECT 2
SELECT 1 FROM t HAVING true;
--> ?column?
--> 1
--> SELECT 1
SELECT count(*) FROM t HAVING min(id) > 1;
--> count
--> SELECT 0

SELECT DISTINCT kind, n % 2 FROM t ORDER BY kind NULLS FIRST, n % 2 DESC;
--> kind | ?column?
--> NULL | NULL
--> NULL | 1
--> a | 1
--> a | 0
--> b | 0
--> SELECT 5
SELECT DISTINCT ON (kind) kind, id FROM t ORDER BY kind, n DESC, id;
--> kind | id
--> a | 6
--> b | 2
--> NULL | 4
--> SELECT 3

-- An output's name wins over an input's in ORDER BY, but not inside an expression.
SELECT -id AS id FROM t ORDER BY id LIMIT 2;
--> id
--> -6
--> -5
--> SELECT 2
SELECT -id AS id FROM t ORDER BY id + 0 LIMIT 2;
--> id
--> -1
--> -2
--> SELECT 2
SELECT id FROM t ORDER BY n DESC NULLS LAST, 1 DESC OFFSET 2 LIMIT 3;
--> id
--> 2
--> 3
--> 1
--> SELECT 3
SELECT n FROM t ORDER BY n FETCH FIRST 1 ROW WITH TIES;
--> n
--> 1
--> 1
--> SELECT 2
SELECT id FROM t ORDER BY id LIMIT NULL OFFSET 5;
--> id
--> 6
--> SELECT 1
SELECT id FROM t LIMIT 0;
--> id
--> SELECT 0
VALUES (2, 'b'), (1.5, NULL) ORDER BY 1;
--> column1 | column2
--> 1.5 | NULL
--> 2 | b
--> SELECT 2

-- The best rows of many.
SELECT n FROM generate_series(1, 5000) n ORDER BY n * 7919 % 5003 DESC LIMIT 3 OFFSET 1;
--> n
--> 1726
--> 2589
--> 3452
--> SELECT 3
SELECT md5(string_agg(key, '')) FROM (SELECT repeat('k', 14) || n * 7919 % 100003 AS key FROM generate_series(1, 70000) n ORDER BY 1) s;
--> md5
--> 1ed7ffda7ebc9bb891dc895dc22cc23a
--> SELECT 1
SELECT count(*), sum(c), max(c) FROM (SELECT count(*) AS c FROM generate_series(1, 20000) n GROUP BY n % 997, (n % 3)::text) s;
--> count | sum | max
--> 2991 | 20000 | 7
--> SELECT 1
