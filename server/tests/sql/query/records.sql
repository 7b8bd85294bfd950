-- Whole rows, the fields of records, and functions of several columns.
CREATE TABLE t (id int PRIMARY KEY, name text, doc jsonb);
--> CREATE TABLE
INSERT INTO t VALUES (1, 'one', '{"a": {"b": [1, 2]}}'), (2, NULL, NULL);
--> INSERT 0 2
SELECT t, row_to_json(t), (t).name, to_jsonb(t.*) FROM t ORDER BY id;
--> t | row_to_json | name | to_jsonb
--> (1,one,"{""a"": {""b"": [1, 2]}}") | {"id":1,"name":"one","doc":{"a": {"b": [1, 2]}}} | one | {"id": 1, "doc": {"a": {"b": [1, 2]}}, "name": "one"}
--> (2,,) | {"id":2,"name":null,"doc":null} | NULL | {"id": 2, "doc": null, "name": null}
--> SELECT 2
SELECT json_agg(r), count(r) FROM (SELECT id, name AS label FROM t ORDER BY id) r;
--> json_agg | count
--> "[{\"id\":1,\"label\":\"one\"}, \n {\"id\":2,\"label\":null}]" | 2
--> SELECT 1
SELECT n, count(t), count(r), min(t.tableoid::regclass::text) FROM generate_series(2, 3) n LEFT JOIN t ON id = n
  LEFT JOIN (SELECT id FROM t) r ON r.id = n GROUP BY n ORDER BY n;
--> n | count | count | min
--> 2 | 1 | 1 | t
--> 3 | 0 | 0 | NULL
--> SELECT 2
SELECT (r).name, (r).* FROM (SELECT t AS r FROM t) s ORDER BY id;
--> name | id | name | doc
--> one | 1 | one | {"a": {"b": [1, 2]}}
--> NULL | 2 | NULL | NULL
--> SELECT 2
SELECT (ROW(1, 'a'::text)).f2, row_to_json(ROW(1, 2));
--> f2 | row_to_json
--> a | {"f1":1,"f2":2}
--> SELECT 1
SELECT id FROM t WHERE t IN (SELECT t FROM t) ORDER BY id;
--> id
--> 1
--> 2
--> SELECT 2
SELECT tableoid::regclass, count(*) FROM t GROUP BY tableoid;
--> tableoid | count
--> t | 2
--> SELECT 1
SELECT DISTINCT tableoid FROM pg_class;
--> tableoid
--> 1259
--> SELECT 1
SELECT (ROW(1)).nothing;
--> ERROR 42703: could not identify column "nothing" in record data type
SELECT (id).x FROM t;
--> ERROR 42809: column notation .x applied to type integer, which is not a composite type

SELECT * FROM jsonb_each('{"a": 1, "b": [2]}');
--> key | value
--> a | 1
--> b | [2]
--> SELECT 2
SELECT * FROM jsonb_each_text('{"a": 1}') WITH ORDINALITY AS e (k);
--> k | value | ordinality
--> a | 1 | 1
--> SELECT 1
SELECT e, e.value FROM jsonb_array_elements('[1, 2]') e;
--> e | value
--> 1 | 1
--> 2 | 2
--> SELECT 2
SELECT (jsonb_each('{"a": 1, "b": 2}')).*;
--> key | value
--> a | 1
--> b | 2
--> SELECT 2
SELECT (e).key FROM (SELECT jsonb_each(doc) AS e FROM t) s;
--> key
--> a
--> SELECT 1
SELECT id, key, count(*) FROM t LEFT JOIN LATERAL jsonb_each(doc) ON true GROUP BY id, key ORDER BY id;
--> id | key | count
--> 1 | a | 1
--> 2 | NULL | 1
--> SELECT 2
SELECT * FROM ROWS FROM (jsonb_each('{"a": 1}'), generate_series(1, 2)) WITH ORDINALITY;
--> key | value | generate_series | ordinality
--> a | 1 | 1 | 1
--> NULL | NULL | 2 | 2
--> SELECT 2
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['x']) AS u (n, s);
--> n | s
--> 1 | x
--> 2 | NULL
--> SELECT 2
SELECT * FROM jsonb_to_recordset('[{"a": 1, "b": "x", "c": 1.26}, {"a": 2}]') AS r (a int, b text, c numeric(3, 1));
--> a | b | c
--> 1 | x | 1.3
--> 2 | NULL | NULL
--> SELECT 2
SELECT * FROM json_to_record('{"a": 1}');
--> ERROR 42601: a column definition list is required for functions returning "record"
SELECT * FROM jsonb_each('{}') AS r (a int, b int);
--> ERROR 42601: a column definition list is redundant for a function with OUT parameters

