//! This file tells which part each column plays in a mix: the cement, the water, a plasticizer, and so on.
//!
//! That is finer than a column's [`Role`], since a law of strength treats a fly ash otherwise than a filler,
//! and an air entrainer otherwise than a plasticizer. Names and units come first. The values then settle
//! what those leave open, such as whether `FA` is a fly ash or a fine aggregate.

use pozzolan_sdk::{Column, ColumnKind, Result, Table, names, statistics};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::role::Role;
use super::sums::is_sum_of_some;
use super::words::{Family, Group, has_word, is_listed, is_water_ratio, words};

/// No dose of a plasticizer is a larger share of the binder than this, so a larger number is a percentage.
pub const GREATEST_DOSE: f64 = 0.15;

const PLAIN_WATER: &str = "water mixing free content w wt weight mass by of pct percent*";

/// Few mixes have more kg/m3 of an addition than this, and few have less of a sand.
const MOST_OF_AN_ADDITION: f64 = 500.0;

const WHOLE_BINDER: &str = "powder total content amount mass binder kg m 3";
const FILLERS: &str = "limestone* filler quartz marble dust";
const NOT_PLASTICIZERS: &str = "vma aea ae air retard* accelerat* entrain* defoam* activator viscos* shrink*";
const FINE_AGGREGATES: &str = "sand sands fine fines fineagg* nfa rfa arena sable areia";

// The doc comments of the variants become part of the reference page of `learn.concrete`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Cement,
    Slag,
    FlyAsh,
    SilicaFume,
    /// A powder that hardly reacts, such as ground limestone.
    Filler,
    /// Any other addition, such as metakaolin.
    Addition,
    /// The total of the cement and its additions.
    Binder,
    Water,
    WaterBinder,
    WaterCement,
    Plasticizer,
    CoarseAggregate,
    FineAggregate,
    Age,
    /// An input of which nothing is known in advance.
    Other,
}

impl Part {
    pub const ADDITIONS: [Self; 5] =
        [Self::Slag, Self::FlyAsh, Self::SilicaFume, Self::Filler, Self::Addition];
    /// The ways of giving the water, the most direct first.
    pub const WATERS: [Self; 3] = [Self::Water, Self::WaterBinder, Self::WaterCement];

    /// Returns what a column's name and unit say. The age is not found here, since that takes all the
    /// columns.
    pub fn of(column: &Column) -> Self {
        let name = column.name.as_str();
        let role = Role::of(column);
        if role == Role::Other {
            return Self::Other;
        }
        if let Some(ratio) = Self::of_water_ratio(name) {
            return ratio;
        }
        match role {
            // A glass powder is one powder, and not their total.
            Role::Total(Group::Binders)
                if words(name).iter().any(|word| !is_listed(word, WHOLE_BINDER))
                    && has_word(name, "powder") =>
            {
                Self::of_family(Family::Addition, name)
            }
            Role::Total(Group::Binders) => Self::Binder,
            Role::Total(Group::Additions) => Self::Addition,
            Role::Total(Group::Aggregates) => Self::CoarseAggregate,
            Role::Material(Some(family)) | Role::Total(Group::Only(family)) => Self::of_family(family, name),
            Role::Share(Some(family)) if family.is_binder() || family == Family::Admixture => {
                Self::of_family(family, name)
            }
            // A share of another kind of water, such as wash water, says how much of the whole it replaces.
            Role::Share(Some(Family::Water))
                if words(name).iter().all(|word| is_listed(word, PLAIN_WATER)) =>
            {
                Self::Water
            }
            Role::Material(None) | Role::Unclear => Self::of_abbreviation(name),
            _ => Self::Other,
        }
    }

    fn of_water_ratio(name: &str) -> Option<Self> {
        let words = words(name);
        let is_spelled_out = words.iter().position(|word| is_listed(word, "water w")).is_some_and(|water| {
            words[water + 1..].iter().any(|word| is_listed(word, "cement* binder powder solid* c b cm"))
        });
        if !is_spelled_out && !is_water_ratio(name) {
            return None;
        }
        let is_over_cement = has_word(name, "cement c wc wcr wcratio z wz");
        Some(if is_over_cement { Self::WaterCement } else { Self::WaterBinder })
    }

