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
