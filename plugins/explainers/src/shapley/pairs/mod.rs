//! A Shapley interaction value is what two players do together, beyond what each does alone.
//!
//! With `v` the worth of a coalition, a pair `i` and `j` among `n` players gets half the sum, over every
//! coalition `S` without either, of
//! `|S|! (n - |S| - 2)! / (n - 1)! (v(S + i + j) - v(S + i) - v(S + j) + v(S))`. The same pair in the other
//! order gets the other half.
//!
//! Each of the three ways gives a matrix with a column for each pair, in the [`order`] that they share.

pub mod exact;
pub mod order;
pub mod sampled;
pub mod trees;
