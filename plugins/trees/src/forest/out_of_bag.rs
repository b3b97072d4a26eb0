//! The out-of-bag error scores a forest on its own training rows: each row is predicted only by the trees
//! that did not draw it. It is kept as running sums, so that it can be read after each tree.

/// This is one tree's prediction for a row, less the row's target.
pub struct RowError {
    pub row: usize,
    pub error: f64,
}

#[derive(Clone, Copy, Default)]
struct ErrorSum {
    sum: f64,
    trees: f64,
}

pub struct OutOfBag {
    /// For each row, this adds up the errors of the trees that did not draw it.
    rows: Vec<ErrorSum>,
}

impl OutOfBag {
    pub fn new(rows: usize) -> Self {
        Self { rows: vec![ErrorSum::default(); rows] }
    }

    pub fn add_tree(&mut self, errors: &[RowError]) {
        for &RowError { row, error } in errors {
            self.rows[row].sum += error;
            self.rows[row].trees += 1.0;
        }
    }

    /// Returns the RMSE over the rows that some tree has left out. It is NaN if there are none.
    pub fn rmse(&self) -> f64 {
        let mut sum_of_squares = 0.0;
        let mut scored_rows = 0.0;
        for errors in &self.rows {
            if errors.trees > 0.0 {
                sum_of_squares += (errors.sum / errors.trees).powi(2);
                scored_rows += 1.0;
            }
        }
        f64::sqrt(sum_of_squares / scored_rows)
    }
}
