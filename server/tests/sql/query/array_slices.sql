-- Assignment to a slice of an array.
CREATE TABLE t (a int[], m int[], v varchar(2)[]);
--> CREATE TABLE
INSERT INTO t (m) VALUES ('{{1,2,3},{4,5,6}}');
--> INSERT 0 1
UPDATE t SET a[2:3] = '{1,2}' RETURNING a;
--> a
--> [2:3]={1,2}
--> UPDATE 1
UPDATE t SET a[5:6] = '{7,8,9}', a[0:0] = ARRAY[0], a[1] = 5 RETURNING a;
--> a
--> [0:6]={0,5,1,2,NULL,7,8}
--> UPDATE 1
UPDATE t SET a[:1] = '{3,3}', a[6:] = '{4}', m[1:2][2:3] = '{{0,0},{9,9}}' RETURNING a, m;
--> a | m
--> [0:6]={3,3,1,2,NULL,7,4} | {{1,0,0},{4,9,9}}
--> UPDATE 1
UPDATE t SET m[2:2] = '{7,7,7}', a[1:2] = NULL RETURNING a, m;
--> a | m
--> [0:6]={3,3,1,2,NULL,7,4} | {{1,0,0},{7,7,7}}
--> UPDATE 1
UPDATE t SET v[1:1] = '{abc}';
--> ERROR 22001: value too long for type character varying(2)
UPDATE t SET a[1:3] = '{1}';
--> ERROR 2202E: source array too small
UPDATE t SET a[3:1] = '{1}';
--> ERROR 2202E: upper bound cannot be less than lower bound
UPDATE t SET a[NULL:1] = '{1}';
--> ERROR 22004: array subscript in assignment must not be null
UPDATE t SET a[1:1][1:1] = '{1}';
--> ERROR 2202E: wrong number of array subscripts
UPDATE t SET m[2:3][1:1] = '{1,2}';
--> ERROR 2202E: array subscript out of range
UPDATE t SET a[1:2] = 1;
--> ERROR 42804: subscripted assignment to "a" requires type integer[] but expression is of type integer
UPDATE t SET a = '{}', a[1:1] = '{1}';
--> ERROR 42601: multiple assignments to same column "a"
\errors code
UPDATE t SET v[:1] = '{a}';
--> ERROR 2202E
