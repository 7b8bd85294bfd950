-- Window functions, their windows and their frames.
CREATE TABLE s (id int PRIMARY KEY, g text, k int, v numeric, d date);
--> CREATE TABLE
INSERT INTO s VALUES (1, 'a', 1, 10, '2024-01-01'), (2, 'a', 1, 20.5, '2024-01-02'), (3, 'a', 3, NULL, '2024-01-05'),
  (4, 'a', 4, 40, '2024-01-06'), (5, 'a', NULL, 50, NULL), (6, 'b', 2, 1, '2024-02-01'), (7, 'b', 7, 2, '2024-02-03'),
  (8, NULL, 5, 3, '2024-03-01');
--> INSERT 0 8

-- Ranks.
SELECT id, row_number() OVER (PARTITION BY g ORDER BY k, id), rank() OVER w, dense_rank() OVER w
FROM s WINDOW w AS (PARTITION BY g ORDER BY k) ORDER BY id;
--> id | row_number | rank | dense_rank
--> 1 | 1 | 1 | 1
--> 2 | 2 | 1 | 1
--> 3 | 3 | 3 | 2
--> 4 | 4 | 4 | 3
--> 5 | 5 | 5 | 4
--> 6 | 1 | 1 | 1
--> 7 | 2 | 2 | 2
--> 8 | 1 | 1 | 1
--> SELECT 8
SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, ntile(3) OVER (ORDER BY id),
  ntile(20) OVER (ORDER BY id) FROM s WINDOW w AS (PARTITION BY g ORDER BY k DESC) ORDER BY id;
--> id | rank | dense_rank | percent_rank | cume_dist | ntile | ntile
--> 1 | 4 | 4 | 0.75 | 1 | 1 | 1
--> 2 | 4 | 4 | 0.75 | 1 | 1 | 2
--> 3 | 3 | 3 | 0.5 | 0.6 | 1 | 3
--> 4 | 2 | 2 | 0.25 | 0.4 | 2 | 4
--> 5 | 1 | 1 | 0 | 0.2 | 2 | 5
--> 6 | 2 | 2 | 1 | 1 | 2 | 6
--> 7 | 1 | 1 | 0 | 0.5 | 3 | 7
--> 8 | 1 | 1 | 0 | 1 | 3 | 8
--> SELECT 8
SELECT row_number() OVER (), rank() OVER (), count(*) OVER ();
--> row_number | rank | count
--> 1 | 1 | 1
--> SELECT 1
SELECT id, count(*) OVER () FROM s WHERE id < 0;
--> id | count
--> SELECT 0

-- Other rows' values.
SELECT id, lag(v) OVER w, lead(v, 2) OVER w, lag(k, id - 2, -1) OVER w, lead(id, NULL) OVER w, lag(k, 1, 0.5) OVER w
FROM s WINDOW w AS (PARTITION BY g ORDER BY id) ORDER BY id;
--> id | lag | lead | lag | lead | lag
--> 1 | NULL | NULL | 1 | NULL | 0.5
--> 2 | 10 | 40 | 1 | NULL | 1
--> 3 | 20.5 | 50 | 1 | NULL | 1
--> 4 | NULL | NULL | 1 | NULL | 3
--> 5 | 40 | NULL | 1 | NULL | 4
--> 6 | NULL | NULL | -1 | NULL | 0.5
--> 7 | 1 | NULL | -1 | NULL | 2
--> 8 | NULL | NULL | -1 | NULL | 0.5
--> SELECT 8
SELECT id, first_value(id) OVER w, last_value(id) OVER w, nth_value(id, 2) OVER w,
  last_value(id) OVER (w ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING),
  first_value(id) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)
FROM s WINDOW w AS (PARTITION BY g ORDER BY id) ORDER BY id;
--> id | first_value | last_value | nth_value | last_value | first_value
--> 1 | 1 | 1 | NULL | 3 | 2
--> 2 | 1 | 2 | 2 | 4 | 3
--> 3 | 1 | 3 | 2 | 5 | 4
--> 4 | 1 | 4 | 2 | 5 | 5
--> 5 | 1 | 5 | 2 | NULL | NULL
--> 6 | 6 | 6 | NULL | 7 | 7
--> 7 | 6 | 7 | 7 | NULL | NULL
--> 8 | 8 | 8 | NULL | NULL | NULL
--> SELECT 8