    fn of_family(family: Family, name: &str) -> Self {
        match family {
            Family::Cement => Self::Cement,
            Family::Slag => Self::Slag,
            Family::FlyAsh => Self::FlyAsh,
            Family::SilicaFume => Self::SilicaFume,
            Family::Addition if has_word(name, FILLERS) => Self::Filler,
            Family::Addition => Self::Addition,
            Family::Water => Self::Water,
            Family::Admixture if !has_word(name, NOT_PLASTICIZERS) => Self::Plasticizer,
            Family::Aggregate if has_word(name, FINE_AGGREGATES) => Self::FineAggregate,
            Family::Aggregate => Self::CoarseAggregate,
            Family::Admixture | Family::Fibre => Self::Other,
        }
    }

    /// Papers head their amounts with such letters. `FA` and `S` have a second meaning, which the values
    /// tell.
    fn of_abbreviation(name: &str) -> Self {
        match names::fold(name).as_str() {
            "c" | "pc" => Self::Cement,
            "w" => Self::Water,
            "fa" => Self::FlyAsh,
            "s" => Self::Slag,
            "ca" | "g" => Self::CoarseAggregate,
            _ if has_word(name, "scm") => Self::Addition,
            _ => Self::Other,
        }
    }

    /// Says whether it is the cement or one of its additions.
    pub fn is_powder(self) -> bool {
        self == Self::Cement || Self::ADDITIONS.contains(&self)
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::CoarseAggregate | Self::FineAggregate)
    }

    /// Returns what a message calls it.
    pub fn called(self) -> &'static str {
        match self {
            Self::Cement => "cement",
            Self::Slag => "slag",
            Self::FlyAsh => "fly ash",
            Self::SilicaFume => "silica fume",
            Self::Filler => "filler",
            Self::Addition => "addition",
            Self::Binder => "binder",
            Self::Water => "water",
            Self::WaterBinder => "water/binder",
            Self::WaterCement => "water/cement",
            Self::Plasticizer => "plasticizer",
            Self::CoarseAggregate => "coarse aggregate",
            Self::FineAggregate => "fine aggregate",
            Self::Age => "age",
            Self::Other => "other input",
        }
    }
}

/// A column with the part that it plays.
#[derive(Clone, Debug)]
pub struct Constituent {
    pub column: Column,
    pub part: Part,
    is_share: bool,
}

impl Constituent {
    /// Says whether it is given as a share of the binder, and not as an amount.
    pub fn is_share(&self) -> bool {
        self.is_share
    }
}

/// Each column of a table of mixes, in the table's order.
#[derive(Clone, Debug)]
pub struct Constituents(pub Vec<Constituent>);

impl Constituents {
    /// Goes by the names and the units alone.
    pub fn by_names(columns: &[Column]) -> Self {
        Self(
            columns
                .iter()
                .map(|column| Constituent {
                    column: column.clone(),
                    part: Part::of(column),
                    is_share: matches!(Role::of(column), Role::Share(_)),
                })
                .collect(),
        )
    }

    /// Goes by the values too, so that no material is counted twice.
    pub fn of(mixes: &Table) -> Result<Self> {
        let mut all = Self::by_names(&mixes.layout().columns);
        if all.are_parts_by_mass() {
            all.take_shares_as_amounts();
        }
        for Constituent { column, part, .. } in &mut all.0 {
            let is_ambiguous = ["fa", "s"].contains(&names::fold(&column.name).as_str()) && part.is_powder();
            if is_ambiguous && statistics::median(mixes.numbers(&column.name)?) > MOST_OF_AN_ADDITION {
                *part = Part::FineAggregate;
            }
        }
        for position in 0..all.0.len() {
            all.0[position].part = all.part_beside_others(position, mixes)?;
        }
        Ok(all)
    }

    /// Says whether the cement and the water too are given only as shares. All shares are then of one whole.
    fn are_parts_by_mass(&self) -> bool {
        [Part::Cement, Part::Water]
            .into_iter()
            .all(|part| self.playing(part).next().is_some() && self.amounts_of(part).next().is_none())
    }

    fn take_shares_as_amounts(&mut self) {
        for Constituent { column, part, is_share } in &mut self.0 {
            if let Role::Share(Some(family)) = Role::of(column) {
                *is_share = false;
                if family == Family::Aggregate {
                    *part = Part::of_family(family, &column.name);
                }
            }
        }
    }

