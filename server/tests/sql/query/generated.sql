-- Generated columns take only DEFAULT, and show in RETURNING and EXCLUDED.
CREATE TABLE g (id int PRIMARY KEY, a int, b numeric(5, 1) GENERATED ALWAYS AS (a * 2) STORED);
--> CREATE TABLE
INSERT INTO g VALUES (1, 2, DEFAULT), (2, 3, DEFAULT) RETURNING *;
--> id | a | b
--> 1 | 2 | 4.0
--> 2 | 3 | 6.0
--> INSERT 0 2
INSERT INTO g VALUES (3, 2, 3);
--> ERROR 428C9: cannot insert a non-DEFAULT value into column "b"
--> DETAIL: Column "b" is a generated column.
UPDATE g SET b = 1;
--> ERROR 428C9: column "b" can only be updated to DEFAULT
--> DETAIL: Column "b" is a generated column.
UPDATE g SET a = a + 1 RETURNING old.b, new.b;
--> b | b
--> 4.0 | 6.0
--> 6.0 | 8.0
--> UPDATE 2
INSERT INTO g VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET a = excluded.b + g.b RETURNING *;
--> id | a | b
--> 1 | 20 | 40.0
--> INSERT 0 1
INSERT INTO g VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET id = 9 RETURNING *;
--> id | a | b
--> 9 | 20 | 40.0
--> INSERT 0 1
SELECT * FROM g ORDER BY id;
--> id | a | b
--> 2 | 4 | 8.0
--> 9 | 20 | 40.0
--> SELECT 2

-- Its values come from its expression alone.
CREATE TABLE doubled (a int, b int GENERATED ALWAYS AS (a * 2) STORED);
--> CREATE TABLE
ALTER TABLE doubled ALTER b TYPE bigint USING 5;
--> ERROR 42611: cannot specify USING when altering type of generated column
--> DETAIL: Column "b" is a generated column.
