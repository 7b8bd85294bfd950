-- Joins of every kind, subqueries in FROM, and LATERAL.
CREATE TABLE a (id int PRIMARY KEY, x int);
--> CREATE TABLE
CREATE TABLE b (id bigint, y text);
--> CREATE TABLE
CREATE TABLE c (y text, z int);
--> CREATE TABLE
INSERT INTO a VALUES (1, 10), (2, 20), (3, NULL);
--> INSERT 0 3
INSERT INTO b VALUES (2, 'two'), (2, 'again'), (3, 'three'), (4, 'four'), (NULL, 'none');
--> INSERT 0 5
INSERT INTO c VALUES ('two', 200), ('four', 400);
--> INSERT 0 2

SELECT * FROM a JOIN b ON a.id = b.id ORDER BY y;
--> id | x | id | y
--> 2 | 20 | 2 | again
--> 3 | NULL | 3 | three
--> 2 | 20 | 2 | two
--> SELECT 3
SELECT * FROM a JOIN b USING (id) ORDER BY y;
--> id | x | y
--> 2 | 20 | again
--> 3 | NULL | three
--> 2 | 20 | two
--> SELECT 3
SELECT * FROM a NATURAL LEFT JOIN b ORDER BY id, y;
--> id | x | y
--> 1 | 10 | NULL
--> 2 | 20 | again
--> 2 | 20 | two
--> 3 | NULL | three
--> SELECT 4
SELECT * FROM a RIGHT JOIN b USING (id) ORDER BY y;
--> id | x | y
--> 2 | 20 | again
--> 4 | NULL | four
--> NULL | NULL | none
--> 3 | NULL | three
--> 2 | 20 | two
--> SELECT 5
SELECT id, a.id, b.id, y FROM a FULL JOIN b USING (id) ORDER BY 1, 4;
--> id | id | id | y
--> 1 | 1 | NULL | NULL
--> 2 | 2 | 2 | again
--> 2 | 2 | 2 | two
--> 3 | 3 | 3 | three
--> 4 | NULL | 4 | four
--> NULL | NULL | NULL | none
--> SELECT 6
SELECT count(*) FROM a CROSS JOIN b, c;
--> count
--> 30
--> SELECT 1
SELECT a.id, b.id FROM a JOIN b ON a.id > b.id ORDER BY 1, 2;
--> id | id
--> 3 | 2
--> 3 | 2
--> SELECT 2
SELECT j.*, k FROM (a JOIN b USING (id)) j (k) ORDER BY y;
--> k | x | y | k
--> 2 | 20 | again | 2
--> 3 | NULL | three | 3
--> 2 | 20 | two | 2
--> SELECT 3
SELECT shared.id, a.x FROM a JOIN b USING (id) AS shared ORDER BY 1;
--> id | x
--> 2 | 20
--> 2 | 20
--> 3 | NULL
--> SELECT 3

-- A condition means different things in ON and in WHERE.
SELECT a.id, y FROM a LEFT JOIN b ON a.id = b.id AND y = 'two' ORDER BY 1;
--> id | y
--> 1 | NULL
--> 2 | two
--> 3 | NULL
--> SELECT 3
SELECT a.id, y FROM a LEFT JOIN b ON a.id = b.id AND a.id = 3 ORDER BY 1;
--> id | y
--> 1 | NULL
--> 2 | NULL
--> 3 | three
--> SELECT 3
SELECT a.id, y FROM a LEFT JOIN b ON a.id = b.id WHERE y = 'two';
--> id | y
--> 2 | two
--> SELECT 1
SELECT a.id FROM a LEFT JOIN b ON a.id = b.id WHERE b.id IS NULL;
--> id
--> 1
--> SELECT 1
SELECT a.id, y FROM a LEFT JOIN b ON false ORDER BY 1;
--> id | y
--> 1 | NULL
--> 2 | NULL
--> 3 | NULL
--> SELECT 3
SELECT a.id, y FROM a FULL JOIN b ON a.id = b.id AND x > 10 WHERE y IS DISTINCT FROM 'none' ORDER BY 1, 2;
--> id | y
--> 1 | NULL
--> 2 | again
--> 2 | two
--> 3 | NULL
--> NULL | four
--> NULL | three
--> SELECT 6

-- Outer joins nest.
SELECT a.id, b.y, z FROM a LEFT JOIN b ON a.id = b.id LEFT JOIN c ON b.y = c.y ORDER BY 1, 2;
--> id | y | z
--> 1 | NULL | NULL
--> 2 | again | NULL
--> 2 | two | 200
--> 3 | three | NULL
--> SELECT 4
SELECT a.id, b.y, z FROM a LEFT JOIN (b JOIN c ON b.y = c.y) ON a.id = b.id ORDER BY 1, 2;
--> id | y | z
--> 1 | NULL | NULL
--> 2 | two | 200
--> 3 | NULL | NULL
--> SELECT 3
SELECT a.id, b.y, z FROM a LEFT JOIN b ON a.id = b.id RIGHT JOIN c ON b.y = c.y ORDER BY z;
--> id | y | z
--> 2 | two | 200
--> NULL | NULL | 400
--> SELECT 2

