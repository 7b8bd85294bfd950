-- Times with a zone order by their time in UTC.
SELECT t, t + interval '13 hours', t AT TIME ZONE 'UTC', t::time, extract(timezone FROM t) FROM (VALUES (timetz '12:00+02'), ('11:00Z'), ('10:00Z')) v (t) ORDER BY t;

-- Addresses order by version, network, prefix and host.
CREATE TABLE hosts (address inet PRIMARY KEY);
INSERT INTO hosts VALUES ('::ffff:1.2.3.4'), ('10.1.2.3/8'), ('10.0.0.1'), ('10.0.0.0/16'), ('9.0.0.1');
SELECT address, address::text, address::cidr, host(address), address << '10/8'::cidr FROM hosts ORDER BY address;
SELECT '10.0.0.1/8'::cidr;
SELECT '10.0.0.256'::inet;

-- Vectors are arrays that start at zero.
SELECT v, v[0], 3 = ANY (v), v::int2[], array_upper(v, 1), unnest(v) FROM (VALUES ('1 3'::int2vector)) t (v);

SELECT regexp_instr('abcabc', 'b(c)', 3, 1, 1), regexp_substr('a1b22', '([a-z])(\d+)', 1, 2, '', 2), regexp_replace('aaa', 'a', 'b', 1, 2), regexp_count('aAa', 'a', 2, 'i');
SELECT width_bucket(5.35, 0.024, 10.06, 5), width_bucket(3, ARRAY[1, 3, 7]), factorial(20), to_bin(5), to_hex(-1), set_byte('ab', 1, 0);
SELECT array_sort(ARRAY[2, NULL, 1], true), array_reverse(ARRAY[[1, 2], [3, 4]]), trim_array(ARRAY[1, 2, 3], 2), length(sha512(''));
SELECT uuid_extract_version(uuidv7()), uuid_extract_timestamp('019535d9-3df7-79fb-b466-fa907fa17f9e') AT TIME ZONE 'UTC';
