#![no_main]

cohort_fuzz::target!(binary_values);
