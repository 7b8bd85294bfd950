-- Each kind of statement, tried by a role without the right.
\server max_prepared_transactions=2
CREATE ROLE no_rights; CREATE ROLE no_other; CREATE SCHEMA closed; CREATE TABLE closed.t (a int);
--> CREATE ROLE
--> CREATE ROLE
--> CREATE SCHEMA
--> CREATE TABLE
CREATE TABLE t (id int PRIMARY KEY, v text CHECK (v <> '')); CREATE INDEX i ON t (v); CREATE VIEW w AS TABLE t;
--> CREATE TABLE
--> CREATE INDEX
--> CREATE VIEW
CREATE SEQUENCE s; CREATE TYPE e AS ENUM ('a'); REVOKE USAGE ON TYPE e FROM PUBLIC;
--> CREATE SEQUENCE
--> CREATE TYPE
--> REVOKE
CREATE SCHEMA own AUTHORIZATION no_rights;
--> CREATE SCHEMA
CREATE DATABASE no_database;
--> CREATE DATABASE
SET SESSION AUTHORIZATION no_rights;
--> SET

-- Queries and writes.
SELECT * FROM t;
--> ERROR 42501: permission denied for table t
SELECT count(*) FROM t;
--> ERROR 42501: permission denied for table t
SELECT 1 WHERE EXISTS (TABLE t);
--> ERROR 42501: permission denied for table t
WITH q AS (TABLE t) TABLE q;
--> ERROR 42501: permission denied for table t
TABLE w;
--> ERROR 42501: permission denied for view w
TABLE s;
--> ERROR 42501: permission denied for sequence s
TABLE closed.t;
--> ERROR 42501: permission denied for schema closed
TABLE closed.missing;
--> ERROR 42501: permission denied for schema closed
SELECT 'closed.t'::regclass;
--> ERROR 42501: permission denied for schema closed
INSERT INTO t VALUES (1);
--> ERROR 42501: permission denied for table t
INSERT INTO t DEFAULT VALUES;
--> ERROR 42501: permission denied for table t
INSERT INTO w VALUES (1);
--> ERROR 42501: permission denied for view w
UPDATE t SET v = 'x';
--> ERROR 42501: permission denied for table t
DELETE FROM t;
--> ERROR 42501: permission denied for table t
WITH d AS (DELETE FROM t) SELECT 1;
--> ERROR 42501: permission denied for table t
EXPLAIN TABLE t;
--> ERROR 42501: permission denied for table t
EXPLAIN ANALYZE DELETE FROM t;
--> ERROR 42501: permission denied for table t
PREPARE p AS TABLE t;
--> PREPARE
EXECUTE p;
--> ERROR 42501: permission denied for table t
EXPLAIN EXECUTE p;
--> ERROR 42501: permission denied for table t
DECLARE c CURSOR WITH HOLD FOR TABLE t;
--> ERROR 42501: permission denied for table t
COPY t TO STDOUT;
--> ERROR 42501: permission denied for table t
COPY (TABLE t) TO STDOUT;
--> ERROR 42501: permission denied for table t
COPY t FROM STDIN;
\.
--> ERROR 42501: permission denied for table t
TRUNCATE t;
--> ERROR 42501: permission denied for table t
BEGIN; LOCK t IN ACCESS SHARE MODE;
--> BEGIN
--> ERROR 42501: permission denied for table t
ROLLBACK;
--> ROLLBACK
SELECT nextval('s');
--> nextval
--> ERROR 42501: permission denied for sequence s
SELECT currval('s');
--> currval
--> ERROR 42501: permission denied for sequence s
SELECT setval('s', 5);
--> setval
--> ERROR 42501: permission denied for sequence s
SELECT * FROM pg_get_sequence_data('s');
--> last_value | is_called
--> NULL | NULL
--> SELECT 1

