-- Expressions: their values, types and names.
SELECT 1 + 2 * 3, -7 / 2, -7 % 2, 2147483647::bigint + 1, 1.50 * 2, 'a' || 'b', - -1;
--> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
--> 7 | -3 | -1 | 2147483648 | 3.00 | ab | 1
--> SELECT 1
SELECT pg_typeof(1), pg_typeof(3000000000), pg_typeof(-2147483648), pg_typeof(1.0), pg_typeof('a'), pg_typeof(NULL), pg_typeof(1 + 1::int8);
--> pg_typeof | pg_typeof | pg_typeof | pg_typeof | pg_typeof | pg_typeof | pg_typeof
--> integer | bigint | integer | numeric | unknown | unknown | bigint
--> SELECT 1
SELECT 1 AS one, abs(-1), 1::text, CASE WHEN true THEN 1 END, coalesce(1), ARRAY[1], ROW(1), (SELECT 2 AS two), EXISTS (SELECT), true;
--> one | abs | text | case | coalesce | array | row | two | exists | ?column?
--> 1 | 1 | 1 | 1 | 1 | {1} | (1) | 2 | t | t
--> SELECT 1
SELECT 2147483647 + 1;
--> ERROR 22003: integer out of range
SELECT 1 / 0;
--> ERROR 22012: division by zero

-- Three-valued logic.
SELECT a, b, a AND b AS "and", a OR b AS "or", NOT a AS "not", a IS TRUE AS t, a IS NOT FALSE AS nf, a IS UNKNOWN AS u, a IS DISTINCT FROM b AS d
FROM (VALUES (true), (false), (NULL)) x (a), (VALUES (true), (false), (NULL)) y (b) ORDER BY a, b;
--> a | b | and | or | not | t | nf | u | d
--> f | f | f | f | t | f | f | f | f
--> f | t | f | t | t | f | f | f | t
--> f | NULL | f | NULL | t | f | f | f | t
--> t | f | f | t | f | t | t | f | t
--> t | t | t | t | f | t | t | f | f
--> t | NULL | NULL | t | f | t | t | f | t
--> NULL | f | f | NULL | NULL | f | t | t | t
--> NULL | t | NULL | t | NULL | f | t | t | t
--> NULL | NULL | NULL | NULL | NULL | f | t | t | f
--> SELECT 9

-- Conditional forms evaluate only what they need.
SELECT n, CASE WHEN n = 0 THEN NULL ELSE 10 / n END, CASE n WHEN 0 THEN 'zero' WHEN 1 THEN 'one' ELSE 'many' END, coalesce(n, 1 / n), nullif(n, 1)
FROM generate_series(0, 2) n;
--> n | case | case | coalesce | nullif
--> 0 | NULL | zero | 0 | 0
--> 1 | 10 | one | 1 | NULL
--> 2 | 5 | many | 2 | 2
--> SELECT 3
SELECT greatest(1, NULL, 2.5), least('b', 'a', NULL), greatest(NULL::int), pg_typeof(CASE WHEN true THEN 1 ELSE 1.5 END);
--> greatest | least | greatest | pg_typeof
--> 2.5 | a | NULL | numeric
--> SELECT 1
SELECT count(*) FROM generate_series(1, 200) WHERE CASE (random() * 2)::int % 2 WHEN 0 THEN true WHEN 1 THEN true END;
--> count
--> 200
--> SELECT 1

SELECT n, n BETWEEN 1 AND 2 AS b, n NOT BETWEEN 1 AND 2 AS nb, n BETWEEN SYMMETRIC 2 AND 1 AS s, n NOT BETWEEN SYMMETRIC 2 AND 1 AS ns, n BETWEEN NULL AND 1 AS u
FROM generate_series(0, 3) n;
--> n | b | nb | s | ns | u
--> 0 | f | t | f | t | NULL
--> 1 | t | f | t | f | NULL
--> 2 | t | f | t | f | f
--> 3 | f | t | f | t | f
--> SELECT 4
SELECT n, n IN (1, 2) AS i, n IN (1, NULL) AS u, n NOT IN (1, NULL) AS nu, n IN (1.0, '3', n + 1) AS mixed,
  n IN (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14) AS long, n IN (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, NULL) AS long_null
