//! Buffer pool, heap, B-tree, vacuum, checkpoint and recovery.
