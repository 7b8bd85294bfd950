-- A database's settings apply to the sessions that start afterwards.
ALTER DATABASE postgres SET search_path = app, public;
--> ALTER DATABASE
ALTER DATABASE postgres SET timezone = 'Asia/Tokyo';
--> ALTER DATABASE
ALTER DATABASE postgres SET lock_timeout = 'soon';
--> ERROR 22023: invalid value for parameter "lock_timeout": "soon"
SHOW search_path;
--> search_path
--> "$user", public
--> SHOW
second: SET timezone = 'UTC'; RESET timezone;
--> SET
--> RESET
second: SELECT current_setting('search_path') AS path, current_setting('timezone') AS zone;
--> path | zone
--> app, public | Asia/Tokyo
--> SELECT 1
ALTER DATABASE postgres RESET search_path;
--> ALTER DATABASE
third: SELECT current_setting('search_path') AS path, current_setting('timezone') AS zone;
--> path | zone
--> "$user", public | Asia/Tokyo
--> SELECT 1
ALTER DATABASE postgres RESET ALL;
--> ALTER DATABASE
ALTER DATABASE postgres SET statement_timeout = '90s';
--> ALTER DATABASE
\restart
SELECT current_setting('timezone') AS zone, current_setting('statement_timeout') AS timeout;
--> zone | timeout
--> UTC | 90s
--> SELECT 1
