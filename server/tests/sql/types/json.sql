-- A json keeps its text, and a jsonb has one spelling.
SELECT j::json, j::jsonb FROM (VALUES ('{"bb":1e2, "a":0, "a":[ true ]}'), ('"\u00e9\ud83d\ude00\t\/"'), (' -0.10 ')) v (j);
SELECT '{"a": 1,}'::json;
SELECT '[1, 02]'::jsonb;
SELECT '{"a"'::jsonb;
SELECT '"\u0000"'::jsonb;
SELECT '{}'::json = '{}'::json;

CREATE TABLE docs (id int PRIMARY KEY, body jsonb UNIQUE);
INSERT INTO docs VALUES (1, '{"a": {"b": [10, 20]}, "n": 1.0}'), (2, '[1, "x"]'), (3, 'null'), (4, '[]'), (5, '"s"'), (6, 'true'), (7, '2');
INSERT INTO docs VALUES (8, '2.00');
SELECT id FROM docs ORDER BY body;
SELECT body -> 'a', body #>> '{a,b,-1}', body ->> 1, body ? 'x', body @> '{"n": 1}', jsonb_typeof(body) FROM docs WHERE id < 4 ORDER BY id;
SELECT jsonb_set(body, '{a,b,5}', '30'), jsonb_insert(body, '{a,b,0}', '15', true), body #- '{a,b,0}', body - 'a' || '{"z": null}' FROM docs WHERE id = 1;
SELECT body::int FROM docs WHERE id = 7;
SELECT body::int FROM docs WHERE id = 5;
SELECT json_strip_nulls('{"a": null, "b": [null, {"c": null}], "d": null}'), jsonb_strip_nulls('[null, 1, null]', true);
SELECT jsonb_array_elements_text('[1, "a", null]'), json_object_keys('{"b": 1, "a": 2}'), jsonb_each('{"k": [1]}');

SELECT to_json(ROW(1, 'a"', ARRAY[[1.5, NULL]], timestamp '2024-01-02 03:04', 'NaN'::float8));
SELECT json_build_object('a', 1, 2, NULL), jsonb_build_array(), json_build_array(true, 'x'), jsonb_object('{a,b}', '{1,2}');
SELECT json_build_object('a');
SELECT json_agg(body ORDER BY id), json_object_agg(id, id > 1 ORDER BY id), jsonb_agg(NULL::int) FROM docs WHERE id IN (1, 2);
