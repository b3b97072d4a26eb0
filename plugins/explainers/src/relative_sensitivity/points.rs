//! Sensitivities are taken at random points between neighbouring rows of the data.
//!
//! Drawing each input on its own would make mixes that nobody could cast. A point on the line between two
//! similar mixes keeps the relations among their inputs.

use pozzolan_sdk::Scale;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::statistics::sorted;

use crate::long_table::cells;

/// A point lies between a row and one of this many nearest others. With more, the lines grow longer and stray
/// further from the data.
const NEIGHBOURS: usize = 3;
/// One input adds at most this to a squared distance, which is that of ten standard deviations. A missing
/// value adds just this.
const LARGEST_SQUARED_DIFFERENCE: f64 = 100.0;

/// This point lies that share of the way from one row to another.
struct PointOnLine {
    from: usize,
    to: usize,
    share: f64,
}

/// Draws `count` points, as a table with the columns of `rows`. An input that is no number is taken from the
/// row where the line starts.
pub fn between_neighbours(rows: &Table, inputs: &[Column], count: usize, seed: u64) -> Result<Table> {
    let numeric_inputs: Vec<&Column> =
        inputs.iter().filter(|input| input.kind == ColumnKind::Number).collect();
    let numbers = Matrix::from_table(&rows.select(numeric_inputs.iter().map(|input| &input.name))?)?;
    // `sorted` leaves out the missing values, which would spoil a scale.
    let scale_of = |column: usize| Scale::of(&sorted(numbers.column(column)));
    let scales: Vec<Scale> = (0..numbers.columns()).map(scale_of).collect();
    let points = draw_points(&Scale::apply_all(&scales, &numbers)?, count, seed);

    let mut table = rows.take(&cells(&points, |point| point.from))?;
    for (column, input) in numeric_inputs.into_iter().enumerate() {
        let value_at = |point: &PointOnLine| {
            let start = numbers.row(point.from)[column];
            start + point.share * (numbers.row(point.to)[column] - start)
        };
        table = table.with(input, cells(&points, value_at));
    }
    Ok(table)
}

fn draw_points(standardised: &Matrix, count: usize, seed: u64) -> Vec<PointOnLine> {
    let mut random = random::seeded(seed);
    // A row's neighbours are sought only once it is drawn, and are then kept.
    let mut neighbours_of_row: Vec<Option<Vec<usize>>> = vec![None; standardised.rows()];
    let mut points = Vec::with_capacity(count);
    for _ in 0..count {
        let from = random.random_range(0..standardised.rows());
        let neighbours = neighbours_of_row[from].get_or_insert_with(|| nearest_rows(standardised, from));
        let choice = random.random_range(0..neighbours.len().max(1));
        // If all rows are equal, there is no neighbour, and the point is the row itself.
        let to = neighbours.get(choice).copied().unwrap_or(from);
        points.push(PointOnLine { from, to, share: random.random() });
    }
    points
}

/// Returns the nearest rows that differ from this one, the nearest first.
fn nearest_rows(standardised: &Matrix, row: usize) -> Vec<usize> {
    let centre = standardised.row(row);
    let distances: Vec<f64> = standardised.iter_rows().map(|other| squared_distance(other, centre)).collect();
    let mut others: Vec<usize> = (0..distances.len()).filter(|&other| distances[other] > 0.0).collect();
    others.sort_by(|&first, &second| distances[first].total_cmp(&distances[second]));
    others.iter().take(NEIGHBOURS).copied().collect()
}

fn squared_distance(row: &[f64], centre: &[f64]) -> f64 {
    row.iter()
        .zip(centre)
        .map(|(value, middle)| (value - middle).powi(2).min(LARGEST_SQUARED_DIFFERENCE))
        .sum()
}
