-- Plans are shared and kept, and privileges are still those of the moment.
CREATE ROLE plan_ann; CREATE ROLE plan_bob; CREATE ROLE plan_staff; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
--> CREATE ROLE
--> CREATE ROLE
--> CREATE ROLE
--> CREATE TABLE
--> INSERT 0 1
GRANT SELECT ON t TO plan_staff; GRANT plan_staff TO plan_ann;
--> GRANT
--> GRANT ROLE
a: SET SESSION AUTHORIZATION plan_ann;
--> SET
b: SET SESSION AUTHORIZATION plan_bob;
--> SET
SELECT * FROM t WHERE id = 1;
--> id
--> 1
--> SELECT 1
a: SELECT * FROM t WHERE id = 1;
--> id
--> 1
--> SELECT 1
a: PREPARE p AS TABLE t;
--> PREPARE
a: EXECUTE p;
--> id
--> 1
--> SELECT 1
b: SELECT * FROM t WHERE id = 1;
--> ERROR 42501: permission denied for table t
\protocol extended
a: SELECT * FROM t WHERE id = 1;
--> id
--> 1
--> SELECT 1
b: SELECT * FROM t WHERE id = 1;
--> ERROR 42501: permission denied for table t
REVOKE plan_staff FROM plan_ann;
--> REVOKE ROLE
a: SELECT * FROM t WHERE id = 1;
--> ERROR 42501: permission denied for table t
\protocol simple
a: SELECT * FROM t WHERE id = 1;
--> ERROR 42501: permission denied for table t
a: EXECUTE p;
--> ERROR 42501: permission denied for table t
ALTER ROLE plan_ann SUPERUSER;
--> ALTER ROLE
a: EXECUTE p;
--> id
--> 1
--> SELECT 1
a: SET deadlock_timeout = '2s';
--> SET
ALTER ROLE plan_ann NOSUPERUSER;
--> ALTER ROLE
a: EXECUTE p;
--> ERROR 42501: permission denied for table t
a: SET deadlock_timeout = '3s';
--> ERROR 42501: permission denied to set parameter "deadlock_timeout"

-- A grant counts from its commit, and waits for no reader. An open cursor goes on.
BEGIN; GRANT SELECT ON t TO PUBLIC;
--> BEGIN
--> GRANT
a: EXECUTE p;
--> ERROR 42501: permission denied for table t
COMMIT;
--> COMMIT
a: BEGIN; DECLARE c CURSOR FOR TABLE t;
--> BEGIN
--> DECLARE CURSOR
REVOKE SELECT ON t FROM PUBLIC;
--> REVOKE
a: FETCH c;
--> id
--> 1
--> FETCH 1
a: EXECUTE p;
--> ERROR 42501: permission denied for table t
a: ROLLBACK;
--> ROLLBACK
PREPARE q AS TABLE t;
--> PREPARE
EXECUTE q;
--> id
--> 1
--> SELECT 1
BEGIN; SET LOCAL ROLE plan_bob; SAVEPOINT s;
--> BEGIN
--> SET
--> SAVEPOINT
EXECUTE q;
--> ERROR 42501: permission denied for table t
ROLLBACK TO s; RESET ROLE;
--> ROLLBACK
--> RESET
EXECUTE q;
--> id
--> 1
--> SELECT 1
ROLLBACK TO s;
--> ROLLBACK
EXECUTE q;
--> ERROR 42501: permission denied for table t
ROLLBACK;
--> ROLLBACK
EXECUTE q;
--> id
--> 1
--> SELECT 1

