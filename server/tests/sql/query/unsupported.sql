-- What the planner lacks is refused by name.
SELECT 'a' COLLATE "en_US";
--> ERROR 0A000: collation "en_US" is not supported
CREATE TABLE t (id int PRIMARY KEY, list int[]);
--> CREATE TABLE
SELECT cmin FROM t;
--> ERROR 0A000: system column cmin is not supported
SELECT rank(1) WITHIN GROUP (ORDER BY id) FROM t;
--> ERROR 0A000: a hypothetical-set aggregate is not supported
UPDATE t SET list[1:2] = '{1,2}';
--> ERROR 0A000: assignment to an array slice is not supported
