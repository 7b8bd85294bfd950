-- Of the matches that start first, a regular expression takes the longest.
SELECT substring('foobar' FROM 'foo|foobar'), regexp_replace('ab abc', 'a|ab|abc', 'x', 'g');
--> substring | regexp_replace
--> foobar | x x
--> SELECT 1
SELECT regexp_match('abcd', '(a|ab)(c|bcd)?'), regexp_match('a,b,c', '(.*?),'), regexp_match('ab', 'a?(ab)?');
--> regexp_match | regexp_match | regexp_match
--> {a,bcd} | {a} | {ab}
--> SELECT 1
SELECT regexp_split_to_array('a<=b<c', '<|<='), regexp_split_to_array('the  quick', '\s*'), regexp_split_to_array(',a,', ',');
--> regexp_split_to_array | regexp_split_to_array | regexp_split_to_array
--> {a,b,c} | {t,h,e,q,u,i,c,k} | {"",a,""}
--> SELECT 1
