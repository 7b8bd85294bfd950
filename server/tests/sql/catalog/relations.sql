-- The relations of pg_catalog describe every kind of object.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
--> CREATE TYPE
CREATE TABLE parent (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code varchar(8) NOT NULL UNIQUE);
--> CREATE TABLE
CREATE TABLE child (id serial, parent bigint REFERENCES parent ON DELETE CASCADE, gone int,
    price numeric(10,2) CHECK (price > 0), mood mood DEFAULT 'ok', moods mood[], span interval day to second(3),
    twice int GENERATED ALWAYS AS (id * 2) STORED);
--> CREATE TABLE
ALTER TABLE child DROP COLUMN gone;
--> ALTER TABLE
CREATE INDEX child_x ON child (price DESC, abs(id)) INCLUDE (mood) WHERE id > 1;
--> CREATE INDEX
CREATE VIEW cheap AS SELECT id, price FROM child WHERE price < 5;
--> CREATE VIEW
ALTER TABLE parent ADD COLUMN late int DEFAULT 7;
--> ALTER TABLE
COMMENT ON COLUMN child.price IS 'net';
--> COMMENT
COMMENT ON TYPE mood IS 'how it feels';
--> COMMENT

SELECT relname, relkind, relnatts, relchecks, relhasindex, relhastriggers, relhasrules, relam, reltype::regtype
    FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
--> relname | relkind | relnatts | relchecks | relhasindex | relhastriggers | relhasrules | relam | reltype
--> cheap | v | 2 | 0 | f | f | t | 0 | cheap
--> child | r | 8 | 1 | t | t | f | 2 | child
--> child_id_seq | S | 3 | 0 | f | f | f | 0 | -
--> child_x | i | 3 | 0 | f | f | f | 403 | -
--> parent | r | 3 | 0 | t | t | f | 2 | parent
--> parent_code_key | i | 1 | 0 | f | f | f | 403 | -
--> parent_id_seq | S | 3 | 0 | f | f | f | 0 | -
--> parent_pkey | i | 1 | 0 | f | f | f | 403 | -
--> SELECT 8
SELECT attrelid::regclass, attnum, attname, format_type(atttypid, atttypmod), attnotnull, atthasdef, attidentity,
    attgenerated, attisdropped, attmissingval FROM pg_attribute
    WHERE attrelid::regclass::text IN ('parent', 'child', 'child_x', 'cheap') AND attnum > 0 ORDER BY attrelid, attnum;
--> attrelid | attnum | attname | format_type | attnotnull | atthasdef | attidentity | attgenerated | attisdropped | attmissingval
--> parent | 1 | id | bigint | t | f | a | "" | f | NULL
--> parent | 2 | code | character varying(8) | t | f | "" | "" | f | NULL
--> parent | 3 | late | integer | f | t | "" | "" | f | {7}
--> child | 1 | id | integer | t | t | "" | "" | f | NULL
--> child | 2 | parent | bigint | f | f | "" | "" | f | NULL
--> child | 3 | ........pg.dropped.3........ | - | f | f | "" | "" | t | NULL
--> child | 4 | price | numeric(10,2) | f | f | "" | "" | f | NULL
--> child | 5 | mood | mood | f | t | "" | "" | f | NULL
--> child | 6 | moods | mood[] | f | f | "" | "" | f | NULL
--> child | 7 | span | interval day to second(3) | f | f | "" | "" | f | NULL
--> child | 8 | twice | integer | f | t | "" | s | f | NULL
--> child_x | 1 | price | numeric(10,2) | f | f | "" | "" | f | NULL
--> child_x | 2 | abs | integer | f | f | "" | "" | f | NULL
--> child_x | 3 | mood | mood | f | f | "" | "" | f | NULL
--> cheap | 1 | id | integer | f | f | "" | "" | f | NULL
--> cheap | 2 | price | numeric(10,2) | f | f | "" | "" | f | NULL
--> SELECT 16
SELECT adrelid::regclass, adnum, pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY adrelid, adnum;
--> adrelid | adnum | pg_get_expr
--> parent | 3 | 7
--> child | 1 | nextval('child_id_seq'::regclass)
--> child | 5 | 'ok'::mood
--> child | 8 | (id * 2)
--> SELECT 4
SELECT indnatts, indnkeyatts, indkey, indkey[0], indoption, indclass, indcollation,
    pg_get_expr(indexprs, indrelid) AS keys, pg_get_expr(indpred, indrelid) AS predicate
    FROM pg_index WHERE indrelid IN ('parent'::regclass, 'child'::regclass) ORDER BY indexrelid;
