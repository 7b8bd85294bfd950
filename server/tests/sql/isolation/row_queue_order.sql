-- The waiters for a row get it in the order of their arrival, except that one who already holds
-- the row goes first.
CREATE TABLE t (id int PRIMARY KEY, writers text); INSERT INTO t VALUES (1, '');

-- Each writer signs the row, and the queue moves on to the new version.
a: BEGIN; UPDATE t SET writers = writers || 'a' WHERE id = 1;
b: BEGIN; UPDATE t SET writers = writers || 'b' WHERE id = 1;
c: BEGIN; UPDATE t SET writers = writers || 'c' WHERE id = 1;
d: BEGIN; UPDATE t SET writers = writers || 'd' WHERE id = 1;
e: BEGIN; UPDATE t SET writers = writers || 'e' WHERE id = 1;
a: COMMIT;
b: COMMIT;
c: COMMIT;
d: ROLLBACK;
e: COMMIT;
SELECT writers FROM t;

-- a upgrades its lock. Behind c, which waits for a, it would be deadlocked.
a: BEGIN; SELECT id FROM t FOR SHARE;
b: BEGIN; SELECT id FROM t FOR SHARE;
c: UPDATE t SET writers = writers || 'c';
a: UPDATE t SET writers = 'a';
b: COMMIT;
a: COMMIT;
SELECT writers FROM t;

-- Sharers at the head of the queue are let in together.
a: BEGIN; SELECT id FROM t FOR UPDATE;
b: BEGIN; SELECT id FROM t FOR SHARE;
c: BEGIN; SELECT id FROM t FOR SHARE;
d: DELETE FROM t;
a: COMMIT;
b: COMMIT;
c: COMMIT;
