-- Format version 1. The first half made the stored folder, which ends in a crash. The second half runs on
-- that folder, so a change to the first half changes nothing there: add another script instead.
\server max_prepared_transactions=4
\server autovacuum=off

-- Each type, in a row and in keys of both directions.
CREATE TYPE mood AS ENUM ('sad', 'glad');
--> CREATE TYPE
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
--> ALTER TYPE
CREATE TABLE every (id serial PRIMARY KEY,
  c_bool bool, c_int2 int2, c_int4 int4, c_int8 int8, c_float4 float4, c_float8 float8,
  c_numeric numeric, c_text text, c_varchar varchar(9), c_char char(6), c_name name, c_byte "char",
  c_bytea bytea, c_date date, c_time time, c_timetz timetz, c_timestamp timestamp,
  c_timestamptz timestamptz, c_interval interval, c_uuid uuid, c_jsonb jsonb, c_inet inet, c_cidr cidr,
  c_pg_lsn pg_lsn, c_oid oid, c_xid8 xid8, c_tid tid, c_regtype regtype, c_regclass regclass,
  c_mood mood, c_int4s int4[], c_texts text[], c_numerics numeric[], c_timetzs timetz[], c_moods mood[],
  c_json json, c_xid xid);
--> CREATE TABLE
INSERT INTO every VALUES (DEFAULT,
  'true', '-32768', '70000', '-5000000000', '1.5', '-2.5e300',
  '-1234567890123456789012345678901234567890.0450', 'héllo', 'vary', 'pad', 'nm', 'c', '\x00ff00',
  '1999-12-31', '23:59:01.5', '04:05:06-08:30', '2031-02-03 04:05:06.789', '1969-07-20 20:17:40+00',
  '1 year -2 days 03:04:05', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
  '{"a": [1.50, null, "x"], "b": true}', '2001:db8::1/64', '10.1.0.0/16', '16/B374D848', '4000000000',
  '18446744073709551615', '(7,3)', 'numeric', 'pg_class', 'glad', '[0:1][1:2]={{1,2},{NULL,4}}',
  '{a,"b c"}', '{1.50,NaN}', '{01:02:03+04}', '{sad,calm}', '{"b":1,  "a":2}', '7');
--> INSERT 0 1
INSERT INTO every (c_int4, c_numeric, c_date, c_jsonb) VALUES (5, '-Infinity', 'infinity', '[]');
--> INSERT 0 1
CREATE INDEX every_first ON every (
  c_bool, c_int2, c_int4, c_int8, c_float4, c_float8, c_numeric, c_text, c_varchar, c_char, c_name,
  c_byte, c_bytea, c_date, c_time, c_timetz, c_timestamp, c_timestamptz);
--> CREATE INDEX
CREATE INDEX every_second ON every (
  c_interval DESC, c_uuid, c_jsonb, c_inet DESC, c_cidr, c_pg_lsn, c_oid DESC, c_xid8, c_tid,
  c_regtype DESC, c_regclass, c_mood, c_int4s DESC, c_texts, c_numerics, c_timetzs DESC, c_moods);
--> CREATE INDEX

-- Each kind of object in the catalog.
CREATE ROLE staff;
--> CREATE ROLE
CREATE ROLE ann LOGIN PASSWORD 'tests-only' CONNECTION LIMIT 3 VALID UNTIL '2999-01-01 00:00+00' IN ROLE staff;
--> CREATE ROLE
ALTER ROLE ann SET work_mem = '7MB';
--> ALTER ROLE
CREATE DATABASE other OWNER ann CONNECTION LIMIT 9;
--> CREATE DATABASE
ALTER DATABASE other SET lock_timeout = '3s';
--> ALTER DATABASE
CREATE SCHEMA shop AUTHORIZATION ann;
--> CREATE SCHEMA
ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO staff;
--> ALTER DEFAULT PRIVILEGES
CREATE SEQUENCE shop.ticket AS int2 START 10 INCREMENT 5 MAXVALUE 30000 CYCLE;
--> CREATE SEQUENCE
CREATE TABLE shop.item (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone int,
  name text NOT NULL DEFAULT 'x' UNIQUE DEFERRABLE INITIALLY DEFERRED, price int CHECK (price > 0),
  twice int GENERATED ALWAYS AS (price * 2) STORED, note text) WITH (fillfactor = 70);
