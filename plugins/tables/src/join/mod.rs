//! Implements `table.join`, which puts the columns of a second table beside the rows that have the same key.
//!
//! In the code, the table on the port `data` is the left one, and that on `other` the right one.

mod problems;

use std::collections::HashSet;

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use self::problems::{KeyProblem, MatchedInput, ProblemKind};
use crate::keys::{KeyColumns, On};
use crate::lineage::{self, Renames};
use crate::matching::{KeyedTable, Matching};
use crate::{arrays, conversion, settings};

/// The most rows that repeated keys may multiply a table to.
const MOST_ROWS: usize = 10_000_000;

/// Adds the columns of another table to the rows that have the same key.
///
/// What other tools call the left table is the port `data`, and the right one is `other`. The rows keep the
/// order of `data`. Keys that find no partner, on either side, and keys that `other` repeats are reported,
/// and listed in the output `problems`.
///
/// Keys in different units are converted. The number `7` matches the text `007`. Text that differs only in
/// case or surrounding spaces matches where `other` has just one such spelling. An empty key matches nothing.
///
/// Both tables are held in memory. With `many`, the result may grow to 10 million rows and 100 million cells.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The key columns, or a map such as `{ mix: mix_id }` from their names in `data` to those in `other`.
    /// The default is every column that both tables have.
    on: Option<On>,
    /// Which rows to keep.
    #[serde(default)]
    how: How,
    /// Allows a row of `data` to match several of `other`, and repeats it for each.
    #[serde(default)]
    many: bool,
    /// Follows the name of a column of `other` where `data` has that name too.
    #[serde(default = "default_suffix")]
    suffix: String,
}

