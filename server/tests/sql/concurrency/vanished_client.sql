-- When a client vanishes, its transaction rolls back and its locks go.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
COPY t FROM STDIN;
1	10
2	\N
\.
--> COPY 2

a: BEGIN; UPDATE t SET v = 0 WHERE id = 1; INSERT INTO t VALUES (3, 0);
--> BEGIN
--> UPDATE 1
--> INSERT 0 1
\protocol extended
b: UPDATE t SET v = v + 1 WHERE id = 1;
--> (waits)
c: COPY t FROM STDIN;
3	30
\.
--> (waits)
SELECT pg_blocking_pids({pid:b}) = ARRAY[{pid:a}] AS b_waits_for_a;
--> b_waits_for_a
--> t
--> SELECT 1
\disconnect a
--> b: UPDATE 1
--> c: COPY 1

COPY (SELECT * FROM t ORDER BY id) TO STDOUT;
--> 1	11
--> 2	\N
--> 3	30
--> COPY 3
