-- What PostgreSQL accepts and Cohort lacks is refused by name.
CREATE TABLE t (a int, b text);
--> CREATE TABLE
CREATE TABLE u (a text COLLATE "en_US");
--> ERROR 0A000: collation "en_US" is not supported
BEGIN ISOLATION LEVEL SERIALIZABLE; SET TRANSACTION SNAPSHOT '5-1-1-1';
--> BEGIN
--> ERROR 0A000: importing a snapshot into a serializable transaction is not supported
ROLLBACK;
--> ROLLBACK
CREATE VIEW v AS SELECT a FROM t WITH CHECK OPTION;
--> ERROR 0A000: WITH CHECK OPTION is not supported
DELETE FROM pg_class;
--> ERROR 0A000: changing a system relation is not supported
COPY t TO '/tmp/t.txt';
--> ERROR 0A000: COPY with a file on the server is not supported
COPY t FROM PROGRAM 'true';
--> ERROR 0A000: COPY with a program is not supported
COPY t TO STDOUT (ENCODING 'EUC_JP');
--> ERROR 0A000: COPY encoding "EUC_JP" is not supported
