#![no_main]

cohort_fuzz::target!(wal_sectors);
