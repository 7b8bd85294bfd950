-- A view reads and writes as its owner, unless it is security_invoker.
CREATE ROLE view_owner; CREATE ROLE view_user; CREATE SCHEMA closed; GRANT USAGE ON SCHEMA closed TO view_owner; GRANT CREATE ON SCHEMA public TO view_owner;
--> CREATE ROLE
--> CREATE ROLE
--> CREATE SCHEMA
--> GRANT
--> GRANT
CREATE TYPE closed.mood AS ENUM ('ok'); CREATE TABLE closed.t (id int PRIMARY KEY, v text, shown bool DEFAULT true, m closed.mood DEFAULT 'ok');
--> CREATE TYPE
--> CREATE TABLE
INSERT INTO closed.t VALUES (1, '1', true), (2, 'hidden', false); GRANT SELECT, INSERT ON closed.t TO view_owner;
--> INSERT 0 2
--> GRANT
SET ROLE view_owner;
--> SET
CREATE VIEW w AS SELECT id, v, v || '!' AS loud FROM closed.t WHERE shown; CREATE VIEW invoker WITH (security_invoker) AS SELECT id FROM closed.t;
--> CREATE VIEW
--> CREATE VIEW
CREATE VIEW over_invoker AS TABLE invoker; CREATE VIEW barrier WITH (security_barrier) AS SELECT id, v FROM closed.t WHERE shown::int * 2 + id * 0 > 1;
--> CREATE VIEW
--> CREATE VIEW
GRANT ALL ON w, invoker, over_invoker, barrier TO view_user;
--> GRANT
SET ROLE view_user;
--> SET
TABLE w;
--> id | v | loud
--> 1 | 1 | 1!
--> SELECT 1
TABLE invoker;
--> ERROR 42501: permission denied for table t
TABLE over_invoker;
--> ERROR 42501: permission denied for table t
INSERT INTO w VALUES (3, '3') RETURNING loud;
--> loud
--> 3!
--> INSERT 0 1
UPDATE w SET v = '4';
--> ERROR 42501: permission denied for table t
DELETE FROM w;
--> ERROR 42501: permission denied for table t
SELECT id FROM w FOR UPDATE;
--> ERROR 42501: permission denied for table t
SELECT viewname FROM pg_views WHERE schemaname = 'public' AND definition LIKE '%closed.t%' ORDER BY 1;
--> viewname
--> barrier
--> invoker
--> w
--> SELECT 3
SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = 'public' ORDER BY 1;
--> table_name | view_definition
--> barrier | NULL
--> invoker | NULL
--> over_invoker | NULL
--> w | NULL
--> SELECT 4
RESET ROLE; GRANT UPDATE (v) ON closed.t TO view_owner; GRANT SELECT ON closed.t TO view_user; SET ROLE view_user;
--> RESET
--> GRANT
--> GRANT
--> SET
TABLE over_invoker;
--> id
--> 1
--> 2
--> 3
--> SELECT 3
UPDATE w SET v = '4' WHERE id = 3;
--> UPDATE 1
UPDATE w SET id = 4;
--> ERROR 42501: permission denied for table t
SELECT id FROM w FOR UPDATE;
--> id
--> 1
--> 3
--> SELECT 2

-- A barrier keeps the user's conditions off the rows that it hides.
SELECT * FROM barrier WHERE v::int = 1;
--> id | v
--> 1 | 1
--> SELECT 1
UPDATE barrier SET v = '1' WHERE v::int = 1;
--> UPDATE 1
SELECT * FROM barrier WHERE id = 1 FOR UPDATE;
--> id | v
--> 1 | 1
--> SELECT 1

-- Columns of a view.
SET ROLE view_owner; REVOKE ALL ON w FROM view_user; GRANT SELECT (id, loud), UPDATE (v) ON w TO view_user; SET ROLE view_user;
--> SET
--> REVOKE
--> GRANT
--> SET
SELECT loud FROM w ORDER BY id;
--> loud
--> 1!
--> 4!
--> SELECT 2
SELECT v FROM w;
--> ERROR 42501: permission denied for view w
UPDATE w SET v = '5' WHERE loud = '4!';
--> UPDATE 1
UPDATE w SET v = v;
--> ERROR 42501: permission denied for view w
INSERT INTO w VALUES (5);
--> ERROR 42501: permission denied for view w
CREATE OR REPLACE VIEW w AS SELECT 1 AS id;
--> ERROR 42501: permission denied for schema public

-- The owner's rights are those of the moment.
RESET ROLE; REVOKE SELECT ON closed.t FROM view_owner;
--> RESET
--> REVOKE
SELECT id FROM w;
--> ERROR 42501: permission denied for table t
SET ROLE view_user;
--> SET
SELECT loud FROM w ORDER BY id;
--> ERROR 42501: permission denied for table t
UPDATE w SET v = '6';
--> UPDATE 2
RESET ROLE; ALTER VIEW w OWNER TO postgres; SET ROLE view_user;
--> RESET
--> ALTER VIEW
--> SET
SELECT loud FROM w ORDER BY id;
--> loud
--> 6!
--> 6!
--> SELECT 2
RESET ROLE; DROP OWNED BY view_owner, view_user; DROP ROLE view_owner, view_user;
--> RESET
--> DROP OWNED
--> DROP ROLE