-- What a subquery computes is NULL too where the subquery has no row.
SELECT a.id, s.*, s IS NULL AS missing FROM a LEFT JOIN (SELECT id, 1 AS one, coalesce(y, '?') AS y FROM b) s USING (id) ORDER BY 1, y;
--> id | id | one | y | missing
--> 1 | NULL | NULL | NULL | t
--> 2 | 2 | 1 | again | f
--> 2 | 2 | 1 | two | f
--> 3 | 3 | 1 | three | f
--> SELECT 4
SELECT a.id, count(b), count(*) FROM a LEFT JOIN b USING (id) GROUP BY a.id ORDER BY 1;
--> id | count | count
--> 1 | 0 | 1
--> 2 | 2 | 2
--> 3 | 1 | 1
--> SELECT 3
SELECT * FROM (SELECT id, id AS again FROM a WHERE x > 0) s WHERE again > 1;
--> id | again
--> 2 | 2
--> SELECT 1
SELECT * FROM (SELECT id FROM a ORDER BY id LIMIT 2) s WHERE id > 1;
--> id
--> 2
--> SELECT 1
SELECT * FROM (SELECT id, count(*) AS n FROM b GROUP BY id) s WHERE id = 2 AND n > 1;
--> id | n
--> 2 | 2
--> SELECT 1

SELECT a.id, s.y FROM a, LATERAL (SELECT y FROM b WHERE b.id >= a.id ORDER BY y LIMIT 1) s ORDER BY 1;
--> id | y
--> 1 | again
--> 2 | again
--> 3 | four
--> SELECT 3
SELECT a.id, s.* FROM a LEFT JOIN LATERAL (SELECT a.x, y FROM b WHERE b.id = a.id) s ON true ORDER BY 1, y;
--> id | x | y
--> 1 | NULL | NULL
--> 2 | 20 | again
--> 2 | 20 | two
--> 3 | NULL | three
--> SELECT 4
SELECT a.id, n FROM a, generate_series(2, a.id) n ORDER BY 1, 2;
--> id | n
--> 2 | 2
--> 3 | 2
--> 3 | 3
--> SELECT 3
SELECT a.id, v.* FROM a, LATERAL (VALUES (a.id), (a.x)) v WHERE column1 > 2 ORDER BY 1, 2;
--> id | column1
--> 1 | 10
--> 2 | 20
--> 3 | 3
--> SELECT 3

-- Functions that return sets.
SELECT * FROM generate_series(1, 2);
--> generate_series
--> 1
--> 2
--> SELECT 2
SELECT * FROM unnest(ARRAY['a', 'b'], ARRAY[1]) WITH ORDINALITY AS t (letter, number);
--> letter | number | ordinality
--> a | 1 | 1
--> b | NULL | 2
--> SELECT 2
SELECT * FROM upper('a') u, coalesce(NULL, 1);
--> u | coalesce
--> A | 1
--> SELECT 1
SELECT generate_series(1, 3), unnest(ARRAY['a', 'b']), generate_series(1, 3) * 10 AS tens;
--> generate_series | unnest | tens
--> 1 | a | 10
--> 2 | b | 20
--> 3 | NULL | 30
--> SELECT 3
SELECT generate_series(1, generate_series(1, 2)) ORDER BY 1 DESC LIMIT 2;
--> generate_series
--> 2
--> 1
--> SELECT 2
SELECT id, generate_series(1, count(*)) FROM b WHERE id < 4 GROUP BY id ORDER BY 1, 2;
--> id | generate_series
--> 2 | 1
--> 2 | 2
--> 3 | 1
--> SELECT 3

-- The catalog is joined like any table.
SELECT c.relname, o.n, count(i.inhparent)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (SELECT pg_catalog.array_position(pg_catalog.current_schemas(true), n.nspname)) o (n)
LEFT JOIN pg_catalog.pg_inherits i ON c.oid = i.inhparent
WHERE c.relname = 'a' AND o.n IS NOT NULL GROUP BY 1, 2 ORDER BY 1 LIMIT 1;
--> relname | n | count
--> a | 2 | 0
--> SELECT 1
SELECT relkind FROM pg_catalog.pg_class WHERE oid = 'a'::pg_catalog.regclass;
--> relkind
--> r
--> SELECT 1
