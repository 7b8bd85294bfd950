-- Without indexes, what a subquery reads is hashed once. Its other inputs still change with each outer row.
CREATE TABLE a (id int PRIMARY KEY, x int);
--> CREATE TABLE
CREATE TABLE b (id int, a_id int, y int);
--> CREATE TABLE
CREATE TABLE c (b_id int, z int);
--> CREATE TABLE
INSERT INTO a SELECT i, nullif(i % 9, 0) FROM generate_series(1, 300) i;
--> INSERT 0 300
INSERT INTO b SELECT i, nullif(i * 3 % 400, 0), i % 11 FROM generate_series(1, 500) i;
--> INSERT 0 500
INSERT INTO c SELECT i * 2, i % 5 FROM generate_series(1, 300) i;
--> INSERT 0 300

SELECT count(*), sum(id) FROM a WHERE EXISTS (SELECT FROM b WHERE a_id = a.id AND y > a.x);
--> count | sum
--> 158 | 23773
--> SELECT 1
SELECT count(*), sum(id) FROM a WHERE NOT EXISTS (SELECT FROM b WHERE y = a.x AND id > 495);
--> count | sum
--> 132 | 19998
--> SELECT 1
SELECT count(*), sum(id) FROM a WHERE x IN (SELECT y FROM b WHERE a_id = a.id);
--> count | sum
--> 31 | 4484
--> SELECT 1
SELECT sum((SELECT sum(z) FROM b JOIN c ON b_id = b.id WHERE a_id = a.id)) FROM a;
--> sum
--> 400
--> SELECT 1
SELECT sum((SELECT count(z) FROM b LEFT JOIN c ON b_id = b.id AND z = a.x WHERE a_id = a.id)) FROM a;
--> sum
--> 17
--> SELECT 1
SELECT sum((SELECT n FROM (SELECT a_id, count(*) n FROM b GROUP BY a_id) g WHERE a_id = a.id)) FROM a;
--> sum
--> 400
--> SELECT 1
SELECT sum((SELECT count(*) FROM (SELECT y FROM b ORDER BY id LIMIT 40) l WHERE y = a.x)) FROM a;
--> sum
--> 1035
--> SELECT 1
SELECT sum((SELECT count(*) FROM (SELECT y FROM b ORDER BY id LIMIT a.id) l WHERE y = a.x)) FROM a;
--> sum
--> 3684
--> SELECT 1
SELECT sum((SELECT count(*) FROM (SELECT y FROM b UNION ALL SELECT z FROM c) u WHERE y = a.x)) FROM a;
--> sum
--> 20283
--> SELECT 1
SELECT sum((WITH w AS MATERIALIZED (SELECT y FROM b WHERE id < a.id) SELECT count(*) FROM w WHERE y = a.x)) FROM a;
--> sum
--> 3657
--> SELECT 1
SELECT sum(top.id) FROM a, LATERAL (SELECT id FROM b WHERE y = a.x ORDER BY id DESC LIMIT 2) top;
--> sum
--> 261603
--> SELECT 1
WITH RECURSIVE r (id, depth) AS (SELECT 3, 0 UNION ALL SELECT b.a_id, depth + 1 FROM r JOIN b ON b.id = r.id WHERE depth < 9)
SELECT count(*), sum(id) FROM r;
--> count | sum
--> 10 | 1372
--> SELECT 1

-- Subqueries that compute columns are merged into the join, and others are run for each of a few rows.
SELECT id, q FROM (SELECT id, 100 / y q FROM b WHERE y <> 0) v WHERE q > 99 AND id < 20 ORDER BY id;
--> id | q
--> 1 | 100
--> 12 | 100
--> SELECT 2
SELECT a.id, v.one, v.twice FROM a LEFT JOIN (SELECT a_id, 1 one, y * 2 twice FROM b WHERE id < 3) v ON a_id = a.id
WHERE a.id IN (3, 4) ORDER BY 1;
--> id | one | twice
--> 3 | 1 | 2
--> 4 | NULL | NULL
--> SELECT 2
SELECT a.id, n FROM (SELECT a_id, count(*) n FROM b GROUP BY a_id) g JOIN a ON a_id = a.id WHERE a.id IN (3, 4) ORDER BY 1;
--> id | n
--> 3 | 2
--> 4 | 1
--> SELECT 2
SELECT a.id, b.id, z FROM a LEFT JOIN (b JOIN c ON b_id = b.id) ON a_id = a.id WHERE a.id IN (3, 6) ORDER BY 1, 2;
--> id | id | z
--> 3 | NULL | NULL
--> 6 | 2 | 1
--> 6 | 402 | 1
--> SELECT 3
UPDATE a SET x = (SELECT max(y) FROM b WHERE a_id = a.id) WHERE EXISTS (SELECT FROM a other WHERE other.x = a.id);
--> UPDATE 8
SELECT sum(x) FROM a;
--> sum
--> 1190
--> SELECT 1
