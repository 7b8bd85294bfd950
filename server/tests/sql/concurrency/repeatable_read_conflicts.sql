-- Under REPEATABLE READ a transaction reads one snapshot, and may not write a row that changed after it.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 10), (2, 20), (3, 30);
--> INSERT 0 3

-- The first query takes the snapshot, not BEGIN. Vacuum leaves what the snapshot sees.
a: BEGIN ISOLATION LEVEL REPEATABLE READ;
--> BEGIN
b: UPDATE t SET v = 11 WHERE id = 1;
--> UPDATE 1
a: SELECT sum(v) FROM t;
--> sum
--> 61
--> SELECT 1
b: UPDATE t SET v = 12 WHERE id = 1; DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (4, 40);
--> UPDATE 1
--> DELETE 1
--> INSERT 0 1
b: VACUUM t;
--> VACUUM
a: SELECT id, v FROM t ORDER BY id;
--> id | v
--> 1 | 11
--> 2 | 20
--> 3 | 30
--> SELECT 3

-- An untouched row can be written, a changed one cannot.
a: UPDATE t SET v = 21 WHERE id = 2;
--> UPDATE 1
a: UPDATE t SET v = v + 1 WHERE id = 1;
--> ERROR 40001: could not serialize access due to concurrent update
a: COMMIT;
--> ROLLBACK

-- A writer that waits fails if the other commits, and goes on if it rolls back.
b: BEGIN; UPDATE t SET v = 13 WHERE id = 1;
--> BEGIN
--> UPDATE 1
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE t SET v = v + 100 WHERE id = 1;
--> (waits)
b: COMMIT;
--> COMMIT
--> a: BEGIN
--> a: ERROR 40001: could not serialize access due to concurrent update
a: ROLLBACK;
--> ROLLBACK
b: BEGIN; UPDATE t SET v = 14 WHERE id = 1;
--> BEGIN
--> UPDATE 1
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE t SET v = v + 100 WHERE id = 1;
--> (waits)
b: ROLLBACK;
--> ROLLBACK
--> a: BEGIN
--> a: UPDATE 1
a: COMMIT;
--> COMMIT

-- A row that was only locked has not changed.
b: BEGIN; SELECT v FROM t WHERE id = 2 FOR UPDATE;
--> BEGIN
--> v
--> 20
--> SELECT 1
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE t SET v = v + 100 WHERE id = 2;
--> (waits)
b: COMMIT;
--> COMMIT
--> a: BEGIN
--> a: UPDATE 1
a: COMMIT;
--> COMMIT

-- Deleted rows conflict too, and so does locking a changed row.
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; SAVEPOINT s;
--> BEGIN
--> count
--> 3
--> SELECT 1
--> SAVEPOINT
b: DELETE FROM t WHERE id = 4; UPDATE t SET v = v + 1 WHERE id = 2;
--> DELETE 1
--> UPDATE 1
a: UPDATE t SET v = 0 WHERE id = 4;
--> ERROR 40001: could not serialize access due to concurrent delete
a: ROLLBACK TO s; SELECT v FROM t WHERE id = 2 FOR UPDATE;
--> ROLLBACK
--> v
--> ERROR 40001: could not serialize access due to concurrent update
a: ROLLBACK;
--> ROLLBACK

SELECT id, v FROM t ORDER BY id;
--> id | v
--> 1 | 113
--> 2 | 121
--> SELECT 2
