-- What comes before the first row: notices about the text, and the row description.
SELECT 1 AS a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes;
--> NOTICE 42622: identifier "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes" will be truncated to "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty"
--> a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty
--> 1
--> SELECT 1
SELECT 1 AS a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes;
--> NOTICE 42622: identifier "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes" will be truncated to "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty"
--> a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty
--> 1
--> SELECT 1
SELECT * FROM "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes";
--> NOTICE 42622: identifier "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes" will be truncated to "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty"
--> ERROR 42P01: relation "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty" does not exist
CREATE TABLE t (n int); INSERT INTO t AS a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes VALUES (0);
--> NOTICE 42622: identifier "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes" will be truncated to "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty"
--> CREATE TABLE
--> INSERT 0 1
SELECT 1 / n AS quotient FROM t;
--> quotient
--> ERROR 22012: division by zero
SELECT 1 / 0 AS quotient FROM t;
--> ERROR 22012: division by zero
UPDATE t SET n = 1 / n RETURNING n;
--> ERROR 22012: division by zero
\protocol extended
SELECT 1 AS a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes;
--> NOTICE 42622: identifier "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes" will be truncated to "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty"
--> a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty
--> 1
--> SELECT 1
SELECT 1 AS a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes;
--> NOTICE 42622: identifier "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty_three_bytes" will be truncated to "a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty"
--> a_name_that_goes_on_and_on_and_on_until_it_is_longer_than_sixty
--> 1
--> SELECT 1
