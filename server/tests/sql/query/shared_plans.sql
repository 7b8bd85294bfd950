-- Texts that differ only in their literals share a plan, and no result depends on that.
\errors full
CREATE TABLE t (a int, b int, d text DEFAULT 'kept');
--> CREATE TABLE
INSERT INTO t VALUES (1, 20);
--> INSERT 0 1
INSERT INTO t VALUES (2, 10);
--> INSERT 0 1
SELECT a, b, d FROM t ORDER BY 1 LIMIT 1;
--> a | b | d
--> 1 | 20 | kept
--> SELECT 1
SELECT a, b, d FROM t ORDER BY 2 LIMIT 1;
--> a | b | d
--> 2 | 10 | kept
--> SELECT 1
SELECT a, b, d FROM t ORDER BY 2 LIMIT 0;
--> a | b | d
--> SELECT 0
SELECT a + 1 FROM t GROUP BY a + 1 ORDER BY 1;
--> ?column?
--> 2
--> 3
--> SELECT 2
SELECT a + 2 FROM t GROUP BY a + 1 ORDER BY 1;
--> ERROR 42803: column "t.a" must appear in the GROUP BY clause or be used in an aggregate function
--> POSITION: 8
SELECT sum(a * 2), sum(a * 2) FROM t;
--> sum | sum
--> 6 | 6
--> SELECT 1
SELECT sum(a * 2), sum(a * 3) FROM t;
--> sum | sum
--> 6 | 9
--> SELECT 1
SELECT -1, -1.5, 'abc'::varchar(1), 'x' IS NULL, ROW('a'), interval '1' day;
--> ?column? | ?column? | varchar | ?column? | row | interval
--> -1 | -1.5 | a | f | (a) | 1 day
--> SELECT 1
SELECT -2, -2.50, 'def'::varchar(2), 'y' IS NULL, ROW('b'), interval '2' day;
--> ?column? | ?column? | varchar | ?column? | row | interval
--> -2 | -2.50 | de | f | (b) | 2 days
--> SELECT 1
SELECT 1, '1'::int;
--> ?column? | int4
--> 1 | 1
--> SELECT 1
SELECT 1000, 'x'::int;
--> ERROR 22P02: invalid input syntax for type integer: "x"
--> POSITION: 14

-- Nothing of the session is kept in a plan.
PREPARE moment AS SELECT timestamp '2024-01-01 00:00'::timestamptz AT TIME ZONE 'UTC';
--> PREPARE
SET TimeZone = 'UTC'; EXECUTE moment;
--> SET
--> timezone
--> 2024-01-01 00:00:00
--> SELECT 1
SET TimeZone = 'Asia/Tokyo'; EXECUTE moment;
--> SET
--> timezone
--> 2023-12-31 15:00:00
--> SELECT 1

-- Parameters take their types from where they are used.
PREPARE typed AS SELECT pg_typeof($1 + a), $2, $3::date, $4 || d FROM t WHERE b = ANY ($5) LIMIT $6;
--> PREPARE
EXECUTE typed('1', 2, '2024-01-02', 'un', '{10}', 1);
--> pg_typeof | ?column? | date | ?column?
--> integer | 2 | 2024-01-02 | unkept
--> SELECT 1
PREPARE gap AS SELECT $2;
--> ERROR 42P18: could not determine data type of parameter $1
PREPARE unused AS SELECT $1 IS NULL;
--> ERROR 42P18: could not determine data type of parameter $1
