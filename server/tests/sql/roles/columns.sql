-- Privileges on columns, and the parts of a write that read.
CREATE ROLE col_ann; CREATE TABLE t (id int PRIMARY KEY, open text, secret text UNIQUE, n int CHECK (n > 0), twice int GENERATED ALWAYS AS (n * 2) STORED);
--> CREATE ROLE
--> CREATE TABLE
INSERT INTO t VALUES (1, 'a', 'hidden', 1); CREATE TABLE u (id int, secret text); GRANT SELECT ON u TO col_ann;
--> INSERT 0 1
--> CREATE TABLE
--> GRANT
GRANT SELECT (id, open), INSERT (id, open, n), UPDATE (open, n) ON t TO col_ann;
--> GRANT
SET ROLE col_ann;
--> SET
SELECT id, open FROM t;
--> id | open
--> 1 | a
--> SELECT 1
SELECT count(*) FROM t;
--> count
--> 1
--> SELECT 1
SELECT * FROM t;
--> ERROR 42501: permission denied for table t
SELECT t FROM t;
--> ERROR 42501: permission denied for table t
SELECT t.* FROM t;
--> ERROR 42501: permission denied for table t
SELECT ctid FROM t;
--> ERROR 42501: permission denied for table t
SELECT id FROM t WHERE secret = 'x';
--> ERROR 42501: permission denied for table t
SELECT id FROM t ORDER BY secret;
--> ERROR 42501: permission denied for table t
SELECT c FROM t x (a, b, c);
--> ERROR 42501: permission denied for table t
SELECT b FROM t x (a, b, c);
--> b
--> a
--> SELECT 1
SELECT open FROM t JOIN u USING (id);
--> open
--> SELECT 0
SELECT open FROM t NATURAL JOIN u;
--> ERROR 42501: permission denied for table t
SELECT j.n FROM (t JOIN u USING (id)) j;
--> ERROR 42501: permission denied for table t
SELECT (SELECT t.n) FROM t;
--> ERROR 42501: permission denied for table t
SELECT 1 FROM (SELECT secret FROM t) s;
--> ERROR 42501: permission denied for table t
SELECT id FROM t FOR UPDATE;
--> id
--> 1
--> SELECT 1
SELECT id FROM u FOR SHARE;
--> ERROR 42501: permission denied for table u
SELECT t.id FROM t, u FOR UPDATE OF t;
--> id
--> SELECT 0
SELECT 1 FROM (TABLE u) s FOR UPDATE;
--> ERROR 42501: permission denied for table u
COPY t (id, open) TO STDOUT;
--> 1	a
--> COPY 1
COPY t TO STDOUT;
--> ERROR 42501: permission denied for table t
COPY t (id, secret) FROM STDIN;
\.
--> ERROR 42501: permission denied for table t
INSERT INTO t VALUES (2, 'b');
--> INSERT 0 1
INSERT INTO t VALUES (3, 'c', 'x');
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (3) RETURNING id, open;
--> id | open
--> 3 | NULL
--> INSERT 0 1
INSERT INTO t (id) VALUES (4) RETURNING n;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (4) RETURNING twice;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (4) RETURNING old.secret;
--> ERROR 42501: permission denied for table t
UPDATE t SET n = 5 WHERE id = 1;
--> UPDATE 1
UPDATE t SET n = n + 1;
--> ERROR 42501: permission denied for table t
UPDATE t SET open = secret;
--> ERROR 42501: permission denied for table t
UPDATE t SET secret = 'x';
--> ERROR 42501: permission denied for table t
UPDATE t SET n = 5 WHERE secret = 'hidden';
--> ERROR 42501: permission denied for table t
UPDATE t SET n = 5 RETURNING n;
--> ERROR 42501: permission denied for table t
UPDATE t SET n = 5 RETURNING *;
--> ERROR 42501: permission denied for table t
UPDATE t SET n = 5 FROM u WHERE u.secret = t.secret;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (1) ON CONFLICT DO NOTHING;
--> INSERT 0 0
INSERT INTO t (id) VALUES (1) ON CONFLICT (secret) DO NOTHING;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (1) ON CONFLICT ON CONSTRAINT t_secret_key DO NOTHING;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET open = excluded.open;
--> INSERT 0 1
INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET open = t.secret;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET n = excluded.n;
--> ERROR 42501: permission denied for table t
INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET secret = 'x';
--> ERROR 42501: permission denied for table t
DELETE FROM t WHERE id = 3;
--> ERROR 42501: permission denied for table t
RESET ROLE; GRANT DELETE ON t TO col_ann; GRANT UPDATE (secret) ON t TO col_ann; ANALYZE t; SET ROLE col_ann;
--> RESET
--> GRANT
--> GRANT
--> ANALYZE
--> SET
DELETE FROM t WHERE id = 3;
--> DELETE 1
DELETE FROM t WHERE n = 3;
--> ERROR 42501: permission denied for table t
DELETE FROM t RETURNING secret;
--> ERROR 42501: permission denied for table t

