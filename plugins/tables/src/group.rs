//! `table.group`: a row of statistics for each group of rows.

use pozzolan_sdk::Grouping;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::aggregate::{Aggregate, Statistic};
use crate::grouping;
use crate::{cells, lineage, listed};

/// Sums up the rows that agree on some columns, with a row for each group.
///
/// The statistics are `count`, `sum`, `mean`, `std` (of a sample), `cov` (the coefficient of variation, `std` over
/// the size of `mean`), `min`, `max`, `median`, `first` and `last`. Each takes a column or a formula, and passes
/// over empty cells. `count()` counts the rows, `count(x)` those with a value, and `count(x < 20)` those for
/// which a condition holds. A unit after the new name converts the result, as in `scatter [%]: cov(strength)`.
///
/// Groups come in the order of their first rows. Rows with an empty key form a group of their own.
///
/// The table is read part by part, so it may be larger than memory. Only `median` holds all its numbers, at 8 to
/// 16 bytes each.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// The columns that the rows of a group agree on. With none, the whole table is one group.
    #[serde(default)]
    by: OneOrMany<ColumnName>,
    /// Each new column's name and its statistic, such as `strength: mean(strength)`. The default is `count`, and
    /// the mean of every other column of numbers.
    columns: Option<IndexMap<String, FormulaText>>,
}

struct Resolved {
    by: Vec<String>,
    aggregates: Vec<Aggregate>,
    layout: Layout,
}

impl Operator for Group {
    const NAME: &str = "table.group";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[Port::table("data", "A row for each group.")];
    const EXAMPLE: &str = "\
uses: table.group
in: { data: tests }
with:
  by: age
  columns:
    n: count()
    strength: mean(strength)
    scatter [%]: cov(strength)
    water_cement: median(water / cement)";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.resolve(plan)?.layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Resolved { by, aggregates, layout } = listed::resolved(task, |plan| self.resolve(plan))?;
        let (parts, host): (Parts, _) = (task.input("data")?, task.host);
        // A first part without rows gives every result its type, even where no other follows.
        let nothing = Table::concat(parts.schema(), &[])?;
        let mut keys = vec![nothing.select(&by)?];
        let (mut grouping, mut groups) = (Grouping::default(), 0);
        let mut tallies: Vec<_> = aggregates.iter().map(Aggregate::start).collect();
        for part in std::iter::once(Ok(nothing)).chain(parts) {
            let part = part?;
            let found = grouping.add(&part, &by)?;
            groups = grouping.count().max(usize::from(by.is_empty()));
            if !found.firsts.is_empty() {
                keys.push(part.select(&by)?.take(&found.firsts)?);
            }
            tallies.iter_mut().try_for_each(|tally| tally.add(&part, &found.of_row, groups))?;
            host.proceed()?;
        }
        let keys = Table::concat(keys[0].batch().schema_ref(), &keys)?;
        grouping::warn_of_near_labels(&keys, host)?;
        let mut arrays = keys.batch().columns().to_vec();
        for (aggregate, tally) in aggregates.iter().zip(tallies) {
            let name = &aggregate.column.name;
            for conversion in aggregate.conversions() {
                host.note(format!("the formula for `{name}` converts {conversion}"));
            }
            if tally.passed_over > 0 && aggregate.statistic != Statistic::Count {
                host.note(format!(
                    "`{name}` passes over {} with no value",
                    names::count(tally.passed_over, "row")
                ));
            }
            arrays.push(tally.finish()?);
        }
        Ok(vec![cells::assemble(&layout, groups, arrays)?.into()])
    }
}

impl Group {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let Some(source) = plan.layout("data") else {
            for (heading, text) in self.columns.iter().flatten() {
                plan.check(at!("columns", heading), Aggregate::check(text));
            }
            return None;
        };
        let by = listed::columns(&self.by, at!("by"), plan, |name| listed::comparable(&source, name));
        let mut columns = by.clone().unwrap_or_default();
        let mut aggregates = Vec::new();
        for (heading, text) in self.columns.iter().flatten() {
            let place = at!("columns", heading);
            match plan.check(place.clone(), Aggregate::bind(heading, text, &source)) {
                Some(Aggregate { column, .. }) if columns.iter().any(|other| other.name == column.name) => {
                    plan.problem(
                        place.key(),
                        Error::new(format!("there is a column `{}` already", column.name)),
                    );
                }
                Some(aggregate) => {
                    columns.push(aggregate.column.clone());
                    aggregates.push(aggregate);
                }
                None => {}
            }
        }
        let by = by?;
        match &self.columns {
            Some(named) if named.len() != aggregates.len() => return None,
            Some(_) => {}
            None => {
                aggregates.push(Aggregate::count(&source.free_name("count")));
                let is_number = |column: &&Column| {
                    column.kind == ColumnKind::Number
                        || (column.kind == ColumnKind::Empty && column.unit.is_some())
                };
                let others = source.columns.iter().filter(is_number).filter(|column| !by.contains(column));
                aggregates
                    .extend(others.flat_map(|column| Aggregate::of(Statistic::Mean, column, &column.name)));
                columns.extend(aggregates.iter().map(|aggregate| aggregate.column.clone()));
            }
        }
        let layout = annotate(Layout::new(columns), &source, &by, &aggregates);
        Some(Resolved { by: listed::names(&by), aggregates, layout })
    }
}

/// Lets a dataset further on see that the scatter of its target, say, is computed from that target.
fn annotate(layout: Layout, source: &Layout, by: &[Column], aggregates: &[Aggregate]) -> Layout {
    let statistics = || aggregates.iter().filter(|aggregate| aggregate.statistic != Statistic::Count);
    let mut renames = lineage::unchanged(by);
    // The first typical value of a column stands for that column.
    for aggregate in statistics().filter(|own| !matches!(own.statistic, Statistic::Std | Statistic::Cov)) {
        if let [only] = aggregate.sources() {
            renames.entry(only.clone()).or_insert_with(|| aggregate.column.name.clone());
        }
    }
    statistics().fold(lineage::inherit(layout, source, &renames), |layout, aggregate| {
        let sources = aggregate.sources().iter().filter_map(|name| renames.get(name).cloned());
        lineage::computed(layout, &aggregate.column.name, sources.collect())
    })
}
