//! Finds single values that cannot be right: sentinels such as -999, impossible amounts, and slipped decimal points.

use pozzolan_mixes::materials::Role;
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{self as statistics, sorted};
use pozzolan_sdk::{Groups, quantile};

use super::doubts::{Doubt, Fate};
use super::expected::{self, Departure};
use super::series::{self, Judgement, Series};

/// With so many different values in a column, their own spread says what is too far from them.
const MANY_VALUES: usize = 20;
/// With so many, a value that a shifted decimal point would bring among them is worth a warning.
const SOME_VALUES: usize = 8;
/// No more than this share of a column's different values are slips. More are a kind of test of their own.
const MOST_SLIPS: f64 = 0.03;
/// A strength or a bulk material is a slip from this factor beyond all other values. Other columns spread more widely.
const LEAST_GAP: f64 = 2.5;
const LEAST_GAP_OF_OTHERS: f64 = 4.0;
/// From this factor on, it is one even in a row that is unusual in other ways.
const CERTAIN_GAP: f64 = 6.0;

/// One of the columns that a model is fitted on, with the values that are still believed.
struct Screened {
    column: Column,
    values: Vec<f64>,
    is_target: bool,
    is_age: bool,
    /// Whether the user has said that its unusual values are right.
    is_trusted: bool,
}

impl Screened {
    /// The values of an age. One with no unit is in days.
    fn in_days(&self) -> Vec<f64> {
        match self.column.conversion_to(&Column::number("", Unit::parse("d"))) {
            Ok(Some(conversion)) => conversion.apply_all(self.values.clone()),
            _ => self.values.clone(),
        }
    }
}

/// The measured columns of numbers that the features and the targets come from.
pub struct Screen {
    columns: Vec<Screened>,
    /// The rows of each label, for each input of text.
    labels: Vec<Groups>,
    is_mix: bool,
    doubts: Vec<Doubt>,
}

impl Screen {
    pub fn new(measured: &Table, inputs: &[String], targets: &[String], trusted: &[String]) -> Result<Self> {
        let layout = measured.select(inputs)?.layout();
        let age = vocabulary::test_age(&layout.columns);
        let mut columns = Vec::new();
        let mut labels = Vec::new();
        for name in inputs.iter().chain(targets.iter().filter(|target| !inputs.contains(target))) {
            let column = measured.column(name)?;
            match column.kind {
                ColumnKind::Number => columns.push(Screened {
                    values: measured.numbers(name)?,
                    is_target: !inputs.contains(name),
                    is_age: age == Some(&column),
                    is_trusted: trusted.contains(name),
                    column,
                }),
                ColumnKind::Text => labels.push(measured.groups(&[name])?),
                _ => {}
            }
        }
        let is_mix = vocabulary::is_of_mixes(&layout.columns, &measured.select(targets)?.layout().columns);
        Ok(Self { columns, labels, is_mix, doubts: Vec::new() })
    }

    /// Each test sees only the values that those before it have let pass.
    pub fn doubts(mut self) -> Vec<Doubt> {
        let doubted: Vec<usize> = (0..self.columns.len()).filter(|&i| !self.columns[i].is_trusted).collect();
        for &position in &doubted {
            self.find_sentinels(position);
            self.find_impossible(position);
            self.find_untested(position);
        }
        for &position in &doubted {
            self.find_slips(position, Side::Above);
            self.find_slips(position, Side::Below);
        }
        for &position in &doubted {
            self.find_unlike_their_mix(position);
        }
        self.doubts
    }

    fn add(&mut self, position: usize, rows: &[usize], reason: &str, fate: Fate) {
        let screened = &mut self.columns[position];
        // The other targets of a row stand, whatever is wrong with this one.
        let fate = if screened.is_target && fate == Fate::RowLeftOut { Fate::Emptied } else { fate };
        for &row in rows {
            screened.values[row] = f64::NAN;
            self.doubts.push(Doubt {
                row,
                column: Some(screened.column.clone()),
                reason: reason.into(),
                fate,
            });
        }
    }

    fn rows_where(&self, position: usize, test: impl Fn(f64) -> bool) -> Vec<usize> {
        let values = &self.columns[position].values;
        (0..values.len()).filter(|&row| test(values[row])).collect()
    }

