//! Statistics of numbers, which must all be finite unless it is said otherwise. One that is undefined is NaN.

mod correlation;
mod line;
mod passing;
mod scale;
mod scores;
mod summary;

pub use correlation::{pearson, ranks};
pub use line::{Line, PowerLaw};
pub use passing::Passing;
pub use scale::Scale;
pub use scores::{bias, mae, r2, relative_error, rmse, willmott};
pub use summary::{deviation, ends, known_mean, mean, median, quantile, root_mean_square, sorted};
