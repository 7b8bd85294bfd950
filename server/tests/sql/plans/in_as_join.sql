-- An IN subquery that outgrows work_mem is joined to. Repeats and NULLs on either side change nothing.
SET work_mem = '64kB';
--> SET
CREATE TABLE t (id int PRIMARY KEY, n int8, s text);
--> CREATE TABLE
INSERT INTO t SELECT i, nullif(i * 3 % 5003, 0), 'row ' || nullif(i % 4001, 7) FROM generate_series(1, 20000) i;
--> INSERT 0 20000
ANALYZE t;
--> ANALYZE
SELECT count(*), sum(id) FROM t WHERE id IN (SELECT n FROM t WHERE id > 100);
--> count | sum
--> 5002 | 12512503
--> SELECT 1
SELECT count(*), sum(id) FROM t WHERE n + 1 IN (SELECT DISTINCT n * 2 FROM t) AND id % 2 = 0;
--> count | sum
--> 4997 | 54113312
--> SELECT 1
SELECT count(*) FROM t WHERE s IN (SELECT s || '1' FROM t) AND id IN (SELECT n FROM t);
--> count
--> 497
--> SELECT 1
SELECT count(*) FROM t WHERE id NOT IN (SELECT n FROM t WHERE id < 5100);
--> count
--> 0
--> SELECT 1
SELECT count(*) FROM t WHERE id IN (SELECT n FROM t ORDER BY id LIMIT 3);
--> count
--> 3
--> SELECT 1
SELECT count(*) FROM t WHERE id IN (SELECT DISTINCT ON (id % 3) n FROM t ORDER BY id % 3, id);
--> count
--> 3
--> SELECT 1
SELECT count(*) FROM t WHERE id IN (SELECT rank() OVER (ORDER BY n) FROM t);
--> count
--> 5003
--> SELECT 1
SELECT id FROM t WHERE id IN (SELECT n * 2 FROM t) ORDER BY id DESC OFFSET 4999;
--> id
--> 6
--> 4
--> 2
--> SELECT 3
WITH gone AS (DELETE FROM t WHERE id IN (SELECT n FROM t) RETURNING id) SELECT count(*) FROM gone;
--> count
--> 5002
--> SELECT 1
-- Validation remembers the keys that have a parent, and still finds the one that has none.
CREATE TABLE child AS SELECT 6000 + i % 5 AS id FROM generate_series(1, 100) i UNION ALL SELECT 1;
--> SELECT 101
ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t;
--> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_id_fkey"
--> DETAIL: Key (id)=(1) is not present in table "t".
