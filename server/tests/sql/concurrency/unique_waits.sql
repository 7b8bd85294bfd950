-- A key that another transaction is inserting or deleting is undecided until that one ends.
CREATE TABLE t (id int PRIMARY KEY, owner text);
--> CREATE TABLE

a: BEGIN; INSERT INTO t VALUES (1, 'a');
--> BEGIN
--> INSERT 0 1
b: INSERT INTO t VALUES (1, 'b');
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> b: DETAIL: Key (id)=(1) already exists.

a: BEGIN; INSERT INTO t VALUES (2, 'a');
--> BEGIN
--> INSERT 0 1
b: INSERT INTO t VALUES (2, 'b');
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: INSERT 0 1

-- A deletion frees the key only if it commits.
a: BEGIN; DELETE FROM t WHERE id = 1;
--> BEGIN
--> DELETE 1
b: INSERT INTO t VALUES (1, 'b');
--> (waits)
a: ROLLBACK;
--> ROLLBACK
--> b: ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> b: DETAIL: Key (id)=(1) already exists.
a: BEGIN; DELETE FROM t WHERE id = 1;
--> BEGIN
--> DELETE 1
b: INSERT INTO t VALUES (1, 'b');
--> (waits)
a: COMMIT;
--> COMMIT
--> b: INSERT 0 1

-- An update frees one key and takes another.
a: BEGIN; UPDATE t SET id = 3 WHERE id = 2;
--> BEGIN
--> UPDATE 1
b: INSERT INTO t VALUES (2, 'b again');
--> (waits)
c: INSERT INTO t VALUES (3, 'c');
--> (waits)
a: COMMIT;
--> COMMIT
--> b: INSERT 0 1
--> c: ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> c: DETAIL: Key (id)=(3) already exists.

-- ROLLBACK TO frees a key while its transaction goes on.
a: BEGIN; SAVEPOINT s; INSERT INTO t VALUES (4, 'a');
--> BEGIN
--> SAVEPOINT
--> INSERT 0 1
b: INSERT INTO t VALUES (4, 'b');
--> (waits)
a: ROLLBACK TO s;
--> ROLLBACK
--> b: INSERT 0 1
a: COMMIT;
--> COMMIT

-- A key conflicts even if the snapshot cannot see it.
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t;
--> BEGIN
--> count
--> 4
--> SELECT 1
b: INSERT INTO t VALUES (5, 'b');
--> INSERT 0 1
a: INSERT INTO t VALUES (5, 'a');
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(5) already exists.
a: ROLLBACK;
--> ROLLBACK

SELECT id, owner FROM t ORDER BY id;
--> id | owner
--> 1 | b
--> 2 | b again
--> 3 | b
--> 4 | b
--> 5 | b
--> SELECT 5
