CREATE TABLE t (id int PRIMARY KEY, v text);
--> CREATE TABLE
INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c'), (4, 'd');
--> INSERT 0 4
DECLARE c CURSOR FOR SELECT 1;
--> ERROR 25P01: DECLARE CURSOR can only be used in transaction blocks
FETCH c;
--> ERROR 34000: cursor "c" does not exist

-- Every kind of move, at both ends too.
BEGIN; DECLARE c SCROLL CURSOR FOR SELECT * FROM t ORDER BY id;
--> BEGIN
--> DECLARE CURSOR
FETCH 0 c; FETCH PRIOR c; FETCH 2 c; FETCH 0 c; MOVE 0 c; FETCH -1 c;
--> id | v
--> FETCH 0
--> id | v
--> FETCH 0
--> id | v
--> 1 | a
--> 2 | NULL
--> FETCH 2
--> id | v
--> 2 | NULL
--> FETCH 1
--> MOVE 1
--> id | v
--> 1 | a
--> FETCH 1
FETCH LAST c; FETCH c; FETCH c; MOVE 0 c; FETCH BACKWARD 2 c;
--> id | v
--> 4 | d
--> FETCH 1
--> id | v
--> FETCH 0
--> id | v
--> FETCH 0
--> MOVE 0
--> id | v
--> 4 | d
--> 3 | c
--> FETCH 2
FETCH ABSOLUTE 9 c; FETCH RELATIVE -2 c; FETCH RELATIVE 0 c; FETCH ABSOLUTE -9 c; FETCH RELATIVE 2 c;
--> id | v
--> FETCH 0
--> id | v
--> 3 | c
--> FETCH 1
--> id | v
--> 3 | c
--> FETCH 1
--> id | v
--> FETCH 0
--> id | v
--> 2 | NULL
--> FETCH 1
MOVE ALL c; MOVE BACKWARD ALL c; MOVE ABSOLUTE 3 c; FETCH ABSOLUTE 0 c; FETCH BACKWARD -1 c;
--> MOVE 2
--> MOVE 4
--> MOVE 1
--> id | v
--> FETCH 0
--> id | v
--> 1 | a
--> FETCH 1
DECLARE c CURSOR FOR SELECT 1;
--> ERROR 42P03: cursor "c" already exists
ROLLBACK;
--> ROLLBACK

-- A plain cursor goes back too, and never sees what its transaction does later.
BEGIN; DECLARE c CURSOR FOR SELECT id, v, ROW(id, v), ARRAY[id], id / 2.0 AS half FROM t ORDER BY id;
--> BEGIN
--> DECLARE CURSOR
FETCH 2 c; UPDATE t SET v = 'x'; FETCH c; FETCH 0 c; FETCH BACKWARD ALL c; FETCH LAST c;
--> id | v | row | array | half
--> 1 | a | (1,a) | {1} | 0.50000000000000000000
--> 2 | NULL | (2,) | {2} | 1.00000000000000000000
--> FETCH 2
--> UPDATE 4
--> id | v | row | array | half
--> 3 | c | (3,c) | {3} | 1.5000000000000000
--> FETCH 1
--> id | v | row | array | half
--> 3 | c | (3,c) | {3} | 1.5000000000000000
--> FETCH 1
--> id | v | row | array | half
--> 2 | NULL | (2,) | {2} | 1.00000000000000000000
--> 1 | a | (1,a) | {1} | 0.50000000000000000000
--> FETCH 2
--> id | v | row | array | half
--> 4 | d | (4,d) | {4} | 2.0000000000000000
--> FETCH 1
TRUNCATE t;
--> ERROR 55006: cannot TRUNCATE "t" because it is being used by active queries in this session
ROLLBACK;
--> ROLLBACK
BEGIN; DECLARE c NO SCROLL CURSOR FOR SELECT id FROM t ORDER BY id;
--> BEGIN
--> DECLARE CURSOR
FETCH ABSOLUTE 2 c; FETCH RELATIVE 1 c; MOVE 0 c; FETCH ALL c; FETCH c; FETCH RELATIVE 1 c;
--> id
--> 2
--> FETCH 1
--> id
--> 3
--> FETCH 1
--> MOVE 1
--> id
--> 4
--> FETCH 1
--> id
--> FETCH 0
--> id
--> FETCH 0
FETCH PRIOR c;
--> ERROR 55000: cursor can only scan forward
ROLLBACK;
--> ROLLBACK

