-- A migration runs in one session while another keeps sending the same texts.
CREATE TYPE size AS ENUM ('small', 'large');
--> CREATE TYPE
app: SELECT 'small'::size < 'large'::size AS ordered;
--> ordered
--> t
--> SELECT 1
DROP TYPE size;
--> DROP TYPE
app: SELECT 'small'::size < 'large'::size AS ordered;
--> ERROR 42704: type "size" does not exist
CREATE TYPE size AS ENUM ('large', 'small');
--> CREATE TYPE
app: SELECT 'small'::size < 'large'::size AS ordered;
--> ordered
--> f
--> SELECT 1

app: PREPARE echo(size) AS SELECT $1 AS chosen;
--> PREPARE
ALTER TYPE size ADD VALUE 'medium' BEFORE 'small';
--> ALTER TYPE
app: EXECUTE echo('medium');
--> chosen
--> medium
--> SELECT 1
ALTER TYPE size RENAME VALUE 'medium' TO 'middling';
--> ALTER TYPE
app: EXECUTE echo('middling');
--> chosen
--> middling
--> SELECT 1
app: EXECUTE echo('medium');
--> ERROR 22P02: invalid input value for enum size: "medium"

CREATE VIEW answer AS SELECT 1 AS n;
--> CREATE VIEW
app: PREPARE ask AS SELECT * FROM answer;
--> PREPARE
app: EXECUTE ask;
--> n
--> 1
--> SELECT 1
CREATE OR REPLACE VIEW answer AS SELECT 2 AS n;
--> CREATE VIEW
app: EXECUTE ask;
--> n
--> 2
--> SELECT 1
CREATE OR REPLACE VIEW answer AS SELECT 2 AS n, 3 AS m;
--> CREATE VIEW
app: EXECUTE ask;
--> ERROR 0A000: cached plan must not change result type
DROP VIEW answer;
--> DROP VIEW
app: EXECUTE ask;
--> ERROR 42P01: relation "answer" does not exist
