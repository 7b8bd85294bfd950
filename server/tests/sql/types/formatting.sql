SELECT to_char(timestamp '2024-03-02 15:04:05.678', t) FROM (VALUES ('YYYY-MM-DD"T"HH24:MI:SS.MS'), ('FMDay, FMDDth FMMonth YY'), ('MONTH|dy|HH12 a.m.|RM'), ('IYYY IW ID Q DDD J CC Y,YYY')) v (t);
--> to_char
--> 2024-03-02T15:04:05.678
--> Saturday, 2nd March 24
--> "MARCH    |sat|03 p.m.|III "
--> 2024 09 6 1 062 2460372 21 2,024
--> SELECT 4
SELECT to_char(interval '1 day 26:03:04', 'DD HH24:MI:SS');
--> to_char
--> 01 26:03:04
--> SELECT 1
SELECT to_date('05 Dec 2000', 'DD Mon YYYY'), to_date('20240229', 'YYYYMMDD'), to_date('1/2/69', 'MM/DD/YY'), to_date('2024-060', 'YYYY-DDD');
--> to_date | to_date | to_date | to_date
--> 2000-12-05 | 2024-02-29 | 2069-01-02 | 2024-02-29
--> SELECT 1
SELECT to_timestamp('2024-01-02T03:04:05.6 PM -05:30', 'YYYY-MM-DD"T"HH:MI:SS.MS AM TZH:TZM') AT TIME ZONE 'UTC';
--> timezone
--> 2024-01-02 20:34:05.6
--> SELECT 1
SELECT to_date('2023-02-29', 'YYYY-MM-DD');
--> to_date
--> ERROR 22008: date/time field value out of range: "2023-02-29"
SELECT to_date('2023-xx-01', 'YYYY-MM-DD');
--> to_date
--> ERROR 22007: invalid value "xx" for "MM"
--> DETAIL: Value must be an integer.
SELECT to_char(n, '9,990.00'), to_char(n, 'FM9999.99'), to_char(n, 'S0000'), to_char(n, '999MI'), to_char(n, '99.9PR') FROM (VALUES (0), (-0.5), (12.345), (-1234)) v (n);
--> to_char | to_char | to_char | to_char | to_char
--> "     0.00" | 0. | +0000 | "  0 " | "   .0 "
--> "    -0.50" | -.5 | -0001 | "  1-" | "  <.5>"
--> "    12.35" | 12.35 | +0012 | " 12 " | " 12.3 "
--> -1,234.00 | -1234. | -1234 | ###- | <##.#>
--> SELECT 4
SELECT to_char(22, '99th'), to_number('12,454.8-', '99G999D9S'), to_number('$1,234.567', 'L9,999.99'), to_number('-12', '999');
--> to_char | to_number | to_number | to_number
--> " 22nd" | -12454.8 | 1234.56 | -12
--> SELECT 1
