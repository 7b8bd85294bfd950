-- The sequence of a serial or identity column is a new relation, which takes CREATE on the schema.
CREATE ROLE seq_ann; CREATE SCHEMA s; GRANT USAGE ON SCHEMA s TO seq_ann; CREATE TABLE s.t (a int NOT NULL); ALTER TABLE s.t OWNER TO seq_ann;
--> CREATE ROLE
--> CREATE SCHEMA
--> GRANT
--> CREATE TABLE
--> ALTER TABLE
ann: SET ROLE seq_ann;
--> SET
ann: ALTER TABLE s.t ADD b serial;
--> ERROR 42501: permission denied for schema s
ann: ALTER TABLE s.t ADD b int GENERATED ALWAYS AS IDENTITY;
--> ERROR 42501: permission denied for schema s
ann: ALTER TABLE s.t ALTER a ADD GENERATED ALWAYS AS IDENTITY;
--> ERROR 42501: permission denied for schema s
ann: CREATE TEMP TABLE own (a serial);
--> CREATE TABLE
GRANT CREATE ON SCHEMA s TO seq_ann;
--> GRANT
ann: ALTER TABLE s.t ADD b serial;
--> ALTER TABLE
DROP OWNED BY seq_ann; DROP ROLE seq_ann;
--> DROP OWNED
--> DROP ROLE
