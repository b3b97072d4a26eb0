//! This file turns a lab's features into [mixes](super::mix), and says which feature it took for what.
//!
//! Labs give amounts, or shares of the binder and a ratio of water, per cubic metre or per batch. What a
//! table does not give is taken to be usual, and the lab's tests then correct the law for that.

use pozzolan_mixes::laws::{AgeScale, Law, Laws, STANDARD_AGE};
use pozzolan_mixes::materials::{Constituent, Constituents, GREATEST_DOSE, Part};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Encoder, Scale, names, statistics};

use super::mix::{self, ADDITION_COUNT, USUAL_BINDER, USUAL_WATER_BINDER};

/// A cubic metre of mortar or concrete weighs within this range. Amounts that do not are those of a batch.
const DENSITIES: std::ops::Range<f64> = 1200.0..3200.0;
const USUAL_DENSITY: f64 = 2350.0;
/// Without aggregates, the same is told by the binder.
const BINDER_CONTENTS: std::ops::Range<f64> = 100.0..1600.0;
/// A total is used if it exceeds the powders that are known by this factor. Less is rounding.
const TOTAL_WITH_UNKNOWN_PARTS: f64 = 1.02;
/// The waters of a lab's mixes commonly have this standard deviation, as a share of their mean.
const USUAL_SPREAD_OF_WATER: f64 = 0.15;
/// An amount is kept within these, so that an absurd input gives finite logarithms and squares.
const AMOUNTS: [f64; 2] = [1.0, 1e6];
/// The same goes for another input, in its standard deviations.
const FARTHEST_OTHER: f64 = 10.0;

/// A sum of multiples of encoded columns, which are given by their positions.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Sum(Vec<(usize, f64)>);

impl Sum {
    fn of(&self, row: &[f64]) -> f64 {
        self.0.iter().map(|&(column, factor)| factor * cell(row, column)).sum::<f64>().clamp(0.0, AMOUNTS[1])
    }

    fn median(&self, rows: &Matrix) -> f64 {
        statistics::median(rows.iter_rows().map(|row| self.of(row)))
    }

    fn is_given(&self) -> bool {
        !self.0.is_empty()
    }
}

/// A model is read from a user's file, so a position may be wrong.
fn cell(row: &[f64], column: usize) -> f64 {
    row.get(column).copied().unwrap_or_default()
}

/// A material that is given by its amount, or else by its share of the binder.
#[derive(Clone, Default, Serialize, Deserialize)]
struct AmountOrShare {
    amount: Sum,
    share: Sum,
}

