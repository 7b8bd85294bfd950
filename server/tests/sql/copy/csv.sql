-- COPY in CSV format.
CREATE TABLE t (id int, a text, b text);
--> CREATE TABLE
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,a,"b"
1,plain, spaces kept 
2,,""
3,"comma, and ""quotes""","two
lines"
4,back\slash,part"ly quo"ted
\.
--> COPY 4
SELECT * FROM t ORDER BY id;
--> id | a | b
--> 1 | plain | " spaces kept "
--> 2 | NULL | ""
--> 3 | comma, and "quotes" | "two\nlines"
--> 4 | back\slash | partly quoted
--> SELECT 4
COPY t TO STDOUT (FORMAT csv, HEADER);
--> id,a,b
--> 1,plain, spaces kept
--> 2,,""
--> 3,"comma, and ""quotes""","two
--> lines"
--> 4,back\slash,partly quoted
--> COPY 4
COPY t (id, a) TO STDOUT WITH CSV FORCE QUOTE a;
--> 1,"plain"
--> 2,
--> 3,"comma, and ""quotes"""
--> 4,"back\slash"
--> COPY 4
COPY t TO STDOUT (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', NULL 'plain', FORCE_QUOTE (id));
--> '1';'plain'; spaces kept
--> '2';plain;
--> '3';comma, and "quotes";'two
--> lines'
--> '4';back\slash;partly quoted
--> COPY 4
COPY (SELECT '\.') TO STDOUT (FORMAT csv);
--> "\."
--> COPY 1

TRUNCATE t;
--> TRUNCATE TABLE
COPY t FROM STDIN (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\');
1;'it\'s; \\ \x';"
\.
--> COPY 1
COPY t FROM STDIN (FORMAT csv, FORCE_NOT_NULL (a), FORCE_NULL (b));
2,,""
\.
--> COPY 1
SELECT * FROM t ORDER BY id;
--> id | a | b
--> 1 | it's; \ \x | "
--> 2 | "" | NULL
--> SELECT 2
