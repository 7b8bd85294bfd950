-- Subqueries and set-returning calls as keys.
CREATE TABLE p (id int, tags text[]);
--> CREATE TABLE
INSERT INTO p VALUES (1, '{a,b}'), (2, '{B}'), (3, NULL);
--> INSERT 0 3
SELECT unnest(tags) AS tag, count(*) FROM p GROUP BY tag ORDER BY ascii(unnest(tags));
--> tag | count
--> B | 1
--> a | 1
--> b | 1
--> SELECT 3
SELECT lower(unnest(tags)), generate_series(1, 2), count(*) FROM p GROUP BY lower(unnest(tags)) ORDER BY 1, 2;
--> lower | generate_series | count
--> a | 1 | 1
--> a | 2 | 1
--> b | 1 | 2
--> b | 2 | 2
--> SELECT 4
SELECT * FROM (SELECT unnest(tags) AS tag, count(*) FROM p GROUP BY 1) s WHERE tag = 'a';
--> tag | count
--> a | 1
--> SELECT 1
SELECT (SELECT min(id) + 1 FROM p q WHERE q.id < p.id), count(*) FROM p
GROUP BY (SELECT min(id) + 1 FROM p q WHERE q.id < p.id) ORDER BY 1;
--> ?column? | count
--> 2 | 2
--> NULL | 1
--> SELECT 2
SELECT (SELECT min(id) + 1 FROM p q WHERE q.id < p.id), count(*) FROM p
GROUP BY (SELECT min(id) + 2 FROM p q WHERE q.id < p.id) ORDER BY 1;
--> ERROR 42803: subquery uses ungrouped column "p.id" from outer query
SELECT (SELECT min(id) FROM p q WHERE q.id < p.id) FROM p GROUP BY (SELECT max(id) FROM p q WHERE q.id < p.id);
--> ERROR 42803: subquery uses ungrouped column "p.id" from outer query
SELECT DISTINCT (SELECT count(*) FROM unnest(tags)) FROM p ORDER BY (SELECT count(*) FROM unnest(tags));
--> count
--> 0
--> 1
--> 2
--> SELECT 3

-- The primary key of a catalog determines its other columns, as a table's does.
SELECT relname, count(*) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 WHERE relname = 'p' GROUP BY c.oid;
--> relname | count
--> p | 2
--> SELECT 1
SELECT attname FROM pg_attribute GROUP BY attrelid;
--> ERROR 42803: column "pg_attribute.attname" must appear in the GROUP BY clause or be used in an aggregate function