--> CREATE TABLE
CREATE UNIQUE INDEX item_lower ON shop.item (lower(name) text_pattern_ops, note COLLATE "C" NULLS FIRST)
  INCLUDE (id) NULLS NOT DISTINCT WHERE price > 100;
--> CREATE INDEX
CREATE TABLE shop.line (item int REFERENCES shop.item MATCH FULL ON UPDATE RESTRICT ON DELETE CASCADE);
--> CREATE TABLE
CREATE VIEW shop.cheap AS SELECT id, name FROM shop.item WHERE price < 5;
--> CREATE VIEW
GRANT UPDATE (price), INSERT ON shop.item TO ann WITH GRANT OPTION;
--> GRANT
COMMENT ON COLUMN shop.item.price IS 'in cents';
--> COMMENT
INSERT INTO shop.item (name, price, note) VALUES ('pen', 1, repeat('oversized ', 2000)), ('ink', 2, NULL), ('pad', 9, NULL);
--> INSERT 0 3
INSERT INTO shop.line VALUES (1), (3);
--> INSERT 0 2
ALTER TABLE shop.item DROP gone, ADD added numeric DEFAULT 4.20;
--> ALTER TABLE
SELECT nextval('shop.ticket');
--> nextval
--> 10
--> SELECT 1
CREATE UNLOGGED TABLE scratch AS SELECT 1 AS n;
--> SELECT 1

-- A B-tree of two levels, and a transaction that only the checkpoint's record will have.
CREATE TABLE wide (k text PRIMARY KEY, n int);
--> CREATE TABLE
INSERT INTO wide SELECT repeat('k', 900) || 100 + n, n FROM generate_series(1, 30) n;
--> INSERT 0 30
BEGIN; CREATE TABLE pending AS SELECT 7 AS n; SELECT id FROM shop.item WHERE id = 2 FOR KEY SHARE;
--> BEGIN
--> SELECT 1
--> id
--> 2
--> SELECT 1
PREPARE TRANSACTION 'before';
--> PREPARE TRANSACTION
CHECKPOINT;
--> CHECKPOINT

-- From here on, all is in the WAL alone: splits, pruning, cuts, undone work and two-phase records.
INSERT INTO wide SELECT repeat('k', 900) || 100 + n, n FROM generate_series(31, 60) n;
--> INSERT 0 30
DELETE FROM wide WHERE n <= 20 OR n > 50;
--> DELETE 30
UPDATE wide SET n = n + 100 WHERE n = 21;
--> UPDATE 1
VACUUM wide;
--> VACUUM
UPDATE shop.item SET added = 5 WHERE id = 2;
--> UPDATE 1
BEGIN; SAVEPOINT s; DELETE FROM shop.line; INSERT INTO shop.line VALUES (2); ROLLBACK TO s; COMMIT;
--> BEGIN
--> SAVEPOINT
--> DELETE 2
--> INSERT 0 1
--> ROLLBACK
--> COMMIT
BEGIN; DELETE FROM every; ROLLBACK;
--> BEGIN
--> DELETE 2
--> ROLLBACK
INSERT INTO shop.item (name, price, note) VALUES ('nib', 3, repeat('logged ', 2000));
--> INSERT 0 1
CREATE TABLE dropped AS SELECT 1 AS n;
--> SELECT 1
DROP TABLE dropped;
--> DROP TABLE
SELECT pg_logical_emit_message(true, 'prefix', 'content') IS NOT NULL AS logged;
--> logged
--> t
--> SELECT 1
BEGIN; DELETE FROM shop.line; PREPARE TRANSACTION 'undone';
--> BEGIN
--> DELETE 2
--> PREPARE TRANSACTION
ROLLBACK PREPARED 'undone';
--> ROLLBACK PREPARED
BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO shop.line VALUES (4); SELECT pg_advisory_xact_lock(42);
--> BEGIN
--> INSERT 0 1
--> pg_advisory_xact_lock
--> ""
--> SELECT 1
PREPARE TRANSACTION 'after';
--> PREPARE TRANSACTION
INSERT INTO every (c_text) VALUES ('last');
--> INSERT 0 1

\stored version_1

