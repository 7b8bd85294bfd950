-- The system relations describe the catalog as the transaction sees it.
BEGIN;
--> BEGIN
CREATE TABLE t (id bigint PRIMARY KEY, code char(3) DEFAULT 'abc', tags text[], CHECK (id > 0)) WITH (fillfactor = 80);
--> CREATE TABLE
SELECT c.relname, n.nspname, relkind, relnatts, relchecks, relhasindex, reloptions
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = 'public' ORDER BY 1;
--> relname | nspname | relkind | relnatts | relchecks | relhasindex | reloptions
--> t | public | r | 3 | 1 | t | {fillfactor=80}
--> t_pkey | public | i | 1 | 0 | f | NULL
--> SELECT 2
SELECT attnum, attname, atttypid::regtype, atttypmod, attlen, attalign, attnotnull, atthasdef, attcollation
    FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
--> attnum | attname | atttypid | atttypmod | attlen | attalign | attnotnull | atthasdef | attcollation
--> 1 | id | bigint | -1 | 8 | d | t | f | 0
--> 2 | code | character | 7 | -1 | i | f | t | 100
--> 3 | tags | text[] | -1 | -1 | i | f | f | 100
--> SELECT 3
other: SELECT count(*) FROM pg_class WHERE relname = 't';
--> count
--> 0
--> SELECT 1
COMMIT;
--> COMMIT
other: SELECT count(*) FROM pg_class WHERE relname = 't';
--> count
--> 1
--> SELECT 1

SELECT oid, typname, typlen, typbyval, typtype, typcategory, typelem, typarray, typalign, typstorage, typinput, typmodout
    FROM pg_type WHERE typname IN ('bool', 'int4', '_int8', 'varchar', 'numeric', 'timestamptz', 'uuid', 'record') ORDER BY oid;
--> oid | typname | typlen | typbyval | typtype | typcategory | typelem | typarray | typalign | typstorage | typinput | typmodout
--> 16 | bool | 1 | t | b | B | 0 | 1000 | c | p | boolin | -
--> 23 | int4 | 4 | t | b | N | 0 | 1007 | i | p | int4in | -
--> 1016 | _int8 | -1 | f | b | A | 20 | 0 | d | x | array_in | -
--> 1043 | varchar | -1 | f | b | S | 0 | 1015 | i | x | varcharin | varchartypmodout
--> 1184 | timestamptz | 8 | t | b | D | 0 | 1185 | d | p | timestamptz_in | timestamptztypmodout
--> 1700 | numeric | -1 | f | b | N | 0 | 1231 | i | m | numeric_in | numerictypmodout
--> 2249 | record | -1 | f | p | P | 0 | 2287 | d | x | record_in | -
--> 2950 | uuid | 16 | f | b | U | 0 | 2951 | c | p | uuid_in | -
--> SELECT 8
SELECT oid, relkind FROM pg_class WHERE relname = 'pg_attribute';
--> oid | relkind
--> 1249 | r
--> SELECT 1
SELECT encoding, datallowconn FROM pg_database WHERE datname = current_database();
--> encoding | datallowconn
--> 6 | t
--> SELECT 1
SELECT count(*) FROM pg_inherits;
--> count
--> 0
--> SELECT 1
SELECT count(*) FROM pg_partitioned_table;
--> count
--> 0
--> SELECT 1

SET work_mem = '8MB';
--> SET
SELECT setting, unit, context, vartype, source, min_val, boot_val, reset_val FROM pg_settings WHERE name = 'work_mem';
--> setting | unit | context | vartype | source | min_val | boot_val | reset_val
--> 8192 | kB | user | integer | session | 64 | 4096 | 4096
--> SELECT 1

SELECT 'pg_catalog.pg_class'::regclass::oid, 'integer[]'::regtype, 'public'::regnamespace;
--> oid | regtype | regnamespace
--> 1259 | integer[] | public
--> SELECT 1
SELECT 'missing'::regclass;
--> ERROR 42P01: relation "missing" does not exist
SELECT 'nowhere'::regnamespace;
--> ERROR 3F000: schema "nowhere" does not exist
