//! Holds no code: its manifest pins the features of shared dependencies.
