-- How a driver learns about a type whose OID it does not know.
CREATE TYPE mood AS ENUM ('low', 'high');
--> CREATE TYPE
CREATE TABLE diary (day date PRIMARY KEY, felt mood NOT NULL, note varchar(20));
--> CREATE TABLE

SELECT t.typname, t.typtype, t.typcategory, nullif(t.typelem, 0)::regtype AS element, r.rngsubtype, n.nspname
FROM pg_type t JOIN pg_namespace n ON n.oid OPERATOR(pg_catalog.=) t.typnamespace
LEFT JOIN pg_range r ON r.rngtypid = t.oid
WHERE t.oid IN (quote_ident('mood')::regtype::oid, to_regtype('mood[]'), to_regtype('absent')) ORDER BY 1;
--> typname | typtype | typcategory | element | rngsubtype | nspname
--> _mood | b | A | mood | NULL | public
--> mood | e | E | NULL | NULL | public
--> SELECT 2

SELECT typname, coalesce((SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid), '{}') AS labels
FROM pg_type t WHERE typname IN ('mood', 'int4') ORDER BY 1;
--> typname | labels
--> int4 | {}
--> mood | {low,high}
--> SELECT 2

-- From an array down to its element, in one query.
WITH RECURSIVE needed(oid, depth) AS (
  SELECT 'mood[]'::regtype::oid, 0
  UNION ALL SELECT typelem, depth + 1 FROM needed JOIN pg_type USING (oid) WHERE typelem <> 0)
SELECT oid::regtype, depth FROM needed ORDER BY depth DESC;
--> oid | depth
--> mood | 1
--> mood[] | 0
--> SELECT 2

-- Which columns of a result can be null.
SELECT position, NOT attnotnull AS nullable
FROM (VALUES (1, 2::int2), (2, 3::int2), (3, NULL)) AS result(position, number)
LEFT JOIN pg_attribute ON attrelid = 'diary'::regclass AND attnum = number ORDER BY position;
--> position | nullable
--> 1 | f
--> 2 | t
--> 3 | NULL
--> SELECT 3
