-- What drivers and dump scripts set and ask before their first real statement.
SET DateStyle = ISO; SET extra_float_digits TO 3; SET synchronize_seqscans TO off; SET row_security = off;
--> SET
--> SET
--> SET
--> SET
SET check_function_bodies = false; SET xmloption = content; SET default_table_access_method = heap;
--> SET
--> SET
--> SET
SELECT set_config(name, 'view, foreign-table', false) FROM pg_settings WHERE name = 'restrict_nonsystem_relation_kind';
--> set_config
--> view, foreign-table
--> SELECT 1
SELECT current_setting('max_index_keys') AS keys, current_setting('max_identifier_length') AS name, current_setting('max_function_args') AS args;
--> keys | name | args
--> 32 | 63 | 100
--> SELECT 1

SET IntervalStyle = iso_8601;
--> SET
SELECT interval '1 year 2 days 03:00:04.5';
--> interval
--> P1Y2DT3H4.5S
--> SELECT 1
SET bytea_output = escape;
--> SET
SELECT '\x00615c'::bytea;
--> bytea
--> \000a\\
--> SELECT 1

-- A pool cleans a connection before it lends it again.
SELECT pg_advisory_unlock_all(); CLOSE ALL; UNLISTEN *; RESET ALL;
--> pg_advisory_unlock_all
--> ""
--> SELECT 1
--> CLOSE CURSOR ALL
--> UNLISTEN
--> RESET
SELECT interval '1 year 2 days 03:00:04.5', '\x00615c'::bytea;
--> interval | bytea
--> 1 year 2 days 03:00:04.5 | \x00615c
--> SELECT 1

SET ROLE postgres;
--> SET
RESET ALL;
--> RESET
SHOW role;
--> role
--> postgres
--> SHOW
SET SESSION AUTHORIZATION postgres;
--> SET
SHOW role;
--> role
--> none
--> SHOW
BEGIN; SET LOCAL ROLE postgres; SHOW role; COMMIT; SHOW role;
--> BEGIN
--> SET
--> role
--> postgres
--> SHOW
--> COMMIT
--> role
--> none
--> SHOW
SET ROLE nobody_here;
--> ERROR 22023: role "nobody_here" does not exist
SET SESSION AUTHORIZATION nobody_here;
--> ERROR 22023: role "nobody_here" does not exist
SET ROLE postgres;
--> SET
DISCARD ALL;
--> DISCARD ALL
SELECT current_setting('role'), current_user, session_user, current_setting('is_superuser');
--> current_setting | current_user | session_user | current_setting
--> none | postgres | postgres | on
--> SELECT 1
