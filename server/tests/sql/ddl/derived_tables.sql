-- CREATE TABLE AS, SELECT INTO, LIKE and generated columns.
CREATE TABLE item (
    id int GENERATED ALWAYS AS IDENTITY (START 5) PRIMARY KEY,
    total numeric(8, 2) GENERATED ALWAYS AS (price * amount) STORED CHECK (total < 100),
    price numeric NOT NULL DEFAULT 1.5,
    amount int,
    twice int GENERATED ALWAYS AS (amount * 2)
);
CREATE UNIQUE INDEX ON item (total);
INSERT INTO item (amount) VALUES (2), (3) RETURNING *;
INSERT INTO item (amount, total) VALUES (1, 1);
COPY item (price, amount) FROM STDIN;
2	4
\.
COPY item (total) TO STDOUT;
UPDATE item SET amount = amount + 10 WHERE id = 5 RETURNING total, twice, old.total;
UPDATE item SET price = 1000;
INSERT INTO item (amount) VALUES (3) ON CONFLICT (total) DO UPDATE SET amount = excluded.twice RETURNING *;
COPY item TO STDOUT;
ALTER TABLE item RENAME amount TO count;
ALTER TABLE item ADD next int GENERATED ALWAYS AS (count + 1) STORED;
ALTER TABLE item ALTER next SET EXPRESSION AS (count + 2);
ALTER TABLE item ALTER count TYPE bigint;
ALTER TABLE item DROP price;
ALTER TABLE item ADD bad float GENERATED ALWAYS AS (random()) STORED;
ALTER TABLE item ADD bad int GENERATED ALWAYS AS (next) STORED;
ALTER TABLE item ALTER next DROP EXPRESSION;
UPDATE item SET count = 1 WHERE id = 5;
SELECT * FROM item ORDER BY id;

CREATE TABLE twin (first text, LIKE item INCLUDING ALL);
INSERT INTO twin (count) VALUES (2) RETURNING *;
INSERT INTO twin (count) VALUES (2);
INSERT INTO twin (count) VALUES (200);
CREATE TABLE bare (LIKE item);
INSERT INTO bare (id) VALUES (1);

BEGIN; CREATE TABLE copied (n) AS SELECT id, 'x' AS letter, total FROM item; SELECT * FROM copied ORDER BY n; COMMIT;
CREATE TABLE IF NOT EXISTS copied AS SELECT 1;
CREATE TEMP TABLE copied AS SELECT n + 1 AS n FROM copied;
SELECT * FROM copied ORDER BY n;
CREATE TABLE none AS SELECT * FROM item WITH NO DATA;
SELECT count(*) AS n INTO counted FROM none;
SELECT * FROM counted;
CREATE TABLE bad (a, b) AS SELECT 1;