-- Schemas: one that may not be used is left out of the search path.
CREATE SCHEMA first; CREATE TABLE first.t (id int); GRANT SELECT ON t, first.t TO plan_ann; GRANT USAGE ON SCHEMA first TO plan_ann;
--> CREATE SCHEMA
--> CREATE TABLE
--> GRANT
--> GRANT
a: SET search_path = first, public;
--> SET
a: EXECUTE p;
--> id
--> SELECT 0
a: PREPARE named AS TABLE first.t;
--> PREPARE
a: EXECUTE named;
--> id
--> SELECT 0
REVOKE USAGE ON SCHEMA first FROM plan_ann;
--> REVOKE
a: EXECUTE p;
--> id
--> 1
--> SELECT 1
a: EXECUTE named;
--> ERROR 42501: permission denied for schema first
a: SELECT current_schemas(false);
--> current_schemas
--> {public}
--> SELECT 1

-- Sequences. That of an identity column takes no privilege.
CREATE TABLE n (a serial, b int GENERATED ALWAYS AS IDENTITY); GRANT INSERT, SELECT ON n TO plan_ann;
--> CREATE TABLE
--> GRANT
a: INSERT INTO n DEFAULT VALUES;
--> ERROR 42501: permission denied for sequence n_a_seq
a: INSERT INTO n (a) VALUES (7) RETURNING a;
--> a
--> 7
--> INSERT 0 1
a: SELECT nextval('n_b_seq');
--> nextval
--> ERROR 42501: permission denied for sequence n_b_seq
GRANT USAGE ON n_a_seq TO plan_ann;
--> GRANT
a: INSERT INTO n DEFAULT VALUES RETURNING a;
--> a
--> 1
--> INSERT 0 1
a: SELECT currval('n_a_seq');
--> currval
--> 1
--> SELECT 1
a: SELECT setval('n_a_seq', 9);
--> setval
--> ERROR 42501: permission denied for sequence n_a_seq
a: SELECT sequencename, last_value FROM pg_sequences ORDER BY 1;
--> sequencename | last_value
--> n_a_seq | 1
--> n_b_seq | NULL
--> SELECT 2
REVOKE USAGE ON n_a_seq FROM plan_ann;
--> REVOKE
a: INSERT INTO n DEFAULT VALUES RETURNING a;
--> ERROR 42501: permission denied for sequence n_a_seq
a: SELECT currval('n_a_seq');
--> currval
--> ERROR 42501: permission denied for sequence n_a_seq

-- A session stays with its role when the name passes to another.
ALTER ROLE plan_bob RENAME TO plan_rob; CREATE ROLE plan_bob SUPERUSER;
--> ALTER ROLE
--> CREATE ROLE
b: SET search_path = public;
--> SET
b: SELECT current_user, session_user;
--> current_user | session_user
--> plan_rob | plan_rob
--> SELECT 1
b: SELECT * FROM t WHERE id = 1;
--> ERROR 42501: permission denied for table t

-- A role without the right does not queue for a lock.
BEGIN; LOCK t;
--> BEGIN
--> LOCK TABLE
b: ALTER TABLE t ADD x int;
--> ERROR 42501: must be owner of table t
b: TRUNCATE t;
--> ERROR 42501: permission denied for table t
ROLLBACK;
--> ROLLBACK

-- DROP ROLE and a new mention of the role wait for each other.
\errors code
BEGIN; GRANT SELECT ON n TO plan_rob;
--> BEGIN
--> GRANT
c: DROP ROLE plan_rob;
--> (waits)
COMMIT;
--> COMMIT
--> c: ERROR 2BP01
REVOKE SELECT ON n FROM plan_rob;
--> REVOKE
BEGIN; DROP ROLE plan_rob;
--> BEGIN
--> DROP ROLE
c: GRANT SELECT ON n TO plan_rob;
--> (waits)
COMMIT;
--> COMMIT
--> c: ERROR 42704
b: SELECT current_user;
--> current_user
--> ERROR 42704
b: SELECT * FROM t WHERE id = 1;
--> ERROR 42501
DROP OWNED BY plan_ann, plan_staff; DROP ROLE plan_ann, plan_bob, plan_staff;
--> DROP OWNED
--> DROP ROLE
