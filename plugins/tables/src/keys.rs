//! Resolves the setting `on` of `table.join` and `table.correct`, which pairs the key columns of two tables.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use crate::settings::{key_column, listed_twice};

/// The key columns: names that both tables have, or a map from the first table's names to the second's.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum On {
    Pairs(IndexMap<String, ColumnName>),
    Names(OneOrMany<ColumnName>),
}

/// The key columns of two tables. Those at the same position are compared with each other.
#[derive(Default)]
pub struct KeyColumns {
    pub left: Vec<Column>,
    pub right: Vec<Column>,
}

/// One entry of the setting: a name for each table, and the place where it is written.
struct NamedKey<'a> {
    left: &'a str,
    left_place: Place,
    right: &'a str,
    right_place: Place,
}

impl On {
    /// The key columns, or `None` once every mistake is noted. The names for one table are checked even where
    /// the other's columns are not known yet.
    pub fn resolve(
        &self,
        left: Option<&Layout>,
        right: Option<&Layout>,
        plan: &mut Plan,
    ) -> Option<KeyColumns> {
        let named_keys = self.named_keys();
        if named_keys.is_empty() {
            plan.problem(at!("on"), Error::new("no key column is named"));
            return None;
        }
        let mut keys = KeyColumns::default();
        for named in &named_keys {
            let left_key =
                left.and_then(|table| plan.check(named.left_place.clone(), key_column(table, named.left)));
            let right_key =
                right.and_then(|table| plan.check(named.right_place.clone(), key_column(table, named.right)));
            let (Some(left_key), Some(right_key)) = (left_key, right_key) else { continue };
            if keys.left.contains(&left_key) {
                plan.problem(named.left_place.clone(), listed_twice(&left_key.name));
            } else if let Err(error) = check_comparable(&left_key, left?, &right_key, right?) {
                plan.problem(named.left_place.clone(), error);
            } else {
                keys.left.push(left_key);
                keys.right.push(right_key);
            }
        }
        if keys.left.len() == named_keys.len() { Some(keys) } else { None }
    }

    fn named_keys(&self) -> Vec<NamedKey<'_>> {
        let mut keys = Vec::new();
        match self {
            Self::Pairs(pairs) => {
                for (left, right) in pairs {
                    let place = at!("on", left);
                    keys.push(NamedKey { left, left_place: place.clone().key(), right, right_place: place });
                }
            }
            Self::Names(names) => {
                for (place, name) in names.placed(at!("on")) {
                    keys.push(NamedKey {
                        left: name,
                        left_place: place.clone(),
                        right: name,
                        right_place: place,
                    });
                }
            }
        }
        keys
    }
}

impl KeyColumns {
    /// The default for `on`: the columns that both tables have.
    pub fn shared_by(left: &Layout, right: &Layout) -> Result<Self> {
        let mut keys = Self::default();
        let mut errors = Vec::new();
        for column in &left.columns {
            // Names match loosely, so each of the two must be the one that the other's name finds.
            if let Ok(left_key) = key_column(left, &column.name)
                && let Ok(right_key) = key_column(right, &column.name)
                && left.get(&right_key.name) == Some(column)
            {
                if let Err(error) = check_comparable(&left_key, left, &right_key, right) {
                    errors.push(error);
                }
                keys.left.push(left_key);
                keys.right.push(right_key);
            }
        }
        if keys.left.is_empty() {
            let error = Error::new(format!("{} and {} share no column", left.called(), right.called()));
            return Err(error.help("pair their keys, as in `on: { mix: mix_id }`"));
        }
        Error::all(errors)?;
        Ok(keys)
    }

    /// The key column of the right table that a column of the left one is compared with, if it is a key.
    pub fn partner_of(&self, left: &Column) -> Option<&Column> {
        let position = self.left.iter().position(|key| key == left)?;
        Some(&self.right[position])
    }
}

/// Checks that the values of two key columns can be equal. Their tables are only named in the message.
fn check_comparable(left: &Column, left_table: &Layout, right: &Column, right_table: &Layout) -> Result<()> {
    let name = &left.name;
    let here = left_table.called();
    let there = right_table.called();
    let meets_any_kind = |column: &Column| matches!(column.kind, ColumnKind::Text | ColumnKind::Empty);
    if left.kind.is_numeric() != right.kind.is_numeric() && !meets_any_kind(left) && !meets_any_kind(right) {
        bail!(
            "the key `{name}` holds {} in {here}, but {} in {there}",
            left.kind.contents(),
            right.kind.contents()
        );
    }
    left.may_take_unit_of(right)?;
    right.may_take_unit_of(left)?;
    if let (Some(left_unit), Some(right_unit)) = (&left.unit, &right.unit)
        && !left_unit.converts_to(right_unit)
    {
        bail!("the key `{name}` is in {left_unit} in {here}, but in {right_unit} in {there}");
    }
    Ok(())
}