-- Creating.
CREATE TABLE n (a int);
--> ERROR 42501: permission denied for schema public
CREATE TABLE n AS SELECT 1;
--> ERROR 42501: permission denied for schema public
SELECT 1 INTO n;
--> ERROR 42501: permission denied for schema public
CREATE VIEW n AS SELECT 1;
--> ERROR 42501: permission denied for schema public
CREATE SEQUENCE n;
--> ERROR 42501: permission denied for schema public
CREATE TYPE n AS ENUM ();
--> ERROR 42501: permission denied for schema public
CREATE TABLE pg_catalog.n (a int);
--> ERROR 42501: permission denied for schema pg_catalog
CREATE INDEX ON t (id);
--> ERROR 42501: must be owner of table t
\errors code
CREATE SCHEMA n;
--> ERROR 42501
\errors default
CREATE DATABASE no_such;
--> ERROR 42501: permission denied to create database
CREATE ROLE no_such;
--> ERROR 42501: permission denied to create role
--> DETAIL: Only roles with the CREATEROLE attribute may create roles.
CREATE TABLE own.n AS TABLE t;
--> ERROR 42501: permission denied for table t
CREATE TABLE own.n (LIKE t);
--> ERROR 42501: permission denied for table t
CREATE TABLE own.n (id int REFERENCES t);
--> ERROR 42501: permission denied for table t
CREATE TABLE own.n (a e);
--> ERROR 42501: permission denied for type e
CREATE VIEW own.n AS TABLE closed.t;
--> ERROR 42501: permission denied for schema closed
CREATE VIEW own.v AS TABLE t;
--> CREATE VIEW
TABLE own.v;
--> ERROR 42501: permission denied for table t
CREATE SEQUENCE own.q OWNED BY t.id;
--> ERROR 55000: sequence must have same owner as table it is linked to

-- Changing and dropping.
ALTER TABLE t ADD b int;
--> ERROR 42501: must be owner of table t
ALTER TABLE t RENAME TO u;
--> ERROR 42501: must be owner of table t
ALTER TABLE t OWNER TO no_rights;
--> ERROR 42501: must be owner of table t
ALTER TABLE t SET SCHEMA own;
--> ERROR 42501: must be owner of table t
ALTER TABLE t DROP CONSTRAINT t_v_check;
--> ERROR 42501: must be owner of table t
ALTER INDEX i RENAME TO j;
--> ERROR 42501: must be owner of index i
ALTER INDEX i SET (fillfactor = 50);
--> ERROR 42501: must be owner of index i
ALTER VIEW w RENAME TO x;
--> ERROR 42501: must be owner of view w
ALTER SEQUENCE s RESTART;
--> ERROR 42501: must be owner of sequence s
ALTER TYPE e ADD VALUE 'b';
--> ERROR 42501: must be owner of type e
ALTER SCHEMA closed RENAME TO opened;
--> ERROR 42501: must be owner of schema closed
ALTER SCHEMA closed OWNER TO no_rights;
--> ERROR 42501: must be owner of schema closed
\errors code
ALTER SCHEMA own RENAME TO mine;
--> ERROR 42501
\errors default
ALTER VIEW own.v SET SCHEMA public;
--> ERROR 42501: permission denied for schema public
ALTER VIEW own.v OWNER TO no_other;
--> ERROR 42501: must be able to SET ROLE "no_other"
ALTER DATABASE no_database RENAME TO no_name;
--> ERROR 42501: must be owner of database no_database
ALTER DATABASE no_database SET work_mem = '1MB';
--> ERROR 42501: must be owner of database no_database
ALTER DATABASE no_database CONNECTION LIMIT 0;
--> ERROR 42501: must be owner of database no_database
ALTER DATABASE no_database OWNER TO no_rights;
--> ERROR 42501: must be owner of database no_database
DROP TABLE t;
--> ERROR 42501: must be owner of table t
DROP INDEX i;
--> ERROR 42501: must be owner of index i
DROP INDEX CONCURRENTLY i;
--> ERROR 42501: must be owner of index i
DROP VIEW w;
--> ERROR 42501: must be owner of view w
DROP SEQUENCE s;
--> ERROR 42501: must be owner of sequence s
DROP TYPE e;
--> ERROR 42501: must be owner of type e
DROP SCHEMA closed CASCADE;
--> ERROR 42501: must be owner of schema closed
DROP DATABASE no_database;
--> ERROR 42501: must be owner of database no_database
DROP TABLE pg_class;
--> ERROR 42501: must be owner of table pg_class
COMMENT ON TABLE t IS 'x';
--> ERROR 42501: must be owner of table t
\errors code
COMMENT ON COLUMN t.v IS 'x';
--> ERROR 42501
COMMENT ON CONSTRAINT t_v_check ON t IS 'x';
--> ERROR 42501
\errors default
COMMENT ON TYPE e IS 'x';
--> ERROR 42501: must be owner of type e
COMMENT ON SCHEMA closed IS 'x';
--> ERROR 42501: must be owner of schema closed
COMMENT ON DATABASE no_database IS 'x';
--> ERROR 42501: must be owner of database no_database
COMMENT ON ROLE no_other IS 'x';
--> ERROR 42501: permission denied
--> DETAIL: The current user must have the CREATEROLE attribute.

