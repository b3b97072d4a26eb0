//! `table.describe`: summary statistics of each column of numbers.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::moments::Moments;

/// The most numbers that are held for the quartiles, over all columns.
const MOST_HELD: usize = 8_000_000;

/// Summarises each column of numbers, in a row of its own.
///
/// `std` is that of a sample. `skewness` and `kurtosis` (the excess) are adjusted for the sample's size, as in
/// Excel and pandas. The table is read part by part, so it may be larger than memory. Past eight million numbers,
/// the quartiles alone come from a random sample, and a note says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Describe {
    /// The columns to summarise. The default is all that hold numbers.
    columns: Option<OneOrMany<ColumnName>>,
}

#[derive(Clone, Default)]
struct Summary {
    moments: Moments,
    /// A uniform sample of the numbers, or all of them.
    held: Vec<f64>,
}

impl Summary {
    fn add(&mut self, x: f64, most: usize, random: &mut Random) {
        self.moments.add(x);
        if self.held.len() < most {
            self.held.push(x);
        } else if let Some(slot) =
            self.held.get_mut(random.random_range(0..self.moments.count as u64) as usize)
        {
            *slot = x;
        }
    }
}

impl Operator for Describe {
    const NAME: &str = "table.describe";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[Port::table("summary", "A row for each column.")];
    const EXAMPLE: &str = "uses: table.describe\nin: { data: tests }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some(layout) = plan.layout("data") {
            for (place, name) in self.columns.iter().flat_map(|columns| columns.placed(at!("columns"))) {
                plan.check(place, layout.number(name));
            }
        }
        Some(vec![tabulate(&[], &[], 0).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let parts: Parts = task.input("data")?;
        let layout = parts.layout();
        let columns: Vec<Column> = match &self.columns {
            Some(names) => names.iter().map(|name| layout.column(name).cloned()).collect::<Result<_>>()?,
            None => layout.columns.into_iter().filter(|column| column.kind == ColumnKind::Number).collect(),
        };
        let (most, mut random) = (MOST_HELD / columns.len().max(1), random::seeded(task.seed));
        let (mut summaries, mut rows) = (vec![Summary::default(); columns.len()], 0);
        for part in parts {
            let part = part?;
            rows += part.rows();
            for (column, summary) in columns.iter().zip(&mut summaries) {
                part.numbers(&column.name)?
                    .into_iter()
                    .filter(|x| x.is_finite())
                    .for_each(|x| summary.add(x, most, &mut random));
            }
            task.host.proceed()?;
        }
        if summaries.iter().any(|summary| summary.moments.count > most as f64) {
            task.host.note(format!("the quartiles are those of a random sample of {most} rows"));
        }
        summaries.iter_mut().for_each(|summary| summary.held.sort_unstable_by(f64::total_cmp));
        Ok(vec![tabulate(&columns, &summaries, rows).into()])
    }
}

fn tabulate(columns: &[Column], summaries: &[Summary], rows: usize) -> Table {
    let each = |statistic: &dyn Fn(&Summary) -> f64| summaries.iter().map(statistic).collect::<Vec<_>>();
    Table::new(columns.len())
        .with("column", columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>())
        .with(
            "unit",
            columns.iter().map(|column| column.shown_unit().map(Unit::to_string)).collect::<Vec<_>>(),
        )
        .with("count", each(&|s| s.moments.count))
        .with("missing", each(&|s| rows as f64 - s.moments.count))
        .with("mean", each(&|s| s.moments.mean()))
        .with("std", each(&|s| s.moments.std()))
        .with("min", each(&|s| s.moments.min))
        .with("q25", each(&|s| quantile(&s.held, 0.25)))
        .with("median", each(&|s| quantile(&s.held, 0.5)))
        .with("q75", each(&|s| quantile(&s.held, 0.75)))
        .with("max", each(&|s| s.moments.max))
        .with("skewness", each(&|s| s.moments.skewness()))
        .with("kurtosis", each(&|s| s.moments.kurtosis()))
}