SET TimeZone = 'UTC';
--> SET
SELECT c_bool, c_int2, c_int4, c_int8, c_float4, c_float8, c_numeric FROM every ORDER BY id;
--> c_bool | c_int2 | c_int4 | c_int8 | c_float4 | c_float8 | c_numeric
--> t | -32768 | 70000 | -5000000000 | 1.5 | -2.5e+300 | -1234567890123456789012345678901234567890.0450
--> NULL | NULL | 5 | NULL | NULL | NULL | -Infinity
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 3
SELECT c_text, c_varchar, c_char, c_name, c_byte, c_bytea, c_date FROM every ORDER BY id;
--> c_text | c_varchar | c_char | c_name | c_byte | c_bytea | c_date
--> héllo | vary | "pad   " | nm | c | \x00ff00 | 1999-12-31
--> NULL | NULL | NULL | NULL | NULL | NULL | infinity
--> last | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 3
SELECT c_time, c_timetz, c_timestamp, c_timestamptz, c_interval, c_uuid, c_jsonb FROM every ORDER BY id;
--> c_time | c_timetz | c_timestamp | c_timestamptz | c_interval | c_uuid | c_jsonb
--> 23:59:01.5 | 04:05:06-08:30 | 2031-02-03 04:05:06.789 | 1969-07-20 20:17:40+00 | 1 year -2 days +03:04:05 | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 | {"a": [1.50, null, "x"], "b": true}
--> NULL | NULL | NULL | NULL | NULL | NULL | []
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 3
SELECT c_inet, c_cidr, c_pg_lsn, c_oid, c_xid8, c_tid, c_regtype FROM every ORDER BY id;
--> c_inet | c_cidr | c_pg_lsn | c_oid | c_xid8 | c_tid | c_regtype
--> 2001:db8::1/64 | 10.1.0.0/16 | 16/B374D848 | 4000000000 | 18446744073709551615 | (7,3) | numeric
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 3
SELECT c_regclass, c_mood, c_int4s, c_texts, c_numerics, c_timetzs, c_moods FROM every ORDER BY id;
--> c_regclass | c_mood | c_int4s | c_texts | c_numerics | c_timetzs | c_moods
--> pg_class | glad | [0:1][1:2]={{1,2},{NULL,4}} | {a,"b c"} | {1.50,NaN} | {01:02:03+04} | {sad,calm}
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> SELECT 3
SELECT c_json, c_xid FROM every ORDER BY id;
--> c_json | c_xid
--> {"b":1,  "a":2} | 7
--> NULL | NULL
--> NULL | NULL
--> SELECT 3
SELECT enum_range(NULL::mood);
--> enum_range
--> {sad,calm,glad}
--> SELECT 1
SELECT count(*), min(n), max(n), sum(n) FROM wide;
--> count | min | max | sum
--> 30 | 22 | 121 | 1165
--> SELECT 1
SELECT n FROM wide WHERE k = repeat('k', 900) || 145;
--> n
--> 45
--> SELECT 1
SELECT id, name, price, twice, added, length(note), md5(note) FROM shop.item ORDER BY id;
--> id | name | price | twice | added | length | md5
--> 1 | pen | 1 | 2 | 4.20 | 20000 | d47d5997397182b93d7cafb7de9f746d
--> 2 | ink | 2 | 4 | 5 | NULL | NULL
--> 3 | pad | 9 | 18 | 4.20 | NULL | NULL
--> 4 | nib | 3 | 6 | 4.20 | 14000 | 38ea25ee511f49bb51d7d9661d287f1a
--> SELECT 4
SELECT * FROM shop.cheap ORDER BY id;
--> id | name
--> 1 | pen
--> 2 | ink
--> 4 | nib
--> SELECT 3
SELECT * FROM shop.line ORDER BY item;
--> item
--> 1
--> 3
--> SELECT 2
SELECT count(*) FROM scratch;
--> count
--> 0
--> SELECT 1
SELECT to_regclass('dropped');
--> to_regclass
--> NULL
--> SELECT 1
SELECT nextval('shop.ticket'), nextval('every_id_seq');
--> nextval | nextval
--> 650 | 129
--> SELECT 1

