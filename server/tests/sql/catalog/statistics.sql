CREATE TABLE t (id int, kind int8, nothing int); CREATE TABLE empty (id int);
--> CREATE TABLE
--> CREATE TABLE
INSERT INTO t SELECT n, n % 3 FROM generate_series(1, 200) n;
--> INSERT 0 200
ANALYZE t, empty;
--> ANALYZE
SELECT tablename, attname, null_frac, n_distinct FROM pg_stats WHERE schemaname = 'public' ORDER BY 1, 2;
--> tablename | attname | null_frac | n_distinct
--> t | id | 0 | -1
--> t | kind | 0 | 3
--> t | nothing | 1 | 0
--> SELECT 3
SELECT avg_width FROM pg_stats WHERE tablename = 't' AND attname = 'kind';
--> avg_width
--> 8
--> SELECT 1
