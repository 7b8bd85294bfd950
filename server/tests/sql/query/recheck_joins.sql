-- A join that waited for a row is checked again with that row's newest version and the same partners.
CREATE TABLE t (id int PRIMARY KEY, owner int, v int);
--> CREATE TABLE
CREATE TABLE owners (id int PRIMARY KEY, bonus int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 1, 10), (2, 1, 20), (3, 2, 30);
--> INSERT 0 3
INSERT INTO owners VALUES (1, 100), (2, 200);
--> INSERT 0 2

a: BEGIN; UPDATE t SET v = 11 WHERE id = 1; UPDATE t SET owner = 2 WHERE id = 2;
--> BEGIN
--> UPDATE 1
--> UPDATE 1
b: UPDATE t SET v = v + bonus FROM owners o WHERE o.id = t.owner;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: UPDATE 2
SELECT * FROM t ORDER BY id;
--> id | owner | v
--> 1 | 1 | 111
--> 2 | 2 | 20
--> 3 | 2 | 230
--> SELECT 3

-- The outputs come from the newest version, in the order of the scanned ones.
a: BEGIN; UPDATE t SET v = 999 WHERE id = 2;
--> BEGIN
--> UPDATE 1
b: SELECT t.id, v + bonus FROM t JOIN owners o ON o.id = t.owner ORDER BY v + bonus FOR UPDATE OF t;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: id | ?column?
--> b: 1 | 211
--> b: 2 | 1199
--> b: 3 | 430
--> b: SELECT 3

-- A row that no longer matches its outer join partner is padded.
a: BEGIN; UPDATE t SET owner = 7 WHERE id = 1;
--> BEGIN
--> UPDATE 1
b: SELECT t.id, owner, bonus FROM t LEFT JOIN owners o ON o.id = t.owner WHERE t.id = 1 FOR UPDATE OF t;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: id | owner | bonus
--> b: 1 | 7 | NULL
--> b: SELECT 1

-- Conditions outside a subquery count too.
a: BEGIN; UPDATE t SET v = 0 WHERE id = 3;
--> BEGIN
--> UPDATE 1
b: SELECT * FROM (SELECT id, v FROM t) s WHERE v > 200 ORDER BY id FOR SHARE;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: id | v
--> b: 2 | 999
--> b: SELECT 1

-- Only the rows that are returned are locked.
a: BEGIN; SELECT id FROM t ORDER BY v LIMIT 1 FOR UPDATE;
--> BEGIN
--> id
--> 3
--> SELECT 1
b: SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED;
--> id
--> 1
--> 2
--> SELECT 2
b: SELECT id FROM t ORDER BY id FOR KEY SHARE NOWAIT;
--> id
--> 1
--> 2
--> ERROR 55P03: could not obtain lock on row in relation "t"
a: COMMIT;
--> COMMIT
