-- Values larger than a page, through updates, retries, rollbacks and vacuum.
CREATE TABLE t (id int PRIMARY KEY, n int, a text, b text CHECK (length(b) <> 70000));
--> CREATE TABLE
INSERT INTO t VALUES (1, 0, repeat('a', 100000), repeat('b', 3000));
--> INSERT 0 1
UPDATE t SET n = 1;
--> UPDATE 1
VACUUM t;
--> VACUUM
SELECT n, a = repeat('a', 100000), b = repeat('b', 3000) FROM t;
--> n | ?column? | ?column?
--> 1 | t | t
--> SELECT 1
UPDATE t SET a = b, b = a;
--> UPDATE 1
VACUUM t;
--> VACUUM
SELECT a = repeat('b', 3000), b = repeat('a', 100000) FROM t;
--> ?column? | ?column?
--> t | t
--> SELECT 1
UPDATE t SET b = repeat('c', 70000);
--> ERROR 23514: new row for relation "t" violates check constraint "t_b_check"
--> DETAIL: Failing row contains (1, 1, bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb..., cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc...).

BEGIN; UPDATE t SET a = 'short'; DELETE FROM t; ROLLBACK;
--> BEGIN
--> UPDATE 1
--> DELETE 1
--> ROLLBACK
VACUUM t;
--> VACUUM
SELECT length(a), length(b) FROM t;
--> length | length
--> 3000 | 100000
--> SELECT 1

-- The second update is computed again from the first one's result, while an old snapshot reads on.
old: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT length(a) FROM t;
--> BEGIN
--> length
--> 3000
--> SELECT 1
a: BEGIN; UPDATE t SET a = a || 'x';
--> BEGIN
--> UPDATE 1
b: UPDATE t SET a = a || 'y';
--> (waits)
a: COMMIT;
--> COMMIT
--> b: UPDATE 1
VACUUM t;
--> VACUUM
SELECT a = repeat('b', 3000) || 'xy' FROM t;
--> ?column?
--> t
--> SELECT 1
old: SELECT a = repeat('b', 3000) FROM t;
--> ?column?
--> t
--> SELECT 1
old: COMMIT;
--> COMMIT

DELETE FROM t RETURNING length(a), length(b);
--> length | length
--> 3002 | 100000
--> DELETE 1
