-- A snapshot from before VACUUM FULL gets an error, and never an empty table.
CREATE TABLE t (id int PRIMARY KEY);
--> CREATE TABLE
INSERT INTO t VALUES (1), (2);
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS one;
--> BEGIN
--> one
--> 1
--> SELECT 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS one;
--> BEGIN
--> one
--> 1
--> SELECT 1
VACUUM FULL t;
--> VACUUM
a: SELECT count(*) FROM t;
--> count
--> ERROR 40001: could not serialize access due to concurrent update
b: SELECT id FROM t WHERE id = 1;
--> id
--> ERROR 40001: could not serialize access due to concurrent update
a: ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t;
--> ROLLBACK
--> BEGIN
--> count
--> 2
--> SELECT 1
