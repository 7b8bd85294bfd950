-- A session that has waited for `deadlock_timeout` looks for a cycle, and fails if it is in one.
-- Only `victim` ever waits that long here.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
CREATE TABLE u (id int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 0), (2, 0), (3, 0);
--> INSERT 0 3
a: SET deadlock_timeout = '1h';
--> SET
b: SET deadlock_timeout = '1h';
--> SET
victim: SET deadlock_timeout = '10ms';
--> SET

-- Two rows in opposite order. The victim's locks go at once, before its ROLLBACK.
a: BEGIN; UPDATE t SET v = v + 1 WHERE id = 1;
--> BEGIN
--> UPDATE 1
victim: BEGIN; UPDATE t SET v = v + 100 WHERE id = 2;
--> BEGIN
--> UPDATE 1
a: UPDATE t SET v = v + 1 WHERE id = 2;
--> (waits)
victim: UPDATE t SET v = v + 100 WHERE id = 1;
--> ERROR 40P01: deadlock detected
--> a: UPDATE 1
victim: ROLLBACK;
--> ROLLBACK
a: COMMIT;
--> COMMIT

-- A cycle of three.
a: BEGIN; UPDATE t SET v = v + 1 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN; UPDATE t SET v = v + 10 WHERE id = 2;
--> BEGIN
--> UPDATE 1
victim: BEGIN; UPDATE t SET v = v + 100 WHERE id = 3;
--> BEGIN
--> UPDATE 1
a: UPDATE t SET v = v + 1 WHERE id = 2;
--> (waits)
b: UPDATE t SET v = v + 10 WHERE id = 3;
--> (waits)
victim: UPDATE t SET v = v + 100 WHERE id = 1;
--> ERROR 40P01: deadlock detected
--> b: UPDATE 1
victim: ROLLBACK;
--> ROLLBACK
b: COMMIT;
--> COMMIT
--> a: UPDATE 1
a: COMMIT;
--> COMMIT

-- A cycle through a table lock and a unique key.
a: BEGIN; TRUNCATE u;
--> BEGIN
--> TRUNCATE TABLE
victim: BEGIN; INSERT INTO t VALUES (4, 100);
--> BEGIN
--> INSERT 0 1
a: INSERT INTO t VALUES (4, 1);
--> (waits)
victim: SELECT count(*) FROM u;
--> ERROR 40P01: deadlock detected
--> a: INSERT 0 1
victim: ROLLBACK;
--> ROLLBACK
a: COMMIT;
--> COMMIT

-- A long wait without a cycle is no deadlock.
a: BEGIN; UPDATE t SET v = v + 1 WHERE id = 4;
--> BEGIN
--> UPDATE 1
victim: UPDATE t SET v = v + 100 WHERE id = 4;
--> (waits)
a: SELECT pg_sleep(0.05); COMMIT;
--> pg_sleep
--> ""
--> SELECT 1
--> COMMIT
--> victim: UPDATE 1

SELECT id, v FROM t ORDER BY id;
--> id | v
--> 1 | 2
--> 2 | 12
--> 3 | 10
--> 4 | 102
--> SELECT 4
