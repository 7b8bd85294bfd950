-- Checks, defaults and indexes read as PostgreSQL prints them.
SET TIME ZONE 'UTC';
--> SET
CREATE TYPE state AS ENUM ('new', 'paid');
--> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, n int, big bigint, price numeric(10, 2), ratio float8, ok bool, email varchar(50),
    note text, code char(2), state state, tags text[], doc jsonb, day date, at timestamptz);
--> CREATE TABLE
ALTER TABLE t
    ADD CONSTRAINT c00 CHECK (lower(email) <> '' AND state IN ('new', 'paid')),
    ADD CONSTRAINT c01 CHECK (price > 0 AND n >= -1 OR NOT ok),
    ADD CONSTRAINT c02 CHECK ((n > 1 AND big < 5) AND ok),
    ADD CONSTRAINT c03 CHECK (n BETWEEN 1 AND 9 AND price NOT BETWEEN SYMMETRIC 1 AND 2.5),
    ADD CONSTRAINT c04 CHECK (email IN ('a', 'b') OR big NOT IN (1, 2) OR n IN (1)),
    ADD CONSTRAINT c05 CHECK (n IN (1, 2, big)),
    ADD CONSTRAINT c06 CHECK ((n + 1) * 2 - (n - big) / -n % 3 > n - (1 - n)),
    ADD CONSTRAINT c07 CHECK (email LIKE 'a%' AND email NOT ILIKE 'b!%' ESCAPE '!' AND note ~ '^x'),
    ADD CONSTRAINT c08 CHECK (note SIMILAR TO 'a|b'),
    ADD CONSTRAINT c09 CHECK (note || email || n = 'x'),
    ADD CONSTRAINT c10 CHECK (ok IS NOT TRUE AND (n + 1) IS NULL AND note IS DISTINCT FROM email AND n IS NOT DISTINCT FROM 1),
    ADD CONSTRAINT c11 CHECK (coalesce(email, '') <> nullif(email, 'x') AND greatest(n, price, 1) < 10),
    ADD CONSTRAINT c12 CHECK (CASE WHEN n > 0 THEN price WHEN ok THEN 0 END > CASE state WHEN 'new' THEN 1 ELSE 2 END),
    ADD CONSTRAINT c13 CHECK (n::text::varchar(5) <> 'abc'::varchar(2) AND (n + 1)::numeric(5, 1) > 1.5::numeric(3, 1)),
    ADD CONSTRAINT c14 CHECK ((doc ->> 'a')::int > 0 AND doc @> '{"b":1}' AND doc ? 'c'),
    ADD CONSTRAINT c15 CHECK (tags[1] = ANY (tags[2:3]) AND 'x' <> ALL (tags) AND tags <> ARRAY[]::text[] AND n = ANY ('{1,2}')),
    ADD CONSTRAINT c16 CHECK (day < at AND at > '2024-01-01' AND day + 1 > day - interval '1' day),
    ADD CONSTRAINT c17 CHECK (extract(year FROM day) > 2000 AND at AT TIME ZONE 'UTC' < LOCALTIMESTAMP(2) AND day <= CURRENT_DATE),
    ADD CONSTRAINT c18 CHECK (trim(email) = substring(note FROM 1 FOR 2) AND position('a' IN note) > 0 AND left(note, 1) = substring(note, 2)),
    ADD CONSTRAINT c19 CHECK ((n, big) < (1, 2) AND (n, note) = (1, 'a')),
    ADD CONSTRAINT c20 CHECK (note COLLATE "C" > 'a' AND code = 'ab' AND ratio > 0.5 AND big <> 3000000000);
