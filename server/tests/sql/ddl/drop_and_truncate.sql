-- DROP TABLE, DROP INDEX and TRUNCATE.
\errors full
CREATE TABLE a (id int PRIMARY KEY, v int);
--> CREATE TABLE
CREATE TABLE b (id int);
--> CREATE TABLE
CREATE UNIQUE INDEX a_v ON a (v);
--> CREATE INDEX
INSERT INTO a VALUES (1, 1);
--> INSERT 0 1

DROP TABLE b, missing;
--> ERROR 42P01: table "missing" does not exist
DROP INDEX missing;
--> ERROR 42704: index "missing" does not exist
DROP TABLE nowhere.b;
--> ERROR 3F000: schema "nowhere" does not exist
DROP TABLE a_v;
--> ERROR 42809: "a_v" is not a table
--> HINT: Use DROP INDEX to remove an index.
DROP INDEX a;
--> ERROR 42809: "a" is not an index
--> HINT: Use DROP TABLE to remove a table.
DROP INDEX a_pkey;
--> ERROR 2BP01: cannot drop index a_pkey because constraint a_pkey on table a requires it
--> HINT: You can drop constraint a_pkey on table a instead.
DROP TABLE pg_class;
--> ERROR 42501: permission denied: "pg_class" is a system catalog
DROP INDEX IF EXISTS missing, nowhere.a_v, a_v;
--> NOTICE 00000: index "missing" does not exist, skipping
--> NOTICE 00000: schema "nowhere" does not exist, skipping
--> DROP INDEX
INSERT INTO a VALUES (2, 1);
--> INSERT 0 1

-- TRUNCATE empties the indexes too, and can be rolled back.
BEGIN;
--> BEGIN
TRUNCATE a, b, a;
--> TRUNCATE TABLE
INSERT INTO a VALUES (1, 5);
--> INSERT 0 1
SAVEPOINT s;
--> SAVEPOINT
TRUNCATE a;
--> TRUNCATE TABLE
SELECT count(*) FROM a;
--> count
--> 0
--> SELECT 1
ROLLBACK TO s;
--> ROLLBACK
SELECT * FROM a WHERE id = 1;
--> id | v
--> 1 | 5
--> SELECT 1
ROLLBACK;
--> ROLLBACK
SELECT * FROM a ORDER BY id;
--> id | v
--> 1 | 1
--> 2 | 1
--> SELECT 2
TRUNCATE TABLE a RESTART IDENTITY CASCADE;
--> TRUNCATE TABLE
INSERT INTO a VALUES (1, 9);
--> INSERT 0 1
SELECT * FROM a;
--> id | v
--> 1 | 9
--> SELECT 1
TRUNCATE missing;
--> ERROR 42P01: relation "missing" does not exist
TRUNCATE a_pkey;
--> ERROR 42809: "a_pkey" is not a table
TRUNCATE pg_class;
--> ERROR 42501: permission denied: "pg_class" is a system catalog

-- A table takes its indexes with it.
DROP TABLE IF EXISTS a, missing, b, a CASCADE;
--> NOTICE 00000: table "missing" does not exist, skipping
--> DROP TABLE
SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace;
--> count
--> 0
--> SELECT 1