    /// Returns the part of one column, given that it may be the total of others, or a share of one.
    fn part_beside_others(&self, position: usize, mixes: &Table) -> Result<Part> {
        let constituent = &self.0[position];
        let Constituent { column, part, .. } = constituent;
        if column.kind != ColumnKind::Number || constituent.is_share() {
            return Ok(*part);
        }
        let mut siblings = Vec::new();
        let mut has_other_cement = false;
        for (_, other) in self.0.iter().enumerate().filter(|(i, other)| *i != position && !other.is_share()) {
            if (part.is_powder() && other.part.is_powder())
                || (part.is_aggregate() && other.part.is_aggregate())
            {
                siblings.push(mixes.numbers(&other.column.name)?);
            }
            has_other_cement |= other.part == Part::Cement && !has_word(&other.column.name, "gypsum");
        }
        if siblings.len() >= 2 && is_sum_of_some(&mixes.numbers(&column.name)?, &siblings, 2) {
            return Ok(if *part == Part::Cement { Part::Binder } else { Part::Other });
        }
        // Beside a cement that is no total of it, the clinker says what kind of cement that is.
        let is_within_cement = has_other_cement && has_word(&column.name, "clinker");
        Ok(if is_within_cement { Part::Other } else { *part })
    }

    /// Returns the columns that play a part.
    pub fn playing(&self, part: Part) -> impl Iterator<Item = &Constituent> {
        self.0.iter().filter(move |constituent| constituent.part == part)
    }

    /// Returns the columns that give the amount of a part, and not its share.
    pub fn amounts_of(&self, part: Part) -> impl Iterator<Item = &Column> {
        self.playing(part)
            .filter(|constituent| !constituent.is_share())
            .map(|constituent| &constituent.column)
    }

    /// Returns the column that gives the water most directly.
    pub fn water(&self) -> Option<&Constituent> {
        Part::WATERS.into_iter().find_map(|part| self.playing(part).next())
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::units;

    use super::*;

    fn column(heading: &str) -> Column {
        let (name, unit) = units::split_heading(heading);
        Column::number(name, unit)
    }

    #[test]
    fn the_usual_headings_are_known() {
        let cases = [
            ("Cement, OPC [kg/m3]", Part::Cement),
            ("GGBFS", Part::Slag),
            ("Fly ash [%]", Part::FlyAsh),
            ("Limestone Powder [kg/m3]", Part::Filler),
            ("glass powder", Part::Addition),
            ("total powder", Part::Binder),
            ("W [kg/m3]", Part::Water),
            ("W", Part::Water),
            ("Water (%W)", Part::Water),
            ("wash water [%]", Part::Other),
            ("w/c", Part::WaterCement),
            ("Water to binder ratio", Part::WaterBinder),
            ("water reducer", Part::Plasticizer),
            ("air entraining admixture [kg/m3]", Part::Other),
            ("RCA [kg/m3]", Part::CoarseAggregate),
            ("RCA [%]", Part::Other),
            ("silica sand", Part::FineAggregate),
            ("water absorption [%]", Part::Other),
        ];
        for (heading, part) in cases {
            assert_eq!(Part::of(&column(heading)), part, "{heading}");
        }
    }

    #[test]
    fn shares_of_the_whole_mix_are_amounts() {
        let mut mixes = Table::new(1);
        for heading in ["cement [%]", "slag [%]", "water [%]", "sand [%]"] {
            mixes = mixes.with(column(heading), vec![25.0]);
        }
        let constituents = Constituents::of(&mixes).unwrap();
        for part in [Part::Cement, Part::Slag, Part::Water, Part::FineAggregate] {
            assert_eq!(constituents.amounts_of(part).count(), 1, "{part:?}");
        }
    }

    #[test]
    fn the_values_tell_a_total_and_a_sand() {
        let mixes = Table::new(2)
            .with("cement", vec![400.0, 350.0])
            .with("clinker", vec![300.0, 300.0])
            .with("slag", vec![100.0, 50.0])
            .with(column("FA [kg/m3]"), vec![700.0, 760.0]);
        let parts: Vec<Part> = Constituents::of(&mixes).unwrap().0.iter().map(|found| found.part).collect();
        assert_eq!(parts, [Part::Binder, Part::Cement, Part::Slag, Part::FineAggregate]);
    }
}
