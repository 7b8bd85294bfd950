-- What the planner lacks is refused by name.
WITH w AS (SELECT 1) SELECT * FROM w;
--> ERROR 0A000: WITH is not supported
SELECT 1 UNION SELECT 2;
--> ERROR 0A000: UNION is not supported
SELECT count(*) OVER ();
--> ERROR 0A000: a window function is not supported
SELECT abs(x => 1);
--> ERROR 0A000: a named argument is not supported
SELECT 'a' COLLATE "en_US";
--> ERROR 0A000: collation "en_US" is not supported
CREATE TABLE t (id int PRIMARY KEY);
--> CREATE TABLE
INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING;
--> ERROR 0A000: ON CONFLICT is not supported
SELECT tableoid FROM t;
--> ERROR 0A000: system column tableoid is not supported
SELECT nextval('s');
--> ERROR 0A000: function nextval is not supported
