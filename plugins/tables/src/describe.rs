//! Implements `table.describe`, which gives summary statistics of each column of numbers.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::random::{self, Random, RngExt};

use crate::arrays::column_of;
use crate::moments::Moments;

/// The most numbers that are held for the quartiles, over all columns. They take 64 MB.
const MOST_SAMPLED_NUMBERS: usize = 8_000_000;
/// The column of the result that gives the unit of each row's statistics.
const UNIT: &str = "unit";

/// Summarises each column of numbers, in a row of its own.
///
/// `std` is that of a sample. `skewness` and `kurtosis` (the excess) are adjusted for the sample's size, as
/// in Excel and pandas. The table is read part by part, so it may be larger than memory. Past eight million
/// numbers, the quartiles alone come from a random sample, and a note says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Describe {
    /// The columns to summarise. The default is all that hold numbers.
    columns: Option<OneOrMany<ColumnName>>,
}

/// What has been seen of one column so far.
struct Summary {
    column: Column,
    moments: Moments,
    /// A uniform sample of the numbers, or all of them.
    sample: Vec<f64>,
}

impl Summary {
    fn new(column: Column) -> Self {
        Self { column, moments: Moments::default(), sample: Vec::new() }
    }

    /// This is reservoir sampling: once the sample is full, each number replaces a random one, with the
    /// chance that keeps all of them equally likely to be in it.
    fn add(&mut self, number: f64, sample_size: usize, random: &mut Random) {
        self.moments.add(number);
        if self.sample.len() < sample_size {
            self.sample.push(number);
            return;
        }
        let position = random.random_range(0..self.moments.count as u64) as usize;
        if position < self.sample.len() {
            self.sample[position] = number;
        }
    }
}

impl Operator for Describe {
    const NAME: &str = "table.describe";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[Port::table("summary", "A row for each column.")];
    const EXAMPLE: &str = "uses: table.describe\nin: { data: tests }";
    const EXAMPLE_RESULT: &str = "\
        column,unit,count,mean,std,min,median,max\n\
        cement,kg/m3,1030,281.2,104.5,102,272.9,540\n\
        slag,kg/m3,1030,73.9,86.3,0,22,359.4\n\
        … 9 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let (Some(layout), Some(names)) = (plan.layout("data"), &self.columns) {
            for (place, name) in names.placed(at!("columns")) {
                plan.check(place, layout.number(name));
            }
        }
        Some(vec![to_table(&[], 0).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let parts: Parts = task.input("data")?;
        let layout = parts.layout();
        let columns: Vec<Column> = match &self.columns {
            Some(names) => names.iter().map(|name| layout.column(name).cloned()).collect::<Result<_>>()?,
            None => layout.columns.into_iter().filter(|column| column.kind == ColumnKind::Number).collect(),
        };
        let sample_size = MOST_SAMPLED_NUMBERS / columns.len().max(1);
        let mut summaries: Vec<Summary> = columns.into_iter().map(Summary::new).collect();
        let mut random = random::seeded(task.seed);
        let mut rows = 0;
        for part in parts {
            let part = part?;
            rows += part.rows();
            for summary in &mut summaries {
                for number in
                    part.numbers(&summary.column.name)?.into_iter().filter(|number| number.is_finite())
                {
                    summary.add(number, sample_size, &mut random);
                }
            }
            task.host.proceed()?;
        }
        if summaries.iter().any(|summary| summary.moments.count > sample_size as f64) {
            task.host.note(format!("the quartiles are those of a random sample of {sample_size} rows"));
        }
        for summary in &mut summaries {
            summary.sample.sort_unstable_by(f64::total_cmp);
        }
        Ok(vec![to_table(&summaries, rows).into()])
    }
}

/// The result, from the summaries of a table of so many `rows`. Their samples must be sorted.
fn to_table(summaries: &[Summary], rows: usize) -> Table {
    let in_row_unit = |name: &str| Column::number(name, None).with_units_in(UNIT);
    let quantiles = |share: f64| column_of(summaries, |summary| quantile(&summary.sample, share));
    Table::new(summaries.len())
        .with("column", column_of(summaries, |summary| summary.column.name.as_str()))
        .with(UNIT, column_of(summaries, |summary| summary.column.shown_unit().map(Unit::to_string)))
        .with("count", column_of(summaries, |summary| summary.moments.count))
        .with("missing", column_of(summaries, |summary| rows as f64 - summary.moments.count))
        .with(in_row_unit("mean"), column_of(summaries, |summary| summary.moments.mean()))
        .with(in_row_unit("std"), column_of(summaries, |summary| summary.moments.std()))
        .with(in_row_unit("min"), column_of(summaries, |summary| summary.moments.min))
        .with(in_row_unit("q25"), quantiles(0.25))
        .with(in_row_unit("median"), quantiles(0.5))
        .with(in_row_unit("q75"), quantiles(0.75))
        .with(in_row_unit("max"), column_of(summaries, |summary| summary.moments.max))
        .with("skewness", column_of(summaries, |summary| summary.moments.skewness()))
        .with("kurtosis", column_of(summaries, |summary| summary.moments.kurtosis()))
}