impl AmountOrShare {
    fn share_of(&self, row: &[f64], binder: f64) -> f64 {
        self.amount.of(row) / binder + self.share.of(row)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Water {
    Amount(Sum),
    PerBinder(Sum),
    PerCement(Sum),
    /// No feature is known by name, but this one grows with the water if the `sign` is 1, or else falls.
    Following {
        column: usize,
        scale: Scale,
        sign: f64,
    },
    Unknown,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MixReader {
    encoder: Encoder,
    /// This factor turns the amounts into kg/m3.
    batches_per_cubic_metre: f64,
    cement: Sum,
    additions: [AmountOrShare; ADDITION_COUNT],
    /// It is given only where the powders above do not make up the binder.
    binder: Sum,
    water: Water,
    plasticizer: AmountOrShare,
    coarse_aggregate: Sum,
    fine_aggregate: Sum,
    age: Option<(usize, AgeScale)>,
    others: Vec<(usize, Scale)>,
    /// Each part that was found, with the features that play it.
    pub taken: Vec<(String, String)>,
}

impl MixReader {
    /// `stated` has the parts that the user has given to some features.
    pub fn new(features: &Table, stated: &IndexMap<String, Part>, laws: &Laws) -> Result<Self> {
        let encoder = Encoder::fit(features)?;
        let encoded = encoder.encode(features)?;
        let mut picker = Picker {
            constituents: constituents(features, stated)?,
            taken: vec![None; features.columns().count()],
            rows: encoded.x,
            owners: encoded.owners,
        };
        let mut reader = Self {
            encoder,
            batches_per_cubic_metre: 1.0,
            age: picker.age(laws),
            water: picker.water(laws),
            cement: picker.amount(Part::Cement),
            additions: Part::ADDITIONS.map(|addition| picker.amount_or_share(addition, 1.0)),
            binder: Sum::default(),
            plasticizer: picker.amount_or_share(Part::Plasticizer, GREATEST_DOSE),
            coarse_aggregate: picker.amount(Part::CoarseAggregate),
            fine_aggregate: picker.amount(Part::FineAggregate),
            others: Vec::new(),
            taken: Vec::new(),
        };
        let total = picker.amount(Part::Binder);
        let known_binder = statistics::median(picker.rows.iter_rows().map(|row| reader.known_binder(row)));
        if total.median(&picker.rows) > TOTAL_WITH_UNKNOWN_PARTS * known_binder {
            reader.binder = total;
        }
        reader.batches_per_cubic_metre = reader.batches_per_cubic_metre(&picker.rows);
        reader.others = picker.others(laws);
        reader.taken = picker.taken_in_words(reader.binder.is_given());
        for (part, is_found) in
            [(Part::Cement, reader.knows_cement()), (Part::Water, !matches!(reader.water, Water::Unknown))]
        {
            if !is_found {
                let called = part.called();
                reader.taken.push((
                    format!("taken as {called}"),
                    format!("nothing (if a feature is, rename it `{called}`)"),
                ));
            }
        }
        Ok(reader)
    }

    /// Says whether the features give the cement, or the binder that it is the rest of.
    pub fn knows_cement(&self) -> bool {
        self.cement.is_given() || self.binder.is_given()
    }

    /// Says whether the features give any powder, without which the law has little to go by.
    pub fn knows_binder(&self) -> bool {
        self.knows_cement() || self.additions.iter().any(|addition| addition.amount.is_given())
    }

    pub fn other_count(&self) -> usize {
        self.others.len()
    }

    /// Returns the binder that the cement and its additions make up, in the table's unit.
    fn known_binder(&self, row: &[f64]) -> f64 {
        let amounts: f64 = self.additions.iter().map(|addition| addition.amount.of(row)).sum();
        let shares: f64 = self.additions.iter().map(|addition| addition.share.of(row)).sum();
        let powders = self.cement.of(row) + amounts;
        if shares < 1.0 { powders / (1.0 - shares) } else { powders }
    }

    fn batches_per_cubic_metre(&self, rows: &Matrix) -> f64 {
        let binder =
            statistics::median(rows.iter_rows().map(|row| self.binder.of(row).max(self.known_binder(row))));
        let aggregates = self.coarse_aggregate.median(rows) + self.fine_aggregate.median(rows);
        let mass = binder * (1.0 + USUAL_WATER_BINDER) + aggregates;
        // A table may well leave out one of the aggregates, so a plausible binder content settles it.
        if binder == 0.0
            || (BINDER_CONTENTS.contains(&binder) && mass < DENSITIES.end)
            || DENSITIES.contains(&mass)
        {
            1.0
        } else if aggregates > 0.0 {
            USUAL_DENSITY / mass
        } else {
            USUAL_BINDER / binder
        }
    }

    /// Returns a matrix with the quantities of a [mix](super::mix) for each row of features.
    pub fn read(&self, features: &Table) -> Result<Matrix> {
        let encoded = self.encoder.encode(features)?.x;
        let mut mixes = Matrix::from_fn(encoded.rows(), mix::OTHERS + self.others.len(), |_, _| 0.0);
        for (position, row) in encoded.iter_rows().enumerate() {
            self.read_row(row, mixes.row_mut(position));
        }
        Ok(mixes)
    }

    fn read_row(&self, row: &[f64], quantities: &mut [f64]) {
        let per_cubic_metre = self.batches_per_cubic_metre;
        let mut binder = USUAL_BINDER;
        if self.knows_binder() {
            binder = (per_cubic_metre * self.binder.of(row).max(self.known_binder(row))).max(AMOUNTS[0]);
        }
        quantities[mix::BINDER] = binder;

        let shares =
            self.additions.each_ref().map(|addition| addition.share_of(row, binder / per_cubic_metre));
        let replaced = shares.iter().sum::<f64>();
        for (quantity, share) in quantities[mix::SHARES..].iter_mut().zip(shares) {
            *quantity = share / replaced.max(1.0);
        }

        let water = match &self.water {
            Water::Amount(amount) => per_cubic_metre * amount.of(row),
            Water::PerBinder(ratio) => binder * ratio.of(row),
            // Where there is no cement, the ratio can only be meant for the whole binder.
            Water::PerCement(ratio) if replaced >= 1.0 => binder * ratio.of(row),
            Water::PerCement(ratio) => binder * (1.0 - replaced) * ratio.of(row),
            Water::Following { column, scale, sign } => {
                binder
                    * USUAL_WATER_BINDER
                    * (sign * USUAL_SPREAD_OF_WATER * scale.apply(cell(row, *column))).exp()
            }
            Water::Unknown => binder * USUAL_WATER_BINDER,
        };
        quantities[mix::WATER] = water.clamp(AMOUNTS[0], AMOUNTS[1]);
        quantities[mix::DOSE] = self.plasticizer.share_of(row, binder / per_cubic_metre).min(1.0);
        quantities[mix::COARSE_AGGREGATE] = per_cubic_metre * self.coarse_aggregate.of(row);
        quantities[mix::FINE_AGGREGATE] = per_cubic_metre * self.fine_aggregate.of(row);
        quantities[mix::AGE_IN_DAYS] = match &self.age {
            Some((column, scale)) => scale.days(cell(row, *column)).clamp(0.0, AMOUNTS[1]),
            None => STANDARD_AGE,
        };
        for (quantity, (column, scale)) in quantities[mix::OTHERS..].iter_mut().zip(&self.others) {
            *quantity = scale.apply(cell(row, *column)).clamp(-FARTHEST_OTHER, FARTHEST_OTHER);
        }
    }
}

/// Returns the part of each feature. One that goes below zero has been standardised, and is no amount.
fn constituents(features: &Table, stated: &IndexMap<String, Part>) -> Result<Constituents> {
    let mut all = Constituents::of(features)?;
    for Constituent { column, part, .. } in &mut all.0 {
        if *part != Part::Other && features.numbers(&column.name)?.iter().any(|value| *value < 0.0) {
            *part = Part::Other;
        }
    }
    let layout = features.layout();
    for (name, part) in stated {
        let column = if *part == Part::Other { layout.column(name) } else { layout.number(name) };
        let column = column.map_err(|error| error.context("under `materials`"))?;
        for constituent in all.0.iter_mut().filter(|constituent| constituent.column.name == column.name) {
            constituent.part = *part;
        }
    }
    Ok(all)
}

/// This hands out the features, and remembers what each was taken for.
struct Picker {
    constituents: Constituents,
    /// For each feature, this has the part that it was taken for.
    taken: Vec<Option<Part>>,
    /// These are the encoded features, and for each of their columns the feature that it comes from.
    rows: Matrix,
    owners: Vec<usize>,
}

impl Picker {
    /// Takes a feature of numbers, and returns its encoded column.
    fn take(&mut self, feature: usize, part: Part) -> usize {
        self.taken[feature] = Some(part);
        self.owners.partition_point(|&owner| owner < feature)
    }

    fn position_of(&self, feature: &str) -> Option<usize> {
        self.constituents.0.iter().position(|constituent| constituent.column.name == feature)
    }

    /// Takes the features that play a part and that `accepts` wants, and adds them up in the first of the
    /// `units` that they convert to.
    fn sum(&mut self, part: Part, units: &[&str], accepts: impl Fn(&Constituent) -> bool) -> Sum {
        let mut terms = Vec::new();
        for feature in 0..self.taken.len() {
            let constituent = &self.constituents.0[feature];
            if constituent.part != part || !accepts(constituent) || self.taken[feature].is_some() {
                continue;
            }
            let unit = constituent.column.unit.as_ref();
            let conversion = units.iter().find_map(|wanted| unit?.to(&Unit::named(wanted)).ok()).flatten();
            terms
                .push((self.take(feature, part), conversion.map_or(1.0, |conversion| conversion.apply(1.0))));
        }
        Sum(terms)
    }

    /// A litre of water or of an admixture counts as a kilogram.
    fn amount(&mut self, part: Part) -> Sum {
        self.sum(part, &["kg/m3", "kg", "L/m3"], |constituent| !constituent.is_share())
    }

    /// A share that exceeds `greatest` is taken for a percentage.
    fn amount_or_share(&mut self, part: Part, greatest: f64) -> AmountOrShare {
        let amount = self.amount(part);
        if amount.is_given() {
            return AmountOrShare { amount, share: Sum::default() };
        }
        let mut share = self.sum(part, &["1"], Constituent::is_share);
        for (column, factor) in &mut share.0 {
            if self.rows.iter_rows().any(|row| *factor * row[*column] > greatest) {
                *factor /= 100.0;
            }
        }
        AmountOrShare { amount, share }
    }

    fn age(&mut self, laws: &Laws) -> Option<(usize, AgeScale)> {
        if let Some(feature) =
            self.constituents.0.iter().position(|constituent| constituent.part == Part::Age)
        {
            return Some((self.take(feature, Part::Age), AgeScale::of(&self.constituents.0[feature].column)));
        }
        let age = laws.age.as_ref()?;
        Some((self.take(self.position_of(&age.feature)?, Part::Age), age.scale.clone()))
    }

    fn water(&mut self, laws: &Laws) -> Water {
        let mut amount = self.sum(Part::Water, &["kg/m3", "kg", "L/m3"], |_| true);
        if amount.is_given() {
            // Water that is added for dry aggregates counts too. A second column of about the same size, such
            // as the total beside the free water, does not.
            let median = |term: &(usize, f64)| Sum(vec![*term]).median(&self.rows);
            amount.0.sort_by(|first, second| median(second).total_cmp(&median(first)));
            let main = amount.0[0];
            amount.0.retain(|term| *term == main || 2.0 * median(term) < median(&main));
            return Water::Amount(amount);
        }
        for part in [Part::WaterBinder, Part::WaterCement] {
            let mut ratio = self.sum(part, &["1"], |_| true);
            ratio.0.truncate(1);
            // Some countries write this ratio in percent.
            if ratio.median(&self.rows) > 10.0 {
                ratio.0[0].1 /= 100.0;
            }
            if ratio.is_given() {
                return if part == Part::WaterBinder {
                    Water::PerBinder(ratio)
                } else {
                    Water::PerCement(ratio)
                };
            }
        }
        for dependent in laws.dependents.iter().filter(|dependent| dependent.law == Law::Water) {
            if let Some(trend) = dependent.trend
                && let Some(feature) = self.position_of(&dependent.feature)
            {
                let column = self.take(feature, Part::Water);
                return Water::Following {
                    column,
                    scale: Scale::of(&self.rows.column(column)),
                    sign: -trend.sign(),
                };
            }
        }
        Water::Unknown
    }

    /// Takes the remaining features that vary. One that follows from the water or the age is left out, since
    /// through it a prediction could break their laws. One that was added to others of its part is taken once
    /// more, since a recycled aggregate is not just any aggregate.
    fn others(&mut self, laws: &Laws) -> Vec<(usize, Scale)> {
        let mut others = Vec::new();
        for (column, &feature) in self.owners.iter().enumerate() {
            let name = &self.constituents.0[feature].column.name;
            let is_wanted = match self.taken[feature] {
                None | Some(Part::Other) => {
                    laws.dependents.iter().all(|dependent| dependent.feature != *name)
                }
                Some(Part::Age | Part::Water | Part::WaterBinder | Part::WaterCement | Part::Binder) => false,
                part => self.taken[..feature].contains(&part),
            };
            let scale = Scale::of(&self.rows.column(column));
            if is_wanted && scale.deviation > 0.0 {
                others.push((column, scale));
                self.taken[feature].get_or_insert(Part::Other);
            }
        }
        others
    }

    /// A binder that is only the total of the other features is not used, and so not named.
    fn taken_in_words(&self, uses_binder: bool) -> Vec<(String, String)> {
        let mut features_by_part: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for (constituent, part) in self.constituents.0.iter().zip(&self.taken) {
            if let Some(part) = part
                && (uses_binder || *part != Part::Binder)
            {
                features_by_part.entry(part.called()).or_default().push(&constituent.column.name);
            }
        }
        features_by_part
            .into_iter()
            .map(|(part, features)| (format!("taken as {part}"), names::list(features)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::units;

    use super::*;

    fn read(columns: &[(&str, f64)]) -> Vec<f64> {
        let mut features = Table::new(1);
        for (heading, value) in columns {
            let (name, unit) = units::split_heading(heading);
            features = features.with(Column::number(name, unit), vec![*value]);
        }
        let reader = MixReader::new(&features, &IndexMap::new(), &Laws::default()).unwrap();
        reader.read(&features).unwrap().row(0).iter().map(|quantity| (1e3 * quantity).round() / 1e3).collect()
    }

    #[test]
    fn amounts_shares_and_other_units_describe_the_same_mix() {
        let by_amounts = read(&[("cement", 300.0), ("fly ash", 100.0), ("water", 180.0), ("SP", 4.0)]);
        assert_eq!(by_amounts, [28.0, 180.0, 400.0, 0.01, 0.0, 0.0, 0.0, 0.25, 0.0, 0.0, 0.0]);
        assert_eq!(
            read(&[("binder", 400.0), ("fly ash [%]", 25.0), ("w/b", 0.45), ("SP dose", 1.0)]),
            by_amounts
        );
        assert_eq!(
            read(&[("cement [t/m3]", 0.3), ("fly ash ratio", 0.25), ("w/c", 0.6), ("SP [g/L]", 4.0)]),
            by_amounts
        );
    }

    #[test]
    fn the_amounts_of_a_batch_are_scaled_to_a_cubic_metre() {
        let batch = read(&[("cement [g]", 450.0), ("sand [g]", 1350.0), ("water [g]", 225.0)]);
        assert!((batch[mix::WATER] / batch[mix::BINDER] - 0.5).abs() < 1e-4);
        assert!((480.0..560.0).contains(&batch[mix::BINDER]), "{batch:?}");
    }
}
