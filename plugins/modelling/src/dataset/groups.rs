//! Finds the rows that must share a fold: those of one paper or lab, of one mix, or of one photo.

use std::collections::HashMap;

use pozzolan_mixes::materials::{has_word, mentions_material};
use pozzolan_mixes::{Sets, vocabulary};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, Scale, names};

use super::labels;

/// With fewer papers or labs, holding one out would leave too little to learn from, and their column is a feature.
const FEWEST_SOURCES: usize = 5;
/// With fewer names, a column called `mix` may name kinds of concrete, and its name alone is not trusted.
const FEWEST_NAMED_MIXES: usize = 5;
/// An amount is steady within a mix if its standard deviation there is within this share of its size or its range.
const STEADY: f64 = 0.04;

/// Each row's group, and what a group is, in words.
pub struct Grouped {
    pub groups: Vec<u32>,
    pub grouping: String,
}

/// The columns that name five or more papers, labs or plants, with the one to group by first.
///
/// That is the papers, unless each of those belongs to one of the labs or plants in another column.
pub fn sources(data: &Table, candidates: &[Column], recipes: &Table) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for column in candidates {
        let is_named = labels::is_named_as_source(column);
        if !is_named && column.kind != ColumnKind::Text {
            continue;
        }
        let levels = levels_of(data, &column.name)?;
        let texts = data.take(&Vec::from_iter(levels.iter().map(|rows| rows[0])))?.texts(&column.name)?;
        let citations = texts.iter().flatten().filter(|text| labels::is_citation(text)).count();
        let is_cited = 2 * citations > levels.len();
        let is_source = is_named || is_cited;
        let has_fractions =
            data.numbers(&column.name).is_ok_and(|all| all.iter().any(|x| x.fract().abs() > 0.0));
        // A `reference` that is new in nearly every row, or for every mix, is the lab's own label for it.
        let is_shared = 5 * levels.len() <= 4 * data.rows() || is_mostly_empty(data, &column.name)?;
        if is_source && !has_fractions && levels.len() >= FEWEST_SOURCES && is_shared {
            let groups = by_source(data, &column.name)?;
            if !Steadiness::of(&groups.rows(), recipes)?.is_total() {
                let is_paper = is_cited || labels::is_named_as_paper(column);
                found.push(Source { column: column.name.clone(), is_paper, groups });
            }
        }
    }
    found.sort_by_key(|source| (!source.is_paper, source.groups.firsts.len()));
    if let Some(wider) = found.iter().skip(1).position(|other| other.encloses(&found[0])) {
        found.swap(0, wider + 1);
    }
    Ok(found.into_iter().map(|source| source.column).collect())
}

struct Source {
    column: String,
    is_paper: bool,
    groups: Groups,
}

impl Source {
    /// Whether it has fewer groups than another, and splits none of those.
    fn encloses(&self, other: &Self) -> bool {
        let is_whole = |rows: &Vec<usize>| {
            rows.iter().all(|&row| self.groups.of_row[row] == self.groups.of_row[rows[0]])
        };
        self.groups.firsts.len() < other.groups.firsts.len() && other.groups.rows().iter().all(is_whole)
    }
}

fn is_mostly_empty(data: &Table, name: &str) -> Result<bool> {
    Ok(2 * data.array(name)?.logical_null_count() > data.rows())
}

/// The rows of each source. Where it is written only beside the first row of each, it holds for those below.
pub fn by_source(data: &Table, name: &str) -> Result<Groups> {
    let mut cells = data.texts(name)?;
    if is_mostly_empty(data, name)? {
        for row in 1..cells.len() {
            if cells[row].is_none() {
                cells[row] = cells[row - 1].clone();
            }
        }
    }
    Ok(Groups::of(cells.iter().map(|cell| cell.as_deref().map(names::fold))))
}

/// The rows of each value that a column has. Empty cells belong to none.
fn levels_of(data: &Table, name: &str) -> Result<Vec<Vec<usize>>> {
    let gaps = data.array(name)?.logical_nulls();
    let mut levels = data.groups(&[name])?.rows();
    levels.retain(|rows| gaps.as_ref().is_none_or(|gaps| gaps.is_valid(rows[0])));
    Ok(levels)
}

/// A column that names the mix.
pub struct MixName {
    pub column: String,
    /// Whether the amounts alone tell its mixes apart, so that a learner has no use for it.
    pub is_redundant: bool,
    levels: Vec<Vec<usize>>,
}

