-- CREATE TABLE AS, SELECT INTO, LIKE and generated columns.
CREATE TABLE item (
    id int GENERATED ALWAYS AS IDENTITY (START 5) PRIMARY KEY,
    total numeric(8, 2) GENERATED ALWAYS AS (price * amount) STORED CHECK (total < 100),
    price numeric NOT NULL DEFAULT 1.5,
    amount int,
    twice int GENERATED ALWAYS AS (amount * 2)
);
--> CREATE TABLE
CREATE UNIQUE INDEX ON item (total);
--> CREATE INDEX
INSERT INTO item (amount) VALUES (2), (3) RETURNING *;
--> id | total | price | amount | twice
--> 5 | 3.00 | 1.5 | 2 | 4
--> 6 | 4.50 | 1.5 | 3 | 6
--> INSERT 0 2
INSERT INTO item (amount, total) VALUES (1, 1);
--> ERROR 428C9: cannot insert a non-DEFAULT value into column "total"
--> DETAIL: Column "total" is a generated column.
COPY item (price, amount) FROM STDIN;
2	4
\.
--> COPY 1
COPY item (total) TO STDOUT;
--> ERROR 42P10: column "total" is a generated column
--> DETAIL: Generated columns cannot be used in COPY.
UPDATE item SET amount = amount + 10 WHERE id = 5 RETURNING total, twice, old.total;
--> total | twice | total
--> 18.00 | 24 | 3.00
--> UPDATE 1
UPDATE item SET price = 1000;
--> ERROR 23514: new row for relation "item" violates check constraint "item_total_check"
--> DETAIL: Failing row contains (6, 3000.00, 1000, 3, virtual).
INSERT INTO item (amount) VALUES (3) ON CONFLICT (total) DO UPDATE SET amount = excluded.twice RETURNING *;
--> id | total | price | amount | twice
--> 6 | 9.00 | 1.5 | 6 | 12
--> INSERT 0 1
CREATE TABLE one (LIKE item INCLUDING GENERATED);
--> CREATE TABLE
INSERT INTO one (id, price, amount) VALUES (7, 2, 4);
--> INSERT 0 1
COPY one TO STDOUT;
--> 7	2	4
--> COPY 1
DROP TABLE one;
--> DROP TABLE
ALTER TABLE item RENAME amount TO count;
--> ALTER TABLE
ALTER TABLE item ADD next int GENERATED ALWAYS AS (count + 1) STORED;
--> ALTER TABLE
ALTER TABLE item ALTER next SET EXPRESSION AS (count + 2);
--> ALTER TABLE
ALTER TABLE item ALTER count TYPE bigint;
--> ERROR 0A000: cannot alter type of a column used by a generated column
--> DETAIL: Column "count" is used by generated column "total".
ALTER TABLE item DROP price;
--> ERROR 2BP01: cannot drop column price of table item because other objects depend on it
--> DETAIL: column total of table item depends on column price of table item
ALTER TABLE item ADD bad float GENERATED ALWAYS AS (random()) STORED;
--> ERROR 42P17: generation expression is not immutable
ALTER TABLE item ADD bad int GENERATED ALWAYS AS (next) STORED;
--> ERROR 42P17: cannot use generated column "next" in column generation expression
--> DETAIL: A generated column cannot reference another generated column.
ALTER TABLE item ALTER next DROP EXPRESSION;
--> ALTER TABLE
UPDATE item SET count = 1 WHERE id = 5;
--> UPDATE 1
SELECT * FROM item ORDER BY id;
--> id | total | price | count | twice | next
--> 5 | 1.50 | 1.5 | 1 | 2 | 14
--> 6 | 9.00 | 1.5 | 6 | 12 | 8
--> 7 | 8.00 | 2 | 4 | 8 | 6
--> SELECT 3

CREATE TABLE twin (first text, LIKE item INCLUDING ALL);
--> CREATE TABLE
INSERT INTO twin (count) VALUES (2) RETURNING *;
--> first | id | total | price | count | twice | next
--> NULL | 5 | 3.00 | 1.5 | 2 | 4 | NULL
--> INSERT 0 1
INSERT INTO twin (count) VALUES (2);
--> ERROR 23505: duplicate key value violates unique constraint "twin_total_idx"
--> DETAIL: Key (total)=(3.00) already exists.
INSERT INTO twin (count) VALUES (200);
--> ERROR 23514: new row for relation "twin" violates check constraint "item_total_check"
--> DETAIL: Failing row contains (null, 7, 300.00, 1.5, 200, virtual, null).
CREATE TABLE bare (LIKE item);
--> CREATE TABLE
INSERT INTO bare (id) VALUES (1);
--> ERROR 23502: null value in column "price" of relation "bare" violates not-null constraint
--> DETAIL: Failing row contains (1, null, null, null, null, null).

BEGIN; CREATE TABLE copied (n) AS SELECT id, 'x' AS letter, total FROM item; SELECT * FROM copied ORDER BY n; COMMIT;
--> BEGIN
--> SELECT 3
--> n | letter | total
--> 5 | x | 1.50
--> 6 | x | 9.00
--> 7 | x | 8.00
--> SELECT 3
--> COMMIT
CREATE TABLE IF NOT EXISTS copied AS SELECT 1;
--> NOTICE 42P07: relation "copied" already exists, skipping
--> CREATE TABLE AS
CREATE TEMP TABLE copied AS SELECT n + 1 AS n FROM copied;
--> SELECT 3
SELECT * FROM copied ORDER BY n;
--> n
--> 6
--> 7
--> 8
--> SELECT 3
CREATE TABLE none AS SELECT * FROM item WITH NO DATA;
--> CREATE TABLE AS
SELECT count(*) AS n INTO counted FROM none;
--> SELECT 1
SELECT * FROM counted;
--> n
--> 0
--> SELECT 1
CREATE TABLE bad (a, b) AS SELECT 1;
--> ERROR 42601: too many column names were specified

-- WITH NO DATA runs no part of the query.
CREATE TABLE spared (a int); INSERT INTO spared VALUES (1);
--> CREATE TABLE
--> INSERT 0 1
CREATE TABLE archive AS WITH gone AS (DELETE FROM spared RETURNING a) SELECT a, 1 / 0 AS b FROM gone WITH NO DATA;
--> CREATE TABLE AS
SELECT (SELECT count(*) FROM spared) AS spared, (SELECT count(b) FROM archive) AS archive;
--> spared | archive
--> 1 | 0
--> SELECT 1
