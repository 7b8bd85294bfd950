-- A request for a table waits behind earlier ones that it conflicts with. If that order alone
-- closes a cycle, the queue is reordered and nobody fails.
CREATE TABLE t (id int); CREATE TABLE u (id int);
--> CREATE TABLE
--> CREATE TABLE

-- A reader does not overtake a waiting exclusive request, but a holder does.
a: BEGIN; LOCK t IN ACCESS SHARE MODE;
--> BEGIN
--> LOCK TABLE
b: BEGIN; LOCK t IN ACCESS EXCLUSIVE MODE;
--> (waits)
c: SELECT count(*) FROM t;
--> (waits)
SELECT pg_blocking_pids({pid:c}) = ARRAY[{pid:b}] AS behind_b;
--> behind_b
--> t
--> SELECT 1
a: LOCK t IN SHARE MODE;
--> LOCK TABLE
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: LOCK TABLE
b: COMMIT;
--> COMMIT
--> c: count
--> c: 0
--> c: SELECT 1

-- a waits for c, c queues behind b, and b waits for a. Moving c ahead of b frees them all.
c: SET deadlock_timeout = '10ms';
--> SET
a: BEGIN; LOCK t IN ACCESS SHARE MODE;
--> BEGIN
--> LOCK TABLE
c: BEGIN; LOCK u IN ACCESS EXCLUSIVE MODE;
--> BEGIN
--> LOCK TABLE
b: BEGIN; LOCK t IN ACCESS EXCLUSIVE MODE;
--> (waits)
a: LOCK u IN ACCESS SHARE MODE;
--> (waits)
c: LOCK t IN ACCESS SHARE MODE;
--> LOCK TABLE
c: COMMIT;
--> COMMIT
--> a: LOCK TABLE
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: LOCK TABLE
b: COMMIT;
--> COMMIT
