-- Named and VARIADIC arguments, and WITHIN GROUP.
SELECT make_interval(days => 2, hours => 3), make_interval(1, weeks => 1);
--> make_interval | make_interval
--> 2 days 03:00:00 | 1 year 7 days
--> SELECT 1
SELECT jsonb_set('{}', '{a}', '1', create_if_missing => false);
--> jsonb_set
--> {}
--> SELECT 1
SELECT make_interval(ages => 1);
--> ERROR 42883: function make_interval(ages => integer) does not exist
SELECT abs(x => 1);
--> ERROR 42883: function abs(x => integer) does not exist
SELECT concat_ws('-', VARIADIC ARRAY[1, 2]), format('%s %s', VARIADIC ARRAY['a', 'b']), concat(VARIADIC NULL::int[]),
  jsonb_extract_path('{"a": {"b": 1}}', VARIADIC '{a,b}'), concat(VARIADIC '{}'::text[]);
--> concat_ws | format | concat | jsonb_extract_path | concat
--> 1-2 | a b | NULL | 1 | ""
--> SELECT 1
SELECT concat(VARIADIC 1);
--> ERROR 42804: VARIADIC argument must be an array

CREATE TABLE m (g int, n int);
--> CREATE TABLE
INSERT INTO m VALUES (1, 1), (1, 2), (1, 2), (1, 10), (1, 10), (1, NULL), (1, 11), (2, NULL);
--> INSERT 0 8
SELECT g, percentile_cont(0.5) WITHIN GROUP (ORDER BY n), percentile_disc(0.5) WITHIN GROUP (ORDER BY n DESC),
  mode() WITHIN GROUP (ORDER BY n), percentile_cont(ARRAY[0, 0.3, NULL, 1]) WITHIN GROUP (ORDER BY n) AS several,
  percentile_disc(0) WITHIN GROUP (ORDER BY n) FILTER (WHERE n > 2) AS filtered,
  percentile_cont(0.5) WITHIN GROUP (ORDER BY n * interval '1 hour') AS hours FROM m GROUP BY g ORDER BY g;
--> g | percentile_cont | percentile_disc | mode | several | filtered | hours
--> 1 | 6 | 10 | 2 | {1,2,NULL,11} | 10 | 06:00:00
--> 2 | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 2
SELECT percentile_cont(2) WITHIN GROUP (ORDER BY n) FROM m;
--> percentile_cont
--> ERROR 22003: percentile value 2 is not between 0 and 1
SELECT percentile_cont(0.5, n) FROM m;
--> ERROR 42809: WITHIN GROUP is required for ordered-set aggregate percentile_cont
SELECT sum() WITHIN GROUP (ORDER BY n) FROM m;
--> ERROR 42809: sum is not an ordered-set aggregate, so it cannot have WITHIN GROUP
