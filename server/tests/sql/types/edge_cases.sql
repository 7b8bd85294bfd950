-- Corners where PostgreSQL's answer is not the obvious one.
SELECT '1'::jsonb -> 0, '"a"'::jsonb ->> -1, '1'::json -> 0, '1'::jsonb #> '{0}';
SELECT date_bin('infinity', timestamp '2024-01-01', timestamp '2000-01-01');
SELECT to_char('NaN'::numeric, 'S999D9'), to_char('NaN'::numeric, 'FM999990.099'), to_char('NaN'::numeric, '9,999.99');
SELECT reverse('ab'::bytea), bit_length('ab'::bytea);
SELECT '1 ms 2:30'::interval;
SELECT '2023-02-29'::time;
SELECT 'Jan 8, 1999 2:30'::time;
SELECT '19990108 2:30'::timetz;
SELECT nullif(date '1999-12-31', timestamp '2024-01-01'), date('2024-01-02');