-- Subscripts.
SELECT doc['a']['b'][1], doc['a']['b'][-2], doc['z'], ('abc'::name)[0] FROM t ORDER BY id;
--> doc | doc | doc | name
--> 2 | 1 | NULL | a
--> NULL | NULL | NULL | a
--> SELECT 2
UPDATE t SET doc['a']['c'] = '3', doc['x']['y'] = NULL RETURNING doc;
--> doc
--> {"a": {"b": [1, 2], "c": 3}, "x": {"y": null}}
--> {"a": {"c": 3}, "x": {"y": null}}
--> UPDATE 2
SELECT doc[1:2] FROM t;
--> ERROR 42804: jsonb subscript does not support slices
SELECT doc[1.5] FROM t;
--> ERROR 42804: subscript type numeric is not supported

-- Rows among the rows of a subquery.
SELECT a, b, (a, b) IN (SELECT n, n::int8 FROM generate_series(1, 3) n) AS plain,
  (a, b) NOT IN (VALUES (1, 1), (5, NULL)) AS doubtful, (a, b) IN (SELECT id, a FROM t) AS correlated,
  (a, b) IN (SELECT 1, 1 WHERE false) AS empty
FROM (VALUES (1, 1), (1, 2), (1, NULL), (9, NULL), (5, 5), (NULL, NULL)) v (a, b);
--> a | b | plain | doubtful | correlated | empty
--> 1 | 1 | t | f | t | f
--> 1 | 2 | f | t | f | f
--> 1 | NULL | NULL | NULL | NULL | f
--> 9 | NULL | f | t | f | f
--> 5 | 5 | f | NULL | f | f
--> NULL | NULL | NULL | NULL | NULL | f
--> SELECT 6
SELECT (1, 2) IN (SELECT 1.0, 2);
--> ?column?
--> t
--> SELECT 1

-- Fields stay known through arrays.
SELECT (array_agg(t ORDER BY id))[1].name, (unnest(array_agg(t ORDER BY id))).id FROM t;
--> name | id
--> one | 1
--> one | 2
--> SELECT 2
SELECT * FROM unnest(ARRAY[(1, 'a'::text)]) AS u (n int, s text);
--> n | s
--> 1 | a
--> SELECT 1
SELECT * FROM jsonb_populate_recordset(NULL::t, '[{"id": 5, "doc": [1]}]');
--> id | name | doc
--> 5 | NULL | [1]
--> SELECT 1

-- A row of NULLs is not an absent row.
WITH c AS (SELECT name FROM t)
SELECT n, to_json(plain) AS plain, to_json(limited) AS limited, (SELECT to_json(c)) AS c FROM generate_series(1, 2) n
  LEFT JOIN (SELECT name FROM t WHERE id = 2) plain ON n = 1 LEFT JOIN (SELECT NULL::int AS z LIMIT 1) limited ON n = 2
  LEFT JOIN c ON c.name IS NULL AND n = 1 ORDER BY n;
--> n | plain | limited | c
--> 1 | {"name":null} | NULL | {"name":null}
--> 2 | NULL | {"z":null} | NULL
--> SELECT 2
