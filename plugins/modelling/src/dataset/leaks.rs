//! Judges the columns that become features without being named: some identify a row, and some are the answer.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::roles::Roles;

/// The last words of the names of columns that label a row and do not describe it.
const LABELS: [&str; 22] = [
    "",
    "id",
    "no",
    "nr",
    "number",
    "index",
    "row",
    "unnamed",
    "name",
    "label",
    "mix",
    "specimen",
    "sample",
    "file",
    "fold",
    "note",
    "notes",
    "comment",
    "comments",
    "remarks",
    "ref",
    "reference",
];

pub fn may_be_feature(column: &Column) -> bool {
    let name = column.name.to_lowercase();
    let last = name.split(|c: char| !c.is_alphabetic()).rfind(|word| !word.is_empty()).unwrap_or_default();
    // A pozzolanic activity index is a measurement, where `index` alone is not.
    let is_label = LABELS.contains(&last) && (last != "index" || name == last) || column.name.ends_with("ID");
    !matches!(column.kind, ColumnKind::Date | ColumnKind::Empty) && (column.unit.is_some() || !is_label)
}

/// Fails, naming them, if features give a target away or only tell the rows apart.
pub fn refuse(data: &Table, roles: &Roles) -> Result<()> {
    let mut found = Vec::new();
    for name in &roles.features {
        match data.column(name)?.kind {
            ColumnKind::Text => {
                let labels = data.groups(&[name])?.firsts.len();
                if labels > 10 && labels * 2 > data.rows() {
                    found.push((
                        name,
                        format!(
                            "`{name}` has {labels} labels in {} rows, so it only tells them apart",
                            data.rows()
                        ),
                    ));
                }
            }
            ColumnKind::Number => {
                for target in &roles.targets {
                    let how =
                        gives_away(&data.numbers(name)?, &data.numbers(target)?, roles.features.len() == 1);
                    let how = how.or(is_statistic_of(name, target).then_some("it comes from the same tests"));
                    found.extend(
                        how.map(|how| (name, format!("`{name}` gives the target `{target}` away: {how}"))),
                    );
                }
            }
            _ => {}
        }
    }
    let refused: pozzolan_sdk::indexmap::IndexSet<&str> =
        found.iter().map(|(name, _)| name.as_str()).collect();
    let refused = refused.into_iter().collect::<Vec<_>>().join(", ");
    let help = format!("add `exclude: [{refused}]`, or list the `features` that are known before the test");
    Error::all(found.into_iter().map(|(_, message)| Error::new(message).help(&help)))
}

/// Whether two names differ only in a word such as `mean` or `std`.
fn is_statistic_of(name: &str, target: &str) -> bool {
    const STATISTICS: [&str; 14] = [
        "mean", "avg", "average", "median", "std", "stdev", "sd", "dev", "sem", "cov", "cv", "var", "min",
        "max",
    ];
    let stem = |name: &str| {
        let name = name.to_lowercase();
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !STATISTICS.contains(word))
            .collect::<String>()
    };
    stem(name) == stem(target) && names::fold(name) != names::fold(target)
}

/// Warns where the lab's own names for its mixes show that the groups are too fine.
pub fn warn_of_split_mixes(data: &Table, groups: &[u32], host: Host) -> Result<()> {
    let names_mixes =
        |column: &Column| ["mix", "recipe"].iter().any(|word| names::fold(&column.name).starts_with(word));
    for (column, _) in data.columns().filter(|(column, _)| names_mixes(column) && !may_be_feature(column)) {
        let mut first = HashMap::new();
        let named =
            data.texts(&column.name)?.into_iter().zip(groups).filter_map(|(mix, group)| Some((mix?, group)));
        let split: HashSet<String> = named
            .filter(|(mix, group)| first.entry(mix.clone()).or_insert(*group) != group)
            .map(|m| m.0)
            .collect();
        if 5 * split.len() > first.len() {
            let (name, split, all) = (&column.name, split.len(), first.len());
            host.warn(format!(
                "{split} of the {all} mixes in `{name}` fall into several groups; consider `group_by: {name}`"
            ));
        }
    }
    Ok(())
}