FROM (VALUES (1), (3), (NULL)) v (n);
--> n | i | u | nu | mixed | long | long_null
--> 1 | t | t | f | t | f | NULL
--> 3 | f | NULL | NULL | t | t | t
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 3
SELECT 1 = ANY ('{1,2}'), 1 < ALL (ARRAY[2, NULL]), 3 < ALL (ARRAY[2, NULL]), NULL::int = ANY ('{}'), NULL::int <> ALL ('{}'), 1 = ANY (NULL), 'ab' LIKE ANY (ARRAY['a%']);
--> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
--> t | NULL | f | f | t | NULL | t
--> SELECT 1

-- Rows.
SELECT (1, 2) = (1, 2), (1, NULL) = (2, 2), (1, NULL) = (1, 2), (1, 2) <> (1, 3), (1, 2) < (1, 3), (1, 2) <= (1, 2), (2, NULL) > (1, 0), (NULL, 0) < (1, 1);
--> ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column? | ?column?
--> t | f | NULL | t | t | t | t | NULL
--> SELECT 1
SELECT (1, 2) IN ((0, 0), (1, 2)), (1, NULL) IS DISTINCT FROM (1, NULL), ROW(NULL, NULL) IS NULL, ROW(1, NULL) IS NULL, ROW(1, NULL) IS NOT NULL;
--> ?column? | ?column? | ?column? | ?column? | ?column?
--> t | f | t | f | f
--> SELECT 1
SELECT v, ROW(v.*, 3), (v).b, (ROW(4, 5)).f2, (v).* FROM (VALUES (1, 'a b')) v (a, b);
--> v | row | b | f2 | a | b
--> (1,"a b") | (1,"a b",3) | a b | 5 | 1 | a b
--> SELECT 1

-- Arrays.
SELECT ARRAY[1, 2.5], ARRAY[[1, 2], [3, 4]], ARRAY[]::int[], ARRAY['1', '2']::int[], ARRAY['a', NULL];
--> array | array | array | array | array
--> {1,2.5} | {{1,2},{3,4}} | {} | {1,2} | {a,NULL}
--> SELECT 1
SELECT a[1], a[4], a[NULL], a[2:], a[:2], a[2:2], m[2][1], m[1:2][2:], m[2][1:1] FROM (VALUES (ARRAY[1, 2, 3], ARRAY[[1, 2], [3, 4]])) v (a, m);
--> a | a | a | a | a | a | m | m | m
--> 1 | NULL | NULL | {2,3} | {1,2} | {2} | 3 | {{2},{4}} | {{1},{3}}
--> SELECT 1

-- Casts.
SELECT 'abcdef'::varchar(3), 'a'::char(3) || '|', 1.567::numeric(4, 2), '12'::int, 2.5::int, text(1), int4('7'), interval '1' day, date '2024-02-28' + 2;
--> varchar | ?column? | numeric | int4 | int4 | text | int4 | interval | ?column?
--> abc | a| | 1.57 | 12 | 3 | 1 | 7 | 1 day | 2024-03-01
--> SELECT 1
SELECT 'b' COLLATE "C" > 'a';
--> ?column?
--> t
--> SELECT 1

-- Functions of the session.
SELECT current_user, session_user, current_schema, current_schemas(true), current_database() = current_catalog, now() = current_timestamp;
--> current_user | session_user | current_schema | current_schemas | ?column? | ?column?
--> postgres | postgres | public | {pg_catalog,public} | t | t
--> SELECT 1
SELECT set_config('application_name', 'one', false), current_setting('application_name'), current_setting('no.such', true), pg_sleep(0);
--> set_config | current_setting | current_setting | pg_sleep
--> one | one | NULL | ""
--> SELECT 1
BEGIN; SELECT txid_current_if_assigned(); SELECT txid_current()::text = pg_current_xact_id()::text; COMMIT;
--> BEGIN
--> txid_current_if_assigned
--> NULL
--> SELECT 1
--> ?column?
--> t
--> SELECT 1
--> COMMIT
SELECT pg_current_wal_insert_lsn() >= '0/1', pg_logical_emit_message(false, 'prefix', 'text') > '0/0', pg_backend_pid() > 0, version() LIKE 'PostgreSQL 18%';
--> ?column? | ?column? | ?column? | ?column?
--> t | t | t | t
--> SELECT 1
