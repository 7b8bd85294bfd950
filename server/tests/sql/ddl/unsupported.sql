-- What PostgreSQL accepts and Cohort lacks is refused by name.
CREATE TABLE t (a int, b text);
--> CREATE TABLE
CREATE TABLE u (a int, b int GENERATED ALWAYS AS (a + 1) STORED);
--> ERROR 0A000: a generated column is not supported
CREATE TABLE u (a text COLLATE "en_US");
--> ERROR 0A000: collation "en_US" is not supported
CREATE TABLE u (LIKE t);
--> ERROR 0A000: CREATE TABLE with LIKE is not supported
CREATE TABLE u AS SELECT 1;
--> ERROR 0A000: CREATE TABLE AS is not supported
CREATE INDEX CONCURRENTLY ON t (a);
--> ERROR 0A000: CREATE INDEX CONCURRENTLY is not supported
CREATE VIEW v AS SELECT 1;
--> ERROR 0A000: CREATE VIEW is not supported
VACUUM FULL t;
--> ERROR 0A000: VACUUM FULL is not supported
DELETE FROM pg_class;
--> ERROR 0A000: changing a system relation is not supported
COPY t TO '/tmp/t.txt';
--> ERROR 0A000: COPY with a file on the server is not supported
COPY t FROM PROGRAM 'true';
--> ERROR 0A000: COPY with a program is not supported
COPY t TO STDOUT (ENCODING 'EUC_JP');
--> ERROR 0A000: COPY encoding "EUC_JP" is not supported