    fn find_sentinels(&mut self, position: usize) {
        let screened = &self.columns[position];
        let [low, high] = statistics::ends(screened.values.iter().copied().filter(|value| !is_nines(*value)));
        let is_far = |value: f64| {
            let is_below = value < 0.0 && (low >= 0.0 || low - value > 3.0 * (high - low).max(-low));
            // An age or a length of 99 may be real, as may 999 kg of gravel.
            let is_above = value >= 999.0 && value > 1.5 * high && value - high > high - low;
            low <= high && is_nines(value) && (is_below || is_above)
        };
        let rows = self.rows_where(position, is_far);
        self.add(position, &rows, "which stands for a missing value", Fate::Emptied);
    }

    fn find_impossible(&mut self, position: usize) {
        let Screened { column, values, is_age, is_target, .. } = &self.columns[position];
        let is_strength = *is_target && vocabulary::is_strength(column);
        let has_strength =
            self.columns.iter().any(|other| other.is_target && vocabulary::is_strength(&other.column));
        let known = sorted(values.iter().copied());
        // The levels of a designed experiment are often coded as -1, 0 and 1.
        let is_coded = column.shown_unit().is_none() && known.iter().all(|value| value.abs() <= 5.0);
        if is_coded || !(is_strength || *is_age || vocabulary::is_material(column)) {
            return;
        }
        let negative = self.rows_where(position, |value| value < 0.0);
        let untested = self.rows_where(position, |value| value == 0.0 && *is_age && has_strength);
        // Many negative values are a convention of signs, and many ages of zero the start of each series.
        if 4 * negative.len() <= known.len() {
            self.add(position, &negative, "which cannot be negative", Fate::RowLeftOut);
        }
        if 20 * untested.len() <= known.len() {
            self.add(position, &untested, "at which no strength can be tested", Fate::RowLeftOut);
        }
    }

    /// Finds the strengths of 0 in a table that has none near it, which labs write for a test that was not made.
    fn find_untested(&mut self, position: usize) {
        let screened = &self.columns[position];
        if !screened.is_target || !vocabulary::is_strength(&screened.column) {
            return;
        }
        let days = self.columns.iter().find(|other| other.is_age).map(Screened::in_days);
        let has_set = |row: &usize| days.as_ref().is_none_or(|days| days[*row] >= series::SET_AFTER_DAYS);
        let hardened = self.rows_where(position, |value| value > 0.0).into_iter().filter(has_set);
        let strengths = sorted(hardened.map(|row| screened.values[row]));
        if strengths.first().is_some_and(|weakest| *weakest > 0.05 * quantile(&strengths, 0.5)) {
            let rows =
                Vec::from_iter(self.rows_where(position, |value| value == 0.0).into_iter().filter(has_set));
            self.add(position, &rows, "which stands for a test that was not made", Fate::Emptied);
        }
    }

    /// Whether a column is cement, water or an aggregate: by its name, or as large amounts under a name such as `C`.
    fn is_bulk(&self, screened: &Screened) -> bool {
        // In kg/m3 or lb/yd3, each of those is usually above this.
        const USUAL_AMOUNT: f64 = 100.0;
        let known = sorted(screened.values.iter().copied());
        let is_large =
            known.first().is_some_and(|least| *least > 0.0) && quantile(&known, 0.5) >= USUAL_AMOUNT;
        let is_unnamed_amount =
            self.is_mix && !screened.is_target && Role::of(&screened.column) == Role::Unclear;
        vocabulary::is_bulk_material(&screened.column) || (is_unnamed_amount && is_large)
    }

