-- Views read as PostgreSQL prints them.
CREATE TYPE state AS ENUM ('new', 'paid');
--> CREATE TYPE
CREATE TABLE t (id int PRIMARY KEY, n int, big bigint, price numeric(10, 2), ratio float8, ok bool, email varchar(50),
    note text, code char(2), state state, tags text[], doc jsonb, day date, at timestamptz);
--> CREATE TABLE
CREATE TABLE u (id int PRIMARY KEY, t int, label text);
--> CREATE TABLE

CREATE VIEW v0 AS SELECT * FROM u WHERE label <> '';
--> CREATE VIEW
SELECT pg_get_viewdef('v0'::regclass);
--> pg_get_viewdef
--> " SELECT id,\n    t,\n    label\n   FROM u\n  WHERE (label <> ''::text);"
--> SELECT 1

CREATE VIEW v1 AS SELECT DISTINCT ON (n) n AS id, 'x' AS x, NULL AS y, 1 + 1 FROM t ORDER BY n DESC,
    t.id, lower(email) LIMIT 5 OFFSET 1;
--> CREATE VIEW
SELECT pg_get_viewdef('v1'::regclass);
--> pg_get_viewdef
--> " SELECT DISTINCT ON (n) n AS id,\n    'x'::text AS x,\n    NULL::text AS y,\n    (1 + 1) AS \"?column?\"\n   FROM t\n  ORDER BY n DESC, t.id, (lower((email)::text))\n OFFSET 1\n LIMIT 5;"
--> SELECT 1
SELECT pg_get_viewdef('v1'::regclass, true);
--> pg_get_viewdef
--> " SELECT DISTINCT ON (n) n AS id,\n    'x'::text AS x,\n    NULL::text AS y,\n    1 + 1 AS \"?column?\"\n   FROM t\n  ORDER BY n DESC, t.id, (lower(email::text))\n OFFSET 1\n LIMIT 5;"
--> SELECT 1

CREATE VIEW v2 AS SELECT state, sum(price) AS total, count(DISTINCT n), string_agg(email, ',' ORDER BY id
    DESC) FILTER (WHERE ok) FROM t GROUP BY 1, n + 1 HAVING count(*) > 1 ORDER BY total;
--> CREATE VIEW
SELECT pg_get_viewdef('v2'::regclass);
--> pg_get_viewdef
--> " SELECT state,\n    sum(price) AS total,\n    count(DISTINCT n) AS count,\n    string_agg((email)::text, ','::text ORDER BY id DESC) FILTER (WHERE ok) AS string_agg\n   FROM t\n  GROUP BY state, (n + 1)\n HAVING (count(*) > 1)\n  ORDER BY (sum(price));"
--> SELECT 1
SELECT pg_get_viewdef('v2'::regclass, true);
--> pg_get_viewdef
--> " SELECT state,\n    sum(price) AS total,\n    count(DISTINCT n) AS count,\n    string_agg(email::text, ','::text ORDER BY id DESC) FILTER (WHERE ok) AS string_agg\n   FROM t\n  GROUP BY state, (n + 1)\n HAVING count(*) > 1\n  ORDER BY (sum(price));"
--> SELECT 1

CREATE VIEW v3 AS SELECT t.id, x.label, CASE WHEN ok THEN 1 END AS c FROM t JOIN u x ON x.t = t.id LEFT
    JOIN u y ON y.id = x.id AND ok, u;
--> CREATE VIEW
SELECT pg_get_viewdef('v3'::regclass);
--> pg_get_viewdef
--> " SELECT t.id,\n    x.label,\n        CASE\n            WHEN t.ok THEN 1\n            ELSE NULL::integer\n        END AS c\n   FROM ((t\n     JOIN u x ON ((x.t = t.id)))\n     LEFT JOIN u y ON (((y.id = x.id) AND t.ok))),\n    u;"
--> SELECT 1
SELECT pg_get_viewdef('v3'::regclass, true);
--> pg_get_viewdef
--> " SELECT t.id,\n    x.label,\n        CASE\n            WHEN t.ok THEN 1\n            ELSE NULL::integer\n        END AS c\n   FROM t\n     JOIN u x ON x.t = t.id\n     LEFT JOIN u y ON y.id = x.id AND t.ok,\n    u;"
--> SELECT 1

CREATE VIEW v4 AS SELECT id, label FROM t JOIN u USING (id) CROSS JOIN (SELECT 1 AS one) s;
--> CREATE VIEW
SELECT pg_get_viewdef('v4'::regclass);
--> pg_get_viewdef
--> " SELECT t.id,\n    u.label\n   FROM ((t\n     JOIN u USING (id))\n     CROSS JOIN ( SELECT 1 AS one) s);"
--> SELECT 1

CREATE VIEW v5 AS SELECT id FROM t NATURAL FULL JOIN u;
--> CREATE VIEW
SELECT pg_get_viewdef('v5'::regclass);
--> pg_get_viewdef
--> " SELECT id\n   FROM (t\n     FULL JOIN u USING (id));"
--> SELECT 1

