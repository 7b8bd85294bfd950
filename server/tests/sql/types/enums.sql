-- A label added in the middle sorts there, in old rows and in an index that is not rebuilt.
CREATE TYPE mood AS ENUM ('sad', 'happy');
--> CREATE TYPE
CREATE TABLE people (m mood PRIMARY KEY, history mood[]);
--> CREATE TABLE
INSERT INTO people VALUES ('happy', '{sad,happy}'), ('sad', NULL);
--> INSERT 0 2
ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy';
--> ALTER TYPE
INSERT INTO people VALUES ('ok', ARRAY['ok'::mood]);
--> INSERT 0 1
SELECT m, history, m = ANY (history), m::text < 'p', to_json(history) FROM people WHERE m >= 'sad' ORDER BY m;
--> m | history | ?column? | ?column? | to_json
--> sad | NULL | NULL | f | NULL
--> ok | {ok} | t | t | ["ok"]
--> happy | {sad,happy} | t | t | ["sad","happy"]
--> SELECT 3
SELECT min(m), max(m), array_agg(m ORDER BY m DESC), json_agg(m ORDER BY m) FROM people;
--> min | max | array_agg | json_agg
--> sad | happy | {happy,ok,sad} | ["sad", "ok", "happy"]
--> SELECT 1
SELECT 'glad'::mood;
--> ERROR 22P02: invalid input value for enum mood: "glad"
SELECT m = 'sad'::text FROM people;
--> ERROR 42883: operator does not exist: mood = text
