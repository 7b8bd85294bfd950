-- Which of the four row lock strengths conflict, and which of them each kind of write takes.
\errors code
CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0);
--> CREATE TABLE
--> INSERT 0 4

-- Rows 1 to 4 are held in rising strength. SKIP LOCKED lists those that a strength can share.
a: BEGIN;
--> BEGIN
a: SELECT id FROM t WHERE id = 1 FOR KEY SHARE;
--> id
--> 1
--> SELECT 1
a: SELECT id FROM t WHERE id = 2 FOR SHARE;
--> id
--> 2
--> SELECT 1
a: SELECT id FROM t WHERE id = 3 FOR NO KEY UPDATE;
--> id
--> 3
--> SELECT 1
a: SELECT id FROM t WHERE id = 4 FOR UPDATE;
--> id
--> 4
--> SELECT 1
SELECT id FROM t ORDER BY id FOR KEY SHARE SKIP LOCKED;
--> id
--> 1
--> 2
--> 3
--> SELECT 3
SELECT id FROM t ORDER BY id FOR SHARE SKIP LOCKED;
--> id
--> 1
--> 2
--> SELECT 2
SELECT id FROM t ORDER BY id FOR NO KEY UPDATE SKIP LOCKED;
--> id
--> 1
--> SELECT 1
SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED;
--> id
--> SELECT 0
SELECT id FROM t WHERE id = 4 FOR KEY SHARE NOWAIT;
--> id
--> ERROR 55P03

-- A key share lock lets an update of other columns pass, and then guards the new version.
UPDATE t SET v = 1 WHERE id = 1;
--> UPDATE 1
b: UPDATE t SET id = 10 WHERE id = 1;
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: UPDATE 1

-- Only a write that changes or removes the key keeps key sharers out.
a: BEGIN; UPDATE t SET v = 2 WHERE id = 10; UPDATE t SET id = id WHERE id = 2;
--> BEGIN
--> UPDATE 1
--> UPDATE 1
a: UPDATE t SET id = 30 WHERE id = 3; DELETE FROM t WHERE id = 4;
--> UPDATE 1
--> DELETE 1
SELECT id, v FROM t ORDER BY id FOR KEY SHARE SKIP LOCKED;
--> id | v
--> 2 | 0
--> 10 | 1
--> SELECT 2
SELECT id, v FROM t ORDER BY id FOR SHARE SKIP LOCKED;
--> id | v
--> SELECT 0
a: ROLLBACK;
--> ROLLBACK

-- ROLLBACK TO takes a lock back to the strength that it had at the savepoint.
a: BEGIN; SELECT id FROM t WHERE id = 2 FOR SHARE;
--> BEGIN
--> id
--> 2
--> SELECT 1
a: SAVEPOINT s; SELECT id FROM t WHERE id = 2 FOR UPDATE;
--> SAVEPOINT
--> id
--> 2
--> SELECT 1
b: SELECT id FROM t WHERE id = 2 FOR SHARE;
--> (waits)
a: ROLLBACK TO s;
--> ROLLBACK
--> b: id
--> b: 2
--> b: SELECT 1
b: SELECT id FROM t WHERE id = 2 FOR NO KEY UPDATE NOWAIT;
--> id
--> ERROR 55P03
a: COMMIT;
--> COMMIT
