-- A superuser can skip XIDs. The result is the last one that was skipped.
BEGIN;
--> BEGIN
SELECT txid_current() > 0 AS has_xid;
--> has_xid
--> t
--> SELECT 1
SELECT consume_xids(40000)::text::bigint - txid_current() >= 40000 AS far;
--> far
--> t
--> SELECT 1
CREATE ROLE ordinary; COMMIT;
--> CREATE ROLE
--> COMMIT
SELECT consume_xids(-1);
--> consume_xids
--> ERROR 22023: invalid nxids argument: -1
SET ROLE ordinary;
--> SET
SELECT consume_xids(1);
--> consume_xids
--> ERROR 42501: permission denied for function consume_xids
