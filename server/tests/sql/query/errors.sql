-- What the binder refuses, and where it points.
\errors full
CREATE TABLE t (id int PRIMARY KEY, name text, amount int);
--> CREATE TABLE
CREATE TABLE u (id int, other text);
--> CREATE TABLE

-- Names.
SELECT * FROM nowhere;
--> ERROR 42P01: relation "nowhere" does not exist
--> POSITION: 15
SELECT nmae FROM t;
--> ERROR 42703: column "nmae" does not exist
--> HINT: Perhaps you meant to reference the column "t.name".
--> POSITION: 8
SELECT t.amuont FROM t;
--> ERROR 42703: column t.amuont does not exist
--> HINT: Perhaps you meant to reference the column "t.amount".
--> POSITION: 8
SELECT x.id FROM t;
--> ERROR 42P01: missing FROM-clause entry for table "x"
--> POSITION: 8
SELECT t.id FROM t AS renamed;
--> ERROR 42P01: invalid reference to FROM-clause entry for table "t"
--> HINT: Perhaps you meant to reference the table alias "renamed".
--> POSITION: 8
SELECT id FROM t, u;
--> ERROR 42702: column reference "id" is ambiguous
--> POSITION: 8
SELECT 1 FROM t, t;
--> ERROR 42712: table name "t" specified more than once
SELECT *;
--> ERROR 42601: SELECT * with no tables specified is not valid
--> POSITION: 8
SELECT 1 FROM t, (SELECT t.id) s;
--> ERROR 42P01: invalid reference to FROM-clause entry for table "t"
--> DETAIL: There is an entry for table "t", but it cannot be referenced from this part of the query.
--> HINT: To reference that table, you must mark this subquery with LATERAL.
--> POSITION: 26
SELECT 1 FROM t, (SELECT name) s;
--> ERROR 42703: column "name" does not exist
--> DETAIL: There is a column named "name" in table "t", but it cannot be referenced from this part of the query.
--> HINT: To reference that column, you must mark this subquery with LATERAL.
--> POSITION: 26
SELECT 1 FROM t RIGHT JOIN LATERAL (SELECT t.id) s ON true;
--> ERROR 42P10: invalid reference to FROM-clause entry for table "t"
--> DETAIL: The combining JOIN type must be INNER or LEFT for a LATERAL reference.
--> POSITION: 44
SELECT 1 FROM t, u JOIN u AS w ON t.id = w.id;
--> ERROR 42P01: invalid reference to FROM-clause entry for table "t"
--> DETAIL: There is an entry for table "t", but it cannot be referenced from this part of the query.
--> POSITION: 35
SELECT t.id FROM (t JOIN u USING (id)) j;
--> ERROR 42P01: invalid reference to FROM-clause entry for table "t"
--> DETAIL: There is an entry for table "t", but it cannot be referenced from this part of the query.
--> POSITION: 8
SELECT 1 FROM t JOIN u USING (name);
--> ERROR 42703: column "name" specified in USING clause does not exist in right table
SELECT 1 FROM t AS x (a, b, c, d);
--> ERROR 42P10: table "x" has 3 columns available but 4 columns specified
SELECT $1;
--> ERROR 42P02: there is no parameter $1
--> POSITION: 8

