-- G1c, circular information flow: each of two transactions sees what the other wrote. Every level
-- prevents it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: both read the old values.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 101 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 202 WHERE id = 2;
--> BEGIN
--> UPDATE 1
a: SELECT balance FROM account WHERE id = 2;
--> balance
--> 200
--> SELECT 1
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> COMMIT
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 202
--> SELECT 2

-- REPEATABLE READ: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 101 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 202 WHERE id = 2;
--> BEGIN
--> UPDATE 1
a: SELECT balance FROM account WHERE id = 2;
--> balance
--> 200
--> SELECT 1
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> COMMIT
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 202
--> SELECT 2

-- SERIALIZABLE: both read the old values. No serial order gives that either, so b fails.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 101 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 202 WHERE id = 2;
--> BEGIN
--> UPDATE 1
a: SELECT balance FROM account WHERE id = 2;
--> balance
--> 200
--> SELECT 1
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> ERROR 40001
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 101
--> 2 | 200
--> SELECT 2