-- A rollback to a savepoint closes newer cursors, and leaves older ones where they are.
BEGIN; DECLARE old CURSOR FOR SELECT 6 / (3 - id) AS n FROM t; SAVEPOINT s;
--> BEGIN
--> DECLARE CURSOR
--> SAVEPOINT
DECLARE new CURSOR WITH HOLD FOR SELECT 1; FETCH old; ROLLBACK TO s; FETCH old;
--> DECLARE CURSOR
--> n
--> 3
--> FETCH 1
--> ROLLBACK
--> n
--> 6
--> FETCH 1
FETCH new;
--> ERROR 34000: cursor "new" does not exist
ROLLBACK TO s; FETCH old;
--> ROLLBACK
--> ERROR 22012: division by zero
ROLLBACK TO s; FETCH old;
--> ROLLBACK
--> ERROR 55000: portal "old" cannot be run
ROLLBACK;
--> ROLLBACK

-- WITH HOLD outlives a commit, and no abort.
BEGIN; DECLARE h CURSOR WITH HOLD FOR SELECT * FROM t ORDER BY id;
--> BEGIN
--> DECLARE CURSOR
DECLARE rest NO SCROLL CURSOR WITH HOLD FOR SELECT * FROM t ORDER BY id;
--> DECLARE CURSOR
FETCH h; FETCH 2 rest; COMMIT;
--> id | v
--> 1 | a
--> FETCH 1
--> id | v
--> 1 | a
--> 2 | NULL
--> FETCH 2
--> COMMIT
BEGIN; DROP TABLE t; FETCH 2 h; DECLARE gone CURSOR WITH HOLD FOR SELECT 1; ROLLBACK;
--> BEGIN
--> DROP TABLE
--> id | v
--> 2 | NULL
--> 3 | c
--> FETCH 2
--> DECLARE CURSOR
--> ROLLBACK
FETCH FIRST h; FETCH ALL rest; CLOSE rest;
--> id | v
--> 1 | a
--> FETCH 1
--> id | v
--> 3 | c
--> 4 | d
--> FETCH 2
--> CLOSE CURSOR
FETCH gone;
--> ERROR 34000: cursor "gone" does not exist
BEGIN; INSERT INTO t VALUES (0); DECLARE bad CURSOR WITH HOLD FOR SELECT 1 / id FROM t;
--> BEGIN
--> INSERT 0 1
--> DECLARE CURSOR
COMMIT;
--> ERROR 22012: division by zero
FETCH bad;
--> ERROR 34000: cursor "bad" does not exist
SELECT count(*) FROM t;
--> count
--> 4
--> SELECT 1
CLOSE ALL; FETCH h;
--> CLOSE CURSOR ALL
--> ERROR 34000: cursor "h" does not exist

-- FOR UPDATE locks rows as they are fetched.
DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t FOR UPDATE;
--> ERROR 0A000: DECLARE CURSOR WITH HOLD ... FOR UPDATE is not supported
--> DETAIL: Holdable cursors must be READ ONLY.
DECLARE c SCROLL CURSOR FOR SELECT * FROM t FOR SHARE;
--> ERROR 0A000: DECLARE SCROLL CURSOR ... FOR SHARE is not supported
--> DETAIL: Scrollable cursors must be READ ONLY.
BEGIN; DECLARE c CURSOR FOR SELECT id FROM t ORDER BY id FOR UPDATE; FETCH 2 c;
--> BEGIN
--> DECLARE CURSOR
--> id
--> 1
--> 2
--> FETCH 2
b: SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED;
--> id
--> 3
--> 4
--> SELECT 2
COMMIT;
--> COMMIT

BEGIN; DECLARE c BINARY CURSOR FOR SELECT 1094861636 AS n; FETCH c; COMMIT;
--> BEGIN
--> DECLARE CURSOR
--> n
--> ABCD
--> FETCH 1
--> COMMIT
\protocol extended
DECLARE e CURSOR WITH HOLD FOR SELECT id FROM t ORDER BY id;
--> DECLARE CURSOR
FETCH 3 e;
--> id
--> 1
--> 2
--> 3
--> FETCH 3
CLOSE e;
--> CLOSE CURSOR
DECLARE e CURSOR WITH HOLD FOR SELECT v, id FROM t ORDER BY id;
--> DECLARE CURSOR
FETCH 3 e;
--> v | id
--> a | 1
--> NULL | 2
--> c | 3
--> FETCH 3
