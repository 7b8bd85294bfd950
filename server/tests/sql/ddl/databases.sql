-- CREATE, ALTER and DROP DATABASE.
CREATE DATABASE shop WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE = 'C' OWNER postgres;
--> CREATE DATABASE
CREATE DATABASE shop;
--> ERROR 42P04: database "shop" already exists
CREATE DATABASE other TEMPLATE missing;
--> ERROR 3D000: template database "missing" does not exist
CREATE DATABASE other OWNER nobody;
--> ERROR 42704: role "nobody" does not exist
CREATE DATABASE other CONNECTION LIMIT -2;
--> ERROR 22023: invalid connection limit: -2
CREATE DATABASE other colour = 1;
--> ERROR 42601: option "colour" not recognized
BEGIN; CREATE DATABASE other;
--> BEGIN
--> ERROR 25001: CREATE DATABASE cannot run inside a transaction block
ROLLBACK;
--> ROLLBACK
ALTER DATABASE shop RENAME TO store;
--> ALTER DATABASE
ALTER DATABASE store CONNECTION LIMIT 5 IS_TEMPLATE true;
--> ALTER DATABASE
ALTER DATABASE store OWNER TO CURRENT_USER;
--> ALTER DATABASE
COMMENT ON DATABASE store IS 'for sale';
--> COMMENT
SELECT datname, datconnlimit, datistemplate FROM pg_database WHERE datname IN ('shop', 'store');
--> datname | datconnlimit | datistemplate
--> store | 5 | t
--> SELECT 1
DROP DATABASE store;
--> ERROR 42809: cannot drop a template database
ALTER DATABASE store IS_TEMPLATE false;
--> ALTER DATABASE
DROP DATABASE store WITH (FORCE);
--> DROP DATABASE
DROP DATABASE store;
--> ERROR 3D000: database "store" does not exist
DROP DATABASE IF EXISTS store;
--> NOTICE 00000: database "store" does not exist, skipping
--> DROP DATABASE

-- A locale is recorded, but text sorts by code point whatever it is.
CREATE DATABASE english TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'en_US.UTF-8';
--> WARNING 01000: text will not sort as in locale "en_US.UTF-8"
--> DETAIL: Text sorts by code point, as in the locale "C".
--> CREATE DATABASE
CREATE DATABASE plain TEMPLATE english LC_COLLATE 'C.UTF-8';
--> CREATE DATABASE
SELECT datcollate, datctype FROM pg_database WHERE datname = 'plain';
--> datcollate | datctype
--> C.UTF-8 | en_US.UTF-8
--> SELECT 1
CREATE DATABASE wrong LOCALE 'nonsense';
--> ERROR 42809: invalid LC_COLLATE locale name: "nonsense"
