-- Roles, their attributes and their members.
CREATE USER mem_boss CREATEROLE CONNECTION LIMIT 3 VALID UNTIL '2040-01-01 00:00+00' PASSWORD 'x';
--> CREATE ROLE
CREATE GROUP mem_staff;
--> CREATE ROLE
CREATE ROLE mem_ann NOINHERIT IN ROLE mem_staff;
--> CREATE ROLE
CREATE ROLE mem_top ROLE mem_staff ADMIN mem_boss;
--> CREATE ROLE
CREATE ROLE mem_ann;
--> ERROR 42710: role "mem_ann" already exists
CREATE ROLE pg_mem;
--> ERROR 42939: role name "pg_mem" is reserved
--> DETAIL: Role names starting with "pg_" are reserved.
CREATE ROLE mem_bad CONNECTION LIMIT -2;
--> ERROR 22023: invalid connection limit: -2
CREATE ROLE mem_bad VALID UNTIL 'soon';
--> ERROR 22007: invalid input syntax for type timestamp with time zone: "soon"
ALTER ROLE mem_ann PASSWORD '';
--> NOTICE 00000: empty string is not a valid password, clearing password
--> ALTER ROLE
ALTER ROLE pg_monitor LOGIN;
--> ERROR 42939: role name "pg_monitor" is reserved
--> DETAIL: Cannot alter reserved roles.
ALTER ROLE postgres NOSUPERUSER;
--> ERROR 0A000: permission denied to alter role
--> DETAIL: The bootstrap superuser must have the SUPERUSER attribute.
ALTER ROLE mem_missing LOGIN;
--> ERROR 42704: role "mem_missing" does not exist
DROP ROLE postgres;
--> ERROR 55006: current user cannot be dropped
DROP ROLE pg_monitor;
--> ERROR 2BP01: cannot drop role pg_monitor because it is required by the database system
DROP ROLE mem_missing;
--> ERROR 42704: role "mem_missing" does not exist
DROP ROLE IF EXISTS mem_missing;
--> NOTICE 00000: role "mem_missing" does not exist, skipping
--> DROP ROLE
ALTER ROLE postgres RENAME TO mem_x;
--> ERROR 0A000: session user cannot be renamed
ALTER ROLE mem_ann RENAME TO mem_top;
--> ERROR 42710: role "mem_top" already exists
SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolconnlimit, rolvaliduntil = '2040-01-01 00:00+00', left(rolpassword, 19) FROM pg_authid WHERE rolname LIKE 'mem\_%' ORDER BY 1;
--> rolname | rolsuper | rolinherit | rolcreaterole | rolcreatedb | rolcanlogin | rolconnlimit | ?column? | left
--> mem_ann | f | f | f | f | f | -1 | NULL | NULL
--> mem_boss | f | t | t | f | t | 3 | t | SCRAM-SHA-256$4096:
--> mem_staff | f | t | f | f | f | -1 | NULL | NULL
--> mem_top | f | t | f | f | f | -1 | NULL | NULL
--> SELECT 4
CREATE VIEW grants AS SELECT roleid::regrole::text AS role, member::regrole::text, grantor::regrole, admin_option, inherit_option, set_option FROM pg_auth_members WHERE member::regrole::text LIKE 'mem\_%' ORDER BY 1, 2, grantor::regrole::text;
--> CREATE VIEW
TABLE grants;
--> role | member | grantor | admin_option | inherit_option | set_option
--> mem_staff | mem_ann | postgres | f | f | t
--> mem_top | mem_boss | postgres | t | t | t
--> mem_top | mem_staff | postgres | f | t | t
--> SELECT 3
GRANT mem_ann TO mem_top;
--> ERROR 0LP01: role "mem_ann" is a member of role "mem_top"
GRANT mem_ann TO mem_ann;
--> ERROR 0LP01: role "mem_ann" is a member of role "mem_ann"
GRANT mem_staff TO mem_ann;
--> NOTICE 00000: role "mem_ann" has already been granted membership in role "mem_staff" by role "postgres"
--> GRANT ROLE
GRANT mem_staff TO PUBLIC;
--> ERROR 42704: role "public" does not exist
GRANT pg_database_owner TO mem_ann;
--> ERROR 0A000: role "pg_database_owner" cannot have explicit members
GRANT mem_ann TO pg_database_owner;
--> ERROR 0A000: role "pg_database_owner" cannot be a member of any role
REVOKE mem_top FROM mem_ann;
--> WARNING 01000: role "mem_ann" has not been granted membership in role "mem_top" by role "postgres"
--> REVOKE ROLE
SELECT pg_has_role('mem_ann', 'mem_top', 'MEMBER'), pg_has_role('mem_ann', 'mem_top', 'USAGE'), pg_has_role('mem_ann', 'mem_top', 'SET'), pg_has_role('mem_boss', 'mem_top', 'MEMBER WITH ADMIN OPTION'), pg_has_role('mem_top', 'mem_ann', 'MEMBER');
--> pg_has_role | pg_has_role | pg_has_role | pg_has_role | pg_has_role
--> t | f | t | t | f
--> SELECT 1
CREATE TABLE t (); GRANT SELECT ON t TO mem_top;
--> CREATE TABLE
--> GRANT
a: SET SESSION AUTHORIZATION mem_ann;
--> SET
a: SELECT count(*) FROM t;
--> ERROR 42501: permission denied for table t
a: SET ROLE mem_top;
--> SET
a: SELECT current_user, session_user, count(*) FROM t;
--> current_user | session_user | count
--> mem_top | mem_ann | 0
--> SELECT 1
a: SET ROLE mem_boss;
--> ERROR 42501: permission denied to set role "mem_boss"
a: RESET ROLE;
--> RESET
a: ALTER ROLE mem_ann PASSWORD 'own';
--> ALTER ROLE
a: ALTER ROLE CURRENT_USER SET work_mem = '2MB';
--> ALTER ROLE
GRANT mem_staff TO mem_ann WITH INHERIT TRUE, SET FALSE;
--> GRANT ROLE
a: SELECT count(*) FROM t;
--> count
--> 0
--> SELECT 1
a: SET ROLE mem_top;
--> ERROR 42501: permission denied to set role "mem_top"
a: SELECT * FROM information_schema.enabled_roles ORDER BY 1;
--> role_name
--> mem_ann
--> mem_staff
--> mem_top
--> SELECT 3
a: SELECT * FROM information_schema.applicable_roles ORDER BY 1, 2;
--> grantee | role_name | is_grantable
--> mem_ann | mem_staff | NO
--> mem_staff | mem_top | NO
--> SELECT 2
ALTER ROLE mem_ann SET deadlock_timeout = '2s';
--> ALTER ROLE
a: ALTER ROLE mem_ann RESET ALL;
--> ALTER ROLE
SELECT rolconfig FROM pg_roles WHERE rolname = 'mem_ann';
--> rolconfig
--> {deadlock_timeout=2s}
--> SELECT 1

