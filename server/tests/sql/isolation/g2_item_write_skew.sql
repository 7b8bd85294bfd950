-- G2-item, write skew: two transactions check that the accounts together cover a withdrawal of 250,
-- and each takes it from a different one. Only SERIALIZABLE prevents it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: both commit, and the total is negative.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT sum(balance) FROM account WHERE id IN (1, 2);
--> BEGIN
--> sum
--> 300
--> SELECT 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT sum(balance) FROM account WHERE id IN (1, 2);
--> BEGIN
--> sum
--> 300
--> SELECT 1
a: UPDATE account SET balance = balance - 250 WHERE id = 1;
--> UPDATE 1
b: UPDATE account SET balance = balance - 250 WHERE id = 2;
--> UPDATE 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> COMMIT
SELECT sum(balance) FROM account;
--> sum
--> -200
--> SELECT 1

-- REPEATABLE READ: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT sum(balance) FROM account WHERE id IN (1, 2);
--> BEGIN
--> sum
--> 300
--> SELECT 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT sum(balance) FROM account WHERE id IN (1, 2);
--> BEGIN
--> sum
--> 300
--> SELECT 1
a: UPDATE account SET balance = balance - 250 WHERE id = 1;
--> UPDATE 1
b: UPDATE account SET balance = balance - 250 WHERE id = 2;
--> UPDATE 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> COMMIT
SELECT sum(balance) FROM account;
--> sum
--> -200
--> SELECT 1

-- SERIALIZABLE: the second to commit fails.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(balance) FROM account WHERE id IN (1, 2);
--> BEGIN
--> sum
--> 300
--> SELECT 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(balance) FROM account WHERE id IN (1, 2);
--> BEGIN
--> sum
--> 300
--> SELECT 1
a: UPDATE account SET balance = balance - 250 WHERE id = 1;
--> UPDATE 1
b: UPDATE account SET balance = balance - 250 WHERE id = 2;
--> UPDATE 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> ERROR 40001
SELECT sum(balance) FROM account;
--> sum
--> 50
--> SELECT 1
