CREATE TABLE t (a int, b int);
--> CREATE TABLE
CREATE VIEW simple AS SELECT a, b + 1 AS computed FROM t WHERE a > 0;
--> CREATE VIEW
CREATE VIEW nested AS SELECT computed, a FROM simple;
--> CREATE VIEW
CREATE VIEW no_column AS SELECT a + 1 AS computed FROM t;
--> CREATE VIEW
CREATE VIEW summed AS SELECT sum(a) FROM t;
--> CREATE VIEW
CREATE VIEW joined AS SELECT x.a FROM t x, t y;
--> CREATE VIEW
-- Asking takes no lock that a reader would not.
other: BEGIN; LOCK t IN EXCLUSIVE MODE;
--> BEGIN
--> LOCK TABLE
SELECT table_name, is_updatable, is_insertable_into FROM information_schema.views WHERE table_schema = 'public' ORDER BY 1;
--> table_name | is_updatable | is_insertable_into
--> joined | NO | NO
--> nested | YES | YES
--> no_column | NO | NO
--> simple | YES | YES
--> summed | NO | NO
--> SELECT 5
SELECT table_name, is_insertable_into FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1;
--> table_name | is_insertable_into
--> joined | NO
--> nested | YES
--> no_column | NO
--> simple | YES
--> summed | NO
--> t | YES
--> SELECT 6
SELECT table_name, column_name, is_updatable FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, 2;
--> table_name | column_name | is_updatable
--> joined | a | NO
--> nested | a | YES
--> nested | computed | NO
--> no_column | computed | NO
--> simple | a | YES
--> simple | computed | NO
--> summed | sum | NO
--> t | a | YES
--> t | b | YES
--> SELECT 9
other: COMMIT;
--> COMMIT
