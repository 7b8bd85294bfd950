CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
--> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, "Odd ""one" text CHECK (lower("Odd ""one") <> 'a b'), m mood DEFAULT 'it''s ok',
  f float8, z timestamp(3), tz timestamptz, i interval day to second, v varchar(5)[], j jsonb, zone bool DEFAULT true);
--> CREATE TABLE
CREATE INDEX ON t (lower("Odd ""one"), f DESC) WHERE zone;
--> CREATE INDEX
CREATE VIEW v AS SELECT x.id::float8 AS n, count(*) FROM t x WHERE z > '2020-01-01' AND zone = false GROUP BY 1;
--> CREATE VIEW
SET quote_all_identifiers = on;
--> SET
SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
--> format_type
--> integer
--> "text"
--> "mood"
--> double precision
--> timestamp(3) without time zone
--> timestamp with time zone
--> interval day to second
--> character varying(5)[]
--> "jsonb"
--> boolean
--> SELECT 10
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY adnum;
--> pg_get_expr
--> 'it''s ok'::"mood"
--> true
--> SELECT 2
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1;
--> pg_get_constraintdef
--> CHECK (("lower"("Odd ""one") <> 'a b'::"text"))
--> NOT NULL "id"
--> PRIMARY KEY ("id")
--> SELECT 3
SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1;
--> pg_get_indexdef
--> CREATE INDEX "t_lower_f_idx" ON "public"."t" USING "btree" ("lower"("Odd ""one"), "f" DESC) WHERE "zone"
--> CREATE UNIQUE INDEX "t_pkey" ON "public"."t" USING "btree" ("id")
--> SELECT 2
SELECT pg_get_viewdef('v');
--> pg_get_viewdef
--> " SELECT (\"id\")::double precision AS \"n\",\n    \"count\"(*) AS \"count\"\n   FROM \"t\" \"x\"\n  WHERE ((\"z\" > '2020-01-01 00:00:00'::timestamp without time zone) AND (\"zone\" = false))\n  GROUP BY ((\"id\")::double precision);"
--> SELECT 1
