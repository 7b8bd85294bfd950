-- Arithmetic and masks of inet and cidr.
SELECT inet '10.0.0.255/8' + 1, 300 + inet '::ff', inet '10.0.1.0' - 1, inet '10.0.0.1' - inet '10.0.1.0';
--> ?column? | ?column? | ?column? | ?column?
--> 10.0.1.0/8 | ::22b | 10.0.0.255 | -255
--> SELECT 1
SELECT ~ inet '10.0.0.1/8', inet '10.1.2.3/8' & inet '0.0.255.255/16', inet '10.0.0.0' | inet '0.0.0.7';
--> ?column? | ?column? | ?column?
--> 245.255.255.254/8 | 0.0.2.3/16 | 10.0.0.7
--> SELECT 1
SELECT netmask('10.1.2.3/20'), hostmask('10.1.2.3/20'), netmask('::1/64'), abbrev(inet '10.1.0.0/32'), abbrev(cidr '10.1.0.0/16');
--> netmask | hostmask | netmask | abbrev | abbrev
--> 255.255.240.0 | 0.0.15.255 | ffff:ffff:ffff:ffff:: | 10.1.0.0 | 10.1/16
--> SELECT 1
SELECT inet_merge('10.1.2.0/24', '10.1.5.9'), inet_merge('::1', '::1'), inet_same_family('::1', '1.1.1.1');
--> inet_merge | inet_merge | inet_same_family
--> 10.1.0.0/21 | ::1/128 | f
--> SELECT 1
SELECT inet '255.255.255.255' + 1;
--> ERROR 22003: result is out of range
SELECT inet '0.0.0.0' - 1;
--> ERROR 22003: result is out of range
SELECT inet '1::' - inet '::';
--> ERROR 22003: result is out of range
SELECT inet '::1' & inet '1.1.1.1';
--> ERROR 22023: cannot AND inet values of different sizes