--> ALTER TABLE
SELECT pg_get_constraintdef(oid, false) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY conname;
--> pg_get_constraintdef
--> CHECK (((lower((email)::text) <> ''::text) AND (state = ANY (ARRAY['new'::state, 'paid'::state]))))
--> CHECK ((((price > (0)::numeric) AND (n >= '-1'::integer)) OR (NOT ok)))
--> CHECK (((n > 1) AND (big < 5) AND ok))
--> CHECK ((((n >= 1) AND (n <= 9)) AND (((price < (1)::numeric) OR (price > 2.5)) AND ((price < 2.5) OR (price > (1)::numeric)))))
--> CHECK ((((email)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])) OR (big <> ALL (ARRAY[(1)::bigint, (2)::bigint])) OR (n = 1)))
--> CHECK (((n = ANY (ARRAY[1, 2])) OR (n = big)))
--> CHECK (((((n + 1) * 2) - (((n - big) / (- n)) % (3)::bigint)) > (n - (1 - n))))
--> CHECK ((((email)::text ~~ 'a%'::text) AND ((email)::text !~~* like_escape('b!%'::text, '!'::text)) AND (note ~ '^x'::text)))
--> CHECK ((note ~ similar_to_escape('a|b'::text)))
--> CHECK ((((note || (email)::text) || n) = 'x'::text))
--> CHECK (((ok IS NOT TRUE) AND ((n + 1) IS NULL) AND (note IS DISTINCT FROM (email)::text) AND (NOT (n IS DISTINCT FROM 1))))
--> CHECK ((((COALESCE(email, ''::character varying))::text <> NULLIF((email)::text, 'x'::text)) AND (GREATEST((n)::numeric, price, (1)::numeric) < (10)::numeric)))
--> "CHECK ((\nCASE\n    WHEN (n > 0) THEN price\n    WHEN ok THEN (0)::numeric\n    ELSE NULL::numeric\nEND > (\nCASE state\n    WHEN 'new'::state THEN 1\n    ELSE 2\nEND)::numeric))"
--> CHECK ((((((n)::text)::character varying(5))::text <> ('abc'::character varying(2))::text) AND (((n + 1))::numeric(5,1) > 1.5::numeric(3,1))))
--> CHECK (((((doc ->> 'a'::text))::integer > 0) AND (doc @> '{"b": 1}'::jsonb) AND (doc ? 'c'::text)))
--> CHECK (((tags[1] = ANY (tags[2:3])) AND ('x'::text <> ALL (tags)) AND (tags <> ARRAY[]::text[]) AND (n = ANY ('{1,2}'::integer[]))))
--> CHECK (((day < at) AND (at > '2024-01-01 00:00:00+00'::timestamp with time zone) AND ((day + 1) > (day - '1 day'::interval day))))
--> CHECK (((EXTRACT(year FROM day) > (2000)::numeric) AND ((at AT TIME ZONE 'UTC'::text) < LOCALTIMESTAMP(2)) AND (day <= CURRENT_DATE)))
--> CHECK (((TRIM(BOTH FROM email) = SUBSTRING(note FROM 1 FOR 2)) AND (POSITION(('a'::text) IN (note)) > 0) AND ("left"(note, 1) = "substring"(note, 2))))
--> CHECK (((ROW(n, big) < ROW(1, 2)) AND ((n = 1) AND (note = 'a'::text))))
--> CHECK ((((note COLLATE "C") > 'a'::text) AND (code = 'ab'::bpchar) AND (ratio > (0.5)::double precision) AND (big <> '3000000000'::bigint)))
--> NOT NULL id
--> PRIMARY KEY (id)
--> SELECT 23
SELECT pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY conname;
--> pg_get_constraintdef
--> CHECK (lower(email::text) <> ''::text AND (state = ANY (ARRAY['new'::state, 'paid'::state])))
--> CHECK (price > 0::numeric AND n >= '-1'::integer OR NOT ok)
--> CHECK (n > 1 AND big < 5 AND ok)
--> CHECK (n >= 1 AND n <= 9 AND (price < 1::numeric OR price > 2.5) AND (price < 2.5 OR price > 1::numeric))
--> CHECK ((email::text = ANY (ARRAY['a'::character varying, 'b'::character varying]::text[])) OR (big <> ALL (ARRAY[1::bigint, 2::bigint])) OR n = 1)
--> CHECK ((n = ANY (ARRAY[1, 2])) OR n = big)
--> CHECK (((n + 1) * 2 - (n - big) / (- n) % 3::bigint) > (n - (1 - n)))
--> CHECK (email::text ~~ 'a%'::text AND email::text !~~* like_escape('b!%'::text, '!'::text) AND note ~ '^x'::text)
--> CHECK (note ~ similar_to_escape('a|b'::text))
--> CHECK (((note || email::text) || n) = 'x'::text)
--> CHECK (ok IS NOT TRUE AND (n + 1) IS NULL AND note IS DISTINCT FROM email::text AND NOT n IS DISTINCT FROM 1)
--> CHECK (COALESCE(email, ''::character varying)::text <> NULLIF(email::text, 'x'::text) AND GREATEST(n::numeric, price, 1::numeric) < 10::numeric)
--> "CHECK (\nCASE\n    WHEN n > 0 THEN price\n    WHEN ok THEN 0::numeric\n    ELSE NULL::numeric\nEND >\nCASE state\n    WHEN 'new'::state THEN 1\n    ELSE 2\nEND::numeric)"
--> CHECK (n::text::character varying(5)::text <> 'abc'::character varying(2)::text AND (n + 1)::numeric(5,1) > 1.5::numeric(3,1))
--> CHECK (((doc ->> 'a'::text)::integer) > 0 AND doc @> '{"b": 1}'::jsonb AND doc ? 'c'::text)
--> CHECK ((tags[1] = ANY (tags[2:3])) AND ('x'::text <> ALL (tags)) AND tags <> ARRAY[]::text[] AND (n = ANY ('{1,2}'::integer[])))
--> CHECK (day < at AND at > '2024-01-01 00:00:00+00'::timestamp with time zone AND (day + 1) > (day - '1 day'::interval day))
--> CHECK (EXTRACT(year FROM day) > 2000::numeric AND (at AT TIME ZONE 'UTC'::text) < LOCALTIMESTAMP(2) AND day <= CURRENT_DATE)
--> CHECK (TRIM(BOTH FROM email) = SUBSTRING(note FROM 1 FOR 2) AND POSITION(('a'::text) IN (note)) > 0 AND "left"(note, 1) = "substring"(note, 2))
--> CHECK (((ROW(n, big) < ROW(1, 2))) AND n = 1 AND note = 'a'::text)
--> CHECK ((note COLLATE "C") > 'a'::text AND code = 'ab'::bpchar AND ratio > 0.5::double precision AND big <> '3000000000'::bigint)
--> NOT NULL id
--> PRIMARY KEY (id)
--> SELECT 23

