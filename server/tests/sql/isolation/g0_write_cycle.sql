-- G0, write cycle: two transactions overwrite each other in opposite orders, leaving one row from
-- each. Every level prevents it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: b waits for a, then writes both rows after it.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 101 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 102 WHERE id = 1;
--> (waits)
a: UPDATE account SET balance = 201 WHERE id = 2;
--> UPDATE 1
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: UPDATE 1
b: UPDATE account SET balance = 202 WHERE id = 2;
--> UPDATE 1
b: COMMIT;
--> COMMIT
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 102
--> 2 | 202
--> SELECT 2

-- REPEATABLE READ: b waits for a, then fails. Both rows are a's.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 101 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 102 WHERE id = 1;
--> (waits)
a: UPDATE account SET balance = 201 WHERE id = 2;
--> UPDATE 1
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: ERROR 40001
b: UPDATE account SET balance = 202 WHERE id = 2;
--> ERROR 25P02
b: COMMIT;
--> ROLLBACK
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 201
--> SELECT 2

-- SERIALIZABLE: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 101 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 102 WHERE id = 1;
--> (waits)
a: UPDATE account SET balance = 201 WHERE id = 2;
--> UPDATE 1
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: ERROR 40001
b: UPDATE account SET balance = 202 WHERE id = 2;
--> ERROR 25P02
b: COMMIT;
--> ROLLBACK
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 201
--> SELECT 2
