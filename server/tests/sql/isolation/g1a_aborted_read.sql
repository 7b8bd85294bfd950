-- G1a, aborted read: a transaction sees a value whose writer rolls back. Every level prevents it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: b never sees 999.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 999 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
a: ROLLBACK;
--> ROLLBACK
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
b: COMMIT;
--> COMMIT

-- REPEATABLE READ: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 999 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
a: ROLLBACK;
--> ROLLBACK
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
b: COMMIT;
--> COMMIT

-- SERIALIZABLE: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 999 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
a: ROLLBACK;
--> ROLLBACK
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
b: COMMIT;
--> COMMIT
