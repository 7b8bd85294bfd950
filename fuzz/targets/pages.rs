#![no_main]

cohort_fuzz::target!(pages);
