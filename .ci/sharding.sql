-- What .ci/sharding runs on sharded tables and on plain ones. Every result is in a fixed order.
TRUNCATE accounts, entries;
INSERT INTO accounts
SELECT id, 'owner ' || id % 17, id * 1.25, ARRAY['a', 'b"' || id], '2030-01-01 UTC'::timestamptz + id * interval '1 h'
FROM generate_series(1, 600) id;
INSERT INTO entries
SELECT account, n, account * n % 101, jsonb_build_object('n', n)
FROM generate_series(1, 500) account, generate_series(1, 8) n;
COPY accounts (id, owner, balance) FROM STDIN (FORMAT csv);
601,"naïve, ""quoted""",1
602,,2
603,back\slash,
\.
INSERT INTO accounts (id, owner) VALUES (604, 'new'), (605, NULL) RETURNING *;
INSERT INTO accounts (id) VALUES (604), (606) ON CONFLICT DO NOTHING;
ANALYZE accounts, entries;

-- Reads
SELECT * FROM accounts WHERE id IN (1, 2, 601, 602, 603) ORDER BY id;
SELECT id FROM accounts WHERE owner LIKE '%r 16' AND seen > '2030-01-20 UTC' AND tags[1] = 'a' ORDER BY id;
SELECT id, balance FROM accounts ORDER BY balance DESC NULLS LAST, id LIMIT 3 OFFSET 2;
SELECT owner, count(*), sum(balance), avg(balance), max(seen) FROM accounts GROUP BY owner ORDER BY owner;
SELECT account, sum(amount), count(DISTINCT amount), count(*) FILTER (WHERE n > 2), array_agg(n ORDER BY n DESC)
FROM entries GROUP BY account HAVING sum(amount) > 620 ORDER BY account;
SELECT id, n, note ->> 'n' FROM accounts JOIN entries ON account = id WHERE amount = 7 ORDER BY 1, 2;
SELECT id, count(n) FROM accounts LEFT JOIN entries ON account = id WHERE id % 99 = 0 GROUP BY id ORDER BY id;
SELECT count(*), count(a.id), count(e.n)
FROM (SELECT * FROM accounts WHERE id > 300) a FULL JOIN (SELECT * FROM entries WHERE n = 1) e ON account = id;
SELECT id FROM accounts WHERE EXISTS (SELECT FROM entries WHERE account = id AND amount = 100) ORDER BY id;
SELECT count(*) FROM accounts WHERE NOT EXISTS (SELECT FROM entries WHERE account = id);
SELECT count(*) FROM accounts JOIN entries ON amount = id;
SELECT a, e FROM accounts a JOIN entries e ON account = id WHERE id = 9 AND n = 1 FOR UPDATE;
SELECT k, (SELECT sum(amount) FROM entries WHERE account = k) FROM generate_series(1, 4) k;
SET plan_cache_mode = force_generic_plan;
PREPARE one(int) AS SELECT owner FROM accounts WHERE id = $1;
EXECUTE one(5);
EXECUTE one(6);

-- Writes that a shard does whole
UPDATE accounts SET balance = balance + 1 WHERE id % 2 = 0;
UPDATE accounts SET owner = owner || '!' WHERE id = 7 RETURNING *;
DELETE FROM entries WHERE account = 3 AND n = 8 RETURNING *;
DELETE FROM entries WHERE amount = 0;

-- Writes by ctid. In the join each account is found many times, and must change once.
UPDATE accounts SET balance = balance * 2 WHERE id < 200 AND random() < 2;
UPDATE accounts SET balance = balance + 1 FROM entries WHERE account = id;
UPDATE accounts SET tags = NULL WHERE id = 8 AND random() < 2 RETURNING *;
DELETE FROM entries USING accounts WHERE account = id AND owner = 'owner 3';
DELETE FROM accounts WHERE id > 604 AND random() < 2;

-- Savepoints, and an error on a shard
BEGIN;
UPDATE accounts SET balance = -1 WHERE id <= 20;
SAVEPOINT a;
DELETE FROM accounts WHERE id <= 10;
SAVEPOINT b;
TRUNCATE entries;
ROLLBACK TO a;
\set ON_ERROR_STOP off
\set VERBOSITY sqlstate
INSERT INTO accounts (id) VALUES (700), (1);
\set ON_ERROR_STOP on
ROLLBACK TO a;
UPDATE accounts SET balance = balance - 1 WHERE id <= 5 AND random() < 2;
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
DELETE FROM accounts;
ROLLBACK;

SELECT count(*), md5(string_agg(a::text, ',' ORDER BY id)) FROM accounts a;
SELECT count(*), md5(string_agg(e::text, ',' ORDER BY account, n)) FROM entries e;