CREATE TABLE d (a serial, b state DEFAULT 'new', c text[] DEFAULT '{}', d timestamptz DEFAULT CURRENT_TIMESTAMP,
    e varchar(5) DEFAULT 'x', f numeric(5, 2) DEFAULT 0, g bigint DEFAULT -1, h timestamptz DEFAULT now() + '1 day',
    i bool DEFAULT 'yes', j float8 DEFAULT '1', k char(2) DEFAULT 'a', l uuid DEFAULT gen_random_uuid(), m int DEFAULT '7',
    n numeric GENERATED ALWAYS AS (f * 2) STORED, o date DEFAULT now()::date, p text DEFAULT CURRENT_USER);
--> CREATE TABLE
SELECT pg_get_expr(adbin, adrelid), pg_get_expr(adbin, adrelid, true) FROM pg_attrdef WHERE adrelid = 'd'::regclass ORDER BY adnum;
--> pg_get_expr | pg_get_expr
--> nextval('d_a_seq'::regclass) | nextval('d_a_seq'::regclass)
--> 'new'::state | 'new'::state
--> '{}'::text[] | '{}'::text[]
--> CURRENT_TIMESTAMP | CURRENT_TIMESTAMP
--> 'x'::character varying | 'x'::character varying
--> 0 | 0
--> '-1'::integer | '-1'::integer
--> (now() + '1 day'::interval) | now() + '1 day'::interval
--> true | true
--> '1'::double precision | '1'::double precision
--> 'a'::bpchar | 'a'::bpchar
--> gen_random_uuid() | gen_random_uuid()
--> 7 | 7
--> (f * (2)::numeric) | f * 2::numeric
--> (now())::date | now()::date
--> CURRENT_USER | CURRENT_USER
--> SELECT 16