    fn find_slips(&mut self, position: usize, side: Side) {
        let screened = &self.columns[position];
        let is_strength = screened.is_target && (self.is_mix || vocabulary::is_strength(&screened.column));
        let is_bulk = self.is_bulk(screened);
        // A small dose beside none at all is ordinary, and so are an early age and the strength that goes with it.
        let may_be_small = !is_bulk || screened.values.iter().any(|value| *value <= 0.0);
        if side == Side::Below && (may_be_small || screened.is_age) {
            return;
        }
        let least_gap = if is_strength || is_bulk { LEAST_GAP } else { LEAST_GAP_OF_OTHERS };
        let Some(gap) = Gap::find(&screened.values, side, least_gap) else { return };
        let rows = self.rows_where(position, |value| value > 0.0 && side.is_beyond(value, gap.edge));
        if 4 * rows.len() > screened.values.len() {
            return;
        }
        let is_only_oddity = !rows.iter().any(|&row| self.is_unusual_elsewhere(row, position));
        let mended = |value: f64| [10.0, 100.0, 1000.0].map(|factor| side.mended(value, factor));
        let [low, high] = statistics::ends(
            screened.values.iter().copied().filter(|value| !side.is_beyond(*value, gap.edge)),
        );
        let is_mendable = mended(screened.values[rows[0]]).iter().any(|value| (low..=high).contains(value));
        let is_over_the_whole = vocabulary::is_percentage_of_material(&screened.column)
            && gap.edge <= 100.0
            && gap.edge * gap.factor > 100.0;
        let is_certain = if screened.is_age {
            // A test after years is no slip, unless it is ten or a hundred times a tested age.
            if !mended(screened.values[rows[0]]).iter().any(|age| screened.values.contains(age))
                || rows.len() > 2
            {
                return;
            }
            false
        } else if is_over_the_whole {
            true
        } else if gap.others >= MANY_VALUES {
            is_only_oddity || (gap.factor >= CERTAIN_GAP && (is_strength || is_bulk))
        } else if screened.is_target && vocabulary::is_strength(&screened.column) {
            gap.factor >= CERTAIN_GAP || (is_only_oddity && gap.factor >= LEAST_GAP_OF_OTHERS)
        } else {
            is_bulk
                && self.has_odd_total(rows[0], position, side)
                && (is_only_oddity || gap.factor >= LEAST_GAP_OF_OTHERS)
        };
        let is_telling = gap.others >= MANY_VALUES || is_bulk || screened.is_target;
        let is_worth_a_look = screened.is_age
            || (gap.factor >= CERTAIN_GAP && is_telling)
            || (gap.others >= SOME_VALUES && is_only_oddity && is_mendable);
        if !is_certain && !is_worth_a_look {
            return;
        }
        let others = if side == Side::Above { "at most" } else { "at least" };
        let reason = format!(
            "where all other rows have {others} {}, as if a decimal point had slipped",
            screened.column.amount(gap.edge)
        );
        self.add(position, &rows, &reason, if is_certain { Fate::RowLeftOut } else { Fate::Kept });
    }

    /// Whether a row stands apart in a second column too, as another kind of concrete does and a slip does not.
    fn is_unusual_elsewhere(&self, row: usize, position: usize) -> bool {
        let doubted = &self.columns[position].values;
        let stands_apart = |(_, other): (usize, &Screened)| {
            // The other tests of the same mix have the same slip, and are no comparison.
            let others = (0..doubted.len()).filter(|&i| doubted[i] != doubted[row]).map(|i| other.values[i]);
            let [low, high] = statistics::ends(others);
            let value = other.values[row];
            (low - value).max(value - high) > (0.25 * (high - low)).max(0.1 * value.abs())
        };
        self.columns.iter().enumerate().filter(|(other, _)| *other != position).any(stands_apart)
    }

    /// Whether a row's materials add up to far more, or far less, than those of any other mix.
    fn has_odd_total(&self, row: usize, position: usize, side: Side) -> bool {
        let doubted = &self.columns[position];
        let mut totals = vec![0.0; doubted.values.len()];
        for other in &self.columns {
            if matches!(Role::of(&other.column), Role::Material(_) | Role::Unclear)
                && !other.is_target
                && !other.is_age
                && other.column.unit == doubted.column.unit
            {
                totals.iter_mut().zip(&other.values).for_each(|(total, amount)| *total += amount);
            }
        }
        let others =
            (0..totals.len()).filter(|&i| doubted.values[i] != doubted.values[row]).map(|i| totals[i]);
        let [low, high] = statistics::ends(others);
        match side {
            Side::Above => totals[row] > 1.3 * high,
            Side::Below => totals[row] < 0.9 * low && high < 1.15 * low,
        }
    }

    /// Finds the strengths that are within the table's range, but a tenth or ten times what their mix and age give.
    fn find_unlike_their_mix(&mut self, position: usize) {
        let screened = &self.columns[position];
        let is_strength = vocabulary::is_strength(&screened.column);
        let is_unnamed_result = self.is_mix && !vocabulary::is_mix_result(&screened.column);
        if !screened.is_target || !(is_strength || is_unnamed_result) {
            return;
        }
        let inputs = || self.columns.iter().filter(|other| !other.is_target);
        let departures = expected::departures(
            &screened.values,
            inputs().map(|input| input.values.as_slice()),
            &self.labels,
        );
        if departures.is_empty() {
            return;
        }
        let recipe = |row: usize| {
            let amounts = inputs().filter(|input| !input.is_age).map(|input| input.values[row].to_bits());
            Vec::from_iter(amounts.chain(self.labels.iter().map(|label| label.of_row[row] as u64)))
        };
        let series = Series {
            recipes: Groups::of((0..screened.values.len()).map(recipe)),
            days: inputs().find(|input| input.is_age).map(Screened::in_days),
            strengths: screened.values.clone(),
        };
        for Departure { row, expected, is_certain } in departures {
            let fate = match series.judge(row, expected) {
                Judgement::Ordinary => continue,
                Judgement::TooFewToTell if !is_strength => continue,
                Judgement::Slip if is_certain => Fate::Emptied,
                Judgement::Slip | Judgement::TooFewToTell => Fate::Kept,
            };
            let reason = format!(
                "where the other tests lead one to expect about {}, as if a decimal point had slipped",
                self.columns[position].column.amount(expected)
            );
            self.add(position, &[row], &reason, fate);
        }
    }
}