-- Types.
SELECT 1 + name FROM t;
--> ERROR 42883: operator does not exist: integer + text
--> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
--> POSITION: 10
SELECT nothing(1, 'a');
--> ERROR 42883: function nothing(integer, unknown) does not exist
--> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
--> POSITION: 8
SELECT 1 FROM t WHERE id + 1;
--> ERROR 42804: argument of WHERE must be type boolean, not type integer
--> POSITION: 23
SELECT 1 FROM t WHERE id = 'x';
--> ERROR 22P02: invalid input syntax for type integer: "x"
--> POSITION: 28
SELECT NOT 1;
--> ERROR 42804: argument of NOT must be type boolean, not type integer
--> POSITION: 12
SELECT CASE WHEN true THEN 1 ELSE name END FROM t;
--> ERROR 42804: CASE types text and integer cannot be matched
--> POSITION: 28
SELECT coalesce(1, 'x');
--> ERROR 22P02: invalid input syntax for type integer: "x"
--> POSITION: 20
SELECT true::date;
--> ERROR 42846: cannot cast type boolean to date
--> POSITION: 12
SELECT 1::nothing;
--> ERROR 42704: type "nothing" does not exist
--> POSITION: 11
SELECT ARRAY[];
--> ERROR 42P18: cannot determine type of empty array
--> HINT: Explicitly cast to the desired type, for example ARRAY[]::integer[].
--> POSITION: 8
SELECT id[1] FROM t;
--> ERROR 42804: cannot subscript type integer because it does not support subscripting
--> POSITION: 8
SELECT 1 = ANY (2);
--> ERROR 42809: op ANY/ALL (array) requires array on right side
--> POSITION: 10
SELECT (1, 2) = (1, 2, 3);
--> ERROR 42601: unequal number of entries in row expressions
--> POSITION: 15
VALUES (1), (1, 2);
--> ERROR 42601: VALUES lists must all be the same length
--> POSITION: 14
VALUES (1), (true);
--> ERROR 42804: VALUES types integer and boolean cannot be matched
--> POSITION: 14
SELECT 1 LIMIT 'x'::text;
--> ERROR 42804: argument of LIMIT must be type bigint, not type text
--> POSITION: 16
SELECT 1 LIMIT -1;
--> ?column?
--> ERROR 2201W: LIMIT must not be negative
SELECT 1 OFFSET -1;
--> ?column?
--> ERROR 2201X: OFFSET must not be negative
SELECT 1 FROM t LIMIT id;
--> ERROR 42P10: argument of LIMIT must not contain variables
--> POSITION: 23

-- Grouping and sorting.
SELECT name, count(*) FROM t;
--> ERROR 42803: column "t.name" must appear in the GROUP BY clause or be used in an aggregate function
--> POSITION: 8
SELECT amount + 2 FROM t GROUP BY amount + 1;
--> ERROR 42803: column "t.amount" must appear in the GROUP BY clause or be used in an aggregate function
--> POSITION: 8
SELECT (SELECT t.name) FROM t GROUP BY amount;
--> ERROR 42803: subquery uses ungrouped column "t.name" from outer query
--> POSITION: 16
SELECT 1 FROM t WHERE count(*) > 0;
--> ERROR 42803: aggregate functions are not allowed in WHERE
--> POSITION: 23
SELECT count(*) FROM t GROUP BY 1;
--> ERROR 42803: aggregate functions are not allowed in GROUP BY
--> POSITION: 8
SELECT sum(count(*)) FROM t;
--> ERROR 42803: aggregate function calls cannot be nested
--> POSITION: 12
SELECT count() FROM t;
--> ERROR 42809: count(*) must be used to call a parameterless aggregate function
--> POSITION: 8
SELECT abs(DISTINCT id) FROM t;
--> ERROR 42809: DISTINCT specified, but abs is not an aggregate function
--> POSITION: 8
SELECT id FROM t ORDER BY 2;
--> ERROR 42P10: ORDER BY position 2 is not in select list
--> POSITION: 27
SELECT id FROM t ORDER BY 'a';
--> ERROR 42601: non-integer constant in ORDER BY
--> POSITION: 27
SELECT id AS x, amount AS x FROM t ORDER BY x;
--> ERROR 42702: ORDER BY "x" is ambiguous
--> POSITION: 45
SELECT DISTINCT name FROM t ORDER BY id;
--> ERROR 42P10: for SELECT DISTINCT, ORDER BY expressions must appear in select list
--> POSITION: 38
SELECT DISTINCT ON (name) id FROM t ORDER BY id;
--> ERROR 42P10: SELECT DISTINCT ON expressions must match initial ORDER BY expressions
--> POSITION: 21
SELECT xmin FROM t ORDER BY xmin;
--> ERROR 42883: could not identify an ordering operator for type xid
--> HINT: Use an explicit ordering operator or modify the query.
--> POSITION: 29