CREATE VIEW v6 AS SELECT j.label FROM (t JOIN u USING (id)) j LEFT JOIN (u a JOIN u b ON a.id = b.t) ON
    a.id = j.id;
--> CREATE VIEW
SELECT pg_get_viewdef('v6'::regclass);
--> pg_get_viewdef
--> " SELECT j.label\n   FROM ((t\n     JOIN u USING (id)) j\n     LEFT JOIN (u a\n     JOIN u b ON ((a.id = b.t))) ON ((a.id = j.id)));"
--> SELECT 1
SELECT pg_get_viewdef('v6'::regclass, true);
--> pg_get_viewdef
--> " SELECT j.label\n   FROM (t\n     JOIN u USING (id)) j\n     LEFT JOIN (u a\n     JOIN u b ON a.id = b.t) ON a.id = j.id;"
--> SELECT 1

CREATE VIEW v7 AS SELECT id, (SELECT max(id) FROM t), ARRAY(SELECT label FROM u WHERE u.t = t.id) FROM t
    WHERE EXISTS (SELECT 1 FROM u WHERE label = email) AND email IN (SELECT label FROM u) AND n > ALL (SELECT
    id FROM u) AND (id, n) NOT IN (SELECT id, t FROM u);
--> CREATE VIEW
SELECT pg_get_viewdef('v7'::regclass);
--> pg_get_viewdef
--> " SELECT id,\n    ( SELECT max(t_1.id) AS max\n           FROM t t_1) AS max,\n    ARRAY( SELECT u.label\n           FROM u\n          WHERE (u.t = t.id)) AS \"array\"\n   FROM t\n  WHERE ((EXISTS ( SELECT 1\n           FROM u\n          WHERE (u.label = (t.email)::text))) AND ((email)::text IN ( SELECT u.label\n           FROM u)) AND (n > ALL ( SELECT u.id\n           FROM u)) AND (NOT ((id, n) IN ( SELECT u.id,\n            u.t\n           FROM u))));"
--> SELECT 1
SELECT pg_get_viewdef('v7'::regclass, true);
--> pg_get_viewdef
--> " SELECT id,\n    ( SELECT max(t_1.id) AS max\n           FROM t t_1) AS max,\n    ARRAY( SELECT u.label\n           FROM u\n          WHERE u.t = t.id) AS \"array\"\n   FROM t\n  WHERE (EXISTS ( SELECT 1\n           FROM u\n          WHERE u.label = t.email::text)) AND (email::text IN ( SELECT u.label\n           FROM u)) AND (n > ALL ( SELECT u.id\n           FROM u)) AND NOT ((id, n) IN ( SELECT u.id,\n            u.t\n           FROM u));"
--> SELECT 1

CREATE VIEW v8 AS SELECT id, NULL AS x FROM t UNION ALL SELECT id, t FROM u UNION ALL (SELECT 1, 2 LIMIT
    1) ORDER BY x;
--> CREATE VIEW
SELECT pg_get_viewdef('v8'::regclass);
--> pg_get_viewdef
--> " SELECT t.id,\n    NULL::integer AS x\n   FROM t\nUNION ALL\n SELECT u.id,\n    u.t AS x\n   FROM u\nUNION ALL\n( SELECT 1 AS id,\n    2 AS x\n LIMIT 1)\n  ORDER BY 2;"
--> SELECT 1

CREATE VIEW v9 AS SELECT id FROM t UNION SELECT id FROM u EXCEPT (SELECT 1 INTERSECT SELECT 2);
--> CREATE VIEW
SELECT pg_get_viewdef('v9'::regclass);
--> pg_get_viewdef
--> "(\n         SELECT t.id\n           FROM t\n        UNION\n         SELECT u.id\n           FROM u\n) EXCEPT (\n         SELECT 1 AS id\n        INTERSECT\n         SELECT 2 AS id\n);"
--> SELECT 1

CREATE VIEW v10 AS WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r WHERE n < 3), m AS
    MATERIALIZED (SELECT * FROM r) SELECT * FROM m;
--> CREATE VIEW
SELECT pg_get_viewdef('v10'::regclass);
--> pg_get_viewdef
--> " WITH RECURSIVE r(n) AS (\n         VALUES (1)\n        UNION ALL\n         SELECT (r.n + 1)\n           FROM r\n          WHERE (r.n < 3)\n        ), m AS MATERIALIZED (\n         SELECT r.n\n           FROM r\n        )\n SELECT n\n   FROM m;"
--> SELECT 1

CREATE VIEW v11 AS SELECT * FROM (VALUES (1, 'a'), (2.5, NULL)) v(a, b), generate_series(1, 3) g;
--> CREATE VIEW
SELECT pg_get_viewdef('v11'::regclass);
--> pg_get_viewdef
--> " SELECT v.a,\n    v.b,\n    g.g\n   FROM ( VALUES (1,'a'::text), (2.5,NULL::text)) v(a, b),\n    generate_series(1, 3) g(g);"
--> SELECT 1

