-- G-single, read skew: a transaction sees one account before a transfer and the other after it.
-- Only READ COMMITTED allows it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: a sees 100 and 150, which never held together, and its DELETE misses the row that
-- held 200.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 150; COMMIT;
--> BEGIN
--> UPDATE 2
--> COMMIT
a: SELECT balance FROM account WHERE id = 2;
--> balance
--> 150
--> SELECT 1
a: DELETE FROM account WHERE balance = 200;
--> DELETE 0
a: COMMIT;
--> COMMIT

-- REPEATABLE READ: a sees 100 and 200, and fails when it acts on the stale row.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 150; COMMIT;
--> BEGIN
--> UPDATE 2
--> COMMIT
a: SELECT balance FROM account WHERE id = 2;
--> balance
--> 200
--> SELECT 1
a: DELETE FROM account WHERE balance = 200;
--> ERROR 40001
a: COMMIT;
--> ROLLBACK

-- SERIALIZABLE: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT balance FROM account WHERE id = 1;
--> BEGIN
--> balance
--> 100
--> SELECT 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 150; COMMIT;
--> BEGIN
--> UPDATE 2
--> COMMIT
a: SELECT balance FROM account WHERE id = 2;
--> balance
--> 200
--> SELECT 1
a: DELETE FROM account WHERE balance = 200;
--> ERROR 40001
a: COMMIT;
--> ROLLBACK