CREATE UNIQUE INDEX i ON t (lower(email), (n + 1) DESC, (n::text), day NULLS FIRST) INCLUDE (ok) WHERE state <> 'paid' AND ok;
--> CREATE INDEX
SELECT pg_get_indexdef('i'::regclass);
--> pg_get_indexdef
--> CREATE UNIQUE INDEX i ON public.t USING btree (lower((email)::text), ((n + 1)) DESC, ((n)::text), day NULLS FIRST) INCLUDE (ok) WHERE ((state <> 'paid'::state) AND ok)
--> SELECT 1
SELECT pg_get_indexdef('i'::regclass, n, true) FROM generate_series(0, 6) n;
--> pg_get_indexdef
--> CREATE UNIQUE INDEX i ON t USING btree (lower(email::text), (n + 1) DESC, (n::text), day NULLS FIRST) INCLUDE (ok) WHERE state <> 'paid'::state AND ok
--> lower(email::text)
--> (n + 1)
--> (n::text)
--> day
--> ok
--> ""
--> SELECT 7
SELECT pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid) FROM pg_index WHERE indexrelid = 'i'::regclass;
--> pg_get_expr | pg_get_expr
--> lower((email)::text), (n + 1), (n)::text | ((state <> 'paid'::state) AND ok)
--> SELECT 1

CREATE TABLE k (a int CONSTRAINT k1 REFERENCES t MATCH FULL ON DELETE CASCADE ON UPDATE SET NULL DEFERRABLE,
    "B" int, CONSTRAINT k2 UNIQUE NULLS NOT DISTINCT (a, "B") DEFERRABLE INITIALLY DEFERRED);
--> CREATE TABLE
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'k'::regclass ORDER BY conname;
--> pg_get_constraintdef
--> FOREIGN KEY (a) REFERENCES t(id) MATCH FULL ON UPDATE SET NULL ON DELETE CASCADE DEFERRABLE
--> UNIQUE NULLS NOT DISTINCT (a, "B") DEFERRABLE INITIALLY DEFERRED
--> SELECT 2

-- Names are qualified when the search path would miss them, and follow a rename.
ALTER TYPE state RENAME VALUE 'new' TO 'fresh';
--> ALTER TYPE
ALTER TYPE state RENAME TO status;
--> ALTER TYPE
ALTER TABLE t RENAME email TO "e-mail";
--> ALTER TABLE
SET search_path = '';
--> SET
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'public.d'::regclass AND adnum < 3 ORDER BY adnum;
--> pg_get_expr
--> nextval('public.d_a_seq'::regclass)
--> 'fresh'::public.status
--> SELECT 2
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname IN ('k1', 'c00') ORDER BY conname;
--> pg_get_constraintdef
--> CHECK (((lower(("e-mail")::text) <> ''::text) AND (state = ANY (ARRAY['fresh'::public.status, 'paid'::public.status]))))
--> FOREIGN KEY (a) REFERENCES public.t(id) MATCH FULL ON UPDATE SET NULL ON DELETE CASCADE DEFERRABLE
--> SELECT 2
SELECT pg_get_indexdef('public.i'::regclass, 0, true);
--> pg_get_indexdef
--> CREATE UNIQUE INDEX i ON public.t USING btree (lower("e-mail"::text), (n + 1) DESC, (n::text), day NULLS FIRST) INCLUDE (ok) WHERE state <> 'paid'::public.status AND ok
--> SELECT 1
