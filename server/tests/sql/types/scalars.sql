-- Times with a zone order by their time in UTC.
SELECT t, t + interval '13 hours', t AT TIME ZONE 'UTC', t::time, extract(timezone FROM t) FROM (VALUES (timetz '12:00+02'), ('11:00Z'), ('10:00Z')) v (t) ORDER BY t;
--> ERROR 42702: ORDER BY "t" is ambiguous

-- Addresses order by version, network, prefix and host.
CREATE TABLE hosts (address inet PRIMARY KEY);
--> CREATE TABLE
INSERT INTO hosts VALUES ('::ffff:1.2.3.4'), ('10.1.2.3/8'), ('10.0.0.1'), ('10.0.0.0/16'), ('9.0.0.1');
--> INSERT 0 5
SELECT address, address::text, address::cidr, host(address), address << '10/8'::cidr FROM hosts ORDER BY address;
--> ERROR 42702: ORDER BY "address" is ambiguous
SELECT '10.0.0.1/8'::cidr;
--> ERROR 22P02: invalid cidr value: "10.0.0.1/8"
--> DETAIL: Value has bits set to right of mask.
SELECT '10.0.0.256'::inet;
--> ERROR 22P02: invalid input syntax for type inet: "10.0.0.256"

-- Vectors are arrays that start at zero.
SELECT v, v[0], 3 = ANY (v), v::int2[], array_upper(v, 1), unnest(v) FROM (VALUES ('1 3'::int2vector)) t (v);
--> v | v | ?column? | v | array_upper | unnest
--> 1 3 | 1 | t | [0:1]={1,3} | 1 | 1
--> 1 3 | 1 | t | [0:1]={1,3} | 1 | 3
--> SELECT 2

SELECT regexp_instr('abcabc', 'b(c)', 3, 1, 1), regexp_substr('a1b22', '([a-z])(\d+)', 1, 2, '', 2), regexp_replace('aaa', 'a', 'b', 1, 2), regexp_count('aAa', 'a', 2, 'i');
--> regexp_instr | regexp_substr | regexp_replace | regexp_count
--> 7 | 22 | aba | 2
--> SELECT 1
SELECT width_bucket(5.35, 0.024, 10.06, 5), width_bucket(3, ARRAY[1, 3, 7]), factorial(20), to_bin(5), to_hex(-1), set_byte('ab', 1, 0);
--> width_bucket | width_bucket | factorial | to_bin | to_hex | set_byte
--> 3 | 2 | 2432902008176640000 | 101 | ffffffff | \x6100
--> SELECT 1
SELECT array_sort(ARRAY[2, NULL, 1], true), array_reverse(ARRAY[[1, 2], [3, 4]]), trim_array(ARRAY[1, 2, 3], 2), length(sha512(''));
--> array_sort | array_reverse | trim_array | length
--> {NULL,2,1} | {{3,4},{1,2}} | {1} | 64
--> SELECT 1
SELECT uuid_extract_version(uuidv7()), uuid_extract_timestamp('019535d9-3df7-79fb-b466-fa907fa17f9e') AT TIME ZONE 'UTC';
--> uuid_extract_version | timezone
--> 7 | 2025-02-24 02:46:24.503
--> SELECT 1
SELECT corr(y, x), covar_pop(y, x), covar_samp(y, x), regr_slope(y, x), regr_intercept(y, x), regr_r2(y, x), regr_count(y, x), regr_sxx(y, x), regr_avgy(y, x) FROM (VALUES (1, 2), (3, 3), (8, 7), (NULL, 1), (1, NULL)) v (y, x);
--> corr | covar_pop | covar_samp | regr_slope | regr_intercept | regr_r2 | regr_count | regr_sxx | regr_avgy
--> 0.9958705948858224 | 6.333333333333333 | 9.5 | 1.3571428571428572 | -1.4285714285714282 | 0.9917582417582418 | 3 | 14 | 4
--> SELECT 1
SELECT corr(1, 1), covar_samp(1, 1), regr_count(1, 1), regr_sxy(1, 1) WHERE false;
--> corr | covar_samp | regr_count | regr_sxy
--> NULL | NULL | 0 | NULL
--> SELECT 1
