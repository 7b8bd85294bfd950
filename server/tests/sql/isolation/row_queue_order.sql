-- The waiters for a row get it in the order of their arrival, except that one who already holds
-- the row goes first.
CREATE TABLE t (id int PRIMARY KEY, writers text); INSERT INTO t VALUES (1, '');
--> CREATE TABLE
--> INSERT 0 1

-- Each writer signs the row, and the queue moves on to the new version.
a: BEGIN; UPDATE t SET writers = writers || 'a' WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN; UPDATE t SET writers = writers || 'b' WHERE id = 1;
--> (waits)
c: BEGIN; UPDATE t SET writers = writers || 'c' WHERE id = 1;
--> (waits)
d: BEGIN; UPDATE t SET writers = writers || 'd' WHERE id = 1;
--> (waits)
e: BEGIN; UPDATE t SET writers = writers || 'e' WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: UPDATE 1
b: COMMIT;
--> COMMIT
--> c: BEGIN
--> c: UPDATE 1
c: COMMIT;
--> COMMIT
--> d: BEGIN
--> d: UPDATE 1
d: ROLLBACK;
--> ROLLBACK
--> e: BEGIN
--> e: UPDATE 1
e: COMMIT;
--> COMMIT
SELECT writers FROM t;
--> writers
--> abce
--> SELECT 1

-- a upgrades its lock. Behind c, which waits for a, it would be deadlocked.
a: BEGIN; SELECT id FROM t FOR SHARE;
--> BEGIN
--> id
--> 1
--> SELECT 1
b: BEGIN; SELECT id FROM t FOR SHARE;
--> BEGIN
--> id
--> 1
--> SELECT 1
c: UPDATE t SET writers = writers || 'c';
--> (waits)
a: UPDATE t SET writers = 'a';
--> (waits)
b: COMMIT;
--> COMMIT
--> a: UPDATE 1
a: COMMIT;
--> COMMIT
--> c: UPDATE 1
SELECT writers FROM t;
--> writers
--> ac
--> SELECT 1

-- Sharers at the head of the queue are let in together.
a: BEGIN; SELECT id FROM t FOR UPDATE;
--> BEGIN
--> id
--> 1
--> SELECT 1
b: BEGIN; SELECT id FROM t FOR SHARE;
--> (waits)
c: BEGIN; SELECT id FROM t FOR SHARE;
--> (waits)
d: DELETE FROM t;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: id
--> b: 1
--> b: SELECT 1
--> c: BEGIN
--> c: id
--> c: 1
--> c: SELECT 1
b: COMMIT;
--> COMMIT
c: COMMIT;
--> COMMIT
--> d: DELETE 1
