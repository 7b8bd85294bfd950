CREATE TABLE t (id int PRIMARY KEY, v text);
--> CREATE TABLE
PREPARE add (int) AS INSERT INTO t VALUES ($1, $2); PREPARE get AS SELECT * FROM t WHERE id = $1;
--> PREPARE
--> PREPARE
PREPARE get AS SELECT 1;
--> ERROR 42P05: prepared statement "get" already exists
EXECUTE add(1 + 1, 'two'); EXECUTE get(2);
--> INSERT 0 1
--> id | v
--> 2 | two
--> SELECT 1
EXECUTE get;
--> ERROR 42601: wrong number of parameters for prepared statement "get"
--> DETAIL: Expected 1 parameters but got 0.
EXECUTE get(true);
--> ERROR 42804: parameter $1 of type boolean cannot be coerced to the expected type integer

-- A statement follows its table through a rollback and a change of search path.
BEGIN; DROP TABLE t; CREATE TABLE t (id int, v text); EXECUTE get(2); ROLLBACK;
--> BEGIN
--> DROP TABLE
--> CREATE TABLE
--> id | v
--> SELECT 0
--> ROLLBACK
EXECUTE get(2);
--> id | v
--> 2 | two
--> SELECT 1
SET search_path = nowhere; EXECUTE get(2);
--> SET
--> ERROR 42P01: relation "t" does not exist
DROP TABLE t; CREATE TABLE t (id int);
--> DROP TABLE
--> CREATE TABLE
EXECUTE get(2);
--> ERROR 0A000: cached plan must not change result type

DEALLOCATE get;
--> DEALLOCATE
DEALLOCATE get;
--> ERROR 26000: prepared statement "get" does not exist
DEALLOCATE ALL;
--> DEALLOCATE ALL
EXECUTE add(3, 'three');
--> ERROR 26000: prepared statement "add" does not exist
