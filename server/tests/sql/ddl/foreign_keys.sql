-- Checks, actions and their errors.
CREATE TABLE p (id bigint PRIMARY KEY, name text UNIQUE);
--> CREATE TABLE
CREATE TABLE c (id int, p smallint DEFAULT 2 REFERENCES p ON UPDATE CASCADE ON DELETE SET DEFAULT, name varchar(9) REFERENCES p (name) ON DELETE RESTRICT);
--> CREATE TABLE
INSERT INTO p VALUES (1, 'a'), (2, 'b'), (3, 'c');
--> INSERT 0 3
INSERT INTO c VALUES (1, 1, NULL), (2, NULL, 'c');
--> INSERT 0 2
INSERT INTO c VALUES (3, 9, NULL);
--> ERROR 23503: insert or update on table "c" violates foreign key constraint "c_p_fkey"
--> DETAIL: Key (p)=(9) is not present in table "p".
UPDATE p SET id = 7 WHERE id = 1; SELECT * FROM c ORDER BY id;
--> UPDATE 1
--> id | p | name
--> 1 | 7 | NULL
--> 2 | NULL | c
--> SELECT 2
UPDATE p SET id = 100000 WHERE id = 7;
--> ERROR 22003: smallint out of range
DELETE FROM p WHERE id = 7; SELECT * FROM c ORDER BY id;
--> DELETE 1
--> id | p | name
--> 1 | 2 | NULL
--> 2 | NULL | c
--> SELECT 2
DELETE FROM p WHERE id = 2;
--> ERROR 23503: update or delete on table "p" violates foreign key constraint "c_p_fkey" on table "c"
--> DETAIL: Key (id)=(2) is still referenced from table "c".
DELETE FROM p WHERE id = 3;
--> ERROR 23001: update or delete on table "p" violates RESTRICT setting of foreign key constraint "c_name_fkey" on table "c"
--> DETAIL: Key (name)=(c) is referenced from table "c".
UPDATE p SET name = 'z' WHERE id = 3;
--> ERROR 23503: update or delete on table "p" violates foreign key constraint "c_name_fkey" on table "c"
--> DETAIL: Key (name)=(c) is still referenced from table "c".
TRUNCATE p;
--> ERROR 0A000: cannot truncate a table referenced in a foreign key constraint
--> DETAIL: Table "c" references "p".
DROP TABLE p;
--> ERROR 2BP01: cannot drop table p because other objects depend on it
--> DETAIL: constraint c_p_fkey on table c depends on table p
--> constraint c_name_fkey on table c depends on table p
ALTER TABLE p DROP CONSTRAINT p_pkey;
--> ERROR 2BP01: cannot drop constraint p_pkey on table p because other objects depend on it
--> DETAIL: constraint c_p_fkey on table c depends on index p_pkey
ALTER TABLE p DROP COLUMN name CASCADE;
--> NOTICE 00000: drop cascades to constraint c_name_fkey on table c
--> ALTER TABLE
TRUNCATE p CASCADE;
--> NOTICE 00000: truncate cascades to table "c"
--> TRUNCATE TABLE
DROP TABLE p CASCADE;
--> NOTICE 00000: drop cascades to constraint c_p_fkey on table c
--> DROP TABLE
DROP TABLE c;
--> DROP TABLE

-- Several columns, in another order than the index's.
CREATE TABLE p (a int, b date, PRIMARY KEY (a, b));
--> CREATE TABLE
CREATE TABLE c (b timestamp, a int, FOREIGN KEY (b, a) REFERENCES p (b, a) ON DELETE SET NULL (b));
--> CREATE TABLE
CREATE TABLE f (a int, b date, FOREIGN KEY (a, b) REFERENCES p MATCH FULL);
--> CREATE TABLE
CREATE TABLE bad (a text, b date, FOREIGN KEY (a, b) REFERENCES p);
--> ERROR 42804: foreign key constraint "bad_a_b_fkey" cannot be implemented
--> DETAIL: Key columns "a" of the referencing table and "a" of the referenced table are of incompatible types: text and integer.
CREATE TABLE bad (a int REFERENCES p (a));
--> ERROR 42830: there is no unique constraint matching given keys for referenced table "p"
INSERT INTO p VALUES (1, '2020-01-01'); INSERT INTO c VALUES ('2020-01-01', 1);
--> INSERT 0 1
--> INSERT 0 1
INSERT INTO c VALUES ('2020-01-01 10:00', 1);
--> ERROR 23503: insert or update on table "c" violates foreign key constraint "c_b_a_fkey"
--> DETAIL: Key (b, a)=(2020-01-01 10:00:00, 1) is not present in table "p".
INSERT INTO f VALUES (1, NULL);
--> ERROR 23503: insert or update on table "f" violates foreign key constraint "f_a_b_fkey"
--> DETAIL: MATCH FULL does not allow mixing of null and nonnull key values.
DELETE FROM p; SELECT * FROM c;
--> DELETE 1
--> b | a
--> NULL | 1
--> SELECT 1
DROP TABLE p, c, f;
--> DROP TABLE

