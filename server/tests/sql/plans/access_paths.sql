-- The ways to use an index find the same rows as a table scan would.
CREATE TABLE t (id int PRIMARY KEY, a int, b int, name text, state text, scattered int);
--> CREATE TABLE
INSERT INTO t SELECT i, nullif(i % 50, 0), nullif(i % 7, 0), 'N' || i, CASE WHEN i % 1000 = 0 THEN 'new' ELSE 'done' END,
  (i * 7919) % 5003 FROM generate_series(1, 5000) i;
--> INSERT 0 5000
CREATE UNIQUE INDEX ON t (a, b, id);
--> CREATE INDEX
CREATE INDEX ON t (name DESC);
--> CREATE INDEX
CREATE INDEX ON t (lower(name));
--> CREATE INDEX
CREATE INDEX ON t (scattered);
--> CREATE INDEX
CREATE INDEX ON t (b) WHERE state = 'new';
--> CREATE INDEX
CREATE INDEX ON t (state) WHERE scattered > 4990;
--> CREATE INDEX

SELECT count(*), sum(id) FROM t WHERE a IS NULL;
--> count | sum
--> 100 | 252500
--> SELECT 1
SELECT id FROM t WHERE a IS NULL AND b IS NULL ORDER BY id DESC LIMIT 3;
--> id
--> 4900
--> 4550
--> 4200
--> SELECT 3
SELECT id FROM t WHERE id = 7 OR name = 'N7' OR name = 'N9' OR (a = 1 AND b = 1 AND id < 400) ORDER BY id;
--> id
--> 1
--> 7
--> 9
--> 351
--> SELECT 4
SELECT count(*), sum(id) FROM t WHERE a = 3 AND (b = 1 OR b IS NULL OR b > 5);
--> count | sum
--> 42 | 104076
--> SELECT 1

SELECT name FROM t WHERE name LIKE 'N499%' ORDER BY name LIMIT 3;
--> name
--> N499
--> N4990
--> N4991
--> SELECT 3
SELECT count(*) FROM t WHERE name LIKE 'N4_9';
--> count
--> 10
--> SELECT 1
SELECT count(*) FROM t WHERE name LIKE '%99';
--> count
--> 50
--> SELECT 1
SELECT count(*) FROM t WHERE name LIKE '\N12';
--> count
--> 1
--> SELECT 1
SELECT count(*) FROM t WHERE lower(name) LIKE 'n12%';
--> count
--> 111
--> SELECT 1
SELECT count(*) FROM t WHERE name LIKE NULL;
--> count
--> 0
--> SELECT 1
SELECT name FROM t ORDER BY lower(name) DESC LIMIT 2;
--> name
--> N999
--> N998
--> SELECT 2

SELECT a, b, id FROM t WHERE (a, b, id) > (3, 6, 4800) ORDER BY a, b, id LIMIT 3;
--> a | b | id
--> 4 | 1 | 204
--> 4 | 1 | 554
--> 4 | 1 | 904
--> SELECT 3
SELECT a, b, id FROM t WHERE (a, b) <= (3, 1) ORDER BY a DESC, b DESC, id DESC LIMIT 2;
--> a | b | id
--> 3 | 1 | 4803
--> 3 | 1 | 4453
--> SELECT 2
SELECT count(*) FROM t WHERE (a, b) > (48, NULL);
--> count
--> 100
--> SELECT 1
SELECT count(*) FROM t WHERE (a, id) >= (49, 4000);
--> count
--> 20
--> SELECT 1

-- Whether a partial index has the rows depends on the parameter.
PREPARE by_state (text) AS SELECT count(*) FROM t WHERE state = $1 AND b = 6;
--> PREPARE
EXECUTE by_state('new');
--> count
--> 1
--> SELECT 1
EXECUTE by_state('done');
--> count
--> 713
--> SELECT 1
PREPARE above (int) AS SELECT count(*) FROM t WHERE scattered > $1 AND state = 'done';
--> PREPARE
EXECUTE above(4990);
--> count
--> 12
--> SELECT 1
EXECUTE above(4989);
--> count
--> 13
--> SELECT 1

-- A range that proves wide is finished by a table scan, and no row comes twice.
SELECT count(*), sum(id) FROM t WHERE scattered > 100;
--> count | sum
--> 4900 | 12242881
--> SELECT 1
SELECT count(*), sum(id) FROM t WHERE scattered IN (SELECT id * 2 FROM t);
--> count | sum
--> 2500 | 6252717
--> SELECT 1
UPDATE t SET scattered = scattered + 1 WHERE scattered BETWEEN 10 AND 4000;
--> UPDATE 3990
SELECT sum(scattered) FROM t;
--> sum
--> 12510232
--> SELECT 1
UPDATE t SET a = 2, name = name || '!' WHERE a = 1 OR a = 2 OR id < 10;
--> UPDATE 207
SELECT count(*) FROM t WHERE name LIKE '%!';
--> count
--> 207
--> SELECT 1

-- One row of the first table does not settle an order that depends on the second.
SELECT b.id FROM t a JOIN t b ON b.id < a.id WHERE a.id = 4 ORDER BY a.id - b.id;
--> id
--> 3
--> 2
--> 1
--> SELECT 3
