#![no_main]

cohort_fuzz::target!(text_values);
