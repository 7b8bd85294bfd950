-- INSERT, UPDATE and DELETE.
CREATE TABLE t (id int PRIMARY KEY, name varchar(5) DEFAULT 'none', n numeric(4, 1) DEFAULT 1 + 1, tags int[]);
--> CREATE TABLE
INSERT INTO t VALUES (1);
--> INSERT 0 1
INSERT INTO t (n, id) VALUES (1.25, 2), (DEFAULT, '3') RETURNING *;
--> id | name | n | tags
--> 2 | none | 1.3 | NULL
--> 3 | none | 2.0 | NULL
--> INSERT 0 2
INSERT INTO t SELECT id + 10, '7', NULL FROM t;
--> INSERT 0 3
INSERT INTO t VALUES (generate_series(20, 21), 'set') RETURNING id, name || '!' AS loud;
--> id | loud
--> 20 | set!
--> 21 | set!
--> INSERT 0 2
INSERT INTO t DEFAULT VALUES;
--> ERROR 23502: null value in column "id" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (null, none, 2.0, null).
INSERT INTO t VALUES (4, 'too long');
--> ERROR 22001: value too long for type character varying(5)
INSERT INTO t VALUES (4), (4);
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(4) already exists.
SELECT * FROM t ORDER BY id;
--> id | name | n | tags
--> 1 | none | 2.0 | NULL
--> 2 | none | 1.3 | NULL
--> 3 | none | 2.0 | NULL
--> 11 | 7 | NULL | NULL
--> 12 | 7 | NULL | NULL
--> 13 | 7 | NULL | NULL
--> 20 | set | 2.0 | NULL
--> 21 | set | 2.0 | NULL
--> SELECT 8

-- All new values are computed from the old row, and no row is changed twice.
UPDATE t SET id = id + 100, n = id WHERE id > 12;
--> UPDATE 3
UPDATE t SET name = DEFAULT, n = n * 2 WHERE id = 113 RETURNING *, old.n, new.n, old.ctid <> new.ctid;
--> id | name | n | tags | n | n | ?column?
--> 113 | none | 26.0 | NULL | 13.0 | 26.0 | t
--> UPDATE 1
UPDATE t SET (name, n) = (SELECT max(name), count(*) FROM t o WHERE o.id < t.id) WHERE id = 3 RETURNING *;
--> id | name | n | tags
--> 3 | none | 2.0 | NULL
--> UPDATE 1
UPDATE t SET tags[2] = 5, tags[4] = 7 WHERE id = 1 RETURNING tags;
--> tags
--> [2:4]={5,NULL,7}
--> UPDATE 1
UPDATE t AS x SET n = v.n FROM (VALUES (2, 8), (2, 8), (9, 9)) v (id, n) WHERE x.id = v.id RETURNING *;
--> id | name | n | tags | id | n
--> 2 | none | 8.0 | NULL | 2 | 8
--> UPDATE 1
UPDATE t SET n = 0 FROM t o WHERE o.name = t.name AND o.id > 100 AND t.id < 100;
--> UPDATE 3
UPDATE t SET n = 1 WHERE false;
--> UPDATE 0

DELETE FROM t USING generate_series(11, 12) g WHERE id = g RETURNING id, g, new.id;
--> id | g | id
--> 11 | 11 | NULL
--> 12 | 12 | NULL
--> DELETE 2
DELETE FROM t WHERE id = (SELECT id FROM t ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
--> id
--> 121
--> DELETE 1
DELETE FROM t WHERE ctid IN (SELECT ctid FROM t ORDER BY id LIMIT 1);
--> DELETE 1
SELECT * FROM t ORDER BY id;
--> id | name | n | tags
--> 2 | none | 0.0 | NULL
--> 3 | none | 0.0 | NULL
--> 113 | none | 26.0 | NULL
--> 120 | set | 20.0 | NULL
--> SELECT 4

BEGIN;
--> BEGIN
INSERT INTO t VALUES (5) RETURNING xmin::text = (txid_current() % 4294967296)::text, xmax;
--> ?column? | xmax
--> t | 0
--> INSERT 0 1
SELECT id FROM t WHERE xmin::text = (txid_current() % 4294967296)::text;
--> id
--> 5
--> SELECT 1
COMMIT;
--> COMMIT
