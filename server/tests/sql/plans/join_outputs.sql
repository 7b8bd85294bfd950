-- Each side of a join lists its columns of the result. sqlx reads from that which of them can be NULL.
CREATE TABLE a (id int PRIMARY KEY, x text NOT NULL);
--> CREATE TABLE
CREATE TABLE b (id int, y text NOT NULL);
--> CREATE TABLE
EXPLAIN (VERBOSE, COSTS OFF) SELECT x, y FROM b LEFT JOIN a USING (id);
--> QUERY PLAN
--> Hash Left Join
--> "  Output: a.x, b.y"
--> "  Hash Cond: (b.id = a.id)"
--> "  ->  Seq Scan on public.b"
--> "        Output: b.y"
--> "  ->  Hash"
--> "        Output: a.x"
--> "        ->  Seq Scan on public.a"
--> "              Output: a.x"
--> EXPLAIN
