-- UNION, INTERSECT and EXCEPT.
CREATE TABLE a (n int, s text); CREATE TABLE b (n bigint, s varchar(5));
--> CREATE TABLE
--> CREATE TABLE
INSERT INTO a VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, 'y'), (NULL, NULL), (NULL, NULL);
--> INSERT 0 6
INSERT INTO b VALUES (1, 'x'), (1, 'x'), (3, 'z'), (NULL, NULL);
--> INSERT 0 4
TABLE a UNION TABLE b ORDER BY 1;
--> n | s
--> 1 | x
--> 2 | y
--> 3 | z
--> NULL | NULL
--> SELECT 4
SELECT n FROM a UNION ALL SELECT n FROM b ORDER BY n DESC LIMIT 5 OFFSET 1;
--> n
--> NULL
--> NULL
--> 3
--> 2
--> 1
--> SELECT 5
TABLE a INTERSECT TABLE b ORDER BY n;
--> n | s
--> 1 | x
--> NULL | NULL
--> SELECT 2
TABLE a INTERSECT ALL TABLE b ORDER BY n;
--> n | s
--> 1 | x
--> 1 | x
--> NULL | NULL
--> SELECT 3
TABLE a EXCEPT TABLE b;
--> n | s
--> 2 | y
--> SELECT 1
TABLE a EXCEPT ALL TABLE b ORDER BY n;
--> n | s
--> 1 | x
--> 2 | y
--> NULL | NULL
--> SELECT 3
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 UNION SELECT '4' UNION SELECT 2.5 ORDER BY 1;
--> ?column?
--> 1
--> 2.5
--> 4
--> SELECT 3
(SELECT n FROM a ORDER BY n LIMIT 1) UNION ALL (SELECT DISTINCT n FROM b ORDER BY n DESC LIMIT 2);
--> n
--> 1
--> NULL
--> 3
--> SELECT 3
SELECT s FROM (SELECT n, s FROM a UNION ALL SELECT n + 1, 'b' FROM b) u WHERE n = 2;
--> s
--> y
--> b
--> b
--> SELECT 3
SELECT n, ARRAY(SELECT a.n UNION SELECT b.n FROM b WHERE b.n > a.n ORDER BY 1) FROM a WHERE n = 2;
--> n | array
--> 2 | {2,3}
--> SELECT 1
SELECT count(*) FROM (SELECT FROM a UNION SELECT FROM b) u;
--> count
--> 1
--> SELECT 1
INSERT INTO a SELECT 7, 'p' UNION ALL SELECT 8, NULL RETURNING *;
--> n | s
--> 7 | p
--> 8 | NULL
--> INSERT 0 2

SELECT 1 UNION SELECT 1, 2;
--> ERROR 42601: each UNION query must have the same number of columns
SELECT 1 UNION SELECT s FROM a;
--> ERROR 42804: UNION types integer and text cannot be matched
SELECT n FROM a UNION SELECT n FROM b ORDER BY n + 1;
--> ERROR 0A000: invalid UNION/INTERSECT/EXCEPT ORDER BY clause
--> DETAIL: Only result column names can be used, not expressions or functions.
SELECT n FROM a UNION SELECT n FROM b FOR UPDATE;
--> ERROR 0A000: FOR UPDATE is not allowed with UNION/INTERSECT/EXCEPT
SELECT * FROM (SELECT n FROM a UNION SELECT n FROM b) u FOR SHARE;
--> ERROR 0A000: FOR SHARE is not allowed with UNION/INTERSECT/EXCEPT
