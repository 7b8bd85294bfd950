-- Which fault is reported for a date, time or interval that has several.
\errors code
SELECT '0'::date;
--> ERROR 22008
SELECT '2024-02-29 12:00 am-0800'::timestamptz;
--> ERROR 22023
SELECT '1.50'::date;
--> ERROR 22007
SELECT '25:00+16'::time;
--> ERROR 22009
SELECT '25:00'::time;
--> ERROR 22008
SELECT '1999.008'::time;
--> ERROR 22008
SELECT '3000000000 days 1 day'::interval;
--> ERROR 22015
SELECT '3000000000 years 12:00 am'::interval;
--> ERROR 22007
SELECT '-.5'::interval;
--> ERROR 22007
