SET work_mem = '1.5GB'; SHOW work_mem;
--> SET
--> work_mem
--> 1536MB
--> SHOW
SET statement_timeout TO 120000; SHOW statement_timeout;
--> SET
--> statement_timeout
--> 2min
--> SHOW
SET datestyle = dmy; SHOW datestyle;
--> SET
--> DateStyle
--> ISO, DMY
--> SHOW
SET TIME ZONE 'europe/paris'; SHOW TIME ZONE;
--> SET
--> TimeZone
--> Europe/Paris
--> SHOW
SET search_path = "My Schema", public, '$user'; SHOW search_path;
--> SET
--> search_path
--> "My Schema", public, "$user"
--> SHOW
SET NAMES 'utf-8'; SHOW client_encoding;
--> SET
--> client_encoding
--> UTF8
--> SHOW
SET synchronous_commit = false; SHOW synchronous_commit;
--> SET
--> synchronous_commit
--> off
--> SHOW
SET random_page_cost = 1.1; SHOW random_page_cost;
--> SET
--> random_page_cost
--> 1.1
--> SHOW
RESET ALL; SHOW work_mem; SHOW search_path;
--> RESET
--> work_mem
--> 4MB
--> SHOW
--> search_path
--> "$user", public
--> SHOW

SET work_mem = 1;
--> ERROR 22023: 1 kB is outside the valid range for parameter "work_mem" (64 kB .. 2147483647 kB)
SET work_mem = '1 parsec';
--> ERROR 22023: invalid value for parameter "work_mem": "1 parsec"
SET work_mem = 1, 2;
--> ERROR 22023: SET work_mem takes only one argument
SET enable_seqscan = maybe;
--> ERROR 22023: parameter "enable_seqscan" requires a Boolean value
SET port = 1;
--> ERROR 55P02: parameter "port" cannot be changed without restarting the server
SET max_wal_size = '1GB';
--> ERROR 55P02: parameter "max_wal_size" cannot be changed now
SET server_version = '19';
--> ERROR 55P02: parameter "server_version" cannot be changed
SET nonsense = 1;
--> ERROR 42704: unrecognized configuration parameter "nonsense"
SHOW app.unset;
--> ERROR 42704: unrecognized configuration parameter "app.unset"
RESET transaction_isolation;
--> ERROR 0A000: parameter "transaction_isolation" cannot be reset
SET ROLE nobody;
--> ERROR 22023: role "nobody" does not exist

-- Settings are transactional.
SET LOCAL app.x = 0;
--> WARNING 25P01: SET LOCAL can only be used in transaction blocks
--> SET
BEGIN; SET app.x = 1; SAVEPOINT s; SET app.x = 2; ROLLBACK TO s; SHOW app.x;
--> BEGIN
--> SET
--> SAVEPOINT
--> SET
--> ROLLBACK
--> app.x
--> 1
--> SHOW
SET LOCAL app.x = 3; SHOW app.x;
--> SET
--> app.x
--> 3
--> SHOW
COMMIT; SHOW app.x;
--> COMMIT
--> app.x
--> 1
--> SHOW
SET app.x = 4; SELECT 1 / 0;
--> SET
--> ERROR 22012: division by zero
SELECT current_setting('app.x');
--> current_setting
--> 1
--> SELECT 1

SET client_min_messages = error;
--> SET
COMMIT;
--> COMMIT
DISCARD ALL;
--> DISCARD ALL
SHOW app.x;
--> app.x
--> ""
--> SHOW
BEGIN; DISCARD ALL;
--> BEGIN
--> ERROR 25001: DISCARD ALL cannot run inside a transaction block
ROLLBACK;
--> ROLLBACK
