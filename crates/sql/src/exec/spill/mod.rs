//! Sorts, hash tables and lists of rows that stay within `work_mem`, and the files that take the rest.
//!
//! ```text
//!                in memory      past the budget
//! sorting        sorter         merge_sort ─► tapes ───┐
//! hashing        hash_table     hash_file ──► scratch ─┼─► temporary_file
//! rows in order  spool          spool ──────► scratch ─┘
//! ```
//!
//! `lookup` is a hash table that moves from the one to the other. `memory` keeps the tally, and `packing`
//! turns values into bytes.

pub mod hash_file;
pub mod hash_table;
pub mod lookup;
pub mod memory;
pub mod merge_sort;
pub mod packing;
mod scratch;
pub mod sorter;
pub mod spool;
pub mod tapes;
pub mod temporary_file;