-- Roles and privileges.
GRANT SELECT ON t TO no_rights;
--> ERROR 42501: permission denied for table t
GRANT SELECT (v) ON t TO no_rights;
--> ERROR 42501: permission denied for column "v" of relation "t"
REVOKE ALL ON t FROM PUBLIC;
--> ERROR 42501: permission denied for table t
GRANT USAGE ON SEQUENCE s TO no_rights;
--> ERROR 42501: permission denied for sequence s
GRANT USAGE ON TYPE e TO no_rights;
--> ERROR 42501: permission denied for type e
GRANT USAGE ON SCHEMA closed TO no_rights;
--> ERROR 42501: permission denied for schema closed
GRANT CREATE ON SCHEMA public TO no_rights;
--> WARNING 01007: no privileges were granted for "public"
--> GRANT
GRANT CREATE ON DATABASE no_database TO no_rights;
--> WARNING 01007: no privileges were granted for "no_database"
--> GRANT
GRANT SELECT ON ALL TABLES IN SCHEMA closed TO no_rights;
--> ERROR 42501: permission denied for schema closed
GRANT SELECT ON pg_authid TO no_rights;
--> ERROR 42501: permission denied for table pg_authid
GRANT no_other TO no_rights;
--> ERROR 42501: permission denied to grant role "no_other"
--> DETAIL: Only roles with the ADMIN option on role "no_other" may grant this role.
GRANT postgres TO no_rights;
--> ERROR 42501: permission denied to grant role "postgres"
--> DETAIL: Only roles with the SUPERUSER attribute may grant roles with the SUPERUSER attribute.
GRANT pg_read_all_data TO no_rights;
--> ERROR 42501: permission denied to grant role "pg_read_all_data"
--> DETAIL: Only roles with the ADMIN option on role "pg_read_all_data" may grant this role.
REVOKE no_other FROM no_rights;
--> ERROR 42501: permission denied to revoke role "no_other"
--> DETAIL: Only roles with the ADMIN option on role "no_other" may revoke this role.
ALTER GROUP no_other ADD USER no_rights;
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the ADMIN option on role "no_other" may add or drop members.
ALTER ROLE no_rights SUPERUSER;
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the SUPERUSER attribute may change the SUPERUSER attribute.
ALTER ROLE no_rights CREATEDB;
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "no_rights" may alter this role.
ALTER ROLE no_rights VALID UNTIL 'infinity';
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "no_rights" may alter this role.
ALTER ROLE no_other PASSWORD 'x';
--> ERROR 42501: permission denied to alter role
--> DETAIL: To change another role's password, the current user must have the CREATEROLE attribute and the ADMIN option on the role.
ALTER ROLE postgres PASSWORD 'x';
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the SUPERUSER attribute may alter roles with the SUPERUSER attribute.
ALTER ROLE no_other RENAME TO no_name;
--> ERROR 42501: permission denied to rename role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "no_other" may rename this role.
ALTER ROLE no_other SET work_mem = '1MB';
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "no_other" may alter this role.
ALTER ROLE ALL SET work_mem = '1MB';
--> ERROR 42501: permission denied to alter setting
--> DETAIL: Only roles with the SUPERUSER attribute may alter settings globally.
ALTER ROLE no_rights SET temp_file_limit = 5;
--> ERROR 42501: permission denied to set parameter "temp_file_limit"
DROP ROLE no_other;
--> ERROR 42501: permission denied to drop role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.
ALTER DEFAULT PRIVILEGES FOR ROLE no_other GRANT SELECT ON TABLES TO no_rights;
--> ERROR 42501: permission denied to change default privileges
DROP OWNED BY no_other;
--> ERROR 42501: permission denied to drop objects
--> DETAIL: Only roles with privileges of role "no_other" may drop objects owned by it.
REASSIGN OWNED BY no_other TO no_rights;
--> ERROR 42501: permission denied to reassign objects
--> DETAIL: Only roles with privileges of role "no_other" may reassign objects owned by it.
REASSIGN OWNED BY no_rights TO no_other;
--> ERROR 42501: permission denied to reassign objects
--> DETAIL: Only roles with privileges of role "no_other" may reassign objects to it.
SET ROLE no_other;
--> ERROR 42501: permission denied to set role "no_other"
SELECT set_config('role', 'postgres', false);
--> set_config
--> ERROR 42501: permission denied to set role "postgres"

