-- Arrays and objects nest 1000 deep at most.
SELECT length((repeat('[', 1000) || repeat(']', 1000))::jsonb::text);
--> length
--> 2000
--> SELECT 1
SELECT (repeat('[', 1001) || repeat(']', 1001))::json;
--> ERROR 54001: JSON nesting depth exceeds the maximum allowed (1000)
SELECT jsonb_build_array((repeat('[', 1000) || repeat(']', 1000))::jsonb);
--> jsonb_build_array
--> ERROR 54001: JSON nesting depth exceeds the maximum allowed (1000)