-- Aggregates over frames.
SELECT id, sum(v) OVER (ORDER BY k), avg(v) OVER (PARTITION BY g), count(v) FILTER (WHERE k > 1) OVER (ORDER BY id),
  string_agg(g, '') OVER (ORDER BY id ROWS 2 PRECEDING) FROM s ORDER BY id;
--> id | sum | avg | count | string_agg
--> 1 | 30.5 | 30.1250000000000000 | 0 | a
--> 2 | 30.5 | 30.1250000000000000 | 0 | aa
--> 3 | 31.5 | 30.1250000000000000 | 0 | aaa
--> 4 | 71.5 | 30.1250000000000000 | 1 | aaa
--> 5 | 126.5 | 30.1250000000000000 | 1 | aaa
--> 6 | 31.5 | 1.5000000000000000 | 2 | aab
--> 7 | 76.5 | 1.5000000000000000 | 3 | abb
--> 8 | 74.5 | 3.0000000000000000 | 4 | bb
--> SELECT 8
SELECT id, sum(v) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), min(k) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING),
  count(*) OVER (w ROWS BETWEEN 2 FOLLOWING AND 1 FOLLOWING), max(v) OVER (w ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING),
  sum(v::float8) OVER (w ROWS BETWEEN 9223372036854775807 PRECEDING AND 1 PRECEDING) FROM s WINDOW w AS (ORDER BY id) ORDER BY id;
--> id | sum | min | count | max | sum
--> 1 | 30.5 | NULL | 0 | 50 | NULL
--> 2 | 30.5 | NULL | 0 | 50 | 10
--> 3 | 60.5 | 1 | 0 | 50 | 30.5
--> 4 | 90 | 1 | 0 | 50 | 30.5
--> 5 | 91 | 1 | 0 | 3 | 70.5
--> 6 | 53 | 3 | 0 | 3 | 120.5
--> 7 | 6 | 4 | 0 | 3 | 121.5
--> 8 | 5 | 2 | 0 | NULL | 123.5
--> SELECT 8
SELECT id, sum(id) OVER (ORDER BY k RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING),
  sum(id) OVER (ORDER BY k DESC NULLS LAST RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING),
  sum(id) OVER (ORDER BY d RANGE '3 days' PRECEDING), sum(id) OVER (ORDER BY v RANGE BETWEEN CURRENT ROW AND 10.5 FOLLOWING),
  sum(id) OVER (ORDER BY k RANGE BETWEEN CURRENT ROW AND 2147483647 FOLLOWING) FROM s ORDER BY id;
--> id | sum | sum | sum | sum | sum
--> 1 | 12 | 9 | 1 | 3 | 31
--> 2 | 12 | 9 | 3 | 2 | 31
--> 3 | 21 | 12 | 5 | 3 | 22
--> 4 | 15 | 8 | 7 | 9 | 19
--> 5 | 5 | 5 | 5 | 5 | 5
--> 6 | 16 | 7 | 6 | 22 | 28
--> 7 | 7 | NULL | 13 | 16 | 7
--> 8 | 19 | 7 | 8 | 9 | 15
--> SELECT 8
SELECT id, sum(id) OVER (w GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING), sum(id) OVER (w GROUPS 1 PRECEDING EXCLUDE GROUP),
  sum(id) OVER (w GROUPS 1 PRECEDING EXCLUDE TIES), sum(id) OVER (w GROUPS BETWEEN 2 FOLLOWING AND 9 FOLLOWING)
FROM s WINDOW w AS (ORDER BY k) ORDER BY id;
--> id | sum | sum | sum | sum
--> 1 | 9 | NULL | 1 | 27
--> 2 | 9 | NULL | 2 | 27
--> 3 | 13 | 6 | 9 | 20
--> 4 | 15 | 3 | 7 | 12
--> 5 | 12 | 7 | 12 | NULL
--> 6 | 12 | 3 | 9 | 24
--> 7 | 20 | 8 | 15 | NULL
--> 8 | 19 | 4 | 12 | 5
--> SELECT 8
SELECT sum(total) FROM (SELECT sum(n) OVER (ORDER BY n ROWS BETWEEN 5000 PRECEDING AND 5000 FOLLOWING) AS total
  FROM generate_series(1, 20000) n) sliding;
--> sum
--> 1750237507500
--> SELECT 1

