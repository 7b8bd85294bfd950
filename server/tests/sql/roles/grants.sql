-- Grant options, ownership and default privileges.
CREATE ROLE gr_own; CREATE ROLE gr_ann; CREATE ROLE gr_bob; CREATE ROLE "gr Cy"; CREATE SCHEMA s AUTHORIZATION gr_own; GRANT USAGE ON SCHEMA s TO PUBLIC; SET search_path = s;
--> CREATE ROLE
--> CREATE ROLE
--> CREATE ROLE
--> CREATE ROLE
--> CREATE SCHEMA
--> GRANT
--> SET
SET ROLE gr_own; CREATE TABLE t (id serial PRIMARY KEY); CREATE TYPE e AS ENUM ();
--> SET
--> CREATE TABLE
--> CREATE TYPE
CREATE TEMP VIEW lists AS SELECT relname, relowner::regrole, relacl FROM pg_class WHERE relnamespace = 's'::regnamespace ORDER BY 1; GRANT SELECT ON lists TO PUBLIC;
--> CREATE VIEW
--> GRANT
GRANT SELECT, UPDATE ON t TO gr_ann WITH GRANT OPTION;
--> GRANT
GRANT SELECT ON t TO PUBLIC WITH GRANT OPTION;
--> ERROR 0LP01: grant options can only be granted to roles
GRANT USAGE ON t TO gr_ann;
--> ERROR 0LP01: invalid privilege type USAGE for table
GRANT CONNECT ON t TO gr_ann;
--> ERROR 0LP01: invalid privilege type CONNECT for relation
GRANT fly ON t TO gr_ann;
--> ERROR 42601: unrecognized privilege type "fly"
GRANT SELECT ON t_pkey TO gr_ann;
--> ERROR 42809: "t_pkey" is an index
GRANT SELECT ON SEQUENCE t TO gr_ann;
--> ERROR 42809: "t" is not a sequence
GRANT SELECT ON t TO gr_nobody;
--> ERROR 42704: role "gr_nobody" does not exist
GRANT SELECT, INSERT ON t_id_seq TO gr_ann;
--> WARNING 0LP01: sequence "t_id_seq" only supports USAGE, SELECT, and UPDATE privileges
--> GRANT
GRANT SELECT ON SCHEMA s TO gr_ann;
--> ERROR 0LP01: invalid privilege type SELECT for schema
GRANT SELECT ON t TO gr_ann GRANTED BY gr_bob;
--> ERROR 0A000: grantor must be current user
SET ROLE gr_ann;
--> SET
GRANT SELECT, INSERT ON t TO gr_bob WITH GRANT OPTION;
--> WARNING 01007: not all privileges were granted for "t"
--> GRANT
GRANT DELETE ON t TO gr_bob;
--> WARNING 01007: no privileges were granted for "t"
--> GRANT
REVOKE DELETE ON t FROM gr_bob;
--> WARNING 01006: no privileges could be revoked for "t"
--> REVOKE
SET ROLE gr_bob;
--> SET
GRANT ALL ON t TO "gr Cy";
--> GRANT
GRANT SELECT ON t TO gr_ann WITH GRANT OPTION;
--> ERROR 0LP01: grant options cannot be granted back to your own grantor
TABLE lists;
--> relname | relowner | relacl
--> t | gr_own | {gr_own=arwdDxtm/gr_own,gr_ann=r*w*/gr_own,gr_bob=r*/gr_ann,"\"gr Cy\"=r/gr_bob"}
--> t_id_seq | gr_own | {gr_own=rwU/gr_own,gr_ann=r/gr_own}
--> t_pkey | gr_own | NULL
--> SELECT 3
SELECT has_table_privilege('t', 'SELECT WITH GRANT OPTION'), has_table_privilege('t', 'UPDATE'), has_table_privilege('gr Cy', 't', 'INSERT, SELECT'), has_table_privilege('public', 't', 'SELECT'), has_schema_privilege('s', 'CREATE'), has_type_privilege('e', 'USAGE'), has_sequence_privilege('gr_ann', 't_id_seq', 'SELECT'), has_database_privilege(current_database(), 'CREATE');
--> has_table_privilege | has_table_privilege | has_table_privilege | has_table_privilege | has_schema_privilege | has_type_privilege | has_sequence_privilege | has_database_privilege
--> t | f | t | f | f | t | t | f
--> SELECT 1
SELECT grantor, grantee, privilege_type, is_grantable FROM information_schema.table_privileges WHERE table_name = 't' ORDER BY 1, 2, 3;
--> grantor | grantee | privilege_type | is_grantable
--> gr_ann | gr_bob | SELECT | YES
--> gr_bob | gr Cy | SELECT | NO
--> SELECT 2
SELECT grantor::regrole, grantee::regrole, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE relname = 't' AND grantee <> relowner;
--> grantor | grantee | privilege_type | is_grantable
--> gr_own | gr_ann | SELECT | t
--> gr_own | gr_ann | UPDATE | t
--> gr_ann | gr_bob | SELECT | t
--> gr_bob | "gr Cy" | SELECT | f
--> SELECT 4
SET ROLE gr_own;
--> SET
REVOKE SELECT ON t FROM gr_ann;
--> ERROR 2BP01: dependent privileges exist
REVOKE GRANT OPTION FOR SELECT ON t FROM gr_ann CASCADE;
--> REVOKE
TABLE lists;
--> relname | relowner | relacl
--> t | gr_own | {gr_own=arwdDxtm/gr_own,gr_ann=rw*/gr_own}
--> t_id_seq | gr_own | {gr_own=rwU/gr_own,gr_ann=r/gr_own}
--> t_pkey | gr_own | NULL
--> SELECT 3

