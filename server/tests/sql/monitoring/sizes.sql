-- The functions that measure relations, and read sizes.
CREATE TABLE t (id int PRIMARY KEY, v text);
--> CREATE TABLE
INSERT INTO t SELECT 1, string_agg(md5(i::text), '') FROM generate_series(1, 10000) i;
--> INSERT 0 1
SELECT pg_relation_size('t'), pg_relation_size('t', 'main'), pg_relation_size('t', 'vm'), pg_table_size('t') > 100000;
--> pg_relation_size | pg_relation_size | pg_relation_size | ?column?
--> 8192 | 8192 | 0 | t
--> SELECT 1
SELECT pg_total_relation_size('t') = pg_table_size('t') + pg_indexes_size('t');
--> ?column?
--> t
--> SELECT 1
SELECT pg_relation_size('t', 'other');
--> pg_relation_size
--> ERROR 22023: invalid fork name
SELECT pg_size_bytes(s) FROM unnest(ARRAY['1', ' -1.5 kB ', '2MB', '1e3 bytes', '.5gb', '1.B', '3 TB', '1 pb']) s;
--> pg_size_bytes
--> 1
--> -1536
--> 2097152
--> 1000
--> 536870912
--> 1
--> 3298534883328
--> 1125899906842624
--> SELECT 8
SELECT pg_size_bytes('1 mile');
--> ERROR 22023: invalid size: "1 mile"
--> DETAIL: Invalid size unit: "mile".
SELECT pg_size_bytes('kB');
--> ERROR 22023: invalid size: "kB"
SELECT pg_size_bytes('9000 PB');
--> ERROR 22003: bigint out of range
