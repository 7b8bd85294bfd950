-- ROLLUP, CUBE, GROUPING SETS and GROUPING().
CREATE TABLE sales (id int PRIMARY KEY, region text, item varchar(10), n int);
--> CREATE TABLE
INSERT INTO sales VALUES (1, 'east', 'nut', 1), (2, 'east', 'bolt', 2), (3, 'west', 'nut', 4), (4, NULL, 'nut', 8), (5, 'east', 'nut', 16);
--> INSERT 0 5
SELECT region, item, sum(n), GROUPING(region, item) FROM sales GROUP BY ROLLUP (region, item) ORDER BY 4, 1, 2;
--> region | item | sum | grouping
--> east | bolt | 2 | 0
--> east | nut | 17 | 0
--> west | nut | 4 | 0
--> NULL | nut | 8 | 0
--> east | NULL | 19 | 1
--> west | NULL | 4 | 1
--> NULL | NULL | 8 | 1
--> NULL | NULL | 31 | 3
--> SELECT 8
SELECT region, item, count(DISTINCT item), string_agg(region, ',' ORDER BY id) FROM sales
GROUP BY CUBE (1, item) ORDER BY GROUPING(item, region), 1, 2;
--> region | item | count | string_agg
--> east | bolt | 1 | east
--> east | nut | 1 | east,east
--> west | nut | 1 | west
--> NULL | nut | 1 | NULL
--> NULL | bolt | 1 | east
--> NULL | nut | 1 | east,west,east
--> east | NULL | 2 | east,east,east
--> west | NULL | 1 | west
--> NULL | NULL | 1 | NULL
--> NULL | NULL | 2 | east,east,west,east
--> SELECT 10
SELECT n % 2 AS odd, upper(region) || '!', sum(n) FROM sales
GROUP BY GROUPING SETS ((n % 2, upper(region)), (), ROLLUP (odd)), () ORDER BY 1, 2, 3;
--> odd | ?column? | sum
--> 0 | EAST! | 18
--> 0 | WEST! | 4
--> 0 | NULL | 8
--> 0 | NULL | 30
--> 1 | EAST! | 1
--> 1 | NULL | 1
--> NULL | NULL | 31
--> NULL | NULL | 31
--> SELECT 8
SELECT region, item, n, count(*) FROM sales GROUP BY region, ROLLUP ((item, n)) HAVING region = 'east' ORDER BY 2, 3;
--> region | item | n | count
--> east | bolt | 2 | 1
--> east | nut | 1 | 1
--> east | nut | 16 | 1
--> east | NULL | NULL | 3
--> SELECT 4
SELECT region, count(*) FROM sales GROUP BY DISTINCT ROLLUP (region), ROLLUP (region) ORDER BY 1, 2;
--> region | count
--> east | 3
--> west | 1
--> NULL | 1
--> NULL | 5
--> SELECT 4
SELECT region, GROUPING(region) FROM sales GROUP BY region ORDER BY 1;
--> region | grouping
--> east | 0
--> west | 0
--> NULL | 0
--> SELECT 3

-- Conditions, subqueries and windows see the NULLs of the missing keys.
SELECT * FROM (SELECT item, sum(n) FROM sales GROUP BY ROLLUP (item)) s WHERE item IS NULL OR item = 'bolt' ORDER BY 1;
--> item | sum
--> bolt | 2
--> NULL | 31
--> SELECT 2
SELECT * FROM (SELECT item, sum(n) FROM sales GROUP BY ROLLUP (item)) s WHERE item = 'bolt';
--> item | sum
--> bolt | 2
--> SELECT 1
SELECT (SELECT item), (SELECT GROUPING(item)), rank() OVER (ORDER BY GROUPING(item), item) FROM sales GROUP BY CUBE (item) ORDER BY 3;
--> item | grouping | rank
--> bolt | 0 | 1
--> nut | 0 | 2
--> NULL | 1 | 3
--> SELECT 3
SELECT item, sum(n) FROM sales GROUP BY ROLLUP (item) HAVING GROUPING(item) = 1;
--> item | sum
--> NULL | 31
--> SELECT 1
SELECT a.id, s.* FROM sales a, LATERAL (SELECT item, sum(n) FROM sales WHERE id > a.id + 3 GROUP BY ROLLUP (item)) s
WHERE a.id < 3 ORDER BY 1, 2;
--> id | item | sum
--> 1 | nut | 16
--> 1 | NULL | 16
--> 2 | NULL | NULL
--> SELECT 3

-- An empty set has a row even without input.
SELECT region, count(*), sum(n), GROUPING(region) FROM sales WHERE n < 0 GROUP BY GROUPING SETS (region, (), ());
--> region | count | sum | grouping
--> NULL | 0 | NULL | 1
--> NULL | 0 | NULL | 1
--> SELECT 2
SELECT count(*) FROM sales WHERE n < 0 GROUP BY region, ROLLUP (item);
--> count
--> SELECT 0
SELECT 1 FROM sales GROUP BY GROUPING SETS ((), ());
--> ?column?
--> 1
--> 1
--> SELECT 2

-- A primary key determines other columns only if it is in every set.
SELECT id, region, item FROM sales WHERE id = 1 GROUP BY id, ROLLUP (item) ORDER BY 3;
--> id | region | item
--> 1 | east | nut
--> 1 | east | NULL
--> SELECT 2
SELECT id, region FROM sales GROUP BY ROLLUP (id);
--> ERROR 42803: column "sales.region" must appear in the GROUP BY clause or be used in an aggregate function
SELECT GROUPING(n) FROM sales GROUP BY ROLLUP (item);
--> ERROR 42803: arguments to GROUPING must be grouping expressions of the associated query level
SELECT GROUPING(n) FROM sales;
--> ERROR 42803: arguments to GROUPING must be grouping expressions of the associated query level
SELECT 1 FROM sales WHERE GROUPING(n) = 0 GROUP BY n;
--> ERROR 42803: grouping operations are not allowed in WHERE
SELECT sum(GROUPING(n)) FROM sales GROUP BY n;
--> ERROR 42803: aggregate function calls cannot be nested
SELECT 1 FROM sales GROUP BY CUBE (n, n, n, n, n, n, n, n, n, n, n, n, n);
--> ERROR 54011: CUBE is limited to 12 elements
SELECT 1 FROM sales GROUP BY CUBE (n, n, n, n, n, n, n), CUBE (n, n, n, n, n, n);
--> ERROR 54001: too many grouping sets present (maximum 4096)

CREATE VIEW totals AS SELECT region, item, GROUPING(region, item), sum(n) FROM sales
GROUP BY DISTINCT region, GROUPING SETS (item, (item, n), (), CUBE (n + 1)), ROLLUP ((region, item));
--> CREATE VIEW
SELECT pg_get_viewdef('totals');
--> pg_get_viewdef
--> " SELECT region,\n    item,\n    GROUPING(region, item) AS \"grouping\",\n    sum(n) AS sum\n   FROM sales\n  GROUP BY DISTINCT region, GROUPING SETS ((item), (item, n), (), CUBE((n + 1))), ROLLUP((region, item));"
--> SELECT 1
SELECT count(*), sum("grouping"), sum(sum) FROM totals;
--> count | sum | sum
--> 22 | 8 | 155
--> SELECT 1

SET work_mem = '64kB';
--> SET
SELECT count(*), sum(c), sum(g) FROM (SELECT count(*) c, GROUPING(i % 3000, i % 7) g FROM generate_series(1, 6000) i GROUP BY CUBE (i % 3000, i % 7)) s;
--> count | sum | sum
--> 9008 | 24000 | 3017
--> SELECT 1
