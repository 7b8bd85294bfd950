-- A session can list its own prepared statements and cursors.
PREPARE find(int, text) AS SELECT $1 + 1 AS next, $2 AS label;
--> PREPARE
SELECT name, statement, parameter_types, result_types, from_sql FROM pg_prepared_statements;
--> name | statement | parameter_types | result_types | from_sql
--> find | PREPARE find(int, text) AS SELECT $1 + 1 AS next, $2 AS label; | {integer,text} | {integer,text} | t
--> SELECT 1
other: SELECT count(*) FROM pg_prepared_statements;
--> count
--> 0
--> SELECT 1
DEALLOCATE find;
--> DEALLOCATE
SELECT count(*) FROM pg_prepared_statements;
--> count
--> 0
--> SELECT 1

BEGIN;
--> BEGIN
DECLARE kept SCROLL CURSOR WITH HOLD FOR SELECT 1;
--> DECLARE CURSOR
DECLARE passing BINARY NO SCROLL CURSOR FOR SELECT 2;
--> DECLARE CURSOR
SELECT name, statement, is_holdable, is_binary, is_scrollable FROM pg_cursors ORDER BY name;
--> name | statement | is_holdable | is_binary | is_scrollable
--> kept | DECLARE kept SCROLL CURSOR WITH HOLD FOR SELECT 1; | t | f | t
--> passing | DECLARE passing BINARY NO SCROLL CURSOR FOR SELECT 2; | f | t | f
--> SELECT 2
COMMIT;
--> COMMIT
SELECT name FROM pg_cursors;
--> name
--> kept
--> SELECT 1
