//! End-to-end tests: each starts the real `cohort` binary and talks to it over sockets.
//! They share one test binary, so that it is linked once.

mod access;
mod buffer_pool;
mod catalog;
mod client;
mod clog;
mod copy;
mod crash;
mod group_commit;
mod harness;
mod processes;
mod protocol;
mod savepoints;
mod scripts;
mod session_ends;
mod sessions;
mod synchronous_commit;
mod tpcb;
