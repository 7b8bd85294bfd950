-- Comments, which go with their targets.
CREATE TABLE t (id serial PRIMARY KEY, n int CONSTRAINT positive CHECK (n > 0));
--> CREATE TABLE
COMMENT ON TABLE t IS 'first'; COMMENT ON TABLE t IS 'table'; COMMENT ON COLUMN t.n IS 'column';
--> COMMENT
--> COMMENT
--> COMMENT
COMMENT ON CONSTRAINT positive ON t IS 'check'; COMMENT ON CONSTRAINT t_pkey ON t IS 'key';
--> COMMENT
--> COMMENT
COMMENT ON INDEX t_pkey IS 'index'; COMMENT ON SEQUENCE t_id_seq IS 'sequence';
--> COMMENT
--> COMMENT
COMMENT ON VIEW t IS 'no';
--> ERROR 42809: "t" is not a view
COMMENT ON COLUMN t.missing IS 'no';
--> ERROR 42703: column "missing" of relation "t" does not exist
COMMENT ON CONSTRAINT missing ON t IS 'no';
--> ERROR 42704: constraint "missing" for table "t" does not exist
CREATE VIEW said AS SELECT string_agg(description, ' ' ORDER BY description) AS words FROM pg_description
    WHERE description IN ('first', 'table', 'column', 'check', 'key', 'index', 'sequence');
--> CREATE VIEW
SELECT * FROM said;
--> words
--> check column index key sequence table
--> SELECT 1
ALTER TABLE t DROP n; COMMENT ON INDEX t_pkey IS NULL;
--> ALTER TABLE
--> COMMENT
SELECT * FROM said;
--> words
--> key sequence table
--> SELECT 1
DROP TABLE t;
--> DROP TABLE
SELECT * FROM said;
--> words
--> NULL
--> SELECT 1
