//! `table.split`: rows for training, testing and validation.

use pozzolan_mixes::strata;
use pozzolan_sdk::Groups;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;

use crate::lineage::Roles;
use crate::listed;

const SIDES: [&str; 3] = ["train", "test", "validation"];
/// A side whose share of the rows misses the one asked for by more than this is worth a warning.
const TOLERATED_MISS: f64 = 0.05;

/// Splits the rows at random into a table to train on, one to test on and, if asked, one to validate on.
///
/// The rows of a group stay together. A dataset's own groups are used by default, and its parts are datasets too.
/// Without groups, replicates and other ages of one mix land on both sides, and flatter every score.
///
/// With `stratify`, each side gets its share of every label, or of every quantile bin of a column of numbers. A
/// group counts by its mean, or by its most frequent label. The pipeline's `seed` decides the split, and the rows
/// keep their order.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// The share of the rows to test on.
    #[serde(default = "fifth")]
    #[schemars(extend("unit" = "1"))]
    test: f64,
    /// The share of the rows to validate on.
    #[serde(default)]
    #[schemars(extend("unit" = "1"))]
    validation: f64,
    /// The column that should be spread alike on all sides, usually the target.
    stratify: Option<ColumnName>,
    /// How many bins of equal count a column of numbers is stratified by.
    #[serde(default = "ten")]
    bins: usize,
    /// Rows that agree on these columns stay together. `[]` splits a dataset row by row.
    group_by: Option<OneOrMany<ColumnName>>,
}

fn fifth() -> f64 {
    0.2
}

fn ten() -> usize {
    10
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let share = || Error::new("this must be a share between 0 and 1").help("write 0.3 for 30 %");
        match (self.test > 0.0 && self.test < 1.0, (0.0..1.0).contains(&self.validation)) {
            (true, true) if self.test + self.validation > 1.0 - 1e-9 => {
                plan.problem(
                    at!("validation"),
                    Error::new("`test` and `validation` leave no rows to train on"),
                );
            }
            (test, validation) => {
                let wrong =
                    [("test", test), ("validation", validation)].into_iter().filter(|(_, fine)| !fine);
                wrong.for_each(|(setting, _)| plan.problem(at!(setting), share()));
            }
        }
        if !(2..=1000).contains(&self.bins) {
            plan.problem(at!("bins"), Error::new("there must be 2 to 1000 bins"));
        }
        let layout = plan.layout("data")?;
        if let Some(name) = &self.stratify {
            plan.check(at!("stratify"), listed::comparable(&layout, name));
        }
        if let Some(by) = &self.group_by {
            listed::columns(by, at!("group_by"), plan, |name| listed::comparable(&layout, name));
        }
        Some(vec![layout.into(); SIDES.len()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let (by, manner) = match (&self.group_by, Roles::of(&data.layout())) {
            (Some(by), _) if !by.is_empty() => {
                (by.iter().map(ToString::to_string).collect(), format!("by {}", names::list(by.iter())))
            }
            (None, Some(roles)) => {
                (vec![roles.group], format!("by the dataset's groups ({})", roles.grouping))
            }
            _ => (Vec::new(), "row by row".into()),
        };
        let groups = match by.is_empty() {
            true => Groups { of_row: (0..data.rows()).collect(), firsts: (0..data.rows()).collect() },
            false => data.groups(&by)?,
        };
        let (count, sides) = (groups.firsts.len(), if self.validation > 0.0 { 3 } else { 2 });
        if count < sides {
            let what = names::count(count, if by.is_empty() { "row" } else { "group" });
            bail!("{what} cannot be split {sides} ways");
        }
        let mut sizes = vec![0; count];
        groups.of_row.iter().for_each(|&group| sizes[group] += 1);
        let mut random = random::seeded(task.seed);
        let strata = match &self.stratify {
            Some(name) => strata::by_column(&data, name, &groups, self.bins, &mut random)?,
            None => vec![(0..count).collect()],
        };
        let shares = [1.0 - self.test - self.validation, self.test, self.validation];
        let of_group = strata::deal(strata, &sizes, &shares[..sides], &mut random);
        let rows = [0, 1, 2].map(|side| {
            (0..data.rows()).filter(|&row| of_group[groups.of_row[row]] == side).collect::<Vec<_>>()
        });
        let counts: Vec<String> =
            (0..sides).map(|side| format!("{} {}", rows[side].len(), SIDES[side])).collect();
        host.note(format!("split {manner}: {}", counts.join(", ")));
        for side in 1..sides {
            let (got, asked) = (rows[side].len() as f64 / data.rows() as f64, shares[side]);
            if (got - asked).abs() > TOLERATED_MISS {
                let [got, asked] = [got, asked].map(|share| (100.0 * share).round());
                host.warn(format!(
                    "`{}` has {got} % of the rows, not {asked} %: there are few to deal",
                    SIDES[side]
                ));
            }
        }
        rows.iter().map(|rows| Ok(data.take(rows)?.into())).collect()
    }
}
