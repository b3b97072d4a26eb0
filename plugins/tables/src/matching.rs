//! Finds the rows of two tables that have the same key, however each table spells it.

use std::collections::HashMap;

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place};

use crate::{cells, listed};

/// The key columns: names that both tables have, or a map from the first table's names to the second's.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum On {
    Pairs(IndexMap<String, ColumnName>),
    Names(OneOrMany<ColumnName>),
}

impl On {
    /// The key columns in each table, or `None` once every mistake is noted.
    pub fn resolve(&self, tables: [Option<&Layout>; 2], plan: &mut Plan) -> Option<[Vec<Column>; 2]> {
        let named: Vec<[(Place, &str); 2]> = match self {
            Self::Pairs(pairs) => {
                pairs.iter().map(|(a, b)| [(at!("on", a).key(), a.as_str()), (at!("on", a), &**b)]).collect()
            }
            Self::Names(names) => {
                names.placed(at!("on")).map(|(at, name)| [(at.clone(), &**name), (at, &**name)]).collect()
            }
        };
        if named.is_empty() {
            plan.problem(at!("on"), Error::new("no key column is named"));
            return None;
        }
        let mut keys = [Vec::new(), Vec::new()];
        for pair in &named {
            let found =
                [0, 1].map(|i| plan.check(pair[i].0.clone(), listed::comparable(tables[i]?, pair[i].1)));
            let [Some(a), Some(b)] = found else { continue };
            let verdict = match keys[0].contains(&a) {
                true => Err(Error::new(format!("`{}` is listed twice", a.name))),
                false => can_meet([&a, &b], [tables[0]?, tables[1]?]),
            };
            if plan.check(pair[0].0.clone(), verdict).is_some() {
                keys[0].push(a);
                keys[1].push(b);
            }
        }
        (keys[0].len() == named.len()).then_some(keys)
    }
}

/// Checks that the values of two key columns can be equal.
pub fn can_meet([a, b]: [&Column; 2], tables: [&Layout; 2]) -> Result<()> {
    let (name, [first, second]) = (&a.name, tables.map(Layout::called));
    let suits_all = |column: &Column| matches!(column.kind, ColumnKind::Text | ColumnKind::Empty);
    if a.kind.is_numeric() != b.kind.is_numeric() && !suits_all(a) && !suits_all(b) {
        bail!(
            "the key `{name}` holds {} in {first}, but {} in {second}",
            a.kind.contents(),
            b.kind.contents()
        );
    }
    a.may_take_unit_of(b)?;
    b.may_take_unit_of(a)?;
    match (&a.unit, &b.unit) {
        (Some(own), Some(other)) if !own.converts_to(other) => {
            bail!("the key `{name}` is in {own} in {first}, but in {other} in {second}")
        }
        _ => Ok(()),
    }
}

/// One table with its key columns.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub table: &'a Table,
    pub keys: &'a [Column],
}

/// A number for each row's key, which is the same in both tables where they match. A missing key has none.
pub struct Matching {
    pub seeking: Vec<Option<usize>>,
    pub sought: Vec<Option<usize>>,
    /// How many different keys there are.
    pub keys: usize,
}

/// The rows that have each key, in order.
pub struct Index {
    starts: Vec<usize>,
    rows: Vec<usize>,
}

