-- COPY in text format.
CREATE TABLE t (id int PRIMARY KEY, note text, code char(4) DEFAULT 'dflt', day date);
--> CREATE TABLE
COPY t FROM STDIN (FREEZE off);
1	plain	ab	2024-02-29
2	\N	\N	\N
3			\N
4	tab\there\nnew line \\N \101\x42\q \303\251	é	\N
\.
--> COPY 4
SELECT id, note, code, octet_length(code), day FROM t ORDER BY id;
--> id | note | code | octet_length | day
--> 1 | plain | "ab  " | 4 | 2024-02-29
--> 2 | NULL | NULL | NULL | NULL
--> 3 | "" | "    " | 4 | NULL
--> 4 | "tab\there\nnew line \\N ABq é" | "é   " | 5 | NULL
--> SELECT 4
COPY t TO STDOUT;
--> 1	plain	ab  	2024-02-29
--> 2	\N	\N	\N
--> 3		    	\N
--> 4	tab\there\nnew line \\N ABq é	é   	\N
--> COPY 4

-- Columns in another order, with defaults for the rest.
COPY t (note, id) FROM STDIN (DELIMITER '|', NULL 'nil', HEADER);
anything at all
a\|b|5
nil|6
\.
--> COPY 2
COPY t (id, code) FROM STDIN (DEFAULT '\D') WHERE id > 7;
7	no
8	\D
\.
--> COPY 1
COPY (SELECT id, note, code FROM t WHERE id > 4 ORDER BY id) TO STDOUT (DELIMITER '|', NULL 'nil', HEADER);
--> id|note|code
--> 5|a\|b|dflt
--> 6|nil|dflt
--> 8|nil|dflt
--> COPY 3
COPY (DELETE FROM t WHERE id = 8 RETURNING id, code) TO STDOUT;
--> 8	dflt
--> COPY 1

CREATE TABLE no_columns ();
--> CREATE TABLE
COPY no_columns FROM STDIN;


\.
--> COPY 2
SELECT count(*) FROM no_columns;
--> count
--> 2
--> SELECT 1
