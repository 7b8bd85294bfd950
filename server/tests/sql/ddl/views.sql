-- A view keeps its meaning through changes to what it reads.
CREATE TABLE t (id int PRIMARY KEY, name text, extra int);
--> CREATE TABLE
CREATE TABLE u (id int, note text);
--> CREATE TABLE
INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20); INSERT INTO u VALUES (1, 'x');
--> INSERT 0 2
--> INSERT 0 1
CREATE VIEW whole AS SELECT * FROM u;
--> CREATE VIEW
CREATE VIEW joined (k, n) AS SELECT id, name, note FROM t LEFT JOIN u USING (id);
--> CREATE VIEW
CREATE VIEW above AS SELECT count(*) AS total, max(n) AS last FROM joined;
--> CREATE VIEW
CREATE VIEW whole AS SELECT 1;
--> ERROR 42P07: relation "whole" already exists
CREATE VIEW bad (a, b) AS SELECT 1;
--> ERROR 42601: CREATE VIEW specifies more column names than columns
CREATE VIEW bad AS SELECT 1 AS a, 2 AS a;
--> ERROR 42701: column "a" specified more than once
ALTER TABLE u ADD name text;
--> ALTER TABLE
ALTER TABLE t RENAME name TO title;
--> ALTER TABLE
ALTER TABLE t RENAME id TO number;
--> ALTER TABLE
ALTER TABLE u RENAME TO remarks;
--> ALTER TABLE
ALTER VIEW joined RENAME n TO label;
--> ALTER VIEW
ALTER VIEW joined RENAME TO pairs;
--> ALTER VIEW
CREATE SCHEMA other; ALTER TABLE t SET SCHEMA other; CREATE TABLE t (a int);
--> CREATE SCHEMA
--> ALTER TABLE
--> CREATE TABLE
SELECT * FROM whole;
--> id | note
--> 1 | x
--> SELECT 1
SELECT * FROM pairs ORDER BY k;
--> k | label | note
--> 1 | a | x
--> 2 | b | NULL
--> SELECT 2
SET search_path = ''; SELECT * FROM public.above; RESET search_path;
--> SET
--> total | last
--> 2 | b
--> SELECT 1
--> RESET

CREATE OR REPLACE VIEW whole AS SELECT id FROM remarks;
--> ERROR 42P16: cannot drop columns from view
CREATE OR REPLACE VIEW whole AS SELECT id, name FROM remarks;
--> ERROR 42P16: cannot change name of view column "note" to "name"
CREATE OR REPLACE VIEW whole AS SELECT id::bigint, note FROM remarks;
--> ERROR 42P16: cannot change data type of view column "id" from integer to bigint
CREATE OR REPLACE VIEW whole AS SELECT id, note, 1 AS one FROM remarks;
--> CREATE VIEW
CREATE OR REPLACE VIEW remarks AS SELECT 1;
--> ERROR 42809: "remarks" is not a view
SELECT * FROM whole;
--> id | note | one
--> 1 | x | 1
--> SELECT 1

ALTER TABLE other.t DROP extra;
--> ALTER TABLE
ALTER TABLE other.t DROP title;
--> ERROR 2BP01: cannot drop column title of table other.t because other objects depend on it
--> DETAIL: view pairs depends on column title of table other.t
--> view above depends on view pairs
ALTER TABLE other.t ALTER title TYPE varchar(9);
--> ERROR 0A000: cannot alter type of a column used by a view or rule
--> DETAIL: rule _RETURN on view pairs depends on column "title"
DROP TABLE whole;
--> ERROR 42809: "whole" is not a table
TRUNCATE whole;
--> ERROR 42809: "whole" is not a table
CREATE INDEX ON whole (id);
--> ERROR 42809: cannot create index on relation "whole"
--> DETAIL: This operation is not supported for views.
ALTER TABLE whole ADD more int;
--> ERROR 42809: ALTER action ADD COLUMN cannot be performed on relation "whole"
--> DETAIL: This operation is not supported for views.
COPY whole TO STDOUT;
--> ERROR 42809: cannot copy from view "whole"
DROP VIEW pairs;
--> ERROR 2BP01: cannot drop view pairs because other objects depend on it
--> DETAIL: view above depends on view pairs
DROP TABLE other.t CASCADE;
--> NOTICE 00000: drop cascades to 2 other objects
--> DETAIL: drop cascades to view pairs
--> drop cascades to view above
--> DROP TABLE
DROP VIEW IF EXISTS pairs, whole;
--> NOTICE 00000: view "pairs" does not exist, skipping
--> DROP VIEW

CREATE TEMP TABLE scratch AS SELECT 1 AS a;
--> SELECT 1
CREATE VIEW fleeting AS SELECT a FROM scratch;
--> NOTICE 00000: view "fleeting" will be a temporary view
--> CREATE VIEW
SELECT * FROM fleeting;
--> a
--> 1
--> SELECT 1
b: SELECT * FROM fleeting;
--> ERROR 42P01: relation "fleeting" does not exist

-- A reader that waits for a rename finds the new name.
CREATE VIEW notes AS SELECT note FROM remarks;
--> CREATE VIEW
a: BEGIN; LOCK remarks;
--> BEGIN
--> LOCK TABLE
b: SELECT * FROM notes;
--> (waits)
a: ALTER TABLE remarks RENAME TO u; COMMIT;
--> ALTER TABLE
--> COMMIT
--> b: note
--> b: x
--> b: SELECT 1

CREATE SEQUENCE s; CREATE VIEW state AS SELECT last_value FROM s; ALTER SEQUENCE s RENAME TO counter;
--> CREATE SEQUENCE
--> CREATE VIEW
--> ALTER SEQUENCE
SELECT * FROM state;
--> last_value
--> 1
--> SELECT 1
