-- Committed schema changes survive a crash, and unfinished ones leave no trace, even if a
-- checkpoint wrote them to disk.
CREATE TABLE kept (id int PRIMARY KEY); INSERT INTO kept VALUES (1);
--> CREATE TABLE
--> INSERT 0 1
CREATE TABLE emptied (id int PRIMARY KEY); INSERT INTO emptied VALUES (1);
--> CREATE TABLE
--> INSERT 0 1
CREATE TABLE dropped (id int); INSERT INTO dropped VALUES (1);
--> CREATE TABLE
--> INSERT 0 1
a: BEGIN; TRUNCATE kept; CREATE TABLE unborn (id int); INSERT INTO unborn VALUES (1);
--> BEGIN
--> TRUNCATE TABLE
--> CREATE TABLE
--> INSERT 0 1
CHECKPOINT;
--> CHECKPOINT
TRUNCATE emptied; INSERT INTO emptied VALUES (2); DROP TABLE dropped;
--> TRUNCATE TABLE
--> INSERT 0 1
--> DROP TABLE
CREATE TABLE late (id int); INSERT INTO late VALUES (1); CREATE UNIQUE INDEX late_by_id ON late (id);
--> CREATE TABLE
--> INSERT 0 1
--> CREATE INDEX

\crash
\errors code
SELECT id FROM kept;
--> id
--> 1
--> SELECT 1
SELECT id FROM emptied;
--> id
--> 2
--> SELECT 1
SELECT id FROM dropped;
--> ERROR 42P01
SELECT id FROM unborn;
--> ERROR 42P01
INSERT INTO late VALUES (1);
--> ERROR 23505
CREATE TABLE unborn (id int);
--> CREATE TABLE

\restart
SELECT count(*) FROM unborn;
--> count
--> 0
--> SELECT 1
SELECT id FROM late WHERE id = 1;
--> id
--> 1
--> SELECT 1
