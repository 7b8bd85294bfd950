-- Old rows take a new column's default, and expressions follow a rename.
CREATE TABLE t (id serial PRIMARY KEY, length text CHECK (length(t.length) < 4), n int);
--> CREATE TABLE
CREATE UNIQUE INDEX ON t (lower(length)) INCLUDE (n) WHERE n > 0;
--> CREATE INDEX
INSERT INTO t (length, n) VALUES ('a', 1), ('A', 0);
--> INSERT 0 2
UPDATE t SET n = 1;
--> ERROR 23505: duplicate key value violates unique constraint "t_lower_n_idx"
--> DETAIL: Key (lower(length))=(a) already exists.
ALTER TABLE t ADD k int NOT NULL DEFAULT 7, ADD g bigint GENERATED ALWAYS AS IDENTITY;
--> ALTER TABLE
ALTER TABLE t ADD s text DEFAULT 'old'; ALTER TABLE t ALTER s SET DEFAULT 'new';
--> ALTER TABLE
--> ALTER TABLE
ALTER TABLE t ADD z int NOT NULL;
--> ERROR 23502: column "z" of relation "t" contains null values
UPDATE t SET n = NULL WHERE id = 2; INSERT INTO t (length) VALUES ('b'); SELECT * FROM t ORDER BY id;
--> UPDATE 1
--> INSERT 0 1
--> id | length | n | k | g | s
--> 1 | a | 1 | 7 | 1 | old
--> 2 | A | NULL | 7 | 2 | old
--> 3 | b | NULL | 7 | 3 | new
--> SELECT 3
ALTER TABLE t RENAME length TO "Word"; ALTER TABLE t RENAME TO u;
--> ALTER TABLE
--> ALTER TABLE
INSERT INTO u ("Word") VALUES ('long');
--> ERROR 23514: new row for relation "u" violates check constraint "t_length_check"
--> DETAIL: Failing row contains (4, long, null, 7, 4, new).
INSERT INTO u ("Word", n) VALUES ('A', 2);
--> ERROR 23505: duplicate key value violates unique constraint "t_lower_n_idx"
--> DETAIL: Key (lower("Word"))=(a) already exists.
ALTER TABLE u ALTER s TYPE int;
--> ERROR 42804: column "s" cannot be cast automatically to type integer
ALTER TABLE u ALTER s DROP DEFAULT, ALTER s TYPE int USING length(s) + id, ALTER id TYPE numeric;
--> ALTER TABLE
BEGIN; ALTER TABLE u DROP "Word"; INSERT INTO u (n) VALUES (1); SELECT * FROM u ORDER BY id; ROLLBACK;
--> BEGIN
--> ALTER TABLE
--> INSERT 0 1
--> id | n | k | g | s
--> 1 | 1 | 7 | 1 | 4
--> 2 | NULL | 7 | 2 | 5
--> 3 | NULL | 7 | 3 | 6
--> 6 | 1 | 7 | 6 | NULL
--> SELECT 4
--> ROLLBACK
ALTER TABLE u ALTER id DROP NOT NULL;
--> ERROR 42P16: column "id" is in a primary key
ALTER TABLE u ALTER n SET NOT NULL;
--> ERROR 23502: column "n" of relation "u" contains null values
DROP SEQUENCE t_id_seq;
--> ERROR 2BP01: cannot drop sequence t_id_seq because other objects depend on it
--> DETAIL: default value for column id of table u depends on sequence t_id_seq
DROP SEQUENCE t_g_seq;
--> ERROR 2BP01: cannot drop sequence t_g_seq because column g of table u requires it
ALTER SEQUENCE t_id_seq RENAME TO ids;
--> ALTER SEQUENCE
ALTER TABLE u SET UNLOGGED, ALTER g DROP IDENTITY, ALTER g DROP NOT NULL; SELECT * FROM u WHERE id = 1;
--> ALTER TABLE
--> id | Word | n | k | g | s
--> 1 | a | 1 | 7 | 1 | 4
--> SELECT 1
TRUNCATE u RESTART IDENTITY; INSERT INTO u DEFAULT VALUES RETURNING *;
--> TRUNCATE TABLE
--> id | Word | n | k | g | s
--> 1 | NULL | NULL | 7 | NULL | NULL
--> INSERT 0 1
DROP TABLE u; SELECT nextval('ids');
--> DROP TABLE
--> ERROR 42P01: relation "ids" does not exist
