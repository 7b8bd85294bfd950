-- What the planner lacks is refused by name.
SELECT 'a' COLLATE "en_US";
--> ERROR 0A000: collation "en_US" is not supported
CREATE TABLE t (id int PRIMARY KEY, list int[]);
--> CREATE TABLE
SELECT cmin FROM t;
--> ERROR 0A000: system column cmin is not supported
SELECT rank(1) WITHIN GROUP (ORDER BY id) FROM t;
--> ERROR 0A000: a hypothetical-set aggregate is not supported
SELECT '{}'::jsonb @? '$.a';
--> ERROR 0A000: operator @? is not supported
SELECT 'a' @@ 'b'::text;
--> ERROR 0A000: operator @@ is not supported
SELECT pg_catalog.ts_rank('a', 'b');
--> ERROR 0A000: function pg_catalog.ts_rank is not supported
SELECT int4range(1, 2);
--> ERROR 0A000: function int4range is not supported
SELECT uuidv7(interval '1 day');
--> ERROR 0A000: function uuidv7 is not supported
SELECT 1 @@ 2;
--> ERROR 42883: operator does not exist: integer @@ integer
