-- NOT NULL, CHECK and UNIQUE, with the fields that their errors carry.
\errors full
CREATE TABLE t (
    id int PRIMARY KEY,
    "Shop" text NOT NULL,
    day date,
    price int CHECK (price > 0) CHECK (price < 100),
    CHECK (id <> price),
    UNIQUE ("Shop", day)
);
--> CREATE TABLE
INSERT INTO t VALUES (1, 'north', '2024-01-01', 10), (2, 'north', NULL, NULL), (3, 'north', NULL, NULL);
--> INSERT 0 3
INSERT INTO t VALUES (NULL, 'south', NULL, 5);
--> ERROR 23502: null value in column "id" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (null, south, null, 5).
--> SCHEMA: public
--> TABLE: t
--> COLUMN: id
INSERT INTO t VALUES (4, NULL, NULL, 5);
--> ERROR 23502: null value in column "Shop" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (4, null, null, 5).
--> SCHEMA: public
--> TABLE: t
--> COLUMN: Shop
INSERT INTO t VALUES (4, repeat('é', 40), NULL, 0);
--> ERROR 23514: new row for relation "t" violates check constraint "t_price_check"
--> DETAIL: Failing row contains (4, éééééééééééééééééééééééééééééééé..., null, 0).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_price_check
INSERT INTO t VALUES (4, 'south', NULL, 100);
--> ERROR 23514: new row for relation "t" violates check constraint "t_price_check1"
--> DETAIL: Failing row contains (4, south, null, 100).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_price_check1
INSERT INTO t VALUES (4, 'south', NULL, 4);
--> ERROR 23514: new row for relation "t" violates check constraint "t_check"
--> DETAIL: Failing row contains (4, south, null, 4).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_check
INSERT INTO t VALUES (1, 'south', NULL, 5);
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(1) already exists.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_pkey
INSERT INTO t VALUES (4, 'north', '2024-01-01', 5);
--> ERROR 23505: duplicate key value violates unique constraint "t_Shop_day_key"
--> DETAIL: Key ("Shop", day)=(north, 2024-01-01) already exists.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_Shop_day_key
INSERT INTO t SELECT 10 + n % 3000, 'west', NULL, NULL FROM generate_series(0, 3000) n;
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(10) already exists.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_pkey

UPDATE t SET "Shop" = NULL WHERE id = 1;
--> ERROR 23502: null value in column "Shop" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (1, null, 2024-01-01, 10).
--> SCHEMA: public
--> TABLE: t
--> COLUMN: Shop
UPDATE t SET price = price - 10 WHERE id = 1;
--> ERROR 23514: new row for relation "t" violates check constraint "t_price_check"
--> DETAIL: Failing row contains (1, north, 2024-01-01, 0).
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_price_check
UPDATE t SET id = 1 WHERE id = 2;
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(1) already exists.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_pkey
UPDATE t SET day = '2024-01-01' WHERE id = 2;
--> ERROR 23505: duplicate key value violates unique constraint "t_Shop_day_key"
--> DETAIL: Key ("Shop", day)=(north, 2024-01-01) already exists.
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_Shop_day_key

-- A key may stay as it is, or take one that was given up.
UPDATE t SET id = id, day = day;
--> UPDATE 3
DELETE FROM t WHERE id = 1;
--> DELETE 1
UPDATE t SET id = 1, day = '2024-01-01', price = 7 WHERE id = 2;
--> UPDATE 1
SELECT * FROM t WHERE id = 1;
--> id | Shop | day | price
--> 1 | north | 2024-01-01 | 7
--> SELECT 1
SELECT * FROM t ORDER BY id;
--> id | Shop | day | price
--> 1 | north | 2024-01-01 | 7
--> 3 | north | NULL | NULL
--> SELECT 2

CREATE TABLE one_null (a int UNIQUE NULLS NOT DISTINCT);
--> CREATE TABLE
INSERT INTO one_null VALUES (NULL), (NULL);
--> ERROR 23505: duplicate key value violates unique constraint "one_null_a_key"
--> DETAIL: Key (a)=(null) already exists.
--> SCHEMA: public
--> TABLE: one_null
--> CONSTRAINT: one_null_a_key

-- Keys over the same columns share an index. Generated names step around each other.
CREATE TABLE names_a_key (a int);
--> CREATE TABLE
CREATE TABLE names (a int UNIQUE, b int UNIQUE, UNIQUE (a, b), UNIQUE (a), CONSTRAINT chosen UNIQUE (b), PRIMARY KEY (b));
--> CREATE TABLE
SELECT indexrelid::regclass, indisprimary FROM pg_index WHERE indrelid = 'names'::regclass ORDER BY indexrelid;
--> indexrelid | indisprimary
--> chosen | t
--> names_a_key1 | f
--> names_a_b_key | f
--> SELECT 3
