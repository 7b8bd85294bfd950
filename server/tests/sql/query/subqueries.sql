-- Subqueries in expressions.
CREATE TABLE t (id int PRIMARY KEY, parent int, v int);
--> CREATE TABLE
INSERT INTO t VALUES (1, NULL, 10), (2, 1, 20), (3, 1, 30), (4, 2, NULL);
--> INSERT 0 4

SELECT id, (SELECT v FROM t p WHERE p.id = t.parent), (SELECT max(v) FROM t), ARRAY(SELECT id FROM t c WHERE c.parent = t.id ORDER BY id DESC) FROM t ORDER BY id;
--> id | v | max | array
--> 1 | NULL | 30 | {3,2}
--> 2 | 10 | 30 | {4}
--> 3 | 10 | 30 | {}
--> 4 | 20 | 30 | {}
--> SELECT 4
SELECT id FROM t WHERE EXISTS (SELECT 1 / 0 FROM t c WHERE c.parent = t.id) ORDER BY id;
--> id
--> 1
--> 2
--> SELECT 2
SELECT id FROM t WHERE NOT EXISTS (SELECT FROM t c WHERE c.parent = t.id AND EXISTS (SELECT FROM t g WHERE g.parent = c.id AND g.id > t.id)) ORDER BY id;
--> id
--> 2
--> 3
--> 4
--> SELECT 3
SELECT id, id IN (SELECT parent FROM t) AS i, id NOT IN (SELECT parent FROM t WHERE parent > 0) AS ni, v > ALL (SELECT v FROM t WHERE id < 3) AS gt,
  v < ANY (SELECT v FROM t o WHERE o.id > t.id) AS lt, v = ALL (SELECT 1 WHERE false) AS empty
FROM t ORDER BY id;
--> id | i | ni | gt | lt | empty
--> 1 | t | f | f | t | t
--> 2 | t | f | f | t | t
--> 3 | NULL | t | t | NULL | t
--> 4 | NULL | t | NULL | f | t
--> SELECT 4
SELECT id FROM t WHERE id IN (SELECT n / 2 FROM generate_series(4, 40) n) ORDER BY id DESC;
--> id
--> 4
--> 3
--> 2
--> SELECT 3
SELECT id FROM t WHERE v * 1.0 IN (SELECT DISTINCT id * 10 FROM t ORDER BY 1 LIMIT 2) ORDER BY id;
--> id
--> 1
--> 2
--> SELECT 2
SELECT id, (parent, v) IN (SELECT 1, n * 10 FROM generate_series(3, 4) n) AS i, (id, v) = (SELECT 2, 20) AS e FROM t ORDER BY id;
--> id | i | e
--> 1 | f | f
--> 2 | f | t
--> 3 | t | f
--> 4 | f | f
--> SELECT 4
SELECT ARRAY[1] IN (SELECT ARRAY[n] FROM generate_series(1, 2) n), ARRAY(SELECT ARRAY[n, -n] FROM generate_series(1, 2) n);
--> ?column? | array
--> t | {{1,-1},{2,-2}}
--> SELECT 1

-- An aggregate belongs to the query whose columns it reads.
SELECT (SELECT sum(t.v)) FROM t;
--> sum
--> 60
--> SELECT 1
SELECT parent, (SELECT count(*) + max(t.v) FROM t c WHERE c.id = t.parent) FROM t GROUP BY parent ORDER BY 1;
--> parent | ?column?
--> 1 | 31
--> 2 | NULL
--> NULL | 10
--> SELECT 3

-- One that reads no outer row runs once, and only if its value is needed.
SELECT count(DISTINCT (SELECT random())) FROM t;
--> count
--> 1
--> SELECT 1
SELECT count(DISTINCT (SELECT random() + t.id - t.id)) FROM t;
--> count
--> 4
--> SELECT 1
SELECT CASE WHEN id > 0 THEN 0 ELSE (SELECT id FROM t) END FROM t LIMIT (SELECT 1);
--> id
--> 0
--> SELECT 1
