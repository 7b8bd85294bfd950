-- G2, write skew on a predicate: two transactions find a range empty, and each inserts into it. In
-- the second case the cycle closes only because c, which writes nothing, sees b without a. Only
-- SERIALIZABLE prevents them.
\errors code
CREATE TABLE account (id int PRIMARY KEY, balance int);
--> CREATE TABLE

-- READ COMMITTED: everyone commits.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT count(*) FROM account WHERE id > 2;
--> BEGIN
--> count
--> 0
--> SELECT 1
b: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT count(*) FROM account WHERE id > 2;
--> BEGIN
--> count
--> 0
--> SELECT 1
a: INSERT INTO account VALUES (3, 0);
--> INSERT 0 1
b: INSERT INTO account VALUES (4, 0);
--> INSERT 0 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> COMMIT
SELECT count(*) FROM account WHERE id > 2;
--> count
--> 2
--> SELECT 1
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT * FROM account ORDER BY id;
--> BEGIN
--> id | balance
--> 1 | 100
--> 2 | 200
--> SELECT 2
b: BEGIN ISOLATION LEVEL READ COMMITTED; UPDATE account SET balance = 205 WHERE id = 2; COMMIT;
--> BEGIN
--> UPDATE 1
--> COMMIT
c: BEGIN ISOLATION LEVEL READ COMMITTED; SELECT * FROM account ORDER BY id; COMMIT;
--> BEGIN
--> id | balance
--> 1 | 100
--> 2 | 205
--> SELECT 2
--> COMMIT
a: UPDATE account SET balance = 0 WHERE id = 1;
--> UPDATE 1
a: COMMIT;
--> COMMIT

-- REPEATABLE READ: the same.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM account WHERE id > 2;
--> BEGIN
--> count
--> 0
--> SELECT 1
b: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM account WHERE id > 2;
--> BEGIN
--> count
--> 0
--> SELECT 1
a: INSERT INTO account VALUES (3, 0);
--> INSERT 0 1
b: INSERT INTO account VALUES (4, 0);
--> INSERT 0 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> COMMIT
SELECT count(*) FROM account WHERE id > 2;
--> count
--> 2
--> SELECT 1
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM account ORDER BY id;
--> BEGIN
--> id | balance
--> 1 | 100
--> 2 | 200
--> SELECT 2
b: BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE account SET balance = 205 WHERE id = 2; COMMIT;
--> BEGIN
--> UPDATE 1
--> COMMIT
c: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM account ORDER BY id; COMMIT;
--> BEGIN
--> id | balance
--> 1 | 100
--> 2 | 205
--> SELECT 2
--> COMMIT
a: UPDATE account SET balance = 0 WHERE id = 1;
--> UPDATE 1
a: COMMIT;
--> COMMIT

-- SERIALIZABLE: b fails in the first case, and a in the second.
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM account WHERE id > 2;
--> BEGIN
--> count
--> 0
--> SELECT 1
b: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM account WHERE id > 2;
--> BEGIN
--> count
--> 0
--> SELECT 1
a: INSERT INTO account VALUES (3, 0);
--> INSERT 0 1
b: INSERT INTO account VALUES (4, 0);
--> INSERT 0 1
a: COMMIT;
--> COMMIT
b: COMMIT;
--> ERROR 40001
SELECT count(*) FROM account WHERE id > 2;
--> count
--> 1
--> SELECT 1
TRUNCATE account; INSERT INTO account VALUES (1, 100), (2, 200);
--> TRUNCATE TABLE
--> INSERT 0 2
a: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM account ORDER BY id;
--> BEGIN
--> id | balance
--> 1 | 100
--> 2 | 200
--> SELECT 2
b: BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE account SET balance = 205 WHERE id = 2; COMMIT;
--> BEGIN
--> UPDATE 1
--> COMMIT
c: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM account ORDER BY id; COMMIT;
--> BEGIN
--> id | balance
--> 1 | 100
--> 2 | 205
--> SELECT 2
--> COMMIT
a: UPDATE account SET balance = 0 WHERE id = 1;
--> ERROR 40001
a: COMMIT;
--> ROLLBACK
