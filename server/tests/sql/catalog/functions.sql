-- The functions that describe the catalog's objects.
CREATE SCHEMA hidden;
--> CREATE SCHEMA
CREATE TYPE hidden.mood AS ENUM ('sad', 'ok', 'glad');
--> CREATE TYPE
CREATE TABLE hidden.t (a int, b text);
--> CREATE TABLE
CREATE INDEX i ON hidden.t (a DESC, b);
--> CREATE INDEX
COMMENT ON TABLE hidden.t IS 'whole';
--> COMMENT
COMMENT ON COLUMN hidden.t.b IS 'part';
--> COMMENT

SELECT format_type(1042, NULL), format_type(1042, -1), format_type(1015, 14), format_type(0, 0), format_type(1, 0),
    format_type(NULL, 0), format_type('hidden.mood[]'::regtype, -1);
--> format_type | format_type | format_type | format_type | format_type | format_type | format_type
--> character | bpchar | character varying(10)[] | - | ??? | NULL | hidden.mood[]
--> SELECT 1
SELECT to_regclass('t'), to_regclass('hidden.t'), to_regclass('no.t'), to_regtype('int'), to_regtype('no'),
    to_regnamespace('hidden'), to_regrole('no'), to_regprocedure('lower(text)');
--> to_regclass | to_regclass | to_regclass | to_regtype | to_regtype | to_regnamespace | to_regrole | to_regprocedure
--> NULL | hidden.t | NULL | integer | NULL | hidden | NULL | lower(text)
--> SELECT 1
SELECT pg_table_is_visible('hidden.t'::regclass), pg_table_is_visible(1259), pg_table_is_visible(1),
    pg_type_is_visible('hidden.mood'::regtype), pg_type_is_visible(23);
--> pg_table_is_visible | pg_table_is_visible | pg_table_is_visible | pg_type_is_visible | pg_type_is_visible
--> f | t | NULL | f | t
--> SELECT 1
SELECT obj_description('hidden.t'::regclass, 'pg_class'), obj_description('hidden.t'::regclass, 'pg_type'),
    col_description('hidden.t'::regclass, 1), col_description('hidden.t'::regclass, 2);
--> obj_description | obj_description | col_description | col_description
--> whole | NULL | NULL | part
--> SELECT 1
SELECT pg_get_indexdef(1), pg_get_constraintdef(1), pg_get_viewdef(1), pg_get_triggerdef(1), pg_get_userbyid(1);
--> pg_get_indexdef | pg_get_constraintdef | pg_get_viewdef | pg_get_triggerdef | pg_get_userbyid
--> NULL | NULL | NULL | NULL | unknown (OID=1)
--> SELECT 1
SELECT pg_index_column_has_property('hidden.i'::regclass, 1, 'desc'), pg_index_column_has_property('hidden.i'::regclass, 2, 'desc'),
    pg_index_column_has_property('hidden.i'::regclass, 3, 'desc'), pg_indexam_has_property(403, 'can_order');
--> pg_index_column_has_property | pg_index_column_has_property | pg_index_column_has_property | pg_indexam_has_property
--> t | f | NULL | t
--> SELECT 1
SELECT enum_first(NULL::hidden.mood), enum_last(NULL::hidden.mood), enum_range(NULL::hidden.mood), enum_range('ok'::hidden.mood, NULL);
--> enum_first | enum_last | enum_range | enum_range
--> sad | glad | {sad,ok,glad} | {ok,glad}
--> SELECT 1
SELECT * FROM pg_options_to_table('{a=1,b}');
--> option_name | option_value
--> a | 1
--> b | NULL
--> SELECT 2
SELECT (k).x, (k).n FROM (SELECT information_schema._pg_expandarray(indkey) AS k FROM pg_index WHERE indexrelid = 'hidden.i'::regclass) s;
--> x | n
--> 1 | 1
--> 2 | 2
--> SELECT 2
SELECT word, catcode FROM pg_get_keywords() WHERE word IN ('select', 'left', 'bigint') ORDER BY 1;
--> word | catcode
--> bigint | C
--> left | T
--> select | R
--> SELECT 3
SELECT pg_encoding_to_char(6), pg_char_to_encoding('utf8'), pg_is_in_recovery();
--> pg_encoding_to_char | pg_char_to_encoding | pg_is_in_recovery
--> UTF8 | 6 | f
--> SELECT 1

SELECT acldefault('r', 10), acldefault('T', 10);
--> acldefault | acldefault
--> {postgres=arwdDxtm/postgres} | {=U/postgres,postgres=U/postgres}
--> SELECT 1
SELECT * FROM aclexplode(acldefault('d', 10));
--> grantor | grantee | privilege_type | is_grantable
--> 10 | 0 | TEMPORARY | f
--> 10 | 0 | CONNECT | f
--> 10 | 10 | CREATE | f
--> 10 | 10 | TEMPORARY | f
--> 10 | 10 | CONNECT | f
--> SELECT 5
SELECT has_table_privilege('hidden.t', 'select, INSERT'), has_table_privilege(1, 'select'), has_schema_privilege(current_user, 'hidden', 'usage'),
    has_column_privilege('hidden.t', 'a', 'update'), has_database_privilege(current_database(), 'temp'), pg_has_role(10, 'member');
--> has_table_privilege | has_table_privilege | has_schema_privilege | has_column_privilege | has_database_privilege | pg_has_role
--> t | NULL | t | t | t | t
--> SELECT 1
CREATE TABLE answer AS SELECT has_table_privilege('no', 'select');
--> ERROR 42P01: relation "no" does not exist
CREATE TABLE answer AS SELECT has_table_privilege('hidden.t', 'usage');
--> ERROR 22023: unrecognized privilege type: "usage"
CREATE TABLE answer AS SELECT has_table_privilege('no', 'hidden.t', 'select');
--> ERROR 42704: role "no" does not exist

CREATE VIEW v AS SELECT 1;
--> CREATE VIEW
CREATE SEQUENCE s;
--> CREATE SEQUENCE
SELECT pg_relation_size('v') AS view, pg_relation_size('s') AS sequence, pg_relation_size(1) AS none,
    pg_database_size(current_database()) > 0 AS database, pg_postmaster_start_time() <= now() AS started;
--> view | sequence | none | database | started
--> 0 | 8192 | NULL | t | t
--> SELECT 1
SELECT * FROM pg_get_sequence_data('s');
--> last_value | is_called
--> 1 | f
--> SELECT 1
