SELECT to_char(timestamp '2024-03-02 15:04:05.678', t) FROM (VALUES ('YYYY-MM-DD"T"HH24:MI:SS.MS'), ('FMDay, FMDDth FMMonth YY'), ('MONTH|dy|HH12 a.m.|RM'), ('IYYY IW ID Q DDD J CC Y,YYY')) v (t);
SELECT to_char(interval '1 day 26:03:04', 'DD HH24:MI:SS');
SELECT to_date('05 Dec 2000', 'DD Mon YYYY'), to_date('20240229', 'YYYYMMDD'), to_date('1/2/69', 'MM/DD/YY'), to_date('2024-060', 'YYYY-DDD');
SELECT to_timestamp('2024-01-02T03:04:05.6 PM -05:30', 'YYYY-MM-DD"T"HH:MI:SS.MS AM TZH:TZM') AT TIME ZONE 'UTC';
SELECT to_date('2023-02-29', 'YYYY-MM-DD');
SELECT to_date('2023-xx-01', 'YYYY-MM-DD');
SELECT to_char(n, '9,990.00'), to_char(n, 'FM9999.99'), to_char(n, 'S0000'), to_char(n, '999MI'), to_char(n, '99.9PR') FROM (VALUES (0), (-0.5), (12.345), (-1234)) v (n);
SELECT to_char(22, '99th'), to_number('12,454.8-', '99G999D9S'), to_number('$1,234.567', 'L9,999.99'), to_number('-12', '999');
