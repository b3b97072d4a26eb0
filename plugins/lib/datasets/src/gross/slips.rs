//! This file finds slipped decimal points that put a value far beyond all others in its column.
//!
//! Such a *slip* leaves a wide gap between a few extreme values and the rest. So does one real mix of another
//! kind. The slip is therefore left out only where the rest of its row and of the table leave no doubt.
//! Otherwise it is kept with a warning, or passed over.
//!
//! The limits here were chosen by trial. Lower ones find more slips, and doubt more real tests.

use pozzolan_mixes::materials::Role;
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::{quantile, statistics};

use super::columns::{ScreenedColumn, ScreenedTable};
use crate::doubts::Treatment;
use crate::pairs::distinct_values;

/// With so many different values in a column, their own spread says what is too far from them.
const MANY_VALUES: usize = 20;
/// With so many, a value that a shifted decimal point would bring among them is worth a warning.
const SOME_VALUES: usize = 8;
/// No more than this share of a column's different values are slips. More are a kind of test of their own.
const MOST_SLIPS: f64 = 0.03;
/// A strength or a bulk material is a slip from this factor beyond all other values.
const NARROW_GAP: f64 = 2.5;
/// Other columns spread more widely, so there it takes this factor.
const WIDE_GAP: f64 = 4.0;
/// From this factor on, a value is a slip even in a row that is unusual in other ways.
const CERTAIN_GAP: f64 = 6.0;
/// In kg/m3 or in lb/yd3, the amount of cement, of water or of an aggregate is usually above this.
const LEAST_BULK_AMOUNT: f64 = 100.0;
/// A row stands apart in a column if it lies beyond the others by these shares of their range and of its
/// value.
const APART_BY_RANGE: f64 = 0.25;
const APART_BY_VALUE: f64 = 0.1;
/// A mix whose materials add up to this many times those of any other is too heavy to be real.
const TOO_HEAVY: f64 = 1.3;
/// One with less than this share is too light, if the other totals lie within the factor `EVEN_TOTALS`.
const TOO_LIGHT: f64 = 0.9;
const EVEN_TOTALS: f64 = 1.15;

/// The end of a column at which slips are looked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Above,
    Below,
}

impl Direction {
    fn is_beyond(self, value: f64, edge: f64) -> bool {
        match self {
            Self::Above => value > edge,
            Self::Below => value < edge,
        }
    }

    /// Returns what a value at this end would be with its decimal point moved back by one, two or three
    /// places.
    fn corrections(self, value: f64) -> [f64; 3] {
        [10.0, 100.0, 1000.0].map(|factor| match self {
            Self::Above => value / factor,
            Self::Below => value * factor,
        })
    }
}

/// Looks for slips at one end of the column in that position.
pub fn find(table: &mut ScreenedTable, position: usize, direction: Direction) {
    let Some(outliers) = Outliers::find(table, position, direction) else { return };
    let Some(treatment) = outliers.treatment() else { return };
    let bound = match direction {
        Direction::Above => "at most",
        Direction::Below => "at least",
    };
    let edge = outliers.screened.column.amount(outliers.gap.edge);
    let reason = format!("where all other rows have {bound} {edge}, as if a decimal point had slipped");
    let rows = outliers.rows;
    table.doubt(position, &rows, &reason, treatment);
}

/// An empty stretch between a column's few most extreme values and all the others.
struct Gap {
    /// The last of the other values.
    edge: f64,
    /// The factor from there to the first extreme one.
    factor: f64,
    /// The number of different other values.
    others: usize,
}

impl Gap {
    /// Finds the innermost gap of at least that factor which is also wider than the way from the median to
    /// it.
    fn find(values: &[f64], direction: Direction, least_factor: f64) -> Option<Self> {
        let mut levels = distinct_values(values);
        levels.retain(|level| *level > 0.0);
        if direction == Direction::Below {
            levels.reverse();
        }
        // However small the share, one level may be a slip, and two of ten or more.
        let always_allowed = if levels.len() >= 10 { 2 } else { 1 };
        let most_slips = ((MOST_SLIPS * levels.len() as f64) as usize).max(always_allowed);
        let fewest_others = levels.len().saturating_sub(most_slips).max(1);
        for others in fewest_others..levels.len() {
            let edge = levels[others - 1];
            let factor = factor_between(levels[others], edge);
            let spread = factor_between(edge, quantile(&levels[..others], 0.5));
            if factor >= least_factor.max(spread) {
                return Some(Self { edge, factor, others });
            }
        }
        None
    }
}

fn factor_between(first: f64, second: f64) -> f64 {
    (first / second).max(second / first)
}

/// The rows beyond a gap in one column, which may be slips.
struct Outliers<'a> {
    table: &'a ScreenedTable,
    screened: &'a ScreenedColumn,
    direction: Direction,
    gap: Gap,
    /// There is at least one.
    rows: Vec<usize>,
    is_bulk: bool,
    /// Whether the column is a strength or a bulk material, whose real values lie close together.
    has_narrow_spread: bool,
}

