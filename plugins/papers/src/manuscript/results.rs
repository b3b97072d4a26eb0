//! This file knows the tables of `table.anova` and `table.regress`, and how a paper prints their columns.
//!
//! A user's own column may well be called `f` or `lower`, so a name counts only in a table of its kind.

use pozzolan_contracts::agreed_columns::{DEVIATION, LETTERS};
use pozzolan_sdk::prelude::*;

use super::digits::{Digits, Estimate};

/// A paper usually prints a statistic's column like this.
#[derive(Clone, Copy)]
pub struct Convention {
    name: &'static str,
    /// This may have subscripts and superscripts.
    pub heading: &'static str,
    /// Without these, the column's values decide.
    pub digits: Option<Digits>,
}

const fn headed(name: &'static str, heading: &'static str) -> Convention {
    Convention { name, heading, digits: None }
}

impl Convention {
    const fn with(self, digits: Digits) -> Self {
        Self { digits: Some(digits), ..self }
    }
}

struct Kind {
    /// A table is of this kind if it has two of these columns.
    marks: &'static [&'static str],
    columns: &'static [Convention],
}

const TERMS: Kind = Kind {
    marks: &["term", "df", "sum_of_squares", "mean_square"],
    columns: &[
        headed("term", "Source"),
        headed("sum_of_squares", "Sum of squares"),
        headed("mean_square", "Mean square"),
        headed("f", "F").with(Digits::AtLeast(2)),
        headed("share", "Contribution").with(Digits::AtLeast(1)),
        headed("reason", "Remark"),
    ],
};

const PAIRS: Kind = Kind {
    marks: &["difference_lower", "difference_upper"],
    columns: &[
        headed("first", "First"),
        headed("second", "Second"),
        headed("difference", "Difference").with(Digits::ByError),
        headed("difference_lower", "Lower limit").with(Digits::ByError),
        headed("difference_upper", "Upper limit").with(Digits::ByError),
    ],
};

const COEFFICIENTS: Kind = Kind {
    marks: &["coefficient", "standard_error"],
    columns: &[
        headed("term", "Term"),
        headed("coefficient", "Coefficient").with(Digits::ByError),
        headed("standard_error", "Standard error").with(Digits::ByError),
        headed("lower", "Lower limit").with(Digits::ByError),
        headed("upper", "Upper limit").with(Digits::ByError),
        headed("t", "t").with(Digits::AtLeast(2)),
        headed("reason", "Remark"),
    ],
};

const FIT: Kind = Kind {
    marks: &["adjusted_r2", "predicted_r2", "residual_std", "lack_of_fit_p"],
    columns: &[
        headed("r2", "R²").with(Digits::AtLeast(3)),
        headed("adjusted_r2", "Adjusted R²").with(Digits::AtLeast(3)),
        headed("predicted_r2", "Predicted R²").with(Digits::AtLeast(3)),
        headed("residual_std", "Residual SD"),
        headed("lack_of_fit_p", "Lack of fit, p"),
        headed("rows", "n"),
        headed("formula", "Formula"),
    ],
};

impl Kind {
    fn is_of(&self, layout: &Layout) -> bool {
        layout.columns.iter().filter(|column| self.marks.contains(&column.name.as_str())).count() >= 2
    }
}

/// Returns how a column is usually printed, if it is a statistic that has the name we gave it.
pub fn convention(layout: &Layout, column: &Column) -> Option<Convention> {
    // The factors and the `by` columns of an analysis are the user's.
    if column.role == Some(ColumnRole::Label) {
        return None;
    }
    for (agreed, heading) in [(DEVIATION, "Standard deviation"), (LETTERS, "Letters")] {
        if column.role == Some(agreed.role()) && column.name == agreed.usual_name {
            return Some(headed(agreed.usual_name, heading));
        }
    }
    let kinds = [TERMS, PAIRS, COEFFICIENTS, FIT].into_iter().filter(|kind| kind.is_of(layout));
    kinds.flat_map(|kind| kind.columns).find(|convention| convention.name == column.name).copied()
}

/// Returns each row's coefficient with its standard error, or its difference with half of its interval.
pub fn estimates(data: &Table) -> Option<Vec<Estimate>> {
    let numbers = |name: &str| data.numbers(name).ok();
    if COEFFICIENTS.is_of(&data.layout()) {
        let rows = numbers("coefficient")?.into_iter().zip(numbers("standard_error")?);
        return Some(rows.map(|(value, error)| Estimate { value, error }).collect());
    }
    let rows = numbers("difference_lower")?.into_iter().zip(numbers("difference_upper")?);
    let estimate =
        |(lower, upper)| Estimate { value: f64::midpoint(lower, upper), error: (upper - lower) / 2.0 };
    Some(rows.map(estimate).collect())
}
