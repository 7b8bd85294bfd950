-- PMP, predicate with many preceders: the conditions of one transaction are judged against
-- different states of the table. Only READ COMMITTED allows it.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: a's second search finds a new row. b's DELETE removes nothing, though some row
-- holds 200 both before and after a.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT id FROM account WHERE balance = 300;
--> BEGIN
--> id
--> SELECT 0
b: BEGIN ISOLATION LEVEL READ COMMITTED; INSERT INTO account VALUES (3, 300); COMMIT;
--> BEGIN
--> INSERT 0 1
--> COMMIT
a: SELECT id FROM account WHERE balance > 250;
--> id
--> 3
--> SELECT 1
a: COMMIT;
--> COMMIT
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = balance + 100;
--> BEGIN
--> UPDATE 2
b: BEGIN ISOLATION LEVEL READ COMMITTED; DELETE FROM account WHERE balance = 200;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: DELETE 0
b: COMMIT;
--> COMMIT
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 200
--> 2 | 300
--> SELECT 2

-- REPEATABLE READ: a's searches agree, and b's DELETE fails.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT id FROM account WHERE balance = 300;
--> BEGIN
--> id
--> SELECT 0
b: BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO account VALUES (3, 300); COMMIT;
--> BEGIN
--> INSERT 0 1
--> COMMIT
a: SELECT id FROM account WHERE balance > 250;
--> id
--> SELECT 0
a: COMMIT;
--> COMMIT
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = balance + 100;
--> BEGIN
--> UPDATE 2
b: BEGIN ISOLATION LEVEL REPEATABLE READ; DELETE FROM account WHERE balance = 200;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: ERROR 40001
b: COMMIT;
--> ROLLBACK
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 200
--> 2 | 300
--> SELECT 2

-- SERIALIZABLE: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT id FROM account WHERE balance = 300;
--> BEGIN
--> id
--> SELECT 0
b: BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO account VALUES (3, 300); COMMIT;
--> BEGIN
--> INSERT 0 1
--> COMMIT
a: SELECT id FROM account WHERE balance > 250;
--> id
--> SELECT 0
a: COMMIT;
--> COMMIT
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = balance + 100;
--> BEGIN
--> UPDATE 2
b: BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM account WHERE balance = 200;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: BEGIN
--> b: ERROR 40001
b: COMMIT;
--> ROLLBACK
SELECT * FROM account ORDER BY id;
--> id | balance
--> 1 | 200
--> 2 | 300
--> SELECT 2