fn default_suffix() -> String {
    "_other".into()
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum How {
    /// Every row of `data`.
    #[default]
    Left,
    /// Only the rows that match.
    Inner,
    /// Every row of `data`, and then those of `other` that match none.
    Outer,
}

/// The columns of the result, and where they come from.
struct JoinedColumns {
    keys: KeyColumns,
    /// The columns that the right table adds, under the names that they have there. They end the layout.
    added: Vec<Column>,
    layout: Layout,
}

/// The rows of the two inputs that one row of the result comes from.
struct RowPair {
    left: Option<usize>,
    right: Option<usize>,
}

impl Operator for Join {
    const NAME: &str = "table.join";
    const INPUTS: &[Port] = &[
        Port::table("data", "The left table, whose rows are kept.").traced(),
        Port::table("other", "The right table, in which each key is looked up.").traced(),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("data", "The columns of both tables."),
        Port::table("problems", "A row for each key that is unmatched, empty or repeated."),
    ];
    const EXAMPLE: &str = "\
uses: table.join
in: { data: scores.predictions, other: scores }
with: { on: learner }";
    const EXAMPLE_RESULT: &str = "\
        learner,row,measured [MPa],predicted [MPa],rmse [MPa]\n\
        boosting,1,79.99,59,7\n\
        boosting,2,61.89,60,7\n\
        … 4120 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let joined = self.resolve(plan).map_or(Shape::Unknown, |columns| columns.layout.into());
        Some(vec![joined, problems::to_table(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let columns = settings::resolve_for_task(task, |plan| self.resolve(plan))?;
        let (left_table, left_origins) = Origins::take_from(task.input("data")?);
        let (right_table, right_origins) = Origins::take_from(task.input("other")?);
        self.note_defaults(&columns, task.host);
        lineage::note_lost_dataset(&left_table.layout(), &columns.layout, task.host);

        let left = KeyedTable { table: &left_table, keys: &columns.keys.left };
        let right = KeyedTable { table: &right_table, keys: &columns.keys.right };
        let Matching { probe_ids, lookup_ids, key_count } = Matching::new(left, right, task.host)?;
        let left = MatchedInput::new("data", left, probe_ids, key_count, left_origins);
        let right = MatchedInput::new("other", right, lookup_ids, key_count, right_origins);
        let problems = self.report_problems(&left, &right, task.host)?;
        let pairs = self.pair_rows(&left, &right, columns.layout.columns.len())?;
        let joined = self.fill(&columns, &left_table, &right_table, &pairs)?;
        Ok(vec![joined.into(), problems::to_table(&problems).into()])
    }
}

impl Join {
    fn resolve(&self, plan: &mut Plan) -> Option<JoinedColumns> {
        let left = settings::labelled_layout(plan, "data");
        let right = settings::labelled_layout(plan, "other");
        let keys = match &self.on {
            Some(on) => on.resolve(left.as_ref(), right.as_ref(), plan)?,
            None => plan.check(at!(), KeyColumns::shared_by(left.as_ref()?, right.as_ref()?))?,
        };
        plan.check(at!(), self.joined_columns(&left?, &right?, keys))
    }

    fn joined_columns(&self, left: &Layout, right: &Layout, keys: KeyColumns) -> Result<JoinedColumns> {
        let mut columns = Vec::new();
        for column in &left.columns {
            columns.push(match keys.partner_of(column) {
                Some(partner) if self.how == How::Outer => merged_key(column, partner),
                _ => column.clone(),
            });
        }
        let added: Vec<Column> =
            right.columns.iter().filter(|column| !keys.right.contains(column)).cloned().collect();
        let new_names = self.names_for(&added, left, right);
        // The right table's keys live on as those of the left one.
        let mut right_renames = Renames::default();
        for (left_key, right_key) in keys.left.iter().zip(&keys.right) {
            right_renames.insert(&right_key.name, &left_key.name);
        }
        for (column, name) in added.iter().zip(&new_names) {
            right_renames.insert(&column.name, name);
        }
        for (column, name) in added.iter().zip(new_names) {
            columns.push(Column { name, ..right_renames.follow(column) });
        }

        let mut layout = lineage::with_same_rows(columns, left, &Renames::keeping(&left.columns))?;
        if self.how == How::Outer {
            // The rows that come from the right table alone belong to none of a dataset's groups.
            layout.metadata.remove(DatasetColumns::KEY);
        }
        Ok(JoinedColumns { keys, added, layout: lineage::inherit(layout, right, &right_renames)? })
    }

    /// The names of the `added` columns in the result. One that the left table has too gets the suffix.
    fn names_for(&self, added: &[Column], left: &Layout, right: &Layout) -> Vec<String> {
        let in_left: HashSet<String> = left.names().map(names::fold).collect();
        let mut taken: HashSet<String> = left.names().chain(right.names()).map(String::from).collect();
        let mut new_names = Vec::new();
        for column in added {
            let mut name = column.name.clone();
            if in_left.contains(&names::fold(&name)) {
                name += &self.suffix;
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
            }
            new_names.push(name);
        }
        new_names
    }

    /// Tells the user what was decided for them: the keys, and the names of columns that both tables have.
    fn note_defaults(&self, JoinedColumns { keys, added, layout }: &JoinedColumns, host: Host) {
        if self.on.is_none() {
            host.note(format!(
                "joined on the shared columns: {}",
                names::list(settings::names_of(&keys.left))
            ));
        }
        let added_in_result = &layout.columns[layout.columns.len() - added.len()..];
        for (Column { name: old, .. }, Column { name: new, .. }) in added.iter().zip(added_in_result) {
            if old != new {
                host.note(format!("both tables have `{old}`, so that of `other` is called `{new}`"));
            }
        }
    }

    /// Warns of the keys that are unmatched or repeated, and returns them. Without `many`, it fails if any
    /// would multiply rows.
    fn report_problems(
        &self,
        left: &MatchedInput,
        right: &MatchedInput,
        host: Host,
    ) -> Result<Vec<KeyProblem>> {
        if !self.many {
            let multiplying = right.repeated(left, 1)?;
            if !multiplying.is_empty() {
                let keys = names::count(multiplying.len(), "key");
                let examples = problems::examples(&multiplying, &right.origins);
                let error =
                    Error::new(format!("`other` repeats {keys}, which would multiply rows: {examples}"));
                let help = "add a column to `on`, reduce `other` with `table.group`, or set `many: true`";
                return Err(error.help(help).at(Place::port("other")));
            }
        }
        // Repeats on the left are usual, so they count only where they meet repeats on the right.
        let lists = [
            (left, left.unmatched(right)?),
            (right, right.unmatched(left)?),
            (right, right.repeated(left, 0)?),
            (left, left.repeated(right, 2)?),
        ];
        for (input, problems) in &lists {
            self.warn_of(problems, &input.origins, host);
        }
        Ok(lists.into_iter().flat_map(|(_, problems)| problems).collect())
    }

    /// Gives one warning for problems of one input, which are either all repeats or all without a match.
    fn warn_of(&self, problems: &[KeyProblem], origins: &Origins, host: Host) {
        let Some(&KeyProblem { port, kind, .. }) = problems.first() else { return };
        let summary = if kind == ProblemKind::Repeated {
            format!("`{port}` repeats {}", names::count(problems.len(), "key"))
        } else {
            let rows = names::count(problems.iter().map(|problem| problem.row_count).sum(), "row");
            let are_kept = self.how == How::Outer || (self.how == How::Left && port == "data");
            let fate = if are_kept { "kept with empty cells" } else { "left out" };
            format!("no match for {rows} of `{port}`, {fate}")
        };
        host.warn(format!("{summary}: {}", problems::examples(problems, origins)));
    }

    /// The rows of the result, unless there would be too many for a table of that `width`.
    fn pair_rows(&self, left: &MatchedInput, right: &MatchedInput, width: usize) -> Result<Vec<RowPair>> {
        let mut matches: usize = 0;
        for &key_id in &left.key_ids {
            matches = matches.saturating_add(right.rows_with(key_id).len());
        }
        // A result that is no longer than its inputs together is always allowed.
        let limit = MOST_ROWS.min(arrays::MOST_CELLS / width.max(1));
        if matches > limit.max(left.key_ids.len() + right.key_ids.len()) {
            let error = Error::new(format!("the join would have {matches} rows, and the limit is {limit}"));
            return Err(error.help("add a column to `on`, so that fewer rows share a key"));
        }

        let mut pairs = Vec::with_capacity(matches);
        for (row, &key_id) in left.key_ids.iter().enumerate() {
            let partners = right.rows_with(key_id);
            if partners.is_empty() && self.how != How::Inner {
                pairs.push(RowPair { left: Some(row), right: None });
            }
            pairs.extend(partners.iter().map(|&partner| RowPair { left: Some(row), right: Some(partner) }));
        }
        if self.how == How::Outer {
            for (row, &key_id) in right.key_ids.iter().enumerate() {
                if left.rows_with(key_id).is_empty() {
                    pairs.push(RowPair { left: None, right: Some(row) });
                }
            }
        }
        Ok(pairs)
    }

    /// Gathers the values of the joined table.
    fn fill(&self, columns: &JoinedColumns, left: &Table, right: &Table, pairs: &[RowPair]) -> Result<Table> {
        let mut values = Vec::new();
        for ((column, array), in_result) in left.columns().zip(&columns.layout.columns) {
            values.push(match columns.keys.partner_of(&column) {
                Some(partner) if self.how == How::Outer => {
                    merged_key_values(in_result, left, partner, right, pairs)?
                }
                _ => arrays::gather(array, pairs.iter().map(|pair| pair.left))?,
            });
        }
        for column in &columns.added {
            values.push(arrays::gather(right.array(&column.name)?, pairs.iter().map(|pair| pair.right))?);
        }
        arrays::assemble(&columns.layout, pairs.len(), values)
    }
}

/// The column of an outer join that holds the keys of both tables.
fn merged_key(left: &Column, right: &Column) -> Column {
    let kind = match (left.kind, right.kind) {
        (kind, ColumnKind::Empty) | (ColumnKind::Empty, kind) => kind,
        _ if left.kind == right.kind => left.kind,
        _ if left.kind.is_numeric() && right.kind.is_numeric() => ColumnKind::Number,
        _ => ColumnKind::Text,
    };
    let unit = if kind.is_numeric() { left.unit.clone().or(right.unit.clone()) } else { None };
    Column { kind, unit, ..left.clone() }
}

/// The values of a [`merged_key`]: the left table's where a row comes from there, and else the right one's.
fn merged_key_values(
    merged: &Column,
    left: &Table,
    right_key: &Column,
    right: &Table,
    pairs: &[RowPair],
) -> Result<ArrayRef> {
    let conversion = conversion::between(right_key, merged)?;
    let types = [left.array(&merged.name)?.data_type(), right.array(&right_key.name)?.data_type()];
    let data_type = arrays::common_type(merged.kind, types, conversion.is_some());
    let left_then_right = arrays::concat(&[
        arrays::cast(left, &merged.name, None, &data_type)?,
        arrays::cast(right, &right_key.name, conversion, &data_type)?,
    ])?;
    let position = |pair: &RowPair| pair.left.or(pair.right.map(|row| left.rows() + row));
    arrays::gather(&left_then_right, pairs.iter().map(position))
}