--> indnatts | indnkeyatts | indkey | indkey | indoption | indclass | indcollation | keys | predicate
--> 1 | 1 | 1 | 1 | 0 | 3124 | 0 | NULL | NULL
--> 1 | 1 | 2 | 2 | 0 | 3126 | 100 | NULL | NULL
--> 3 | 2 | 4 0 5 | 4 | 3 0 | 3125 1978 | 0 0 | abs(id) | (id > 1)
--> SELECT 3
SELECT conname, contype, conkey, confkey, confdeltype, conindid::regclass, pg_get_constraintdef(oid)
    FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1;
--> conname | contype | conkey | confkey | confdeltype | conindid | pg_get_constraintdef
--> child_id_not_null | n | {1} | NULL | " " | - | NOT NULL id
--> child_parent_fkey | f | {2} | {1} | c | parent_pkey | FOREIGN KEY (parent) REFERENCES parent(id) ON DELETE CASCADE
--> child_price_check | c | {4} | NULL | " " | - | CHECK ((price > (0)::numeric))
--> parent_code_key | u | {2} | NULL | " " | parent_code_key | UNIQUE (code)
--> parent_code_not_null | n | {2} | NULL | " " | - | NOT NULL code
--> parent_id_not_null | n | {1} | NULL | " " | - | NOT NULL id
--> parent_pkey | p | {1} | NULL | " " | parent_pkey | PRIMARY KEY (id)
--> SELECT 7
SELECT typname, typtype, typcategory, typelem::regtype, typinput, typinput = 'array_in'::regproc AS is_array
    FROM pg_type WHERE typname IN ('mood', '_mood', 'child', 'jsonb') ORDER BY 1;
--> typname | typtype | typcategory | typelem | typinput | is_array
--> _mood | b | A | mood | array_in | t
--> child | c | C | - | record_in | f
--> jsonb | b | U | - | jsonb_in | f
--> mood | e | E | - | enum_in | f
--> SELECT 4
SELECT enumlabel, enumsortorder FROM pg_enum WHERE enumtypid = 'mood'::regtype ORDER BY 2;
--> enumlabel | enumsortorder
--> sad | 1
--> ok | 2
--> glad | 3
--> SELECT 3
SELECT objid::regclass, refobjid::regclass, refobjsubid, deptype FROM pg_depend JOIN pg_sequence ON seqrelid = objid
    WHERE classid = 'pg_class'::regclass AND refclassid = classid ORDER BY objid;
--> objid | refobjid | refobjsubid | deptype
--> parent_id_seq | parent | 1 | i
--> child_id_seq | child | 1 | a
--> SELECT 2
SELECT rulename, refobjid::regclass, refobjsubid, deptype FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
    WHERE classid = 'pg_rewrite'::regclass AND ev_class = 'cheap'::regclass ORDER BY 3;
--> rulename | refobjid | refobjsubid | deptype
--> _RETURN | cheap | 0 | i
--> _RETURN | child | 1 | n
--> _RETURN | child | 4 | n
--> SELECT 3
SELECT classoid::regclass, objsubid, description FROM pg_description WHERE objoid >= 16384 AND classoid <> 2615 ORDER BY 3;
--> classoid | objsubid | description
--> pg_type | 0 | how it feels
--> pg_class | 4 | net
--> SELECT 2
SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1;
--> indexname | indexdef
--> child_x | CREATE INDEX child_x ON public.child USING btree (price DESC, abs(id)) INCLUDE (mood) WHERE (id > 1)
--> parent_code_key | CREATE UNIQUE INDEX parent_code_key ON public.parent USING btree (code)
--> parent_pkey | CREATE UNIQUE INDEX parent_pkey ON public.parent USING btree (id)
--> SELECT 3
SELECT tablename, hasindexes FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
--> tablename | hasindexes
--> child | t
--> parent | t
--> SELECT 2
SELECT rolsuper, rolcanlogin, rolpassword FROM pg_roles WHERE rolname = current_user;
--> rolsuper | rolcanlogin | rolpassword
--> t | t | ********
--> SELECT 1

-- Rows that were kept from an earlier scan give way to DDL, and come back with its rollback.
BEGIN;
--> BEGIN
ALTER TABLE parent RENAME TO elder;
--> ALTER TABLE
SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
--> tablename
--> child
--> elder
--> SELECT 2
other: SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
--> tablename
--> child
--> parent
--> SELECT 2
ROLLBACK;
--> ROLLBACK
SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
--> tablename
--> child
--> parent
--> SELECT 2
