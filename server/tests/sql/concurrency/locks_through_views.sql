CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT a FROM t; CREATE VIEW w AS SELECT (SELECT max(a) FROM v);
--> CREATE TABLE
--> INSERT 0 1
--> CREATE VIEW
--> CREATE VIEW

-- LOCK TABLE on a view locks all that the view reads.
a: BEGIN; LOCK TABLE w IN EXCLUSIVE MODE;
--> BEGIN
--> LOCK TABLE
b: INSERT INTO t VALUES (2);
--> (waits)
a: COMMIT;
--> COMMIT
--> b: INSERT 0 1
a: BEGIN; DELETE FROM t WHERE a = 2;
--> BEGIN
--> DELETE 1
b: BEGIN; LOCK TABLE w NOWAIT;
--> BEGIN
--> ERROR 55P03: could not obtain lock on relation "t"
b: ROLLBACK;
--> ROLLBACK
a: COMMIT;
--> COMMIT

-- It does so with the privileges of the view's owner.
CREATE ROLE locks_ann; GRANT SELECT ON t TO locks_ann; ALTER VIEW v OWNER TO locks_ann;
--> CREATE ROLE
--> GRANT
--> ALTER VIEW
a: BEGIN; LOCK TABLE v IN ACCESS SHARE MODE; LOCK TABLE v;
--> BEGIN
--> LOCK TABLE
--> ERROR 42501: permission denied for table t
a: ROLLBACK;
--> ROLLBACK
REASSIGN OWNED BY locks_ann TO CURRENT_USER; DROP OWNED BY locks_ann; DROP ROLE locks_ann;
--> REASSIGN OWNED
--> DROP OWNED
--> DROP ROLE

-- Locking rows takes ROW SHARE on their table, however the query reaches it.
a: BEGIN; LOCK TABLE t IN EXCLUSIVE MODE;
--> BEGIN
--> LOCK TABLE
b: SELECT * FROM (SELECT a FROM t) s FOR UPDATE;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: a
--> b: 1
--> b: SELECT 1
a: BEGIN; LOCK TABLE t IN EXCLUSIVE MODE;
--> BEGIN
--> LOCK TABLE
b: SELECT * FROM v FOR SHARE;
--> (waits)
a: COMMIT;
--> COMMIT
--> b: a
--> b: 1
--> b: SELECT 1

-- So a read-only transaction cannot do it.
a: BEGIN READ ONLY; SELECT * FROM (SELECT a FROM t) s FOR UPDATE;
--> BEGIN
--> ERROR 25006: cannot execute SELECT FOR UPDATE in a read-only transaction
a: ROLLBACK;
--> ROLLBACK