-- CREATEROLE manages the roles that it makes, and hands out only what it has.
b: SET SESSION AUTHORIZATION mem_boss;
--> SET
b: CREATE ROLE mem_new LOGIN;
--> CREATE ROLE
b: CREATE ROLE mem_bad SUPERUSER;
--> ERROR 42501: permission denied to create role
--> DETAIL: Only roles with the SUPERUSER attribute may create roles with the SUPERUSER attribute.
b: CREATE ROLE mem_bad CREATEDB;
--> ERROR 42501: permission denied to create role
--> DETAIL: Only roles with the CREATEDB attribute may create roles with the CREATEDB attribute.
b: CREATE ROLE mem_bad IN ROLE pg_read_all_data;
--> ERROR 42501: permission denied to grant role "pg_read_all_data"
--> DETAIL: Only roles with the ADMIN option on role "pg_read_all_data" may grant this role.
b: CREATE ROLE mem_bad IN ROLE postgres;
--> ERROR 42501: permission denied to grant role "postgres"
--> DETAIL: Only roles with the SUPERUSER attribute may grant roles with the SUPERUSER attribute.
b: ALTER ROLE mem_new CREATEROLE PASSWORD 'y';
--> ALTER ROLE
b: ALTER ROLE mem_new CREATEDB;
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the CREATEDB attribute may change the CREATEDB attribute.
b: ALTER ROLE mem_ann LOGIN;
--> ERROR 42501: permission denied to alter role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "mem_ann" may alter this role.
b: DROP ROLE mem_ann;
--> ERROR 42501: permission denied to drop role
--> DETAIL: Only roles with the CREATEROLE attribute and the ADMIN option on role "mem_ann" may drop this role.
b: DROP ROLE mem_boss;
--> ERROR 55006: current user cannot be dropped
b: SET ROLE mem_new;
--> ERROR 42501: permission denied to set role "mem_new"
b: COMMENT ON ROLE mem_new IS 'new';
--> COMMENT
b: COMMENT ON ROLE mem_ann IS 'x';
--> ERROR 42501: permission denied
--> DETAIL: The current user must have the ADMIN option on role "mem_ann".
b: GRANT mem_top TO mem_new WITH ADMIN OPTION;
--> GRANT ROLE
b: GRANT mem_top TO mem_ann GRANTED BY postgres;
--> ERROR 42501: permission denied to grant privileges as role "postgres"
--> DETAIL: Only roles with privileges of role "postgres" may grant privileges as this role.
b: REVOKE mem_top FROM mem_staff;
--> WARNING 01000: role "mem_staff" has not been granted membership in role "mem_top" by role "mem_boss"
--> REVOKE ROLE
GRANT mem_top TO mem_ann GRANTED BY mem_new;
--> GRANT ROLE
GRANT mem_top TO mem_ann GRANTED BY mem_staff;
--> ERROR 42501: permission denied to grant privileges as role "mem_staff"
--> DETAIL: The grantor must have the ADMIN option on role "mem_top".
GRANT mem_top TO mem_boss WITH ADMIN OPTION GRANTED BY mem_new;
--> ERROR 0LP01: ADMIN option cannot be granted back to your own grantor
TABLE grants;
--> role | member | grantor | admin_option | inherit_option | set_option
--> mem_new | mem_boss | postgres | t | f | f
--> mem_staff | mem_ann | postgres | f | t | f
--> mem_top | mem_ann | mem_new | f | f | t
--> mem_top | mem_boss | postgres | t | t | t
--> mem_top | mem_new | mem_boss | t | t | t
--> mem_top | mem_staff | postgres | f | t | t
--> SELECT 6
DROP ROLE mem_boss;
--> ERROR 2BP01: role "mem_boss" cannot be dropped because some objects depend on it
--> DETAIL: privileges for membership of role mem_new in role mem_top
REVOKE mem_top FROM mem_boss;
--> ERROR 2BP01: dependent privileges exist
REVOKE ADMIN OPTION FOR mem_top FROM mem_boss CASCADE;
--> REVOKE ROLE
TABLE grants;
--> role | member | grantor | admin_option | inherit_option | set_option
--> mem_new | mem_boss | postgres | t | f | f
--> mem_staff | mem_ann | postgres | f | t | f
--> mem_top | mem_boss | postgres | f | t | t
--> mem_top | mem_staff | postgres | f | t | t
--> SELECT 4
b: ALTER ROLE mem_new RENAME TO mem_old;
--> ALTER ROLE
b: DROP ROLE mem_old;
--> DROP ROLE
ALTER GROUP mem_staff DROP USER mem_ann;
--> ALTER ROLE
ALTER GROUP mem_staff ADD USER mem_boss;
--> ALTER ROLE
TABLE grants;
--> role | member | grantor | admin_option | inherit_option | set_option
--> mem_staff | mem_boss | postgres | f | t | t
--> mem_top | mem_boss | postgres | f | t | t
--> mem_top | mem_staff | postgres | f | t | t
--> SELECT 3
BEGIN; CREATE ROLE mem_brief; GRANT mem_brief TO mem_ann; ROLLBACK;
--> BEGIN
--> CREATE ROLE
--> GRANT ROLE
--> ROLLBACK
SELECT to_regrole('mem_brief');
--> to_regrole
--> NULL
--> SELECT 1

