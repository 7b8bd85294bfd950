-- Under READ COMMITTED, a statement that waited for a row goes on with the row's newest version,
-- and checks its conditions again.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 10), (2, 20), (3, 30);
--> INSERT 0 3

-- The new value is computed from the newest version.
a: BEGIN; UPDATE t SET v = v + 1 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: UPDATE t SET v = v * 2 WHERE id = 1;
--> (waits)
c: SELECT v FROM t WHERE id = 1;
--> v
--> 10
--> SELECT 1
a: UPDATE t SET v = v + 1 WHERE id = 1; COMMIT;
--> UPDATE 1
--> COMMIT
--> b: UPDATE 1
c: SELECT v FROM t WHERE id = 1;
--> v
--> 24
--> SELECT 1

-- A row that no longer matches is skipped. One that matches only now is not picked up.
a: BEGIN; UPDATE t SET v = 21 WHERE id = 2; UPDATE t SET v = 20 WHERE id = 3;
--> BEGIN
--> UPDATE 1
--> UPDATE 1
b: DELETE FROM t WHERE v = 20;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: DELETE 0

-- The condition of an index lookup is checked again too.
a: BEGIN; UPDATE t SET id = 4 WHERE id = 3;
--> BEGIN
--> UPDATE 1
b: UPDATE t SET v = 0 WHERE id = 3;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: UPDATE 0

-- After a rollback the waiter uses the version that it found.
a: BEGIN; UPDATE t SET v = 0 WHERE id = 2;
--> BEGIN
--> UPDATE 1
b: UPDATE t SET v = v + 1 WHERE v = 21;
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: UPDATE 1

-- A deleted row is skipped.
a: BEGIN; DELETE FROM t WHERE id = 4;
--> BEGIN
--> DELETE 1
b: UPDATE t SET v = 0 WHERE id = 4;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: UPDATE 0

-- FOR UPDATE returns the newest version, and holds it against the next writer.
a: BEGIN; UPDATE t SET v = 100 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN; SELECT v FROM t WHERE id = 1 FOR UPDATE;
--> (waits)
c: UPDATE t SET v = v + 1 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: v
--> b: 100
--> b: SELECT 1
b: COMMIT;
--> COMMIT
--> c: UPDATE 1

-- A subquery keeps the statement's snapshot, even during the recheck.
a: BEGIN; UPDATE t SET v = v + 1000;
--> BEGIN
--> UPDATE 2
b: UPDATE t SET v = v + (SELECT v FROM t WHERE id = 2) WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: UPDATE 1

SELECT id, v FROM t ORDER BY id;
--> id | v
--> 1 | 1123
--> 2 | 1022
--> SELECT 2
