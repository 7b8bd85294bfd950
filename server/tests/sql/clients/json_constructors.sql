-- The standard's spelling of the functions that build JSON.
SELECT JSON_OBJECT(('n'::text) VALUE 1, 'none' VALUE NULL RETURNING JSONB) AS binary_form, JSON_OBJECT('n' : 1 NULL ON NULL) AS text_form;
--> binary_form | text_form
--> {"n": 1, "none": null} | {"n" : 1}
--> SELECT 1
SELECT JSON_ARRAY(1, NULL, 'x'::text NULL ON NULL RETURNING JSONB) AS items, JSON_OBJECT() AS no_members, JSON_ARRAY() AS no_items;
--> items | no_members | no_items
--> [1, null, "x"] | {} | []
--> SELECT 1
SELECT json_object('{a,1}') AS from_an_array;
--> from_an_array
--> {"a" : "1"}
--> SELECT 1
SELECT JSON_OBJECT('a' VALUE 1, 'b');
--> ERROR 42601: syntax error at or near ")"

-- JSON_ARRAY leaves out NULLs, and IS JSON tests a text.
SELECT JSON_ARRAY(1, NULL, 'x'::text), JSON_ARRAY(NULL ABSENT ON NULL RETURNING jsonb), '1' IS JSON;
--> json_array | json_array | ?column?
--> [1, "x"] | [] | t
--> SELECT 1
CREATE VIEW tests AS SELECT t, t IS JSON AS valid, t IS JSON SCALAR AS scalar, t IS NOT JSON ARRAY AS no_array,
  t || ' ' IS JSON OBJECT AS object, JSON_ARRAY(t) AS list FROM unnest(ARRAY['1', ' [1]', '{}', '{', '', NULL]) t;
--> CREATE VIEW
SELECT * FROM tests;
--> t | valid | scalar | no_array | object | list
--> 1 | t | t | t | f | ["1"]
--> " [1]" | t | f | f | f | [" [1]"]
--> {} | t | f | t | t | ["{}"]
--> { | f | f | t | f | ["{"]
--> "" | f | f | t | f | [""]
--> NULL | NULL | NULL | NULL | NULL | []
--> SELECT 6
CREATE TABLE notes (body text CHECK (body IS JSON OBJECT), list jsonb DEFAULT JSON_ARRAY(1 RETURNING jsonb));
--> CREATE TABLE
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'notes'::regclass;
--> pg_get_constraintdef
--> CHECK ((body IS JSON OBJECT))
--> SELECT 1
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'notes'::regclass;
--> pg_get_expr
--> JSON_ARRAY(1 RETURNING jsonb)
--> SELECT 1
