-- Set-up scripts grant on all functions, whether or not there are any.
CREATE ROLE function_caller;
--> CREATE ROLE
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO function_caller;
--> GRANT
REVOKE ALL ON ALL ROUTINES IN SCHEMA public FROM PUBLIC;
--> REVOKE
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON FUNCTIONS TO function_caller;
--> ALTER DEFAULT PRIVILEGES
ALTER DEFAULT PRIVILEGES IN SCHEMA public REVOKE EXECUTE ON ROUTINES FROM function_caller;
--> ALTER DEFAULT PRIVILEGES
GRANT ALL ON ALL PROCEDURES IN SCHEMA absent TO function_caller;
--> ERROR 3F000: schema "absent" does not exist
GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO absent;
--> ERROR 42704: role "absent" does not exist
GRANT SELECT ON ALL FUNCTIONS IN SCHEMA public TO function_caller;
--> ERROR 0LP01: invalid privilege type SELECT for function
CREATE TABLE t ();
--> CREATE TABLE
SELECT has_table_privilege('function_caller', 't', 'SELECT');
--> has_table_privilege
--> f
--> SELECT 1
DROP ROLE function_caller;
--> DROP ROLE
