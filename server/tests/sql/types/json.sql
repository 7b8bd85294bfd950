-- A json keeps its text, and a jsonb has one spelling.
SELECT j::json, j::jsonb FROM (VALUES ('{"bb":1e2, "a":0, "a":[ true ]}'), ('"\u00e9\ud83d\ude00\t\/"'), (' -0.10 ')) v (j);
--> j | j
--> {"bb":1e2, "a":0, "a":[ true ]} | {"a": [true], "bb": 100}
--> "\u00e9\ud83d\ude00\t\/" | "é😀\t/"
--> " -0.10 " | -0.10
--> SELECT 3
SELECT '{"a": 1,}'::json;
--> ERROR 22P02: invalid input syntax for type json
--> DETAIL: Expected string, but found "}".
SELECT '[1, 02]'::jsonb;
--> ERROR 22P02: invalid input syntax for type json
--> DETAIL: Token "02" is invalid.
SELECT '{"a"'::jsonb;
--> ERROR 22P02: invalid input syntax for type json
--> DETAIL: The input string ended unexpectedly.
SELECT '"\u0000"'::jsonb;
--> ERROR 22P05: unsupported Unicode escape sequence
--> DETAIL: \u0000 cannot be converted to text.
SELECT '{}'::json = '{}'::json;
--> ERROR 42883: operator does not exist: json = json

CREATE TABLE docs (id int PRIMARY KEY, body jsonb UNIQUE);
--> CREATE TABLE
INSERT INTO docs VALUES (1, '{"a": {"b": [10, 20]}, "n": 1.0}'), (2, '[1, "x"]'), (3, 'null'), (4, '[]'), (5, '"s"'), (6, 'true'), (7, '2');
--> INSERT 0 7
INSERT INTO docs VALUES (8, '2.00');
--> ERROR 23505: duplicate key value violates unique constraint "docs_body_key"
--> DETAIL: Key (body)=(2.00) already exists.
SELECT id FROM docs ORDER BY body;
--> id
--> 4
--> 3
--> 5
--> 7
--> 6
--> 2
--> 1
--> SELECT 7
SELECT body -> 'a', body #>> '{a,b,-1}', body ->> 1, body ? 'x', body @> '{"n": 1}', jsonb_typeof(body) FROM docs WHERE id < 4 ORDER BY id;
--> ?column? | ?column? | ?column? | ?column? | ?column? | jsonb_typeof
--> {"b": [10, 20]} | 20 | NULL | f | t | object
--> NULL | NULL | x | t | f | array
--> NULL | NULL | NULL | f | f | null
--> SELECT 3
SELECT jsonb_set(body, '{a,b,5}', '30'), jsonb_insert(body, '{a,b,0}', '15', true), body #- '{a,b,0}', body - 'a' || '{"z": null}' FROM docs WHERE id = 1;
--> jsonb_set | jsonb_insert | ?column? | ?column?
--> {"a": {"b": [10, 20, 30]}, "n": 1.0} | {"a": {"b": [10, 15, 20]}, "n": 1.0} | {"a": {"b": [20]}, "n": 1.0} | {"n": 1.0, "z": null}
--> SELECT 1
SELECT body::int FROM docs WHERE id = 7;
--> body
--> 2
--> SELECT 1
SELECT body::int FROM docs WHERE id = 5;
--> body
--> ERROR 22023: cannot cast jsonb string to type integer
SELECT json_strip_nulls('{"a": null, "b": [null, {"c": null}], "d": null}'), jsonb_strip_nulls('[null, 1, null]', true);
--> json_strip_nulls | jsonb_strip_nulls
--> {"b":[null,{}]} | [1]
--> SELECT 1
SELECT jsonb_array_elements_text('[1, "a", null]'), json_object_keys('{"b": 1, "a": 2}'), jsonb_each('{"k": [1]}');
--> jsonb_array_elements_text | json_object_keys | jsonb_each
--> 1 | b | (k,[1])
--> a | a | NULL
--> NULL | NULL | NULL
--> SELECT 3

SELECT to_json(ROW(1, 'a"', ARRAY[[1.5, NULL]], timestamp '2024-01-02 03:04', 'NaN'::float8));
--> to_json
--> {"f1":1,"f2":"a\"","f3":[[1.5,null]],"f4":"2024-01-02T03:04:00","f5":"NaN"}
--> SELECT 1
SELECT json_build_object('a', 1, 2, NULL), jsonb_build_array(), json_build_array(true, 'x'), jsonb_object('{a,b}', '{1,2}');
--> json_build_object | jsonb_build_array | json_build_array | jsonb_object
--> {"a" : 1, "2" : null} | [] | [true, "x"] | {"a": "1", "b": "2"}
--> SELECT 1
SELECT json_build_object('a');
--> json_build_object
--> ERROR 22023: argument list must have even number of elements
SELECT json_agg(body ORDER BY id), json_object_agg(id, id > 1 ORDER BY id), jsonb_agg(NULL::int) FROM docs WHERE id IN (1, 2);
--> json_agg | json_object_agg | jsonb_agg
--> [{"a": {"b": [10, 20]}, "n": 1.0}, [1, "x"]] | { "1" : false, "2" : true } | [null, null]
--> SELECT 1
SELECT json_agg(d ORDER BY id), jsonb_agg(row_to_json(d) ORDER BY id) FROM docs d WHERE id < 3;
--> json_agg | jsonb_agg
--> "[{\"id\":1,\"body\":{\"a\": {\"b\": [10, 20]}, \"n\": 1.0}}, \n {\"id\":2,\"body\":[1, \"x\"]}]" | [{"id": 1, "body": {"a": {"b": [10, 20]}, "n": 1.0}}, {"id": 2, "body": [1, "x"]}]
--> SELECT 1
SELECT * FROM jsonb_each_text('{"a": "x", "b": null}'), json_array_elements('[ {"k": 1} ]');
--> key | value | value
--> a | x | {"k": 1}
--> b | NULL | {"k": 1}
--> SELECT 2
SELECT * FROM jsonb_to_recordset('[{"a": 1, "b": ["x"], "c": {"d": 2}}, {}]') AS r (a int, b text[], c jsonb);
--> a | b | c
--> 1 | {x} | {"d": 2}
--> NULL | NULL | NULL
--> SELECT 2
SET TimeZone = 'Asia/Kolkata';
--> SET
SELECT json_agg(timestamptz '2024-01-01 00:00Z');
--> json_agg
--> ["2024-01-01T05:30:00+05:30"]
--> SELECT 1
