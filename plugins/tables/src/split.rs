//! Implements `table.split`, which deals a table's rows out for training, testing and validation.
//!
//! These three are called the sides of the split. Whole groups are dealt, and without groups each row is one.

use pozzolan_contracts::DatasetColumns;
use pozzolan_mixes::strata;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names, random};

use crate::settings::{key_column, listed_columns};

const SIDES: [&str; 3] = ["train", "test", "validation"];
/// A side whose share of the rows misses the one asked for by more than this gets a warning. The value is a
/// judgement: a smaller one would warn of most splits of a few dozen mixes.
const TOLERATED_MISS: f64 = 0.05;
/// Shares such as 0.7 and 0.3 add up to 1 only within rounding errors, which are smaller than this.
const ROUNDING_MARGIN: f64 = 1e-9;

/// Splits the rows at random into a table to train on, one to test on and, if asked, one to validate on.
///
/// The rows of a group stay together. A dataset's own groups are used by default, and its parts are datasets
/// too. Without groups, replicates and other ages of one mix land on both sides, and flatter every score.
///
/// With `stratify`, each side gets its share of every label, or of every quantile bin of a column of numbers.
/// A group counts by its mean, or by its most frequent label. The pipeline's `seed` decides the split, and
/// the rows keep their order.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// The share of the rows to test on.
    #[serde(default = "default_test_share")]
    #[schemars(extend("unit" = "1", "exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    test: f64,
    /// The share of the rows to validate on.
    #[serde(default)]
    #[schemars(extend("unit" = "1", "minimum" = 0, "exclusiveMaximum" = 1))]
    validation: f64,
    /// The column that should be spread alike on all sides, usually the target.
    stratify: Option<ColumnName>,
    /// How many bins of equal count a column of numbers is stratified by.
    #[serde(default = "default_bins")]
    #[schemars(range(min = 2, max = 1000))]
    bins: usize,
    /// Rows that agree on these columns stay together. `[]` splits a dataset row by row.
    group_by: Option<OneOrMany<ColumnName>>,
}

fn default_test_share() -> f64 {
    0.2
}

fn default_bins() -> usize {
    10
}

/// What keeps rows together on one side.
struct GroupedBy {
    /// The columns that the rows of a group agree on. With none, each row is a group.
    columns: Vec<String>,
    /// The same in words, for the user.
    description: String,
}

impl Operator for Split {
    const NAME: &str = "table.split";
    const INPUTS: &[Port] = &[Port::table("data", "The table or dataset.")];
    const OUTPUTS: &[Port] = &[
        Port::table("train", "The rows to train on."),
        Port::table("test", "The rows to test on."),
        Port::table("validation", "The rows to validate on, if any were asked for."),
    ];
    const EXAMPLE: &str = "\
uses: table.split
in: { data: dataset }
with: { test: 0.15, validation: 0.15, stratify: strength }";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],age [d],strength [MPa]\n\
        540,28,79.99\n\
        … 721 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.test + self.validation > 1.0 - ROUNDING_MARGIN {
            plan.problem(at!("validation"), Error::new("`test` and `validation` leave no rows to train on"));
        }
        let layout = plan.layout("data")?;
        if let Some(name) = &self.stratify {
            plan.check(at!("stratify"), key_column(&layout, name));
        }
        if let Some(names) = &self.group_by {
            listed_columns(names, at!("group_by"), &layout, key_column, plan);
        }
        Some(vec![layout.into(); SIDES.len()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let grouped_by = self.grouped_by(&data.layout())?;
        let groups = if grouped_by.columns.is_empty() {
            Groups { of_row: (0..data.rows()).collect(), firsts: (0..data.rows()).collect() }
        } else {
            data.groups(&grouped_by.columns)?
        };
        let shares = self.shares();
        if groups.firsts.len() < shares.len() {
            let noun = if grouped_by.columns.is_empty() { "row" } else { "group" };
            bail!("{} cannot be split {} ways", names::count(groups.firsts.len(), noun), shares.len());
        }

        let side_of_group = self.deal(&data, &groups, &shares, task.seed)?;
        let mut rows_by_side = vec![Vec::new(); SIDES.len()];
        for (row, &group) in groups.of_row.iter().enumerate() {
            rows_by_side[side_of_group[group]].push(row);
        }
        report(&rows_by_side, &shares, &grouped_by.description, task.host);
        rows_by_side.iter().map(|rows| Ok(data.take(rows)?.into())).collect()
    }
}

impl Split {
    /// The share of each side that is asked for, in the order of [`SIDES`].
    fn shares(&self) -> Vec<f64> {
        let mut shares = vec![1.0 - self.test - self.validation, self.test];
        if self.validation > 0.0 {
            shares.push(self.validation);
        }
        shares
    }

    fn grouped_by(&self, layout: &Layout) -> Result<GroupedBy> {
        Ok(match (&self.group_by, layout.read_annotation::<DatasetColumns>()?) {
            (Some(columns), _) if !columns.is_empty() => GroupedBy {
                columns: columns.iter().map(ToString::to_string).collect(),
                description: format!("by {}", names::list(columns.iter())),
            },
            (None, Some(dataset)) => GroupedBy {
                columns: vec![dataset.group],
                description: format!("by the dataset's groups ({})", dataset.grouping),
            },
            _ => GroupedBy { columns: Vec::new(), description: "row by row".into() },
        })
    }

    /// Each group's side, as a position in `shares`.
    fn deal(&self, data: &Table, groups: &Groups, shares: &[f64], seed: u64) -> Result<Vec<usize>> {
        let mut group_sizes = vec![0; groups.firsts.len()];
        for &group in &groups.of_row {
            group_sizes[group] += 1;
        }
        let mut random = random::seeded(seed);
        let strata = match &self.stratify {
            Some(name) => strata::by_column(data, name, groups, self.bins, &mut random)?,
            None => vec![(0..group_sizes.len()).collect()],
        };
        Ok(strata::deal(strata, &group_sizes, shares, &mut random))
    }
}

/// Tells the user the size of each side, and warns where that misses the share that was asked for.
fn report(rows_by_side: &[Vec<usize>], shares: &[f64], grouped_by: &str, host: Host) {
    let size = |side: usize| format!("{} {}", rows_by_side[side].len(), SIDES[side]);
    let sizes: Vec<String> = (0..shares.len()).map(size).collect();
    host.note(format!("split {grouped_by}: {}", sizes.join(", ")));

    let all_rows: usize = rows_by_side.iter().map(Vec::len).sum();
    let percent = |share: f64| (100.0 * share).round();
    // The side for training only gets what the others leave.
    for side in 1..shares.len() {
        let share = rows_by_side[side].len() as f64 / all_rows as f64;
        if (share - shares[side]).abs() > TOLERATED_MISS {
            host.warn(format!(
                "`{}` has {} % of the rows, not {} %: there are few to deal",
                SIDES[side],
                percent(share),
                percent(shares[side])
            ));
        }
    }
}