-- An owner can give up its own privileges, and take them back.
REVOKE ALL ON t FROM gr_own;
--> REVOKE
TABLE t;
--> ERROR 42501: permission denied for table t
GRANT ALL ON ALL TABLES IN SCHEMA s TO gr_own;
--> GRANT
TABLE t;
--> id
--> SELECT 0

-- A new owner takes the old one's place.
ALTER TABLE t OWNER TO gr_ann;
--> ERROR 42501: must be able to SET ROLE "gr_ann"
RESET ROLE; GRANT gr_ann TO gr_own; SET ROLE gr_own;
--> RESET
--> GRANT ROLE
--> SET
ALTER TABLE t OWNER TO gr_ann;
--> ERROR 42501: permission denied for schema s
GRANT CREATE ON SCHEMA s TO gr_ann;
--> GRANT
ALTER TABLE t OWNER TO gr_ann;
--> ALTER TABLE
ALTER TYPE e OWNER TO gr_ann;
--> ALTER TYPE
\errors code
ALTER SCHEMA s OWNER TO gr_ann;
--> ERROR 42501
\errors default
TABLE lists;
--> relname | relowner | relacl
--> t | gr_ann | {gr_ann=arw*dDxtm/gr_ann}
--> t_id_seq | gr_ann | {gr_ann=rwU/gr_ann}
--> t_pkey | gr_ann | NULL
--> SELECT 3
ALTER TABLE t ADD n serial;
--> ALTER TABLE
TABLE lists;
--> relname | relowner | relacl
--> t | gr_ann | {gr_ann=arw*dDxtm/gr_ann}
--> t_id_seq | gr_ann | {gr_ann=rwU/gr_ann}
--> t_n_seq | gr_ann | NULL
--> t_pkey | gr_ann | NULL
--> SELECT 4

ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO gr_bob;
--> ALTER DEFAULT PRIVILEGES
ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT INSERT ON TABLES TO gr_bob, PUBLIC;
--> ALTER DEFAULT PRIVILEGES
ALTER DEFAULT PRIVILEGES REVOKE USAGE ON TYPES FROM PUBLIC;
--> ALTER DEFAULT PRIVILEGES
ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT USAGE ON SEQUENCES TO gr_bob WITH GRANT OPTION;
--> ALTER DEFAULT PRIVILEGES
ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT USAGE ON SCHEMAS TO gr_bob;
--> ERROR 0LP01: cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS
SELECT defaclrole::regrole, defaclnamespace::regnamespace::text, defaclobjtype, defaclacl FROM pg_default_acl ORDER BY 2, 3;
--> defaclrole | defaclnamespace | defaclobjtype | defaclacl
--> gr_own | - | T | {gr_own=U/gr_own}
--> gr_own | - | r | {gr_own=arwdDxtm/gr_own,gr_bob=r/gr_own}
--> gr_own | s | S | {gr_bob=U*/gr_own}
--> gr_own | s | r | {=a/gr_own,gr_bob=a/gr_own}
--> SELECT 4
RESET ROLE;
--> RESET
DROP ROLE gr_bob;
--> ERROR 2BP01: role "gr_bob" cannot be dropped because some objects depend on it
--> DETAIL: privileges for default privileges on new relations belonging to role gr_own
--> privileges for default privileges on new relations belonging to role gr_own in schema s
--> privileges for default privileges on new sequences belonging to role gr_own in schema s
SET ROLE gr_own;
--> SET
CREATE TABLE u (id serial); CREATE TYPE f AS ENUM ();
--> CREATE TABLE
--> CREATE TYPE
TABLE lists;
--> relname | relowner | relacl
--> t | gr_ann | {gr_ann=arw*dDxtm/gr_ann}
--> t_id_seq | gr_ann | {gr_ann=rwU/gr_ann}
--> t_n_seq | gr_ann | NULL
--> t_pkey | gr_ann | NULL
--> u | gr_own | {=a/gr_own,gr_own=arwdDxtm/gr_own,gr_bob=ar/gr_own}
--> u_id_seq | gr_own | {gr_own=rwU/gr_own,gr_bob=U*/gr_own}
--> SELECT 6
SELECT typname, typacl FROM pg_type WHERE typname IN ('e', 'f') ORDER BY 1;
--> typname | typacl
--> e | NULL
--> f | {gr_own=U/gr_own}
--> SELECT 2
ALTER DEFAULT PRIVILEGES GRANT USAGE ON TYPES TO PUBLIC;
--> ALTER DEFAULT PRIVILEGES
SELECT count(*) FROM pg_default_acl;
--> count
--> 3
--> SELECT 1
RESET ROLE;
--> RESET
SELECT classid::regclass::text, deptype, count(*) FROM pg_shdepend WHERE refobjid = 'gr_bob'::regrole GROUP BY 1, 2 ORDER BY 1, 2;
--> classid | deptype | count
--> pg_class | a | 2
--> pg_default_acl | a | 3
--> SELECT 2
\errors code
DROP ROLE gr_ann;
--> ERROR 2BP01
\errors default
DROP OWNED BY gr_bob;
--> DROP OWNED
DROP ROLE gr_bob;
--> DROP ROLE
REASSIGN OWNED BY gr_ann TO "gr Cy";
--> REASSIGN OWNED
TABLE lists;
--> relname | relowner | relacl
--> t | "gr Cy" | {"\"gr Cy\"=arw*dDxtm/\"gr Cy\""}
--> t_id_seq | "gr Cy" | {"\"gr Cy\"=rwU/\"gr Cy\""}
--> t_n_seq | "gr Cy" | NULL
--> t_pkey | "gr Cy" | NULL
--> u | gr_own | {=a/gr_own,gr_own=arwdDxtm/gr_own}
--> u_id_seq | gr_own | {gr_own=rwU/gr_own}
--> SELECT 6
REASSIGN OWNED BY postgres TO gr_ann;
--> ERROR 2BP01: cannot reassign ownership of objects owned by role postgres because they are required by the database system
DROP OWNED BY postgres;
--> ERROR 2BP01: cannot drop objects owned by role postgres because they are required by the database system
SELECT nspname, nspowner::regrole, nspacl FROM pg_namespace WHERE nspname IN ('s', 'public') ORDER BY 1;
--> nspname | nspowner | nspacl
--> public | pg_database_owner | {pg_database_owner=UC/pg_database_owner,=U/pg_database_owner}
--> s | gr_own | {gr_own=UC/gr_own,=U/gr_own,gr_ann=C/gr_own}
--> SELECT 2