impl Index {
    pub fn new(of_row: &[Option<usize>], keys: usize) -> Self {
        let mut starts = vec![0; keys + 1];
        of_row.iter().flatten().for_each(|key| starts[key + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let (mut next, mut rows) = (starts.clone(), vec![0; starts[keys]]);
        for (row, key) in of_row.iter().enumerate().filter_map(|(row, key)| Some((row, (*key)?))) {
            rows[next[key]] = row;
            next[key] += 1;
        }
        Self { starts, rows }
    }

    pub fn rows(&self, key: Option<usize>) -> &[usize] {
        key.map_or(&[], |key| &self.rows[self.starts[key]..self.starts[key + 1]])
    }
}

impl Matching {
    /// Each value of `seeking` finds the one in `sought` that is spelled the same, or else the only one that is
    /// nearly so.
    pub fn new(seeking: Side, sought: Side, host: Host) -> Result<Self> {
        let mut of_row = vec![Some(0); seeking.table.rows() + sought.table.rows()];
        let mut keys = 1;
        for (own, other) in seeking.keys.iter().zip(sought.keys) {
            let mut numbers = HashMap::new();
            let values = number_values((seeking.table, own), (sought.table, other), host)?;
            for (key, value) in of_row.iter_mut().zip(values) {
                let next = numbers.len();
                *key = key.zip(value).map(|pair| *numbers.entry(pair).or_insert(next));
            }
            keys = numbers.len();
            host.proceed()?;
        }
        let sought = of_row.split_off(seeking.table.rows());
        Ok(Self { seeking: of_row, sought, keys })
    }
}

/// A number for each value in one column of both tables, those of the seeking table first.
fn number_values(
    seeking: (&Table, &Column),
    sought: (&Table, &Column),
    host: Host,
) -> Result<Vec<Option<usize>>> {
    let (own, other) = (seeking.1, sought.1);
    let (mut own_texts, mut other_texts) = (spell(seeking, other)?, spell(sought, own)?);
    if own.kind == ColumnKind::Number
        && other.kind == ColumnKind::Number
        && let Some(conversion) = cells::announce(other, own, ", a key,", host)?
    {
        // A conversion leaves rounding errors, by which 6 in would miss 152.4 mm.
        let rounded = |numbers: Vec<f64>| {
            numbers.into_iter().map(|x| x.is_finite().then(|| format!("{:.11e}", x + 0.0))).collect()
        };
        own_texts = rounded(seeking.0.numbers(&own.name)?);
        other_texts = rounded(conversion.apply_all(sought.0.numbers(&other.name)?));
    }
    let as_numbers = own.kind == ColumnKind::Number || other.kind == ColumnKind::Number;
    let known: IndexSet<&str> = other_texts.iter().flatten().map(String::as_str).collect();
    // For each loose spelling, the only value that has it.
    let mut alike: HashMap<String, Option<usize>> = HashMap::new();
    for (i, text) in known.iter().enumerate() {
        alike.entry(loose(text, as_numbers)).and_modify(|only| *only = None).or_insert(Some(i));
    }
    let (mut strangers, mut near, mut unclear) = (HashMap::new(), Vec::new(), Vec::new());
    let mut numbers = Vec::with_capacity(own_texts.len() + other_texts.len());
    for text in &own_texts {
        numbers.push(text.as_deref().map(|text| {
            let fresh = known.len() + strangers.len();
            let find = || match alike.get(&loose(text, as_numbers)) {
                Some(&Some(i)) => {
                    near.push(format!("`{text}` with `{}`", known[i]));
                    i
                }
                Some(None) => {
                    unclear.push(format!("`{text}`"));
                    fresh
                }
                None => fresh,
            };
            known.get_index_of(text).unwrap_or_else(|| *strangers.entry(text).or_insert_with(find))
        }));
    }
    numbers.extend(other_texts.iter().map(|text| known.get_index_of(text.as_deref()?)));
    if !near.is_empty() {
        let examples = listed::examples(near.iter().cloned(), near.len());
        host.note(format!("values of `{}` were matched although spelled differently: {examples}", own.name));
    }
    if !unclear.is_empty() {
        let examples = listed::examples(unclear.iter().cloned(), unclear.len());
        host.warn(format!("values of `{}` are like several others, and so match none: {examples}", own.name));
    }
    Ok(numbers)
}

/// A column as text, in which equal values are spelled alike whatever their storage.
fn spell((table, column): (&Table, &Column), meets: &Column) -> Result<Vec<Option<String>>> {
    let texts = match (column.kind, meets.kind) {
        (ColumnKind::Boolean, ColumnKind::Number) => {
            Table::new(table.rows()).with("key", table.numbers(&column.name)?.into_array()).texts_at(0)?
        }
        _ => table.texts(&column.name)?,
    };
    let tidy = |text: String| match (column.kind, text.as_str()) {
        (ColumnKind::Number, "NaN") => None,
        (ColumnKind::Number, "-0") => Some("0".into()),
        (ColumnKind::Date, date) => Some(date.trim_end_matches("T00:00:00").into()),
        _ => Some(text).filter(|text| !text.trim().is_empty()),
    };
    Ok(texts.into_iter().map(|text| text.and_then(tidy)).collect())
}

fn loose(text: &str, as_number: bool) -> String {
    let text = text.trim();
    // Long serial numbers have more digits than a float keeps, and `1E5` may well be a label.
    let whole = || text.parse::<i128>().ok().map(|whole| whole.to_string());
    let decimal = || text.parse::<f64>().ok().filter(|_| text.contains('.')).map(|x| x.to_string());
    as_number.then(|| whole().or_else(decimal)).flatten().unwrap_or_else(|| text.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each row of the first table, the rows of the second that it matches.
    fn partners(seeking: &Table, sought: &Table) -> Vec<Vec<usize>> {
        let (own, other) = (seeking.layout().columns, sought.layout().columns);
        let sides = (Side { table: seeking, keys: &own }, Side { table: sought, keys: &other });
        let matching = Matching::new(sides.0, sides.1, Host::NONE).unwrap();
        let index = Index::new(&matching.sought, matching.keys);
        matching.seeking.iter().map(|key| index.rows(*key).to_vec()).collect()
    }

    #[test]
    fn an_exact_spelling_wins_and_a_loose_one_must_be_the_only_one() {
        let seeking = Table::new(5).with("k", vec![Some("a"), Some(" b"), Some("a "), None, Some("7")]);
        let sought = Table::new(5).with("k", vec![Some("A"), Some("a"), Some("B"), None, Some("007")]);
        assert_eq!(partners(&seeking, &sought), [vec![1], vec![2], vec![], vec![], vec![]]);
    }

    #[test]
    fn numbers_meet_padded_text_and_other_units() {
        let numbers = Table::new(3).with("k", vec![7.0, 1.5, 100000.0]);
        let texts = Table::new(3).with("k", vec!["1.50", "007", "1E5"]);
        assert_eq!(partners(&numbers, &texts), [vec![1], vec![0], vec![]]);
        let length = |unit, value| Table::new(1).with(Column::number("k", Unit::parse(unit)), vec![value]);
        assert_eq!(partners(&length("mm", 152.4), &length("in", 6.0)), [[0]]);
    }
}
