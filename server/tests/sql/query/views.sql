-- Reading views, and writing through simple ones.
CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 7, note text);
--> CREATE TABLE
INSERT INTO t VALUES (1, 10, 'a'), (2, -20, 'b'), (3, 30, NULL);
--> INSERT 0 3
CREATE VIEW positive (key, amount) AS SELECT id, n, n * 2 AS twice FROM t WHERE n > 0;
--> CREATE VIEW
CREATE VIEW small AS SELECT p.amount, p.key FROM positive p WHERE key < 10;
--> CREATE VIEW
CREATE VIEW totals AS SELECT note, sum(n) FROM t GROUP BY note;
--> CREATE VIEW
SELECT * FROM positive ORDER BY key;
--> key | amount | twice
--> 1 | 10 | 20
--> 3 | 30 | 60
--> SELECT 2
SELECT public.small.key, s FROM small LEFT JOIN positive s ON s.key = small.key + 2 ORDER BY 1;
--> key | s
--> 1 | (3,30,60)
--> 3 | NULL
--> SELECT 2
WITH t AS (SELECT 1) SELECT id, (SELECT twice FROM positive WHERE key = n.id) FROM public.t n ORDER BY id;
--> id | twice
--> 1 | 20
--> 2 | NULL
--> 3 | 60
--> SELECT 3
SELECT * FROM small WHERE key = 1 FOR UPDATE;
--> amount | key
--> 10 | 1
--> SELECT 1
SELECT id FROM positive;
--> ERROR 42703: column "id" does not exist

INSERT INTO positive VALUES (4, 40) RETURNING *;
--> key | amount | twice
--> 4 | 40 | 80
--> INSERT 0 1
INSERT INTO small (key) VALUES (5), (11) RETURNING *;
--> amount | key
--> 7 | 5
--> 7 | 11
--> INSERT 0 2
UPDATE positive p SET amount = amount + 1 WHERE p.twice < 30 RETURNING key, old.twice, twice;
--> key | twice | twice
--> 1 | 20 | 22
--> 5 | 14 | 16
--> 11 | 14 | 16
--> UPDATE 3
UPDATE small SET amount = t.n FROM t WHERE t.id = 2 AND key = 3;
--> UPDATE 1
DELETE FROM small RETURNING key;
--> key
--> 1
--> 4
--> 5
--> DELETE 3
SELECT * FROM t ORDER BY id;
--> id | n | note
--> 2 | -20 | b
--> 3 | -20 | NULL
--> 11 | 8 | NULL
--> SELECT 3
UPDATE positive SET twice = 1;
--> ERROR 0A000: cannot update column "twice" of view "positive"
--> DETAIL: View columns that are not columns of their base relation are not updatable.
UPDATE positive SET note = 'x';
--> ERROR 42703: column "note" of relation "positive" does not exist
DELETE FROM totals;
--> ERROR 55000: cannot delete from view "totals"
--> DETAIL: Views containing GROUP BY are not automatically updatable.

-- A reader holds the view and its tables.
a: BEGIN; SELECT count(*) FROM small;
--> BEGIN
--> count
--> 0
--> SELECT 1
b: ALTER TABLE t ADD extra int;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ALTER TABLE
CREATE OR REPLACE VIEW small AS SELECT p.amount, p.key FROM positive p;
--> CREATE VIEW
SELECT count(*) FROM small;
--> count
--> 1
--> SELECT 1

CREATE VIEW one AS SELECT 1 AS x;
--> CREATE VIEW
CREATE VIEW two AS SELECT x FROM one;
--> CREATE VIEW
CREATE OR REPLACE VIEW one AS SELECT x FROM two;
--> CREATE VIEW
SELECT * FROM one;
--> ERROR 42P17: infinite recursion detected in rules for relation "one"

INSERT INTO positive VALUES (11, 5) ON CONFLICT (key) DO UPDATE SET amount = positive.twice + excluded.twice RETURNING *;
--> key | amount | twice
--> 11 | 26 | 52
--> INSERT 0 1

-- A view's default comes before that of whatever it writes to.
CREATE TABLE defaulted (a int DEFAULT 1, b int DEFAULT 1, c int DEFAULT 1); CREATE VIEW inner_defaults AS SELECT c, b, a FROM defaulted; CREATE VIEW outer_defaults AS SELECT * FROM inner_defaults;
--> CREATE TABLE
--> CREATE VIEW
--> CREATE VIEW
ALTER VIEW inner_defaults ALTER b SET DEFAULT 2, ALTER c SET DEFAULT 2; ALTER VIEW outer_defaults ALTER c SET DEFAULT 3;
--> ALTER VIEW
--> ALTER VIEW
INSERT INTO outer_defaults DEFAULT VALUES RETURNING a, b, c;
--> a | b | c
--> 1 | 2 | 3
--> INSERT 0 1
INSERT INTO inner_defaults VALUES (DEFAULT, 7, DEFAULT) RETURNING a, b, c;
--> a | b | c
--> 1 | 7 | 2
--> INSERT 0 1
UPDATE outer_defaults SET c = DEFAULT WHERE b = 7 RETURNING c;
--> c
--> 3
--> UPDATE 1

-- Two columns of a view that are one in the table cannot both be given values.
CREATE VIEW twice AS SELECT a, a AS again FROM defaulted;
--> CREATE VIEW
INSERT INTO twice VALUES (5, 6);
--> ERROR 42601: multiple assignments to same column "a"
