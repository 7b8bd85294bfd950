-- A constant expression fails even if no row comes to it, unless a constant test guards it.
CREATE TABLE e (a int);
--> CREATE TABLE
SELECT 1 / 0 FROM e;
--> ERROR 22012: division by zero
SELECT a FROM e WHERE a = 2147483647 + 1;
--> ERROR 22003: integer out of range
SELECT sum(a + 1 / 0) FROM e;
--> ERROR 22012: division by zero
SELECT 1 / 0 WHERE false;
--> ERROR 22012: division by zero
UPDATE e SET a = 1 / 0;
--> ERROR 22012: division by zero
SELECT CASE WHEN a > 0 THEN 1 / 0 END FROM e;
--> ERROR 22012: division by zero
SELECT CASE WHEN 1 = 0 THEN 1 / 0 ELSE a END, coalesce(a, 1, 1 / 0), CASE WHEN a = NULL THEN 1 / 0 END FROM e;
--> a | coalesce | case
--> SELECT 0
SELECT a FROM e WHERE 1 = 0 AND a = 1 / 0;
--> a
--> SELECT 0
SELECT a FROM (SELECT a, 1 / 0 FROM e) s;
--> a
--> SELECT 0
SELECT 1 / 1 FROM e;
--> ?column?
--> SELECT 0

-- An operand that cannot matter is not evaluated. Texts that differ in a deciding literal share no plan.
INSERT INTO e VALUES (1);
--> INSERT 0 1
SELECT a / 0 + NULL, a / 0 + nullif(1, 1), a / 0 = 1 AND 1 = 0, coalesce(NULL, 2, a / 0) FROM e;
--> ?column? | ?column? | ?column? | coalesce
--> NULL | NULL | f | 2
--> SELECT 1
SELECT sum(a / 0) + NULL FROM e;
--> ?column?
--> NULL
--> SELECT 1
SELECT a + 1 / 0 + NULL FROM e;
--> ERROR 22012: division by zero
SELECT CASE WHEN 1 = 1 THEN a END, a = 2 OR 1 = 1 FROM e;
--> case | ?column?
--> 1 | t
--> SELECT 1
SELECT CASE WHEN 1 = 2 THEN a END, a = 2 OR 1 = 2 FROM e;
--> case | ?column?
--> NULL | f
--> SELECT 1
