-- What the planner lacks is refused by name.
SELECT count(*) OVER ();
--> ERROR 0A000: a window function is not supported
SELECT abs(x => 1);
--> ERROR 0A000: a named argument is not supported
SELECT 'a' COLLATE "en_US";
--> ERROR 0A000: collation "en_US" is not supported
CREATE TABLE t (id int PRIMARY KEY);
--> CREATE TABLE
SELECT tableoid FROM t;
--> ERROR 0A000: system column tableoid is not supported