-- With the rest of a query.
SELECT g, sum(v), sum(sum(v)) OVER (ORDER BY g), rank() OVER (ORDER BY count(*) DESC) FROM s GROUP BY g ORDER BY g;
--> g | sum | sum | rank
--> a | 120.5 | 120.5 | 1
--> b | 3 | 123.5 | 2
--> NULL | 3 | 126.5 | 3
--> SELECT 3
SELECT DISTINCT g, max(id) OVER (PARTITION BY g) FROM s ORDER BY 1;
--> g | max
--> a | 5
--> b | 7
--> NULL | 8
--> SELECT 3
SELECT id FROM s ORDER BY row_number() OVER (ORDER BY id DESC) LIMIT 2;
--> id
--> 8
--> 7
--> SELECT 2
SELECT * FROM (SELECT id, g, row_number() OVER (PARTITION BY g ORDER BY id DESC) AS n FROM s) r WHERE n = 1 AND g = 'a';
--> id | g | n
--> 5 | a | 1
--> SELECT 1
SELECT * FROM (SELECT id, count(*) OVER () FROM s) r WHERE id = 3;
--> id | count
--> 3 | 8
--> SELECT 1
SELECT id, (SELECT sum(n + s.id) OVER () FROM generate_series(1, 2) n LIMIT 1) FROM s WHERE id < 3 ORDER BY id;
--> id | sum
--> 1 | 5
--> 2 | 7
--> SELECT 2
SELECT id, generate_series(1, row_number() OVER (ORDER BY id)) FROM s WHERE id < 3;
--> id | generate_series
--> 1 | 1
--> 2 | 1
--> 2 | 2
--> SELECT 3

-- Mistakes.
SELECT rank() FROM s;
--> ERROR 42809: window function rank requires an OVER clause
SELECT abs(k) OVER () FROM s;
--> ERROR 42809: OVER specified, but abs is not a window function nor an aggregate function
SELECT id FROM s WHERE rank() OVER () = 1;
--> ERROR 42P20: window functions are not allowed in WHERE
SELECT rank() OVER () FROM s GROUP BY 1;
--> ERROR 42P20: window functions are not allowed in GROUP BY
SELECT sum(k) OVER () FROM s GROUP BY g;
--> ERROR 42803: column "s.k" must appear in the GROUP BY clause or be used in an aggregate function
SELECT sum(rank() OVER ()) FROM s;
--> ERROR 42803: aggregate function calls cannot contain window function calls
SELECT sum(rank() OVER ()) OVER () FROM s;
--> ERROR 42P20: window function calls cannot be nested
SELECT rank() OVER (ORDER BY rank() OVER ()) FROM s;
--> ERROR 42P20: window functions are not allowed in window definitions
SELECT count(DISTINCT k) OVER () FROM s;
--> ERROR 0A000: DISTINCT is not implemented for window functions
SELECT rank() OVER w FROM s;
--> ERROR 42704: window "w" does not exist
SELECT rank() OVER (w ORDER BY id) FROM s WINDOW w AS (ORDER BY k);
--> ERROR 42P20: cannot override ORDER BY clause of window "w"
SELECT rank() OVER (w) FROM s WINDOW w AS (ROWS 1 PRECEDING);
--> ERROR 42P20: cannot copy window "w" because it has a frame clause
SELECT sum(k) OVER (ROWS k PRECEDING) FROM s;
--> ERROR 42P10: argument of ROWS must not contain variables
SELECT sum(k) OVER (ROWS -1 PRECEDING) FROM s;
--> sum
--> ERROR 22013: frame starting offset must not be negative
SELECT sum(k) OVER (ROWS NULL PRECEDING) FROM s;
--> sum
--> ERROR 22004: frame starting offset must not be null
SELECT sum(k) OVER (RANGE 1 PRECEDING) FROM s;
--> ERROR 42P20: RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column
SELECT sum(k) OVER (ORDER BY g RANGE 1 PRECEDING) FROM s;
--> ERROR 0A000: RANGE with offset PRECEDING/FOLLOWING is not supported for column type text
SELECT sum(k) OVER (ORDER BY k RANGE 1.5 PRECEDING) FROM s;
--> ERROR 0A000: RANGE with offset PRECEDING/FOLLOWING is not supported for column type integer and offset type numeric
SELECT sum(k) OVER (GROUPS 1 PRECEDING) FROM s;
--> ERROR 42P20: GROUPS mode requires an ORDER BY clause
SELECT rank() OVER () FROM s FOR UPDATE;
--> ERROR 0A000: FOR UPDATE is not allowed with window functions
\errors code
SELECT ntile(0) OVER () FROM s;
--> ntile
--> ERROR 22014
