-- Corners where PostgreSQL's answer is not the obvious one.
SELECT '1'::jsonb -> 0, '"a"'::jsonb ->> -1, '1'::json -> 0, '1'::jsonb #> '{0}';
--> ?column? | ?column? | ?column? | ?column?
--> 1 | a | NULL | NULL
--> SELECT 1
SELECT date_bin('infinity', timestamp '2024-01-01', timestamp '2000-01-01');
--> ERROR 22008: timestamps cannot be binned into infinite intervals
SELECT to_char('NaN'::numeric, 'S999D9'), to_char('NaN'::numeric, 'FM999990.099'), to_char('NaN'::numeric, '9,999.99');
--> to_char | to_char | to_char
--> +NaN | NaN | "   NaN"
--> SELECT 1
SELECT reverse('ab'::bytea), bit_length('ab'::bytea);
--> reverse | bit_length
--> \x6261 | 16
--> SELECT 1
SELECT '1 ms 2:30'::interval;
--> ERROR 22007: invalid input syntax for type interval: "1 ms 2:30"
SELECT '2023-02-29'::time;
--> ERROR 22007: invalid input syntax for type time: "2023-02-29"
SELECT 'Jan 8, 1999 2:30'::time;
--> ERROR 22007: invalid input syntax for type time: "Jan 8, 1999 2:30"
SELECT '19990108 2:30'::timetz;
--> ERROR 22007: invalid input syntax for type time with time zone: "19990108 2:30"
SELECT nullif(date '1999-12-31', timestamp '2024-01-01'), date('2024-01-02');
--> nullif | date
--> 1999-12-31 | 2024-01-02
--> SELECT 1
SELECT date('1');
--> ERROR 22007: invalid input syntax for type date: "1"
SELECT 'x6162'::timetz;
--> ERROR 22023: time zone "x6162" not recognized
SELECT '1.5 seconds 0 ms'::interval;
--> ERROR 22007: invalid input syntax for type interval: "1.5 seconds 0 ms"
SELECT '12345678901234567890.1a'::int;
--> ERROR 22003: value "12345678901234567890.1a" is out of range for type integer
SELECT time '01:00' - interval '-2147483648 days', interval '-1 day' - interval '-2147483648 days';
--> ?column? | ?column?
--> 01:00:00 | 2147483647 days
--> SELECT 1
SELECT NULL::float8 + f::int8, f::int * 2 = NULL FROM (VALUES (1e20::float8), (1)) v (f);
--> ?column? | ?column?
--> NULL | NULL
--> NULL | NULL
--> SELECT 2

-- Unlike PostgreSQL, Cohort makes no value that it could not read back from a dump or a stored array.
SELECT '12:00 UTC+20'::timetz;
--> ERROR 22009: time zone displacement out of range: "12:00 UTC+20"
SELECT ARRAY['294276-12-31 23:59:59.9']::timestamp(0)[];
--> ERROR 22008: timestamp out of range
SET TimeZone = 'UTC+20';
--> SET
SELECT '12:00'::timetz;
--> ERROR 22009: time zone displacement out of range: "12:00"
SELECT '12:00'::time::timetz;
--> timetz
--> ERROR 22009: time zone displacement out of range
SELECT now()::timetz;
--> now
--> ERROR 22009: time zone displacement out of range
RESET TimeZone;
--> RESET
