//! Written with its subject.