-- Errors and statistics show no value that the role cannot read.
UPDATE t SET id = 1 WHERE id = 2;
--> ERROR 42501: permission denied for table t
UPDATE t SET secret = 'hidden' WHERE id = 2;
--> ERROR 23505: duplicate key value violates unique constraint "t_secret_key"
INSERT INTO t (id) VALUES (1);
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(1) already exists.
INSERT INTO t (id, open) VALUES (NULL, 'x');
--> ERROR 23502: null value in column "id" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (id, open) = (null, x).
SELECT attname FROM pg_stats WHERE tablename = 't' ORDER BY 1;
--> attname
--> id
--> open
--> SELECT 2
RESET ROLE; CREATE TABLE child (id int REFERENCES t); INSERT INTO child VALUES (1); GRANT INSERT ON child TO col_ann; SET ROLE col_ann;
--> RESET
--> CREATE TABLE
--> INSERT 0 1
--> GRANT
--> SET
INSERT INTO child VALUES (2);
--> INSERT 0 1
INSERT INTO child VALUES (9);
--> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_id_fkey"
--> DETAIL: Key is not present in table "t".
DELETE FROM t WHERE id = 1;
--> ERROR 23503: update or delete on table "t" violates foreign key constraint "child_id_fkey" on table "child"
--> DETAIL: Key (id)=(1) is still referenced from table "child".
SELECT column_name FROM information_schema.columns WHERE table_name = 't' ORDER BY ordinal_position;
--> column_name
--> id
--> open
--> secret
--> n
--> SELECT 4
SELECT column_name, privilege_type FROM information_schema.column_privileges WHERE table_name = 't' ORDER BY 1, 2;
--> column_name | privilege_type
--> id | INSERT
--> id | SELECT
--> n | INSERT
--> n | UPDATE
--> open | INSERT
--> open | SELECT
--> open | UPDATE
--> secret | UPDATE
--> SELECT 8
SELECT has_table_privilege('t', 'SELECT'), has_any_column_privilege('t', 'SELECT'), has_column_privilege('t', 'id', 'SELECT'), has_column_privilege('t', 'n', 'SELECT');
--> has_table_privilege | has_any_column_privilege | has_column_privilege | has_column_privilege
--> f | t | t | f
--> SELECT 1
RESET ROLE;
--> RESET
SELECT attname, attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
--> attname | attacl
--> id | {col_ann=ar/postgres}
--> open | {col_ann=arw/postgres}
--> secret | {col_ann=w/postgres}
--> n | {col_ann=aw/postgres}
--> twice | NULL
--> SELECT 5
DROP ROLE col_ann;
--> ERROR 2BP01: role "col_ann" cannot be dropped because some objects depend on it
--> DETAIL: privileges for table t
--> privileges for column id of table t
--> privileges for column open of table t
--> privileges for column secret of table t
--> privileges for column n of table t
--> privileges for table u
--> privileges for table child
REVOKE SELECT, UPDATE ON t FROM col_ann;
--> REVOKE
SELECT attname, attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
--> attname | attacl
--> id | {col_ann=a/postgres}
--> open | {col_ann=a/postgres}
--> secret | NULL
--> n | {col_ann=a/postgres}
--> twice | NULL
--> SELECT 5
GRANT DELETE (id) ON t TO col_ann;
--> ERROR 0LP01: invalid privilege type DELETE for column
GRANT SELECT (missing) ON t TO col_ann;
--> ERROR 42703: column "missing" of relation "t" does not exist
DROP OWNED BY col_ann; DROP ROLE col_ann;
--> DROP OWNED
--> DROP ROLE