-- Subqueries and sets.
SELECT (SELECT 1, 2);
--> ERROR 42601: subquery must return only one column
--> POSITION: 8
SELECT 1 IN (SELECT 1, 2);
--> ERROR 42601: subquery has too many columns
--> POSITION: 10
SELECT (SELECT generate_series(1, 2));
--> generate_series
--> ERROR 21000: more than one row returned by a subquery used as an expression
SELECT 1 WHERE generate_series(1, 2) = 1;
--> ERROR 0A000: set-returning functions are not allowed in WHERE
--> POSITION: 16
SELECT CASE WHEN true THEN generate_series(1, 2) END;
--> ERROR 0A000: set-returning functions are not allowed in CASE
--> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
--> POSITION: 28
SELECT sum(generate_series(1, 2));
--> ERROR 0A000: aggregate function calls cannot contain set-returning function calls
--> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
--> POSITION: 12

-- Writes and locks.
INSERT INTO t VALUES (1, 'a', 2, 3);
--> ERROR 42601: INSERT has more expressions than target columns
--> POSITION: 34
INSERT INTO t (id, name) VALUES (1);
--> ERROR 42601: INSERT has more target columns than expressions
--> POSITION: 20
INSERT INTO t (id, id) VALUES (1, 1);
--> ERROR 42701: column "id" specified more than once
--> POSITION: 20
INSERT INTO t (nothing) VALUES (1);
--> ERROR 42703: column "nothing" of relation "t" does not exist
--> POSITION: 16
INSERT INTO t VALUES (true);
--> ERROR 42804: column "id" is of type integer but expression is of type boolean
--> HINT: You will need to rewrite or cast the expression.
--> POSITION: 23
INSERT INTO t (id) SELECT other FROM u;
--> ERROR 42804: column "id" is of type integer but expression is of type text
--> HINT: You will need to rewrite or cast the expression.
--> POSITION: 27
INSERT INTO t VALUES (id);
--> ERROR 42703: column "id" does not exist
--> DETAIL: There is a column named "id" in table "t", but it cannot be referenced from this part of the query.
--> POSITION: 23
UPDATE t SET id = 1, id = 2;
--> ERROR 42601: multiple assignments to same column "id"
UPDATE t SET amount = name;
--> ERROR 42804: column "amount" is of type integer but expression is of type text
--> HINT: You will need to rewrite or cast the expression.
--> POSITION: 23
UPDATE t SET ctid = NULL;
--> ERROR 0A000: cannot assign to system column "ctid"
--> POSITION: 14
UPDATE t SET amount = sum(id);
--> ERROR 42803: aggregate functions are not allowed in UPDATE
--> POSITION: 23
SELECT DEFAULT;
--> ERROR 42601: DEFAULT is not allowed in this context
--> POSITION: 8
SELECT count(*) FROM t FOR UPDATE;
--> ERROR 0A000: FOR UPDATE is not allowed with aggregate functions
SELECT DISTINCT id FROM t FOR SHARE;
--> ERROR 0A000: FOR SHARE is not allowed with DISTINCT clause
SELECT 1 FROM t LEFT JOIN u USING (id) FOR UPDATE;
--> ERROR 0A000: FOR UPDATE cannot be applied to the nullable side of an outer join
SELECT 1 FROM t FOR UPDATE OF u;
--> ERROR 42P01: relation "u" in FOR UPDATE clause not found in FROM clause
--> POSITION: 31
BEGIN READ ONLY; SELECT 1 FROM t FOR KEY SHARE;
--> BEGIN
--> ERROR 25006: cannot execute SELECT FOR KEY SHARE in a read-only transaction
ROLLBACK;
--> ROLLBACK
