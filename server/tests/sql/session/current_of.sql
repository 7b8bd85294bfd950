-- UPDATE and DELETE of the row that a cursor is on.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
CREATE TABLE u (id int, w int);
--> CREATE TABLE
CREATE VIEW positive AS SELECT * FROM t WHERE id > 0;
--> CREATE VIEW
INSERT INTO t SELECT i, i * 10 FROM generate_series(1, 5) i;
--> INSERT 0 5
INSERT INTO u VALUES (3, 1), (4, 2);
--> INSERT 0 2

-- It follows the row through its own changes, also those of a key and those that are undone.
BEGIN;
--> BEGIN
DECLARE c CURSOR FOR SELECT v FROM t;
--> DECLARE CURSOR
FETCH c;
--> v
--> 10
--> FETCH 1
UPDATE t SET v = v + 1 WHERE CURRENT OF c RETURNING *;
--> id | v
--> 1 | 11
--> UPDATE 1
UPDATE t SET id = 100 WHERE CURRENT OF c RETURNING *;
--> id | v
--> 100 | 11
--> UPDATE 1
SAVEPOINT s;
--> SAVEPOINT
UPDATE t SET id = 200 WHERE CURRENT OF c;
--> UPDATE 1
ROLLBACK TO s;
--> ROLLBACK
UPDATE t AS x SET v = v + w FROM (VALUES (5)) y (w) WHERE CURRENT OF c RETURNING x.*;
--> id | v
--> 100 | 16
--> UPDATE 1
MOVE c;
--> MOVE 1
DELETE FROM t WHERE CURRENT OF c RETURNING *;
--> id | v
--> 2 | 20
--> DELETE 1
DELETE FROM t WHERE CURRENT OF c;
--> DELETE 0
MOVE ALL IN c;
--> MOVE 3
FETCH BACKWARD 1 FROM c;
--> v
--> 50
--> FETCH 1
PREPARE bump (int) AS UPDATE t SET v = $1 WHERE CURRENT OF c RETURNING *;
--> PREPARE
EXECUTE bump (7);
--> id | v
--> 5 | 7
--> UPDATE 1
FETCH PRIOR FROM c;
--> v
--> 40
--> FETCH 1
EXECUTE bump (8);
--> id | v
--> 4 | 8
--> UPDATE 1
COMMIT;
--> COMMIT

-- With FOR UPDATE, the query may join and sort.
BEGIN;
--> BEGIN
DECLARE c CURSOR FOR SELECT t.id FROM t JOIN u USING (id) ORDER BY w DESC FOR UPDATE;
--> DECLARE CURSOR
FETCH c;
--> id
--> 4
--> FETCH 1
UPDATE t SET v = 0 WHERE CURRENT OF c RETURNING *;
--> id | v
--> 4 | 0
--> UPDATE 1
DELETE FROM u WHERE CURRENT OF c RETURNING *;
--> id | w
--> 4 | 2
--> DELETE 1
DECLARE through_view CURSOR FOR SELECT v FROM positive WHERE v = 30;
--> DECLARE CURSOR
FETCH through_view;
--> v
--> 30
--> FETCH 1
UPDATE t SET v = 31 WHERE CURRENT OF through_view RETURNING *;
--> id | v
--> 3 | 31
--> UPDATE 1
COMMIT;
--> COMMIT

-- It follows the changes of others too.
BEGIN;
--> BEGIN
DECLARE c CURSOR FOR SELECT * FROM t WHERE id = 3;
--> DECLARE CURSOR
FETCH c;
--> id | v
--> 3 | 31
--> FETCH 1
b: UPDATE t SET v = 40 WHERE id = 3;
--> UPDATE 1
b: BEGIN; UPDATE t SET v = v + 1 WHERE id = 3;
--> BEGIN
--> UPDATE 1
UPDATE t SET v = v * 2 WHERE CURRENT OF c RETURNING *;
--> (waits)
b: COMMIT;
--> COMMIT
--> main: id | v
--> main: 3 | 82
--> main: UPDATE 1
COMMIT;
--> COMMIT

DELETE FROM t WHERE CURRENT OF nothing;
--> ERROR 34000: cursor "nothing" does not exist
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM t WHERE id = 3;
--> DECLARE CURSOR
FETCH held;
--> id | v
--> 3 | 82
--> FETCH 1
DELETE FROM t WHERE CURRENT OF held;
--> ERROR 24000: cursor "held" is held from a previous transaction
DELETE FROM positive WHERE CURRENT OF held;
--> ERROR 0A000: WHERE CURRENT OF on a view is not implemented
BEGIN; DECLARE c CURSOR FOR SELECT * FROM t; DELETE FROM t WHERE CURRENT OF c;
--> BEGIN
--> DECLARE CURSOR
--> ERROR 24000: cursor "c" is not positioned on a row
ROLLBACK; BEGIN; DECLARE c CURSOR FOR SELECT * FROM t; MOVE c; DELETE FROM u WHERE CURRENT OF c;
--> ROLLBACK
--> BEGIN
--> DECLARE CURSOR
--> MOVE 1
--> ERROR 24000: cursor "c" is not a simply updatable scan of table "u"
ROLLBACK; BEGIN; DECLARE c CURSOR FOR SELECT count(*) FROM t; MOVE c; DELETE FROM t WHERE CURRENT OF c;
--> ROLLBACK
--> BEGIN
--> DECLARE CURSOR
--> MOVE 1
--> ERROR 24000: cursor "c" is not a simply updatable scan of table "t"
ROLLBACK; BEGIN; DECLARE c CURSOR FOR SELECT * FROM t, u FOR UPDATE OF u; MOVE c; DELETE FROM t WHERE CURRENT OF c;
--> ROLLBACK
--> BEGIN
--> DECLARE CURSOR
--> MOVE 1
--> ERROR 24000: cursor "c" does not have a FOR UPDATE/SHARE reference to table "t"
ROLLBACK; BEGIN; DECLARE c CURSOR FOR SELECT * FROM t a, t b FOR SHARE; MOVE c; DELETE FROM t WHERE CURRENT OF c;
--> ROLLBACK
--> BEGIN
--> DECLARE CURSOR
--> MOVE 1
--> ERROR 24000: cursor "c" has multiple FOR UPDATE/SHARE references to table "t"
ROLLBACK;
--> ROLLBACK
SELECT * FROM t ORDER BY id;
--> id | v
--> 3 | 82
--> 4 | 0
--> 5 | 7
--> 100 | 16
--> SELECT 4