-- The predefined roles.
CREATE SCHEMA closed; CREATE TABLE closed.t (a int UNIQUE); GRANT pg_read_all_data, pg_checkpoint TO mem_ann; GRANT pg_write_all_data, pg_maintain TO mem_boss; GRANT pg_read_all_data TO mem_ann WITH INHERIT TRUE;
--> CREATE SCHEMA
--> CREATE TABLE
--> GRANT ROLE
--> GRANT ROLE
--> GRANT ROLE
a: TABLE closed.t;
--> a
--> SELECT 0
a: INSERT INTO closed.t VALUES (1);
--> ERROR 42501: permission denied for table t
a: CHECKPOINT;
--> ERROR 42501: permission denied to execute CHECKPOINT command
--> DETAIL: Only roles with privileges of the "pg_checkpoint" role may execute this command.
b: INSERT INTO closed.t VALUES (1);
--> INSERT 0 1
b: TABLE closed.t;
--> ERROR 42501: permission denied for table t
b: TRUNCATE closed.t;
--> ERROR 42501: permission denied for table t
b: VACUUM closed.t;
--> VACUUM
b: REINDEX TABLE closed.t;
--> REINDEX
DROP OWNED BY mem_top; DROP ROLE mem_top, mem_staff, mem_ann, mem_boss;
--> DROP OWNED
--> DROP ROLE
