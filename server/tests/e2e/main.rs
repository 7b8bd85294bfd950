//! End-to-end tests: each starts the real `cohort` binary and talks to it over sockets.
//! They share one test binary, so that it is linked once.

mod access;
mod bloat;
mod buffer_pool;
mod catalog;
mod client;
mod clog;
mod copies;
mod copy;
mod crash;
mod damage;
mod drivers;
mod encryption;
mod full_disk;
mod group_commit;
mod harness;
mod limits;
mod list_append;
mod lock_stress;
mod monitoring;
mod operating;
mod persistence;
mod processes;
mod protocol;
mod roles;
mod savepoints;
mod scripts;
mod session_ends;
mod sessions;
mod soak;
mod switches;
mod synchronous_commit;
mod tls;
mod tools;
mod tpcb;
mod two_phase;
