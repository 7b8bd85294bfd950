-- Assigning to a subscript past the end of an array pads it with nulls.
CREATE TABLE t (doc jsonb);
--> CREATE TABLE
INSERT INTO t VALUES ('{"a": [1], "s": 2}');
--> INSERT 0 1
UPDATE t SET doc['a'][3] = '4', doc['b'][1]['c'] = 'true' RETURNING doc;
--> doc
--> {"a": [1, null, null, 4], "b": [null, {"c": true}], "s": 2}
--> UPDATE 1
UPDATE t SET doc['a'][-1] = '5' RETURNING doc;
--> doc
--> {"a": [1, null, null, 5], "b": [null, {"c": true}], "s": 2}
--> UPDATE 1
UPDATE t SET doc['s']['x'] = '5';
--> ERROR 22023: cannot replace existing key
--> DETAIL: The path assumes key is a composite object, but it is a scalar value.
