-- Format version 1 with encryption: the keys, the control file, a page, the clog and the WAL.
\server cluster_key_command=echo 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
CREATE TABLE t AS SELECT 'on a page' AS place;
--> SELECT 1
CHECKPOINT;
--> CHECKPOINT
INSERT INTO t VALUES ('in the WAL');
--> INSERT 0 1

\stored version_1_encrypted

SELECT * FROM t;
--> place
--> on a page
--> in the WAL
--> SELECT 2
