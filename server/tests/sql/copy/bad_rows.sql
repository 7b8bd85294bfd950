-- A bad row names its line and column, and nothing is loaded.
\errors full
CREATE TABLE t (id int PRIMARY KEY, code varchar(3) NOT NULL CHECK (code <> 'no'));
--> CREATE TABLE
COPY t FROM STDIN;
1	a
two	b
\.
--> ERROR 22P02: invalid input syntax for type integer: "two"
--> CONTEXT: COPY t, line 2, column id: "two"
COPY t FROM STDIN;
1	toolong
\.
--> ERROR 22001: value too long for type character varying(3)
--> CONTEXT: COPY t, line 1, column code: "toolong"
COPY t FROM STDIN;
1
\.
--> ERROR 22P04: missing data for column "code"
--> CONTEXT: COPY t, line 1: "1"
COPY t FROM STDIN;
1	a	b
\.
--> ERROR 22P04: extra data after last expected column
--> CONTEXT: COPY t, line 1: "1	a	b"
COPY t FROM STDIN;
1	\N
\.
--> ERROR 23502: null value in column "code" of relation "t" violates not-null constraint
--> DETAIL: Failing row contains (1, null).
--> CONTEXT: COPY t, line 1: "1	\N"
--> SCHEMA: public
--> TABLE: t
--> COLUMN: code
COPY t FROM STDIN;
1	no
\.
--> ERROR 23514: new row for relation "t" violates check constraint "t_code_check"
--> DETAIL: Failing row contains (1, no).
--> CONTEXT: COPY t, line 1: "1	no"
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_code_check
COPY t FROM STDIN;
1	a
1	b
2	c
\.
--> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
--> DETAIL: Key (id)=(1) already exists.
--> CONTEXT: COPY t, line 2
--> SCHEMA: public
--> TABLE: t
--> CONSTRAINT: t_pkey
COPY t FROM STDIN;
1	\xff
\.
--> ERROR 22021: invalid byte sequence for encoding "UTF8": 0xff
--> CONTEXT: COPY t, line 1: "1	\xff"
COPY t FROM STDIN;
1	a\.
\.
--> ERROR 22P04: end-of-copy marker is not alone on its line
--> CONTEXT: COPY t, line 1
COPY t FROM STDIN (FORMAT csv, HEADER);
id,code
1,"a
b"
x,c
\.
--> ERROR 22P02: invalid input syntax for type integer: "x"
--> CONTEXT: COPY t, line 4, column id: "x"
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,name
\.
--> ERROR 22P04: column name mismatch in header line field 2: got "name", expected "code"
--> CONTEXT: COPY t, line 1: "id,name"
COPY t FROM STDIN (FORMAT csv, HEADER match);
id
\.
--> ERROR 22P04: wrong number of fields in header line: got 1, expected 2
--> CONTEXT: COPY t, line 1: "id"
COPY t FROM STDIN (FORMAT binary);
1	this is not binary
\.
--> ERROR 22P04: COPY file signature not recognized
\errors default
COPY t FROM STDIN (FORMAT csv);
1,"a
\.
--> ERROR 22P04: unterminated CSV quoted field
SELECT count(*) FROM t;
--> count
--> 0
--> SELECT 1

-- ON_ERROR passes over malformed values, and over nothing else.
COPY t FROM STDIN (ON_ERROR ignore, LOG_VERBOSITY verbose);
1	a
x	b
3	toolong
\.
--> NOTICE 00000: skipping row due to data type incompatibility at line 2 for column "id": "x"
--> NOTICE 00000: skipping row due to data type incompatibility at line 3 for column "code": "toolong"
--> NOTICE 00000: 2 rows were skipped due to data type incompatibility
--> COPY 1
COPY t FROM STDIN (ON_ERROR ignore, REJECT_LIMIT 1);
x	b
y	c
\.
--> ERROR 22P02: skipped more than REJECT_LIMIT (1) rows due to data type incompatibility
COPY t FROM STDIN (ON_ERROR ignore);
4	no
\.
--> ERROR 23514: new row for relation "t" violates check constraint "t_code_check"
--> DETAIL: Failing row contains (4, no).
SELECT * FROM t;
--> id | code
--> 1 | a
--> SELECT 1
