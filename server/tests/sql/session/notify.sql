-- A session hears its own transaction, once for each distinct notification.
BEGIN; NOTIFY c, 'one'; LISTEN c; LISTEN d; NOTIFY c, 'one'; NOTIFY d; NOTIFY other;
--> BEGIN
--> NOTIFY
--> LISTEN
--> LISTEN
--> NOTIFY
--> NOTIFY
--> NOTIFY
SELECT pg_listening_channels();
--> pg_listening_channels
--> SELECT 0
COMMIT;
--> COMMIT
--> NOTIFICATION c: "one"
--> NOTIFICATION d: ""
SELECT * FROM pg_listening_channels() ORDER BY 1;
--> pg_listening_channels
--> c
--> d
--> SELECT 2
BEGIN; NOTIFY c, 'lost'; UNLISTEN *; ROLLBACK;
--> BEGIN
--> NOTIFY
--> UNLISTEN
--> ROLLBACK
BEGIN; NOTIFY c, 'kept'; SAVEPOINT s; NOTIFY c, 'kept'; NOTIFY c, 'again'; UNLISTEN c; ROLLBACK TO s;
--> BEGIN
--> NOTIFY
--> SAVEPOINT
--> NOTIFY
--> NOTIFY
--> UNLISTEN
--> ROLLBACK
NOTIFY c, 'last'; NOTIFY c, 'again'; COMMIT;
--> NOTIFY
--> NOTIFY
--> COMMIT
--> NOTIFICATION c: "kept"
--> NOTIFICATION c: "last"
--> NOTIFICATION c: "again"
NOTIFY d; UNLISTEN d;
--> NOTIFY
--> UNLISTEN
UNLISTEN *; LISTEN c; LISTEN e; UNLISTEN e; NOTIFY c; NOTIFY e;
--> UNLISTEN
--> LISTEN
--> LISTEN
--> UNLISTEN
--> NOTIFY
--> NOTIFY
--> NOTIFICATION c: ""

-- Notifications wait for the end of the listener's transaction, and come in the order of their commits.
BEGIN;
--> BEGIN
a: BEGIN; NOTIFY c, 'second';
--> BEGIN
--> NOTIFY
b: NOTIFY c, 'first';
--> NOTIFY
a: COMMIT;
--> COMMIT
SELECT 1;
--> ?column?
--> 1
--> SELECT 1
ROLLBACK;
--> ROLLBACK
--> NOTIFICATION c: "first"
--> NOTIFICATION c: "second"
BEGIN; UNLISTEN c;
--> BEGIN
--> UNLISTEN
a: NOTIFY c, 'unheard';
--> NOTIFY
COMMIT;
--> COMMIT

SELECT pg_notify('', 'x');
--> pg_notify
--> ERROR 22023: channel name cannot be empty
SELECT pg_notify(repeat('c', 64), 'x');
--> pg_notify
--> ERROR 22023: channel name too long
SELECT pg_notify('c', repeat('x', 8000));
--> pg_notify
--> ERROR 22023: payload string too long
SELECT count(pg_notify('c', repeat(n::text, 7999))) FROM generate_series(1, 9) n;
--> count
--> 9
--> SELECT 1
LISTEN c;
--> LISTEN
DISCARD ALL;
--> DISCARD ALL
NOTIFY c;
--> NOTIFY
