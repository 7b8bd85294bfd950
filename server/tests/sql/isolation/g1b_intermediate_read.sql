-- G1b, intermediate read: a transaction sees a value that its writer replaces before committing.
-- Every level prevents it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: b sees 100 and then 101, but never 999.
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
a: UPDATE account SET balance = 101 WHERE id = 1;
--> UPDATE 1
a: COMMIT;
--> COMMIT
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 101
--> SELECT 1
b: COMMIT;
--> COMMIT

-- REPEATABLE READ: b sees 100 throughout.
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
a: UPDATE account SET balance = 101 WHERE id = 1;
--> UPDATE 1
a: COMMIT;
--> COMMIT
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
a: UPDATE account SET balance = 101 WHERE id = 1;
--> UPDATE 1
a: COMMIT;
--> COMMIT
b: SELECT balance FROM account WHERE id = 1;
--> balance
--> 100
--> SELECT 1
b: COMMIT;
--> COMMIT
