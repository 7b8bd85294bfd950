-- The script is UTF-8, so each of its bytes reads as one character of the stated encoding.
CREATE TABLE t (word text, day date);
--> CREATE TABLE
COPY t FROM STDIN (FORMAT csv, DELIMITER ';', ENCODING 'LATIN1');
é;"January 8, 1999"
\.
--> COPY 1
COPY t FROM STDIN (FORMAT csv, ENCODING 'WIN1252');
€,08-Jan-1999
\.
--> COPY 1
SELECT * FROM t;
--> word | day
--> Ã© | 1999-01-08
--> â‚¬ | 1999-01-08
--> SELECT 2
COPY (SELECT word FROM t LIMIT 1) TO STDOUT (ENCODING 'LATIN1');
--> é
--> COPY 1
COPY (SELECT word FROM t OFFSET 1) TO STDOUT (ENCODING 'WIN1252');
--> €
--> COPY 1
