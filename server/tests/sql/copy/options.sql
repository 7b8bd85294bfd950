-- Options and column lists that are refused before any data moves.
CREATE TABLE t (a int, b text);
--> CREATE TABLE
COPY missing TO STDOUT;
--> ERROR 42P01: relation "missing" does not exist
COPY t (c) TO STDOUT;
--> ERROR 42703: column "c" of relation "t" does not exist
COPY t (a, a) TO STDOUT;
--> ERROR 42701: column "a" specified more than once
COPY (DELETE FROM t) TO STDOUT;
--> ERROR 0A000: COPY query must have a RETURNING clause
COPY t TO STDOUT (COLOUR red);
--> ERROR 42601: option "colour" not recognized
COPY t TO STDOUT (FORMAT xml);
--> ERROR 22023: COPY format "xml" not recognized
COPY t TO STDOUT (FORMAT csv, FORMAT csv);
--> ERROR 42601: conflicting or redundant options
COPY t TO STDOUT (FORMAT binary, DELIMITER ',');
--> ERROR 42601: cannot specify DELIMITER in BINARY mode
COPY t TO STDOUT (FORMAT binary, HEADER);
--> ERROR 0A000: cannot specify HEADER in BINARY mode
COPY t TO STDOUT (DELIMITER '||');
--> ERROR 0A000: COPY delimiter must be a single one-byte character
COPY t TO STDOUT (DELIMITER 'n');
--> ERROR 22023: COPY delimiter cannot be "n"
COPY t TO STDOUT (DELIMITER E'\n');
--> ERROR 22023: COPY delimiter cannot be newline or carriage return
COPY t TO STDOUT (NULL E'\r');
--> ERROR 22023: COPY null representation cannot use newline or carriage return
COPY t TO STDOUT (DELIMITER 'N');
--> ERROR 22023: COPY delimiter character must not appear in the NULL specification
COPY t TO STDOUT (QUOTE '"');
--> ERROR 0A000: COPY QUOTE requires CSV mode
COPY t TO STDOUT (FORMAT csv, QUOTE ',');
--> ERROR 22023: COPY delimiter and quote must be different
COPY t TO STDOUT (FORMAT csv, NULL '"');
--> ERROR 22023: CSV quote character must not appear in the NULL specification
COPY t TO STDOUT (FORMAT csv, FORCE_NULL (a));
--> ERROR 22023: COPY FORCE_NULL cannot be used with COPY TO
COPY t TO STDOUT (FORMAT csv, FORCE_QUOTE (c));
--> ERROR 42703: column "c" of relation "t" does not exist
COPY t (a) TO STDOUT (FORMAT csv, FORCE_QUOTE (b));
--> ERROR 42P10: FORCE_QUOTE column "b" not referenced by COPY
COPY t TO STDOUT (HEADER match);
--> ERROR 0A000: cannot use "match" with HEADER in COPY TO
COPY t TO STDOUT (HEADER maybe);
--> ERROR 42601: header requires a Boolean value or "match"
COPY t TO STDOUT (DEFAULT 'x');
--> ERROR 0A000: COPY DEFAULT cannot be used with COPY TO
COPY t TO STDOUT (FREEZE);
--> ERROR 22023: COPY FREEZE cannot be used with COPY TO
COPY t TO STDOUT (ON_ERROR ignore);
--> ERROR 22023: COPY ON_ERROR cannot be used with COPY TO
COPY t FROM STDIN (FORMAT csv, FORCE_QUOTE *);
\.
--> ERROR 0A000: COPY FORCE_QUOTE cannot be used with COPY FROM
COPY t FROM STDIN (DEFAULT '\N');
\.
--> ERROR 0A000: NULL specification and DEFAULT specification cannot be the same
COPY t FROM STDIN (REJECT_LIMIT 3);
\.
--> ERROR 22023: COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE
BEGIN READ ONLY;
--> BEGIN
COPY t FROM STDIN;
\.
--> ERROR 25006: cannot execute COPY FROM in a read-only transaction
ROLLBACK;
--> ROLLBACK
