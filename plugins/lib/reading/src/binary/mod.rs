//! Recognises the binary formats of instruments and of MATLAB, and reads those that can be read.

pub mod matlab;
pub mod tdms;
