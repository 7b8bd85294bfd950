-- Advisory locks, and signals to other sessions.
a: SELECT pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_lock_shared(0, 1);
--> pg_advisory_lock | pg_advisory_lock | pg_advisory_lock_shared
--> "" | "" | ""
--> SELECT 1
b: SELECT pg_try_advisory_lock(1), pg_try_advisory_xact_lock_shared(0, 1), pg_try_advisory_xact_lock(0, 1);
--> pg_try_advisory_lock | pg_try_advisory_xact_lock_shared | pg_try_advisory_xact_lock
--> f | t | f
--> SELECT 1
b: SELECT pg_advisory_xact_lock(1);
--> (waits)
SELECT pg_isolation_test_session_is_blocked({pid:b}, ARRAY[{pid:a}]), pg_isolation_test_session_is_blocked({pid:b}, '{}');
--> pg_isolation_test_session_is_blocked | pg_isolation_test_session_is_blocked
--> t | f
--> SELECT 1
a: SELECT pg_advisory_unlock(1);
--> pg_advisory_unlock
--> t
--> SELECT 1
a: SELECT pg_advisory_unlock(1);
--> pg_advisory_unlock
--> t
--> SELECT 1
--> b: pg_advisory_xact_lock
--> b: ""
--> b: SELECT 1
CREATE TABLE answers (a bool, b bool);
--> CREATE TABLE
a: INSERT INTO answers VALUES (pg_advisory_unlock(1), pg_advisory_unlock(0, 1));
--> WARNING 01000: you don't own a lock of type ExclusiveLock
--> WARNING 01000: you don't own a lock of type ExclusiveLock
--> INSERT 0 1
b: SELECT pg_advisory_lock(0, 1);
--> (waits)
a: SELECT pg_advisory_unlock_all();
--> pg_advisory_unlock_all
--> ""
--> SELECT 1
--> b: pg_advisory_lock
--> b: ""
--> b: SELECT 1
INSERT INTO answers VALUES (pg_cancel_backend(pg_backend_pid()), pg_sleep(10) IS NULL);
--> ERROR 57014: canceling statement due to user request
SELECT pg_terminate_backend({pid:b}, 10000);
--> pg_terminate_backend
--> t
--> SELECT 1
a: SELECT pg_try_advisory_lock(0, 1);
--> pg_try_advisory_lock
--> t
--> SELECT 1
INSERT INTO answers VALUES (pg_cancel_backend(0));
--> WARNING 01000: PID 0 is not a PostgreSQL backend process
--> INSERT 0 1
TABLE answers;
--> a | b
--> f | f
--> f | NULL
--> SELECT 2