impl<'a> Outliers<'a> {
    fn find(table: &'a ScreenedTable, position: usize, direction: Direction) -> Option<Self> {
        let screened = &table.columns[position];
        let is_bulk = is_bulk(screened, table.is_of_mixes);
        // A small dose beside none at all is ordinary, and so are an early age and the strength that goes
        // with it.
        let may_be_small = !is_bulk || screened.is_age || screened.values.iter().any(|value| *value <= 0.0);
        if direction == Direction::Below && may_be_small {
            return None;
        }
        let is_strength = screened.is_target_strength() || (screened.is_target && table.is_of_mixes);
        let has_narrow_spread = is_strength || is_bulk;
        let gap =
            Gap::find(&screened.values, direction, if has_narrow_spread { NARROW_GAP } else { WIDE_GAP })?;
        let rows = screened.rows_where(|value| value > 0.0 && direction.is_beyond(value, gap.edge));
        // A value that over a quarter of the rows have is no slip.
        if 4 * rows.len() > screened.values.len() {
            return None;
        }
        Some(Self { table, screened, direction, gap, rows, is_bulk, has_narrow_spread })
    }

    /// Returns what becomes of these rows, or `None` if they are not worth a warning.
    fn treatment(&self) -> Option<Treatment> {
        if self.screened.is_age {
            // A test after years is no slip, unless it is ten or a hundred times a tested age. Even then it
            // may be right.
            let is_multiple = self.corrections().iter().any(|age| self.screened.values.contains(age));
            return if is_multiple && self.rows.len() <= 2 { Some(Treatment::Kept) } else { None };
        }
        let is_otherwise_ordinary = !self.rows.iter().any(|&row| self.is_unusual_elsewhere(row));
        if self.is_certain(is_otherwise_ordinary) {
            Some(Treatment::RowLeftOut)
        } else if self.is_worth_a_warning(is_otherwise_ordinary) {
            Some(Treatment::Kept)
        } else {
            None
        }
    }

    fn is_certain(&self, is_otherwise_ordinary: bool) -> bool {
        let Gap { edge, factor, others } = self.gap;
        let is_over_100_percent = vocabulary::is_percentage_of_material(&self.screened.column)
            && edge <= 100.0
            && edge * factor > 100.0;
        if is_over_100_percent {
            true
        } else if others >= MANY_VALUES {
            is_otherwise_ordinary || (factor >= CERTAIN_GAP && self.has_narrow_spread)
        } else if self.screened.is_target_strength() {
            factor >= CERTAIN_GAP || (is_otherwise_ordinary && factor >= WIDE_GAP)
        } else {
            self.is_bulk && self.has_odd_total(self.rows[0]) && (is_otherwise_ordinary || factor >= WIDE_GAP)
        }
    }

    fn is_worth_a_warning(&self, is_otherwise_ordinary: bool) -> bool {
        let Gap { edge, factor, others } = self.gap;
        let is_spread_known = others >= MANY_VALUES || self.is_bulk || self.screened.is_target;
        if factor >= CERTAIN_GAP && is_spread_known {
            return true;
        }
        let values = self.screened.values.iter().copied();
        let [low, high] = statistics::ends(values.filter(|value| !self.direction.is_beyond(*value, edge)));
        let can_be_corrected = self.corrections().iter().any(|value| (low..=high).contains(value));
        others >= SOME_VALUES && is_otherwise_ordinary && can_be_corrected
    }

    fn corrections(&self) -> [f64; 3] {
        self.direction.corrections(self.screened.values[self.rows[0]])
    }

    /// Returns the range of some values over the rows that this one can be compared with. The other tests of
    /// the same mix have the same slip, so they are left out.
    fn range_in_other_mixes(&self, row: usize, values: &[f64]) -> [f64; 2] {
        let doubted = &self.screened.values;
        statistics::ends((0..doubted.len()).filter(|&i| doubted[i] != doubted[row]).map(|i| values[i]))
    }

    /// Says whether a row stands apart in a second column too, as another kind of concrete does and a slip
    /// not.
    fn is_unusual_elsewhere(&self, row: usize) -> bool {
        for other in &self.table.columns {
            if other.column.name == self.screened.column.name {
                continue;
            }
            let [low, high] = self.range_in_other_mixes(row, &other.values);
            let value = other.values[row];
            let excess = (low - value).max(value - high);
            if excess > (APART_BY_RANGE * (high - low)).max(APART_BY_VALUE * value.abs()) {
                return true;
            }
        }
        false
    }

    /// Says whether a row's materials add up to far more, or far less, than those of any other mix.
    fn has_odd_total(&self, row: usize) -> bool {
        let mut totals = vec![0.0; self.screened.values.len()];
        for input in self.table.inputs() {
            let may_be_material = matches!(Role::of(&input.column), Role::Material(_) | Role::Unclear);
            if may_be_material && !input.is_age && input.column.unit == self.screened.column.unit {
                for (total, amount) in totals.iter_mut().zip(&input.values) {
                    *total += amount;
                }
            }
        }
        let [low, high] = self.range_in_other_mixes(row, &totals);
        match self.direction {
            Direction::Above => totals[row] > TOO_HEAVY * high,
            Direction::Below => totals[row] < TOO_LIGHT * low && high < EVEN_TOTALS * low,
        }
    }
}

/// Says whether a column is cement, water or an aggregate: by its name, or by large amounts under one such as
/// `C`.
fn is_bulk(screened: &ScreenedColumn, is_of_mixes: bool) -> bool {
    let known = statistics::sorted(screened.values.iter().copied());
    let is_large =
        known.first().is_some_and(|least| *least > 0.0) && quantile(&known, 0.5) >= LEAST_BULK_AMOUNT;
    let is_unnamed_amount = is_of_mixes && !screened.is_target && Role::of(&screened.column) == Role::Unclear;
    vocabulary::is_bulk_material(&screened.column) || (is_unnamed_amount && is_large)
}
