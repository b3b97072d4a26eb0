//! Both learners let a tree or a split see only a share of the columns. This turns the share into a count.

/// This keeps a product that should be whole from being rounded down: 0.29 * 100 falls just short of 29.
const ROUNDING_ALLOWANCE: f64 = 1e-9;

/// Returns that share of the columns, rounded down as scikit-learn and XGBoost do, but at least one if there
/// are any.
pub fn columns_to_draw(share: f64, columns: usize) -> usize {
    let rounded_down = (share * columns as f64 + ROUNDING_ALLOWANCE) as usize;
    rounded_down.max(1).min(columns)
}
