-- P4, lost update: two transactions read a balance and write back a larger one, and one deposit
-- disappears. Only READ COMMITTED allows it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: b overwrites a's deposit of 10.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
a: UPDATE account SET balance = 110 WHERE id = 1;
--> UPDATE 1
b: UPDATE account SET balance = 105 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: UPDATE 1
b: COMMIT;
--> COMMIT
SELECT balance FROM account WHERE id = 1;
--> balance
--> 105
--> SELECT 1

-- REPEATABLE READ: b fails, and the deposit stays.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
a: UPDATE account SET balance = 110 WHERE id = 1;
--> UPDATE 1
b: UPDATE account SET balance = 105 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ERROR 40001
b: COMMIT;
--> ROLLBACK
SELECT balance FROM account WHERE id = 1;
--> balance
--> 110
--> SELECT 1

-- SERIALIZABLE: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
a: UPDATE account SET balance = 110 WHERE id = 1;
--> UPDATE 1
b: UPDATE account SET balance = 105 WHERE id = 1;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ERROR 40001
b: COMMIT;
--> ROLLBACK
SELECT balance FROM account WHERE id = 1;
--> balance
--> 110
--> SELECT 1
