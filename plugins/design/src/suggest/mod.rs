//! `design.suggest` chooses the next mixes to cast, by Bayesian optimization.
//!
//! A search trusts its models. A suggestion also values what they are unsure of: it takes [`draws`] of what
//! the true results might be, and its [`acquisition`] function is the mean gain over the [`baseline`] of the
//! tested mixes. A [`batch`] is chosen one mix at a time, from a [`pool`] of [`ranges`] or [`candidates`].

mod acquisition;
mod baseline;
mod batch;
mod candidates;
mod draws;
mod operator;
mod pool;
mod ranges;

pub use operator::Suggest;