SELECT rolname, rolcanlogin, rolconnlimit, rolvaliduntil, left(rolpassword, 18), pg_has_role(rolname, 'staff', 'USAGE')
  FROM pg_authid WHERE rolname IN ('ann', 'staff') ORDER BY 1;
--> rolname | rolcanlogin | rolconnlimit | rolvaliduntil | left | pg_has_role
--> ann | t | 3 | 2999-01-01 00:00:00+00 | SCRAM-SHA-256$4096 | t
--> staff | f | -1 | NULL | NULL | t
--> SELECT 2
SELECT datname, datdba::regrole, datconnlimit FROM pg_database WHERE datname = 'other';
--> datname | datdba | datconnlimit
--> other | ann | 9
--> SELECT 1
SELECT setconfig FROM pg_db_role_setting ORDER BY 1;
--> setconfig
--> {lock_timeout=3s}
--> {work_mem=7MB}
--> SELECT 2
SELECT defaclnamespace::regnamespace, defaclacl FROM pg_default_acl;
--> defaclnamespace | defaclacl
--> shop | {staff=r/postgres}
--> SELECT 1
SELECT relacl, reloptions, col_description(oid, 4) FROM pg_class WHERE oid = 'shop.item'::regclass;
--> relacl | reloptions | col_description
--> {postgres=arwdDxtm/postgres,staff=r/postgres,ann=a*/postgres} | {fillfactor=70} | in cents
--> SELECT 1
SELECT attname, attnum, attidentity, attgenerated, attacl, pg_get_expr(adbin, adrelid)
  FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
  WHERE attrelid = 'shop.item'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
--> attname | attnum | attidentity | attgenerated | attacl | pg_get_expr
--> id | 1 | a | "" | NULL | NULL
--> name | 3 | "" | "" | NULL | 'x'::text
--> price | 4 | "" | "" | {ann=w*/postgres} | NULL
--> twice | 5 | "" | s | NULL | (price * 2)
--> note | 6 | "" | "" | NULL | NULL
--> added | 7 | "" | "" | NULL | 4.20
--> SELECT 6
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'shop'::regnamespace ORDER BY 1;
--> conname | pg_get_constraintdef
--> item_id_not_null | NOT NULL id
--> item_name_key | UNIQUE (name) DEFERRABLE INITIALLY DEFERRED
--> item_name_not_null | NOT NULL name
--> item_pkey | PRIMARY KEY (id)
--> item_price_check | CHECK ((price > 0))
--> line_item_fkey | FOREIGN KEY (item) REFERENCES shop.item(id) MATCH FULL ON UPDATE RESTRICT ON DELETE CASCADE
--> SELECT 6
SELECT pg_get_indexdef('shop.item_lower'::regclass);
--> pg_get_indexdef
--> CREATE UNIQUE INDEX item_lower ON shop.item USING btree (lower(name) text_pattern_ops, note COLLATE "C" NULLS FIRST) INCLUDE (id) NULLS NOT DISTINCT WHERE (price > 100)
--> SELECT 1
SELECT seqtypid::regtype, seqstart, seqincrement, seqmax, seqcycle FROM pg_sequence WHERE seqrelid = 'shop.ticket'::regclass;
--> seqtypid | seqstart | seqincrement | seqmax | seqcycle
--> smallint | 10 | 5 | 30000 | t
--> SELECT 1

-- The prepared transactions still have their locks: on a row's later version, an advisory key, and a name.
SELECT gid FROM pg_prepared_xacts ORDER BY gid;
--> gid
--> after
--> before
--> SELECT 2
SELECT id FROM shop.item WHERE id = 2 FOR UPDATE NOWAIT;
--> id
--> ERROR 55P03: could not obtain lock on row in relation "item"
SELECT pg_try_advisory_lock(42);
--> pg_try_advisory_lock
--> f
--> SELECT 1
rival: CREATE TABLE pending (n int);
--> (waits)
COMMIT PREPARED 'before';
--> COMMIT PREPARED
--> rival: ERROR 42P07: relation "pending" already exists
COMMIT PREPARED 'after';
--> COMMIT PREPARED
SELECT * FROM pending;
--> n
--> 7
--> SELECT 1
DELETE FROM shop.item WHERE id = 1;
--> DELETE 1
SELECT * FROM shop.line ORDER BY item;
--> item
--> 3
--> 4
--> SELECT 2