/// Whether a number is written with nines alone, as -99, 999.9 and -9999 are, or is the well logs' -999.25.
fn is_nines(value: f64) -> bool {
    let size = value.abs();
    size >= 99.0 && (size == 999.25 || size.to_string().chars().all(|digit| matches!(digit, '9' | '.')))
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Above,
    Below,
}

impl Side {
    /// A value on this side, moved towards the others by a factor.
    fn mended(self, value: f64, factor: f64) -> f64 {
        match self {
            Self::Above => value / factor,
            Self::Below => value * factor,
        }
    }

    fn is_beyond(self, value: f64, edge: f64) -> bool {
        match self {
            Self::Above => value > edge,
            Self::Below => value < edge,
        }
    }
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
    /// The innermost gap of at least that factor, which is also wider than the way from the median to it.
    fn find(values: &[f64], side: Side, least_factor: f64) -> Option<Self> {
        let mut levels = sorted(values.iter().copied().filter(|value| *value > 0.0));
        levels.dedup();
        if side == Side::Below {
            levels.reverse();
        }
        let factor_between = |a: f64, b: f64| (a / b).max(b / a);
        let most = ((MOST_SLIPS * levels.len() as f64) as usize).max(if levels.len() >= 10 { 2 } else { 1 });
        (levels.len().saturating_sub(most).max(1)..levels.len()).find_map(|others| {
            let edge = levels[others - 1];
            let factor = factor_between(levels[others], edge);
            let spread = factor_between(edge, quantile(&levels[..others], 0.5));
            (factor >= least_factor.max(spread)).then_some(Self { edge, factor, others })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The doubts about six mixes after one cell has been changed.
    fn doubts_after(name: &str, value: f64) -> Vec<(usize, Fate)> {
        let table = Table::new(6)
            .with("cement", vec![300.0, 340.0, 380.0, 420.0, 460.0, 350.0])
            .with("water", vec![180.0, 180.0, 175.0, 170.0, 165.0, 190.0])
            .with("gravel", vec![1050.0, 999.0, 1020.0, 1000.0, 990.0, 1010.0])
            .with("sand", vec![820.0, 800.0, 770.0, 750.0, 730.0, 790.0])
            .with("admixture", vec![0.3, 0.4, 0.5, 0.4, 6.0, 0.3])
            .with("strength", vec![28.0, 33.5, 41.0, 47.5, 55.0, 31.0]);
        let mut values = table.numbers(name).unwrap();
        values[2] = value;
        let inputs = ["cement", "water", "gravel", "sand", "admixture"].map(String::from);
        let screen = Screen::new(&table.with(name, values), &inputs, &["strength".into()], &[]).unwrap();
        screen.doubts().iter().map(|doubt| (doubt.row, doubt.fate)).collect()
    }

    #[test]
    fn a_large_dose_and_999_kg_of_gravel_are_no_slips() {
        assert_eq!(doubts_after("cement", 380.0), []);
    }

    #[test]
    fn six_mixes_are_enough_to_find_a_gross_value() {
        assert_eq!(doubts_after("water", -9999.0), [(2, Fate::Emptied)]);
        assert_eq!(doubts_after("strength", 999.0), [(2, Fate::Emptied)]);
        assert_eq!(doubts_after("strength", 410.0), [(2, Fate::Emptied)]);
        assert_eq!(doubts_after("strength", 4.1), [(2, Fate::Kept)]);
        assert_eq!(doubts_after("water", -175.0), [(2, Fate::RowLeftOut)]);
        assert_eq!(doubts_after("cement", 3800.0), [(2, Fate::RowLeftOut)]);
        assert_eq!(doubts_after("sand", 77.0), [(2, Fate::RowLeftOut)]);
    }
}
