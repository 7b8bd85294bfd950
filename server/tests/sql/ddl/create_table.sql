-- CREATE TABLE: what it accepts, and what it says about the rest.
CREATE TABLE items (id int PRIMARY KEY, name varchar(5) NOT NULL DEFAULT 'none', price numeric(6, 2) DEFAULT 1 + 2)
    WITH (fillfactor = 90);
--> CREATE TABLE
INSERT INTO items (id) VALUES (1);
--> INSERT 0 1
SELECT * FROM items;
--> id | name | price
--> 1 | none | 3.00
--> SELECT 1
SELECT * FROM public.items;
--> id | name | price
--> 1 | none | 3.00
--> SELECT 1
SELECT * FROM elsewhere.public.items;
--> ERROR 0A000: cross-database references are not implemented: "elsewhere.public.items"

-- Tables and indexes share their names.
CREATE TABLE items (a int);
--> ERROR 42P07: relation "items" already exists
CREATE TABLE items_pkey (a int);
--> ERROR 42P07: relation "items_pkey" already exists
CREATE TABLE IF NOT EXISTS items (a no_such_type);
--> NOTICE 42P07: relation "items" already exists, skipping
--> CREATE TABLE

-- A table needs no columns.
CREATE TABLE nothing_in_it ();
--> CREATE TABLE
INSERT INTO nothing_in_it DEFAULT VALUES;
--> INSERT 0 1
SELECT count(*) FROM nothing_in_it;
--> count
--> 1
--> SELECT 1

CREATE UNLOGGED TABLE scratch (a int UNIQUE);
--> CREATE TABLE
SELECT relname, relpersistence FROM pg_class WHERE relname LIKE 'scratch%' ORDER BY 1;
--> relname | relpersistence
--> scratch | u
--> scratch_a_key | u
--> SELECT 2

-- Columns
CREATE TABLE bad (a int, a text);
--> ERROR 42701: column "a" specified more than once
CREATE TABLE bad (xmin int);
--> ERROR 42701: column name "xmin" conflicts with a system column name
CREATE TABLE bad (a no_such_type);
--> ERROR 42704: type "no_such_type" does not exist
CREATE TABLE bad (a record);
--> ERROR 42P16: column "a" has pseudo-type record
CREATE TABLE bad (a varchar(0));
--> ERROR 22023: length for type varchar must be at least 1
CREATE TABLE bad (a int COLLATE "C");
--> ERROR 42804: collations are not supported by type integer
CREATE TABLE bad (a int DEFAULT 'x');
--> ERROR 22P02: invalid input syntax for type integer: "x"
CREATE TABLE bad (a int DEFAULT true);
--> ERROR 42804: column "a" is of type integer but default expression is of type boolean
CREATE TABLE bad (a int, b int DEFAULT a);
--> ERROR 0A000: cannot use column reference in DEFAULT expression
CREATE TABLE bad (a int DEFAULT (SELECT 1));
--> ERROR 0A000: cannot use subquery in DEFAULT expression

-- Constraints
CREATE TABLE bad (a int PRIMARY KEY, b int PRIMARY KEY);
--> ERROR 42P16: multiple primary keys for table "bad" are not allowed
CREATE TABLE bad (a int, PRIMARY KEY (b));
--> ERROR 42703: column "b" named in key does not exist
CREATE TABLE bad (a int, UNIQUE (a, a));
--> ERROR 42701: column "a" appears twice in unique constraint
CREATE TABLE bad (a xid UNIQUE);
--> ERROR 42704: data type xid has no default operator class for access method "btree"
CREATE TABLE bad (a int CHECK (a));
--> ERROR 42804: argument of CHECK must be type boolean, not type integer
CREATE TABLE bad (a int CHECK (b > 0));
--> ERROR 42703: column "b" does not exist
CREATE TABLE bad (a int CHECK (count(*) > 0));
--> ERROR 42803: aggregate functions are not allowed in check constraints
CREATE TABLE bad (a int CONSTRAINT c CHECK (a > 0), CONSTRAINT c CHECK (a < 9));
--> ERROR 42710: check constraint "c" already exists
CREATE TABLE bad (a int CONSTRAINT items UNIQUE);
--> ERROR 42P07: relation "items" already exists

-- Storage parameters
CREATE TABLE bad (a int) WITH (fillfactor = 5);
--> ERROR 22023: value 5 out of bounds for option "fillfactor"
--> DETAIL: Valid values are between "10" and "100".
CREATE TABLE bad (a int) WITH (fillfactor = 'full');
--> ERROR 22023: invalid value for integer option "fillfactor": full
CREATE TABLE bad (a int) WITH (fillfactor = 50, fillfactor = 60);
--> ERROR 22023: parameter "fillfactor" specified more than once
CREATE TABLE bad (a int) WITH (autovacuum_enabled = 3);
--> ERROR 22023: invalid value for boolean option "autovacuum_enabled": 3
CREATE TABLE bad (a int) WITH (colour = red);
--> ERROR 22023: unrecognized parameter "colour"
CREATE TABLE bad (a int) ON COMMIT DROP;
--> ERROR 42P16: ON COMMIT can only be used on temporary tables

-- Schemas
CREATE TABLE nowhere.bad (a int);
--> ERROR 3F000: schema "nowhere" does not exist
CREATE TABLE pg_catalog.bad (a int);
--> ERROR 42501: permission denied to create "pg_catalog.bad"
--> DETAIL: System catalog modifications are currently disallowed.
SET search_path = nowhere;
--> SET
CREATE TABLE bad (a int);
--> ERROR 3F000: no schema has been selected to create in
SELECT * FROM items;
--> ERROR 42P01: relation "items" does not exist
SELECT 'public.items'::regclass;
--> regclass
--> public.items
--> SELECT 1
RESET search_path;
--> RESET
SELECT 'public.items'::regclass;
--> regclass
--> items
--> SELECT 1

-- None of the failures left anything behind.
SELECT count(*) FROM pg_class WHERE relname LIKE 'bad%';
--> count
--> 0
--> SELECT 1