/// `alone` says that there is no other feature, so that a close relation is what the user is looking for.
fn gives_away(feature: &[f64], target: &[f64], alone: bool) -> Option<&'static str> {
    let (x, y): (Vec<f64>, Vec<f64>) =
        feature.iter().zip(target).filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
    let r = pozzolan_statistics::pearson(&x, &y);
    // With few rows, only a closer relation is more than chance.
    let least = if x.len() >= 8 { 0.985 } else { 0.9995 };
    match x.len() {
        0..4 => None,
        _ if pozzolan_statistics::r2(&y, &x) > 0.8 => Some("it has nearly the same values, like a replicate"),
        _ if alone => None,
        _ if r.abs() >= least => Some("the two rise and fall together almost exactly"),
        12.. if few_ratios(&x, &y) => {
            Some("the target is that column times one of a few factors, as with a load and an area")
        }
        _ => None,
    }
}

/// Whether nine rows in ten have one of three ratios of `y` to `x`, while both vary far more than the ratios do.
fn few_ratios(x: &[f64], y: &[f64]) -> bool {
    const WIDTH: f64 = 0.04;
    let logs = |values: &mut dyn Iterator<Item = f64>| {
        values.map(|v| v.abs().ln()).filter(|v| v.is_finite()).collect::<Vec<_>>()
    };
    let share = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        let mut covered = 0;
        for _ in 0..3 {
            let window = |start: usize| {
                start..start + values[start..].partition_point(|v| *v <= values[start] + WIDTH)
            };
            let fullest = (0..values.len()).map(window).max_by_key(ExactSizeIterator::len).unwrap_or(0..0);
            covered += values.drain(fullest).count();
        }
        covered as f64 / x.len() as f64
    };
    share(logs(&mut x.iter().zip(y).map(|(x, y)| y / x))) >= 0.9 && share(logs(&mut y.iter().copied())) < 0.6
}

/// The groups that the `keys` make, where those with copies of one photo count as one.
pub fn with_copies(data: &Table, keys: &[String], host: Host) -> Result<Vec<u32>> {
    let (groups, layout) = (data.groups(keys)?.numbers(), data.layout());
    // Blank tiles of different photos may be equal.
    let whole = pozzolan_pictures::column_of(&layout).ok().filter(|_| layout.get("left").is_none());
    let Some(photo) = whole else { return Ok(groups) };
    let (mut first, mut joined) = (std::collections::HashMap::new(), groups.clone());
    for (row, file) in pozzolan_pictures::cells(data, &photo.name)?.into_iter().enumerate() {
        let (original, copy) = (joined[*first.entry(file).or_insert(row)], joined[row]);
        if original != copy {
            host.note("some photos are copies of others, and are grouped with those");
            joined.iter_mut().filter(|own| **own == copy).for_each(|own| *own = original);
        }
    }
    Ok(pozzolan_sdk::Groups::of(joined).numbers())
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn finds_a_replicate_and_a_peak_load_but_not_a_strong_cause() {
        let mut random = random::seeded(5);
        let strength: Vec<f64> = (0..60).map(|_| random.random_range(20.0..70.0)).collect();
        let mut column = |value: fn(usize, f64, f64) -> f64| {
            let values: Vec<f64> = strength
                .iter()
                .enumerate()
                .map(|(i, &y)| value(i, y, random.random_range(-1.0..1.0)))
                .collect();
            gives_away(&values, &strength, false)
        };
        assert!(column(|_, y, noise| y + 5.0 * noise).unwrap().contains("replicate"));
        assert!(column(|_, y, noise| -22.5 * y + noise).unwrap().contains("together"));
        assert!(
            column(|i, y, noise| y * [10.0, 22.5][i % 2] * (1.0 + 0.01 * noise)).unwrap().contains("factors")
        );
        assert_eq!(column(|_, y, noise| 200.0 + 4.0 * y + 40.0 * noise), None);
        assert_eq!(column(|_, _, _| 28.0), None);
    }

    #[test]
    fn identifiers_are_known_by_their_names() {
        let is_feature = |name: &str| may_be_feature(&Column::number(name, None));
        assert!(!["No", "%No", "Mix ID", "SampleID", "Unnamed: 0", "#", "fold"].into_iter().any(is_feature));
        assert!(["acid", "Activity index", "nano", "mix temperature", "x1"].into_iter().all(is_feature));
        assert!(
            is_statistic_of("Strength (Std)", "Strength (Mean)")
                && !is_statistic_of("strength_7", "strength")
        );
    }
}
