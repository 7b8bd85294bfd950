-- OTV, observed transaction vanishes: a reader sees one write of a transaction, and then misses
-- another. Every level prevents it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: c sees all of a until b commits, and then all of b.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = balance + 1;
--> BEGIN
--> UPDATE 2
b: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 102 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: UPDATE 1
c: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 101
--> SELECT 1
b: UPDATE account SET balance = 202 WHERE id = 2;
--> UPDATE 1
c: SELECT balance FROM account WHERE id = 2;
--> balance
--> 201
--> SELECT 1
b: COMMIT;
--> COMMIT
c: SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 102
--> 2 | 202
--> SELECT 2
c: COMMIT;
--> COMMIT

-- REPEATABLE READ: b fails, and c sees all of a throughout.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = balance + 1;
--> BEGIN
--> UPDATE 2
b: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 102 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: ERROR 40001
c: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 101
--> SELECT 1
b: UPDATE account SET balance = 202 WHERE id = 2;
--> ERROR 25P02
c: SELECT balance FROM account WHERE id = 2;
--> balance
--> 201
--> SELECT 1
b: COMMIT;
--> ROLLBACK
c: SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 201
--> SELECT 2
c: COMMIT;
--> COMMIT

-- SERIALIZABLE: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = balance + 1;
--> BEGIN
--> UPDATE 2
b: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 102 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: ERROR 40001
c: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 101
--> SELECT 1
b: UPDATE account SET balance = 202 WHERE id = 2;
--> ERROR 25P02
c: SELECT balance FROM account WHERE id = 2;
--> balance
--> 201
--> SELECT 1
b: COMMIT;
--> ROLLBACK
c: SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 201
--> SELECT 2
c: COMMIT;
--> COMMIT
