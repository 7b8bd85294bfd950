-- Partial and expression indexes. The rows of a query without ORDER BY show which index it used.
CREATE TABLE jobs (id int, state text, n int);
--> CREATE TABLE
CREATE INDEX ON jobs (id DESC) WHERE state IN ('new', 'retry') AND n > 0;
--> CREATE INDEX
CREATE INDEX ON jobs ((n + 1), id DESC);
--> CREATE INDEX
INSERT INTO jobs VALUES (1, 'new', 1), (2, 'done', 1), (3, 'new', 0), (4, 'new', 2), (5, 'done', 2);
--> INSERT 0 5
SET enable_seqscan = off; SET enable_bitmapscan = off;
--> SET
--> SET
SELECT id FROM jobs WHERE state = 'new' AND n >= 1;
--> id
--> 4
--> 1
--> SELECT 2
-- Texts that differ only in their literals must not share that plan.
SELECT id FROM jobs WHERE state = 'done' AND n >= 1;
--> id
--> 2
--> 5
--> SELECT 2
SELECT id FROM jobs WHERE state = 'new' AND n >= 0;
--> id
--> 1
--> 3
--> 4
--> SELECT 3
SELECT id FROM jobs WHERE n + 1 = 3;
--> id
--> 5
--> 4
--> SELECT 2
SELECT id FROM jobs WHERE n + 2 = 3;
--> id
--> 1
--> 2
--> SELECT 2
DELETE FROM jobs WHERE id = (SELECT id FROM jobs WHERE state = 'new' AND n > 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
--> id
--> 1
--> DELETE 1
SELECT id FROM jobs WHERE ctid = '(0,2)';
--> id
--> 2
--> SELECT 1
SELECT id FROM jobs WHERE ctid = '(0,1)' OR ctid = '(9,9)';
--> id
--> SELECT 0
DELETE FROM jobs WHERE ctid = (SELECT ctid FROM jobs ORDER BY id LIMIT 1) RETURNING id;
--> id
--> 2
--> DELETE 1
