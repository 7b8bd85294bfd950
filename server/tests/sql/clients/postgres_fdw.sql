-- What postgres_fdw sends to a shard.
CREATE TABLE t (id int PRIMARY KEY, v int);
--> CREATE TABLE
INSERT INTO t VALUES (1, 0), (2, 0);
--> INSERT 0 2
SET search_path = pg_catalog; SET timezone = 'GMT'; SET datestyle = ISO; SET intervalstyle = postgres;
--> SET
--> SET
--> SET
--> SET
SET extra_float_digits = 3;
--> SET
SELECT pg_catalog.pg_relation_size('public.t'::pg_catalog.regclass) / 8192 AS pages;
--> pages
--> 1
--> SELECT 1
SELECT id FROM public.t TABLESAMPLE BERNOULLI(100.000000);
--> id
--> 1
--> 2
--> SELECT 2
SELECT v FROM public.t WHERE ((id = ((SELECT null::integer)::integer)));
--> v
--> SELECT 0

-- A ctid leads to its own row or to none, however many versions come and go on its page meanwhile.
START TRANSACTION ISOLATION LEVEL REPEATABLE READ;
--> START TRANSACTION
DECLARE c1 CURSOR FOR SELECT id, ctid FROM public.t WHERE id = 1 FOR UPDATE;
--> DECLARE CURSOR
FETCH 100 FROM c1;
--> id | ctid
--> 1 | (0,1)
--> FETCH 1
CLOSE c1;
--> CLOSE CURSOR
PREPARE pgsql_fdw_prep_1(tid, int) AS UPDATE public.t SET v = $2 WHERE ctid = $1 RETURNING id, v;
--> PREPARE
EXECUTE pgsql_fdw_prep_1('(0,1)', 10);
--> id | v
--> 1 | 10
--> UPDATE 1
b: UPDATE t SET v = 1 WHERE id = 2;
--> UPDATE 1
b: UPDATE t SET v = 2 WHERE id = 2;
--> UPDATE 1
b: VACUUM t;
--> VACUUM
b: INSERT INTO t SELECT id, 0 FROM generate_series(3, 9) id;
--> INSERT 0 7
INSERT INTO public.t VALUES (10, 0), (11, 0);
--> INSERT 0 2
EXECUTE pgsql_fdw_prep_1('(0,1)', 20);
--> id | v
--> UPDATE 0
SAVEPOINT s2;
--> SAVEPOINT
EXECUTE pgsql_fdw_prep_1('(0,2)', 30);
--> ERROR 40001: could not serialize access due to concurrent update
ROLLBACK TO SAVEPOINT s2; RELEASE SAVEPOINT s2;
--> ROLLBACK
--> RELEASE
DEALLOCATE ALL;
--> DEALLOCATE ALL
COMMIT TRANSACTION;
--> COMMIT
SELECT id, v FROM public.t WHERE v <> 0 ORDER BY id;
--> id | v
--> 1 | 10
--> 2 | 2
--> SELECT 2
