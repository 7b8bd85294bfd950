//! Locks, wait queues and deadlock detection.
