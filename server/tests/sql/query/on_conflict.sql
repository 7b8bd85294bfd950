-- INSERT ... ON CONFLICT.
CREATE TABLE t (id int PRIMARY KEY, name text, n int CHECK (n >= 0), live bool DEFAULT true);
--> CREATE TABLE
CREATE UNIQUE INDEX ON t (lower(name)) WHERE live;
--> CREATE INDEX
INSERT INTO t VALUES (1, 'a', 0), (1, 'b', 0), (2, 'A', 0), (3, 'c', 0) ON CONFLICT DO NOTHING RETURNING id;
--> id
--> 1
--> 3
--> INSERT 0 2
INSERT INTO t VALUES (1, 'x', 5), (4, 'd', 5) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n + 1
  RETURNING *, old.n, xmax = 0 AS inserted;
--> id | name | n | live | n | inserted
--> 1 | a | 6 | t | 0 | f
--> 4 | d | 5 | t | NULL | t
--> INSERT 0 2
INSERT INTO t AS o VALUES (9, 'C', 1) ON CONFLICT (lower(name)) WHERE live DO UPDATE SET id = excluded.id WHERE o.n = 0 RETURNING *;
--> id | name | n | live
--> 9 | c | 0 | t
--> INSERT 0 1
INSERT INTO t VALUES (1, 'x', 1) ON CONFLICT ON CONSTRAINT t_pkey DO UPDATE SET n = 0 WHERE excluded.n > t.n;
--> INSERT 0 0
INSERT INTO t VALUES (1, 'x', 1) ON CONFLICT (id) DO UPDATE SET (name, n) = (SELECT excluded.name, max(n) FROM t) RETURNING *;
--> id | name | n | live
--> 1 | x | 6 | t
--> INSERT 0 1
INSERT INTO t VALUES (5, 'D', 1, false) ON CONFLICT (lower(name)) WHERE live DO NOTHING;
--> INSERT 0 1

INSERT INTO t VALUES (6, 'D', 1) ON CONFLICT (id) DO NOTHING;
--> ERROR 23505: duplicate key value violates unique constraint "t_lower_idx"
--> DETAIL: Key (lower(name))=(d) already exists.
INSERT INTO t VALUES (7), (7) ON CONFLICT (id) DO UPDATE SET n = 1;
--> ERROR 21000: ON CONFLICT DO UPDATE command cannot affect row a second time
INSERT INTO t VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET n = 1;
--> ERROR 21000: ON CONFLICT DO UPDATE command cannot affect row a second time
INSERT INTO t VALUES (1, 'x', -1) ON CONFLICT DO NOTHING;
--> ERROR 23514: new row for relation "t" violates check constraint "t_n_check"
--> DETAIL: Failing row contains (1, x, -1, t).
INSERT INTO t VALUES (1) ON CONFLICT (lower(name)) DO NOTHING;
--> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
INSERT INTO t VALUES (1) ON CONFLICT (id, n) DO NOTHING;
--> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
INSERT INTO t VALUES (1) ON CONFLICT ON CONSTRAINT t_n_check DO NOTHING;
--> ERROR 42809: constraint in ON CONFLICT clause has no associated index
INSERT INTO t VALUES (1) ON CONFLICT ON CONSTRAINT nothing DO NOTHING;
--> ERROR 42704: constraint "nothing" for table "t" does not exist
INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET n = n + 1;
--> ERROR 42702: column reference "n" is ambiguous

-- READ COMMITTED updates a row that its snapshot does not see.
a: BEGIN; INSERT INTO t VALUES (20, 'p', 1);
--> BEGIN
--> INSERT 0 1
b: INSERT INTO t VALUES (20, 'q', 1) ON CONFLICT (id) DO UPDATE SET n = t.n + 1 RETURNING *;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: id | name | n | live
--> b: 20 | p | 2 | t
--> b: INSERT 0 1
a: BEGIN; DELETE FROM t WHERE id = 20;
--> BEGIN
--> DELETE 1
b: INSERT INTO t VALUES (20, 'q', 1) ON CONFLICT (id) DO UPDATE SET n = t.n + 1 RETURNING *;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: id | name | n | live
--> b: 20 | q | 1 | t
--> b: INSERT 0 1
-- The row is locked even if the condition fails.
a: BEGIN; INSERT INTO t VALUES (20) ON CONFLICT (id) DO UPDATE SET n = 0 WHERE false;
--> BEGIN
--> INSERT 0 0
b: DELETE FROM t WHERE id = (SELECT id FROM t WHERE id = 20 FOR SHARE NOWAIT);
--> ERROR 55P03: could not obtain lock on row in relation "t"
a: COMMIT;
--> COMMIT
b: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t;
--> BEGIN
--> count
--> 5
--> SELECT 1
a: INSERT INTO t VALUES (21);
--> INSERT 0 1
b: INSERT INTO t VALUES (21) ON CONFLICT DO NOTHING;
--> ERROR 40001: could not serialize access due to concurrent update
b: ROLLBACK;
--> ROLLBACK