/// The columns whose rows of one value have one recipe, whatever they are called. `recipes` has the amounts.
pub fn mix_names(data: &Table, candidates: &[Column], recipes: &Table) -> Result<Vec<MixName>> {
    let mut found = Vec::new();
    for column in candidates {
        let is_code = column.kind == ColumnKind::Number
            && column.shown_unit().is_none()
            && !vocabulary::is_material(column)
            && !pozzolan_mixes::is_age(column)
            && data.numbers(&column.name)?.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        if !is_code && column.kind != ColumnKind::Text {
            continue;
        }
        let levels = levels_of(data, &column.name)?;
        let amounts = recipes.select(recipes.layout().names().filter(|name| *name != column.name))?;
        let steadiness = Steadiness::of(&levels, &amounts)?;
        let is_trusted = labels::is_named_as_mix(column) && levels.len() >= FEWEST_NAMED_MIXES;
        if steadiness.is_total() || (is_trusted && steadiness.is_usual()) {
            let firsts = amounts.take(&Vec::from_iter(levels.iter().map(|rows| rows[0])))?;
            let is_a_kind = mentions_material(&column.name) || has_word(&column.name, "type kind class");
            let is_told_apart = steadiness.is_total() && firsts.repeats()?.firsts.len() == levels.len();
            let is_name = column.kind == ColumnKind::Text || labels::counts_off(&data.numbers(&column.name)?);
            let is_redundant = is_told_apart && is_name && !is_a_kind && levels.len() >= FEWEST_NAMED_MIXES;
            found.push(MixName { column: column.name.clone(), is_redundant, levels });
        }
    }
    Ok(found)
}

/// How many of the amounts that vary in a table stay the same among the rows of each level.
struct Steadiness {
    amounts: usize,
    steady: usize,
    /// Whether some amount differs far more between the levels than within them.
    tells_apart: bool,
}

impl Steadiness {
    fn of(levels: &[Vec<usize>], amounts: &Table) -> Result<Self> {
        let mut found = Self { amounts: 0, steady: 0, tells_apart: false };
        for (column, _) in amounts.columns().filter(|(column, _)| column.kind == ColumnKind::Number) {
            let values = amounts.numbers(&column.name)?;
            let known = pozzolan_sdk::statistics::sorted(values.iter().copied());
            let (Some(low), Some(high)) = (known.first(), known.last()) else { continue };
            let mut deviations = Vec::new();
            let mut unsteady = 0;
            for rows in levels.iter().filter(|rows| rows.len() > 1) {
                let within =
                    Scale::of(&pozzolan_sdk::statistics::sorted(rows.iter().map(|&row| values[row])));
                deviations.push(within.deviation);
                unsteady += usize::from(within.deviation > STEADY * within.mean.abs().max(high - low));
            }
            if low == high || deviations.is_empty() {
                continue;
            }
            found.amounts += 1;
            // One mix in ten may have a slip, or a name that was used twice.
            found.steady += usize::from(10 * unsteady <= deviations.len());
            found.tells_apart |=
                3.0 * pozzolan_sdk::statistics::known_mean(deviations) < Scale::of(&known).deviation;
        }
        Ok(found)
    }

    fn is_total(&self) -> bool {
        self.steady == self.amounts && self.tells_apart
    }

    /// Whether at least half are steady. The others may say how a mix was cured or tested.
    fn is_usual(&self) -> bool {
        2 * self.steady >= self.amounts
    }
}

/// The groups of rows with one recipe among the `inputs`, or with one name for their mix.
pub fn by_recipe(inputs: &Table, mix_names: &[MixName]) -> Result<Grouped> {
    let recipe = pozzolan_mixes::recipe_columns(inputs)?;
    let layout = inputs.layout();
    let others: Vec<&str> = layout.names().filter(|input| !recipe.iter().any(|name| name == input)).collect();
    let mut grouping = "recipe: equal inputs".to_string();
    if !others.is_empty() {
        grouping += &format!(" but for {}", names::list(others));
    }
    grouping += ", to within rounding or the scatter of weighing";

    let mut groups = pozzolan_mixes::by_recipe(&inputs.select(&recipe)?)?;
    for name in mix_names {
        let joined = join(&groups, &name.levels);
        if joined != groups {
            grouping += &format!(", or the same `{}`", name.column);
            groups = joined;
        }
    }
    Ok(Grouped { groups, grouping })
}

/// The groups after those that share one of the `levels` have become one.
fn join(groups: &[u32], levels: &[Vec<usize>]) -> Vec<u32> {
    let mut sets = Sets::new(groups.len());
    for rows in Groups::of(groups).rows().iter().chain(levels) {
        sets.join_all(rows);
    }
    sets.groups().numbers()
}

/// The groups that the user's `keys` make, where those with copies of one photo count as one.
pub fn by_keys(data: &Table, keys: &[String], host: Host) -> Result<Grouped> {
    let mut groups = data.groups(keys)?.numbers();
    let layout = data.layout();
    // Blank tiles of different photos may be equal.
    let are_whole_photos = layout.get("left").is_none();
    if let Ok(photo) = pozzolan_imaging::pictures::column_of(&layout)
        && are_whole_photos
    {
        let mut copies: HashMap<_, Vec<usize>> = HashMap::new();
        for (row, file) in pozzolan_imaging::pictures::cells(data, &photo.name)?.into_iter().enumerate() {
            copies.entry(file).or_default().push(row);
        }
        let joined = join(&groups, &Vec::from_iter(copies.into_values()));
        if joined != groups {
            host.note("some photos are copies of others, and are grouped with those");
            groups = joined;
        }
    }
    Ok(Grouped { groups, grouping: format!("equal {}", names::list(keys)) })
}
