-- ROLLBACK TO gives up the locks taken since the savepoint, and no others.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0);
--> INSERT 0 4

a: BEGIN; UPDATE t SET v = 1 WHERE id = 1;
--> BEGIN
--> UPDATE 1
a: SAVEPOINT s; UPDATE t SET v = 2 WHERE id <= 2;
--> SAVEPOINT
--> UPDATE 2
a: SELECT v FROM t WHERE id = 3 FOR UPDATE; DELETE FROM t WHERE id = 4;
--> v
--> 0
--> SELECT 1
--> DELETE 1
b: UPDATE t SET v = v + 10 WHERE id = 1;
--> (waits)
c: UPDATE t SET v = v + 10 WHERE id = 2;
--> (waits)
d: UPDATE t SET v = v + 10 WHERE id = 3;
--> (waits)
e: UPDATE t SET v = v + 10 WHERE id = 4;
--> (waits)
a: ROLLBACK TO s;
--> ROLLBACK
--> c: UPDATE 1
--> d: UPDATE 1
--> e: UPDATE 1
a: COMMIT;
--> COMMIT
--> b: UPDATE 1

-- RELEASE keeps them.
a: BEGIN; SAVEPOINT s; SELECT v FROM t WHERE id = 1 FOR UPDATE;
--> BEGIN
--> SAVEPOINT
--> v
--> 11
--> SELECT 1
b: UPDATE t SET v = v + 100 WHERE id = 1;
--> (waits)
a: RELEASE s;
--> RELEASE
a: COMMIT;
--> COMMIT
--> b: UPDATE 1

-- A lock from before the savepoint outlives an update that is rolled back.
a: BEGIN; SELECT v FROM t WHERE id = 2 FOR UPDATE; SAVEPOINT s; UPDATE t SET v = 0 WHERE id = 2;
--> BEGIN
--> v
--> 10
--> SELECT 1
--> SAVEPOINT
--> UPDATE 1
b: UPDATE t SET v = v + 100 WHERE id = 2;
--> (waits)
a: ROLLBACK TO s;
--> ROLLBACK
a: COMMIT;
--> COMMIT
--> b: UPDATE 1

-- An error undoes the innermost savepoint at once.
a: BEGIN; SAVEPOINT s; UPDATE t SET v = 0 WHERE id = 3;
--> BEGIN
--> SAVEPOINT
--> UPDATE 1
b: UPDATE t SET v = v + 100 WHERE id = 3;
--> (waits)
a: SELECT 1 / 0;
--> ERROR 22012: division by zero
--> b: UPDATE 1
a: ROLLBACK;
--> ROLLBACK

-- Table locks go the same way.
a: BEGIN; SAVEPOINT s; TRUNCATE t;
--> BEGIN
--> SAVEPOINT
--> TRUNCATE TABLE
b: SELECT id, v FROM t ORDER BY id;
--> (waits)
a: ROLLBACK TO s;
--> ROLLBACK
--> b: id | v
--> b: 1 | 111
--> b: 2 | 110
--> b: 3 | 110
--> b: 4 | 10
--> b: SELECT 4
a: COMMIT;
--> COMMIT
