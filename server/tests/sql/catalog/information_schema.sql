-- The views of information_schema.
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
CREATE SEQUENCE free AS smallint START 5 CYCLE;
--> CREATE SEQUENCE

SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1;
--> table_name | table_type
--> cheap | VIEW
--> child | BASE TABLE
--> parent | BASE TABLE
--> SELECT 3
SELECT column_name, ordinal_position, column_default, is_nullable, data_type, udt_name, is_identity, generation_expression
    FROM information_schema.columns WHERE table_name IN ('parent', 'child') ORDER BY table_name, 2;
--> column_name | ordinal_position | column_default | is_nullable | data_type | udt_name | is_identity | generation_expression
--> id | 1 | nextval('child_id_seq'::regclass) | NO | integer | int4 | NO | NULL
--> parent | 2 | NULL | YES | bigint | int8 | NO | NULL
--> price | 4 | NULL | YES | numeric | numeric | NO | NULL
--> mood | 5 | 'ok'::mood | YES | USER-DEFINED | mood | NO | NULL
--> moods | 6 | NULL | YES | ARRAY | _mood | NO | NULL
--> span | 7 | NULL | YES | interval | interval | NO | NULL
--> twice | 8 | NULL | YES | integer | int4 | NO | (id * 2)
--> id | 1 | NULL | NO | bigint | int8 | YES | NULL
--> code | 2 | NULL | NO | character varying | varchar | NO | NULL
--> SELECT 9
SELECT column_name, character_maximum_length, character_octet_length, numeric_precision, numeric_scale,
    datetime_precision, interval_type FROM information_schema.columns
    WHERE table_name IN ('parent', 'child') ORDER BY table_name, ordinal_position;
--> column_name | character_maximum_length | character_octet_length | numeric_precision | numeric_scale | datetime_precision | interval_type
--> id | NULL | NULL | 32 | 0 | NULL | NULL
--> parent | NULL | NULL | 64 | 0 | NULL | NULL
--> price | NULL | NULL | 10 | 2 | NULL | NULL
--> mood | NULL | NULL | NULL | NULL | NULL | NULL
--> moods | NULL | NULL | NULL | NULL | NULL | NULL
--> span | NULL | NULL | NULL | NULL | 3 | DAY TO SECOND(3)
--> twice | NULL | NULL | 32 | 0 | NULL | NULL
--> id | NULL | NULL | 64 | 0 | NULL | NULL
--> code | 8 | 32 | NULL | NULL | NULL | NULL
--> SELECT 9
SELECT sequence_name, data_type, start_value, maximum_value, cycle_option FROM information_schema.sequences ORDER BY 1;
--> sequence_name | data_type | start_value | maximum_value | cycle_option
--> child_id_seq | integer | 1 | 2147483647 | NO
--> free | smallint | 5 | 32767 | YES
--> SELECT 2
SELECT constraint_name, constraint_type, nulls_distinct FROM information_schema.table_constraints
    WHERE table_schema = 'public' ORDER BY 1;
--> constraint_name | constraint_type | nulls_distinct
--> child_id_not_null | CHECK | NULL
--> child_parent_fkey | FOREIGN KEY | NULL
--> child_price_check | CHECK | NULL
--> parent_code_key | UNIQUE | YES
--> parent_code_not_null | CHECK | NULL
--> parent_id_not_null | CHECK | NULL
--> parent_pkey | PRIMARY KEY | NULL
--> SELECT 7
SELECT constraint_name, column_name, ordinal_position, position_in_unique_constraint
    FROM information_schema.key_column_usage WHERE table_schema = 'public' ORDER BY 1;
--> constraint_name | column_name | ordinal_position | position_in_unique_constraint
--> child_parent_fkey | parent | 1 | 1
--> parent_code_key | code | 1 | NULL
--> parent_pkey | id | 1 | NULL
--> SELECT 3
SELECT constraint_name, table_name, column_name FROM information_schema.constraint_column_usage
    WHERE table_schema = 'public' ORDER BY 1;
--> constraint_name | table_name | column_name
--> child_id_not_null | child | id
--> child_parent_fkey | parent | id
--> child_price_check | child | price
--> parent_code_key | parent | code
--> parent_code_not_null | parent | code
--> parent_id_not_null | parent | id
--> parent_pkey | parent | id
--> SELECT 7
SELECT constraint_name, unique_constraint_name, match_option, update_rule, delete_rule
    FROM information_schema.referential_constraints;
--> constraint_name | unique_constraint_name | match_option | update_rule | delete_rule
--> child_parent_fkey | parent_pkey | NONE | NO ACTION | CASCADE
--> SELECT 1
SELECT constraint_name, check_clause FROM information_schema.check_constraints WHERE constraint_schema = 'public' ORDER BY 1;
--> constraint_name | check_clause
--> child_id_not_null | id IS NOT NULL
--> child_price_check | (price > (0)::numeric)
--> parent_code_not_null | code IS NOT NULL
--> parent_id_not_null | id IS NOT NULL
--> SELECT 4
SELECT table_name FROM information_schema.view_table_usage WHERE view_name = 'cheap';
--> table_name
--> child
--> SELECT 1
