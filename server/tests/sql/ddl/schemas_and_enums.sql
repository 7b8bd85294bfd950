-- Schemas and enum types, and what depends on them.
CREATE SCHEMA app;
--> CREATE SCHEMA
CREATE SCHEMA app;
--> ERROR 42P06: schema "app" already exists
CREATE SCHEMA IF NOT EXISTS app;
--> NOTICE 42P06: schema "app" already exists, skipping
--> CREATE SCHEMA
CREATE SCHEMA pg_app;
--> ERROR 42939: unacceptable schema name "pg_app"
--> DETAIL: The prefix "pg_" is reserved for system schemas.
CREATE TYPE app.mood AS ENUM ('sad', 'fine');
--> CREATE TYPE
CREATE TYPE app.mood AS ENUM ();
--> ERROR 42710: type "mood" already exists
CREATE TABLE app.mood (a int);
--> ERROR 42710: type "mood" already exists
SET search_path = app;
--> SET
CREATE TABLE person (id serial PRIMARY KEY, now mood DEFAULT 'fine' CHECK (now <> 'sad'), past mood[]);
--> CREATE TABLE
CREATE INDEX ON person (now) WHERE now > 'sad'::mood;
--> CREATE INDEX
RESET search_path;
--> RESET
ALTER TYPE app.mood ADD VALUE 'glad';
--> ALTER TYPE
ALTER TYPE app.mood ADD VALUE 'meh' BEFORE 'fine';
--> ALTER TYPE
ALTER TYPE app.mood ADD VALUE 'meh';
--> ERROR 42710: enum label "meh" already exists
ALTER TYPE app.mood ADD VALUE IF NOT EXISTS 'meh';
--> NOTICE 42710: enum label "meh" already exists, skipping
--> ALTER TYPE
ALTER TYPE app.mood ADD VALUE 'odd' AFTER 'none';
--> ERROR 22023: "none" is not an existing enum label
INSERT INTO app.person (now, past) VALUES ('glad', '{sad,meh}'), (DEFAULT, NULL), ('meh', '{}');
--> INSERT 0 3

-- Defaults, checks and indexes follow each rename.
ALTER TYPE app.mood RENAME VALUE 'fine' TO 'well';
--> ALTER TYPE
ALTER TYPE app.mood RENAME VALUE 'sad' TO 'low';
--> ALTER TYPE
ALTER TYPE app.mood RENAME TO temper;
--> ALTER TYPE
ALTER SCHEMA app RENAME TO staff;
--> ALTER SCHEMA
ALTER TABLE staff.person RENAME now TO today;
--> ALTER TABLE
INSERT INTO staff.person DEFAULT VALUES;
--> INSERT 0 1
INSERT INTO staff.person (today) VALUES ('low');
--> ERROR 23514: new row for relation "person" violates check constraint "person_now_check"
--> DETAIL: Failing row contains (5, low, null).
SELECT * FROM staff.person ORDER BY today, id;
--> id | today | past
--> 3 | meh | {}
--> 2 | well | NULL
--> 4 | well | NULL
--> 1 | glad | {low,meh}
--> SELECT 4
ALTER TABLE staff.person SET SCHEMA public;
--> ALTER TABLE
ALTER TABLE person OWNER TO postgres;
--> ALTER TABLE
ALTER TABLE person OWNER TO nobody;
--> ERROR 42704: role "nobody" does not exist
ALTER SEQUENCE person_id_seq SET SCHEMA staff;
--> ERROR 0A000: cannot move an owned sequence into another schema
--> DETAIL: Sequence "person_id_seq" is linked to table "person".
INSERT INTO person DEFAULT VALUES RETURNING *;
--> id | today | past
--> 6 | well | NULL
--> INSERT 0 1
ALTER TABLE person ALTER past TYPE text[];
--> ALTER TABLE

DROP SCHEMA staff;
--> ERROR 2BP01: cannot drop schema staff because other objects depend on it
--> DETAIL: type staff.temper depends on schema staff
--> column today of table person depends on type staff.temper
DROP TYPE staff.temper;
--> ERROR 2BP01: cannot drop type staff.temper because other objects depend on it
--> DETAIL: column today of table person depends on type staff.temper
DROP SCHEMA staff CASCADE;
--> NOTICE 00000: drop cascades to 2 other objects
--> DETAIL: drop cascades to type staff.temper
--> drop cascades to column today of table person
--> DROP SCHEMA
SELECT * FROM person ORDER BY id;
--> id | past
--> 1 | {low,meh}
--> 2 | NULL
--> 3 | {}
--> 4 | NULL
--> 6 | NULL
--> SELECT 5
DROP TYPE IF EXISTS staff.temper, temper;
--> NOTICE 00000: schema "staff" does not exist, skipping
--> NOTICE 00000: type "temper" does not exist, skipping
--> DROP TYPE
DROP SCHEMA IF EXISTS staff;
--> NOTICE 00000: schema "staff" does not exist, skipping
--> DROP SCHEMA

-- A schema that is being created in cannot be dropped from under the new table.
CREATE SCHEMA busy;
--> CREATE SCHEMA
a: BEGIN; CREATE TABLE busy.t (a int);
--> BEGIN
--> CREATE TABLE
b: DROP SCHEMA busy;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: ERROR 2BP01: cannot drop schema busy because other objects depend on it
--> b: DETAIL: table busy.t depends on schema busy
DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE t (a int);
--> NOTICE 00000: drop cascades to table person
--> DROP SCHEMA
--> CREATE SCHEMA
--> CREATE TABLE