-- Databases.
ALTER ROLE gr_ann CREATEDB; SET ROLE gr_ann;
--> ALTER ROLE
--> SET
CREATE DATABASE gr_db OWNER gr_own;
--> ERROR 42501: must be able to SET ROLE "gr_own"
CREATE DATABASE gr_db TEMPLATE postgres;
--> ERROR 42501: permission denied to copy database "postgres"
CREATE DATABASE gr_db;
--> CREATE DATABASE
REVOKE ALL ON DATABASE gr_db FROM PUBLIC;
--> REVOKE
GRANT CONNECT ON DATABASE gr_db TO "gr Cy";
--> GRANT
SELECT datname, datdba::regrole, datacl FROM pg_database WHERE datname IN ('gr_db', 'template1') ORDER BY 1;
--> datname | datdba | datacl
--> gr_db | gr_ann | {gr_ann=CTc/gr_ann,"\"gr Cy\"=c/gr_ann"}
--> template1 | postgres | {=c/postgres,postgres=CTc/postgres}
--> SELECT 2
DROP DATABASE gr_db;
--> DROP DATABASE
RESET ROLE;
--> RESET
DROP OWNED BY gr_own;
--> ERROR 2BP01: cannot drop desired object(s) because other objects depend on them
--> DETAIL: table t depends on schema s
--> type e depends on schema s
DROP OWNED BY gr_own, gr_ann, "gr Cy";
--> DROP OWNED
DROP ROLE gr_own, gr_ann, "gr Cy";
--> DROP ROLE
