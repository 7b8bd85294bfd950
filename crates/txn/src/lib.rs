//! XIDs, snapshots, the clog and group commit.