-- The server.
VACUUM t;
--> WARNING 01000: permission denied to vacuum "t", skipping it
--> VACUUM
VACUUM FULL t;
--> WARNING 01000: permission denied to vacuum "t", skipping it
--> VACUUM
ANALYZE t;
--> WARNING 01000: permission denied to analyze "t", skipping it
--> ANALYZE
REINDEX TABLE t;
--> ERROR 42501: permission denied for table t
REINDEX INDEX i;
--> ERROR 42501: permission denied for index i
REINDEX SCHEMA public;
--> ERROR 42501: must be owner of schema public
CHECKPOINT;
--> ERROR 42501: permission denied to execute CHECKPOINT command
--> DETAIL: Only roles with privileges of the "pg_checkpoint" role may execute this command.
SET session_replication_role = replica;
--> ERROR 42501: permission denied to set parameter "session_replication_role"
SELECT set_config('deadlock_timeout', '1s', false);
--> set_config
--> ERROR 42501: permission denied to set parameter "deadlock_timeout"
TABLE pg_authid;
--> ERROR 42501: permission denied for table pg_authid
SELECT passwd FROM pg_shadow;
--> ERROR 42501: permission denied for view pg_shadow
SELECT rolpassword FROM pg_roles WHERE rolname = 'postgres';
--> rolpassword
--> ********
--> SELECT 1
SELECT pg_logical_emit_message(false, 'p', 'm') IS NOT NULL;
--> ?column?
--> t
--> SELECT 1
RESET SESSION AUTHORIZATION;
--> RESET
BEGIN; PREPARE TRANSACTION 'no_rights';
--> BEGIN
--> PREPARE TRANSACTION
SET ROLE no_rights;
--> SET
COMMIT PREPARED 'no_rights';
--> ERROR 42501: permission denied to finish prepared transaction
RESET ROLE;
--> RESET
ROLLBACK PREPARED 'no_rights';
--> ROLLBACK PREPARED
DROP DATABASE no_database;
--> DROP DATABASE
DROP SCHEMA own CASCADE; DROP ROLE no_rights, no_other;
--> NOTICE 00000: drop cascades to view own.v
--> DROP SCHEMA
--> DROP ROLE
