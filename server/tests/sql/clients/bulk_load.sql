-- Statements that fixture loaders and other servers' dumps bring along.
CREATE TABLE parent (id int PRIMARY KEY, body text STORAGE EXTERNAL COMPRESSION pglz);
--> CREATE TABLE
CREATE TABLE child (parent int REFERENCES parent ON DELETE CASCADE);
--> CREATE TABLE
ALTER TABLE ONLY parent REPLICA IDENTITY FULL;
--> ALTER TABLE
ALTER TABLE parent REPLICA IDENTITY USING INDEX parent_pkey, CLUSTER ON parent_pkey, SET WITHOUT OIDS;
--> ALTER TABLE
ALTER TABLE parent ALTER body SET STORAGE MAIN, SET TABLESPACE pg_default, DISABLE ROW LEVEL SECURITY;
--> ALTER TABLE
ALTER TABLE parent ALTER body SET STORAGE cellar;
--> ERROR 22023: invalid storage type "cellar"
ALTER TABLE parent ALTER absent SET STORAGE MAIN;
--> ERROR 42703: column "absent" of relation "parent" does not exist
ALTER TABLE parent CLUSTER ON absent;
--> ERROR 42704: index "absent" for table "parent" does not exist

SET session_replication_role = replica;
--> SET
INSERT INTO child VALUES (1);
--> INSERT 0 1
INSERT INTO parent VALUES (1);
--> INSERT 0 1
INSERT INTO parent VALUES (1);
--> ERROR 23505: duplicate key value violates unique constraint "parent_pkey"
--> DETAIL: Key (id)=(1) already exists.
DELETE FROM parent;
--> DELETE 1
RESET session_replication_role;
--> RESET
TABLE child;
--> parent
--> 1
--> SELECT 1
INSERT INTO child VALUES (1);
--> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
--> DETAIL: Key (parent)=(1) is not present in table "parent".
