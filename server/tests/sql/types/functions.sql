-- Functions of JSON, arrays, bytes and angles that applications reach for now and then.
SELECT row_to_json(r, true), row_to_json(r, false), array_to_json('{{1,2},{3,4}}'::int[], true), array_to_json('{}'::int[], true)
  FROM (SELECT 1 AS a, ARRAY['x', 'y'] AS b) r;
--> row_to_json | row_to_json | array_to_json | array_to_json
--> "{\"a\":1,\n \"b\":[\"x\",\"y\"]}" | {"a":1,"b":["x","y"]} | "[[1,2],\n [3,4]]" | []
--> SELECT 1
SELECT json_agg_strict(x), jsonb_agg_strict(x), jsonb_agg_strict(NULL::int) FROM (VALUES (1), (NULL), (2)) v (x);
--> json_agg_strict | jsonb_agg_strict | jsonb_agg_strict
--> [1, 2] | [1, 2] | []
--> SELECT 1
SELECT how, jsonb_set_lax('{"a": 1}', '{a}', NULL, true, how) FROM unnest(ARRAY['delete_key', 'return_target', 'use_json_null']) how;
--> how | jsonb_set_lax
--> delete_key | {}
--> return_target | {"a": 1}
--> use_json_null | {"a": null}
--> SELECT 3
SELECT jsonb_set_lax('{}', '{a}', '2'), jsonb_set_lax('{"a": 1}', '{a}', NULL, null_value_treatment => 'delete_key');
--> jsonb_set_lax | jsonb_set_lax
--> {"a": 2} | {}
--> SELECT 1
SELECT jsonb_set_lax('{}', '{a}', NULL, true, 'other');
--> ERROR 22023: null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"
SELECT array_fill(7, '{2}', '{0}'), array_sort(array_shuffle('{3,1,2}'::int[])), array_sample('{5,5,5}'::int[], 2), array_sample('{5}'::int[], 0);
--> array_fill | array_sort | array_sample | array_sample
--> [0:1]={7,7} | {1,2,3} | {5,5} | {}
--> SELECT 1
SELECT array_sample('{1}'::int[], 2);
--> array_sample
--> ERROR 22023: sample size must be between 0 and 1
SELECT random_normal(3, 0), random_normal(stddev => 0);
--> random_normal | random_normal
--> 3 | 0
--> SELECT 1
SELECT btrim('\x001100'::bytea, '\x00'), ltrim('\x001100'::bytea, '\x00'), rtrim('\x0000'::bytea, '\x00'), btrim('xax', 'x');
--> btrim | ltrim | rtrim | btrim
--> \x11 | \x1100 | \x | a
--> SELECT 1
SELECT get_bit('\x0102'::bytea, 9), set_bit('\x0102'::bytea, 0, 0), bit_count('\xff01'::bytea), crc32('abc'), crc32c('abc');
--> get_bit | set_bit | bit_count | crc32 | crc32c
--> 1 | \x0002 | 9 | 891568578 | 910901175
--> SELECT 1
SELECT get_bit('\x01'::bytea, 8);
--> ERROR 2202E: index 8 out of valid range, 0..7
SELECT x, sind(x), cosd(x * 2), tand(x * 1.5) FROM unnest('{0,30,-30,90,150,180,210}'::float8[]) x;
--> x | sind | cosd | tand
--> 0 | 0 | 1 | 0
--> 30 | 0.5 | 0.5 | 1
--> -30 | -0.5 | 0.5 | -1
--> 90 | 1 | -1 | -1
--> 150 | 0.5 | 0.5 | 1
--> 180 | 0 | 1 | -Infinity
--> 210 | -0.5 | 0.5 | -1
--> SELECT 7
SELECT asind(0.5), acosd(-0.5), acosd(0), atand(1), atan2d(1, 0), cotd(45);
--> asind | acosd | acosd | atand | atan2d | cotd
--> 30 | 120 | 90 | 45 | 90 | 1
--> SELECT 1
SELECT pg_size_pretty(10.5), pg_size_pretty(sum(x)), pg_size_pretty(-1e21) FROM (VALUES (123456789::int8)) v (x);
--> pg_size_pretty | pg_size_pretty | pg_size_pretty
--> 10.5 bytes | 118 MB | -888178 PB
--> SELECT 1
SELECT n, hashtext(s), hashtextextended(s, 0), hashtextextended(s, -7)
  FROM unnest('{0,1,8,11,12,25}'::int[]) n, left('the quick brown fox jumps over', n) s;
--> n | hashtext | hashtextextended | hashtextextended
--> 0 | -1477818771 | -6939563903564495251 | 7897695672827216937
--> 1 | -1881210152 | 4275320112252125912 | 2286676510889154426
--> 8 | -1094783329 | -2787860562804019553 | -1377710739625910889
--> 11 | -1908858520 | 7682751335837016424 | 1401607645924952615
--> 12 | 1889281494 | -5123255151643318826 | 1808198471250039317
--> 25 | 84238858 | 6931113687160021514 | 9054532035345318999
--> SELECT 6
