-- What PostgreSQL accepts and Cohort lacks is refused by name.
CREATE TABLE t (a int, b text);
--> CREATE TABLE
CREATE TABLE u (a text COLLATE "en_US");
--> ERROR 0A000: collation "en_US" is not supported
CREATE DATABASE d LOCALE 'en_US.UTF-8';
--> ERROR 0A000: locale "en_US.UTF-8" is not supported
CREATE DATABASE d TEMPLATE postgres;
--> ERROR 0A000: a template database that is not empty is not supported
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