CREATE VIEW v12 AS SELECT tag, place, s.x FROM t, unnest(tags) WITH ORDINALITY e(tag, place), LATERAL
    (SELECT n + place AS x) s;
--> CREATE VIEW
SELECT pg_get_viewdef('v12'::regclass);
--> pg_get_viewdef
--> " SELECT e.tag,\n    e.place,\n    s.x\n   FROM t,\n    LATERAL unnest(t.tags) WITH ORDINALITY e(tag, place),\n    LATERAL ( SELECT (t.n + e.place) AS x) s;"
--> SELECT 1

CREATE VIEW v13 AS SELECT row_number() OVER w, sum(n) OVER (PARTITION BY ok ORDER BY id ROWS BETWEEN 1
    PRECEDING AND CURRENT ROW), lag(note, 1, '') OVER w FROM t WINDOW w AS (ORDER BY id);
--> CREATE VIEW
SELECT pg_get_viewdef('v13'::regclass);
--> pg_get_viewdef
--> " SELECT row_number() OVER w AS row_number,\n    sum(n) OVER (PARTITION BY ok ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS sum,\n    lag(note, 1, ''::text) OVER w AS lag\n   FROM t\n  WINDOW w AS (ORDER BY id);"
--> SELECT 1

CREATE VIEW v14 AS SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY ratio) FROM t;
--> CREATE VIEW
SELECT pg_get_viewdef('v14'::regclass);
--> pg_get_viewdef
--> " SELECT percentile_cont((0.5)::double precision) WITHIN GROUP (ORDER BY ratio) AS percentile_cont\n   FROM t;"
--> SELECT 1

CREATE VIEW v15 AS SELECT s.label FROM (SELECT * FROM u a, (SELECT id FROM u) b) s;
--> CREATE VIEW
SELECT pg_get_viewdef('v15'::regclass);
--> pg_get_viewdef
--> " SELECT label\n   FROM ( SELECT a.id,\n            a.t,\n            a.label,\n            b.id\n           FROM u a,\n            ( SELECT u.id\n                   FROM u) b) s(id, t, label, id_1);"
--> SELECT 1

CREATE VIEW v16 AS SELECT a FROM u x(a) ORDER BY a FETCH FIRST 2 ROWS WITH TIES;
--> CREATE VIEW
SELECT pg_get_viewdef('v16'::regclass);
--> pg_get_viewdef
--> " SELECT a\n   FROM u x(a, t, label)\n  ORDER BY a\n FETCH FIRST (2) ROWS WITH TIES;"
--> SELECT 1

CREATE VIEW v17 AS SELECT u.id FROM u, t FOR UPDATE OF u SKIP LOCKED;
--> CREATE VIEW
SELECT pg_get_viewdef('v17'::regclass);
--> pg_get_viewdef
--> " SELECT u.id\n   FROM u,\n    t\n FOR UPDATE OF u SKIP LOCKED;"
--> SELECT 1

CREATE VIEW v18 AS VALUES (1, 'a');
--> CREATE VIEW
SELECT pg_get_viewdef('v18'::regclass);
--> pg_get_viewdef
--> " VALUES (1,'a'::text);"
--> SELECT 1

CREATE VIEW v19 AS SELECT row_to_json(u) FROM u;
--> CREATE VIEW
SELECT pg_get_viewdef('v19'::regclass);
--> pg_get_viewdef
--> " SELECT row_to_json(u.*) AS row_to_json\n   FROM u;"
--> SELECT 1

-- A view follows renames, and keeps the columns that it had.
ALTER TABLE u ADD extra int;
--> ALTER TABLE
ALTER TABLE u RENAME label TO title;
--> ALTER TABLE
ALTER TABLE u RENAME TO w;
--> ALTER TABLE
SET search_path = '';
--> SET
SELECT pg_get_viewdef('public.v0'::regclass);
--> pg_get_viewdef
--> " SELECT id,\n    t,\n    title AS label\n   FROM public.w\n  WHERE (title <> ''::text);"
--> SELECT 1
SELECT pg_get_viewdef('public.v3'::regclass);
--> pg_get_viewdef
--> " SELECT t.id,\n    x.title AS label,\n        CASE\n            WHEN t.ok THEN 1\n            ELSE NULL::integer\n        END AS c\n   FROM ((public.t\n     JOIN public.w x ON ((x.t = t.id)))\n     LEFT JOIN public.w y ON (((y.id = x.id) AND t.ok))),\n    public.w;"
--> SELECT 1

-- A dump must create a primary key before the view that relies on it.
CREATE VIEW public.grouped AS SELECT id, note FROM public.t GROUP BY id;
--> CREATE VIEW
SELECT conname FROM pg_depend JOIN pg_constraint c ON c.oid = refobjid
    WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_constraint'::regclass;
--> conname
--> t_pkey
--> SELECT 1
\errors code
ALTER TABLE public.t DROP CONSTRAINT t_pkey;
--> ERROR 2BP01