-- A deep cascade, and a wide one without an index.
CREATE TABLE chain (id int PRIMARY KEY, up int REFERENCES chain ON DELETE CASCADE);
--> CREATE TABLE
CREATE INDEX ON chain (up);
--> CREATE INDEX
CREATE TABLE leaf (id int REFERENCES chain ON DELETE CASCADE ON UPDATE CASCADE);
--> CREATE TABLE
INSERT INTO chain SELECT n, nullif(n - 1, 0) FROM generate_series(1, 5000) n;
--> INSERT 0 5000
BEGIN; DELETE FROM chain WHERE id = 2; SELECT count(*) FROM chain; ROLLBACK;
--> BEGIN
--> DELETE 1
--> count
--> 1
--> SELECT 1
--> ROLLBACK
INSERT INTO leaf SELECT id FROM chain;
--> INSERT 0 5000
DELETE FROM chain WHERE id > 10; SELECT count(*) FROM leaf;
--> DELETE 4990
--> count
--> 10
--> SELECT 1

-- Deferred checks, and savepoints.
CREATE TABLE p (id int PRIMARY KEY, n int UNIQUE DEFERRABLE);
--> CREATE TABLE
CREATE TABLE c (p int CONSTRAINT fk REFERENCES p DEFERRABLE INITIALLY DEFERRED);
--> CREATE TABLE
BEGIN; INSERT INTO c VALUES (1), (8); INSERT INTO p VALUES (1, 1), (2, 2); DELETE FROM c WHERE p = 8; COMMIT;
--> BEGIN
--> INSERT 0 2
--> INSERT 0 2
--> DELETE 1
--> COMMIT
BEGIN; INSERT INTO c VALUES (5); SAVEPOINT s; SET CONSTRAINTS fk IMMEDIATE;
--> BEGIN
--> INSERT 0 1
--> SAVEPOINT
--> ERROR 23503: insert or update on table "c" violates foreign key constraint "fk"
--> DETAIL: Key (p)=(5) is not present in table "p".
ROLLBACK TO s; TRUNCATE c;
--> ROLLBACK
--> ERROR 55006: cannot TRUNCATE "c" because it has pending trigger events
ROLLBACK TO s; COMMIT;
--> ROLLBACK
--> ERROR 23503: insert or update on table "c" violates foreign key constraint "fk"
--> DETAIL: Key (p)=(5) is not present in table "p".
BEGIN; DELETE FROM p WHERE id = 1; INSERT INTO p VALUES (1, 1); COMMIT;
--> BEGIN
--> DELETE 1
--> INSERT 0 1
--> COMMIT
UPDATE p SET n = 3 - n;
--> UPDATE 2
UPDATE p SET n = 1;
--> ERROR 23505: duplicate key value violates unique constraint "p_n_key"
--> DETAIL: Key (n)=(1) already exists.
BEGIN; SET CONSTRAINTS ALL DEFERRED; UPDATE p SET n = 1; UPDATE p SET n = id; COMMIT;
--> BEGIN
--> SET CONSTRAINTS
--> UPDATE 2
--> UPDATE 2
--> COMMIT
SET CONSTRAINTS p_pkey DEFERRED;
--> WARNING 25P01: SET CONSTRAINTS can only be used in transaction blocks
--> ERROR 42809: constraint "p_pkey" is not deferrable
ALTER TABLE c DROP CONSTRAINT fk; INSERT INTO c VALUES (9);
--> ALTER TABLE
--> INSERT 0 1
ALTER TABLE c ADD CONSTRAINT fk FOREIGN KEY (p) REFERENCES p NOT VALID;
--> ALTER TABLE
ALTER TABLE c VALIDATE CONSTRAINT fk;
--> ERROR 23503: insert or update on table "c" violates foreign key constraint "fk"
--> DETAIL: Key (p)=(9) is not present in table "p".
DELETE FROM c WHERE p = 9; ALTER TABLE c VALIDATE CONSTRAINT fk;
--> DELETE 1
--> ALTER TABLE
COPY c FROM STDIN;
2
4
\.
--> ERROR 23503: insert or update on table "c" violates foreign key constraint "fk"
--> DETAIL: Key (p)=(4) is not present in table "p".
