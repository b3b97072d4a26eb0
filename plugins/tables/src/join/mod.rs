//! `table.join`: the columns of a second table, beside the rows that have the same key.

use std::collections::HashSet;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::lineage::{self, Renames};
use crate::matching::{self, Index, Matching, On, Side};
use crate::{cells, grouping, listed};

/// The most rows that repeated keys may multiply a table to.
const MOST_ROWS: usize = 10_000_000;

/// Adds the columns of another table to the rows that have the same key.
///
/// What other tools call the left table is the port `data`, and the right one is `other`. The rows keep the order
/// of `data`. Keys that find no partner, on either side, and keys that `other` repeats are reported, and listed in
/// the output `problems`.
///
/// Keys in different units are converted. The number `7` matches the text `007`. Text that differs only in case
/// or surrounding spaces matches where `other` has just one such spelling. An empty key matches nothing.
///
/// Both tables are held in memory. With `many`, the result may grow to 10 million rows and 100 million cells.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The key columns, or a map such as `{ mix: mix_id }` from their names in `data` to those in `other`. The
    /// default is every column that both tables have.
    on: Option<On>,
    /// Which rows to keep.
    #[serde(default)]
    how: How,
    /// Allows a row of `data` to match several of `other`, and repeats it for each.
    #[serde(default)]
    many: bool,
    /// Follows the name of a column of `other` where `data` has that name too.
    #[serde(default = "other")]
    suffix: String,
}

fn other() -> String {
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

struct Resolved {
    keys: [Vec<Column>; 2],
    /// The columns that `other` adds, under its own names. They end the layout.
    added: Vec<Column>,
    layout: Layout,
}

/// The rows of one table that have a key which is worth reporting.
struct Finding {
    port: &'static str,
    problem: &'static str,
    key: String,
    rows: usize,
    first: usize,
}

impl Operator for Join {
    const NAME: &str = "table.join";
    const INPUTS: &[Port] = &[
        Port::table("data", "The left table, whose rows are kept."),
        Port::table("other", "The right table, in which each key is looked up."),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("data", "The columns of both tables."),
        Port::table("problems", "A row for each key that is unmatched, empty or repeated."),
    ];
    const EXAMPLE: &str = "\
uses: table.join
in: { data: scores.predictions, other: scores }
with: { on: learner }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let joined = self.resolve(plan).map_or(Shape::Unknown, |resolved| resolved.layout.into());
        Some(vec![joined, tabulate(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (resolved, host) = (listed::resolved(task, |plan| self.resolve(plan))?, task.host);
        let (data, other): (Table, Table) = (task.input("data")?, task.input("other")?);
        let left = Side { table: &data, keys: &resolved.keys[0] };
        let right = Side { table: &other, keys: &resolved.keys[1] };
        self.explain(&resolved, host);
        lineage::report(&data.layout(), &resolved.layout, host);

        let Matching { seeking, sought, keys } = Matching::new(left, right, host)?;
        let (of_left, of_right) = (Index::new(&seeking, keys), Index::new(&sought, keys));
        let repeated = |key| of_right.rows(key).len() > 1;
        if !self.many {
            let multiplying = find(right, &sought, &of_right, "other", "repeated", |key| {
                repeated(key) && !of_left.rows(key).is_empty()
            })?;
            if !multiplying.is_empty() {
                let (keys, examples) = (names::count(multiplying.len(), "key"), examples(&multiplying));
                let error =
                    Error::new(format!("`other` repeats {keys}, which would multiply rows: {examples}"));
                let help = "add a column to `on`, reduce `other` with `table.group`, or set `many: true`";
                return Err(error.help(help).at(Place::port("other")));
            }
        }
        let findings = [
            find(left, &seeking, &of_left, "data", "unmatched", |key| of_right.rows(key).is_empty())?,
            find(right, &sought, &of_right, "other", "unmatched", |key| of_left.rows(key).is_empty())?,
            find(right, &sought, &of_right, "other", "repeated", repeated)?,
            find(left, &seeking, &of_left, "data", "repeated", |key| {
                repeated(key) && of_left.rows(key).len() > 1
            })?,
        ];
        findings.iter().for_each(|findings| self.warn(findings, host));

        let size = seeking.iter().map(|key| of_right.rows(*key).len()).fold(0, usize::saturating_add);
        let most = MOST_ROWS.min(cells::MOST_CELLS / resolved.layout.columns.len().max(1));
        if size > most.max(data.rows() + other.rows()) {
            let error = Error::new(format!("the join would have {size} rows, and the limit is {most}"));
            return Err(error.help("add a column to `on`, so that fewer rows share a key"));
        }
        let mut pairs = Vec::with_capacity(size);
        for (row, key) in seeking.iter().enumerate() {
            match of_right.rows(*key) {
                [] if self.how != How::Inner => pairs.push((Some(row), None)),
                partners => pairs.extend(partners.iter().map(|&partner| (Some(row), Some(partner)))),
            }
        }
        if self.how == How::Outer {
            let alone = (0..other.rows()).filter(|&row| of_left.rows(sought[row]).is_empty());
            pairs.extend(alone.map(|row| (None, Some(row))));
        }
        let findings: Vec<Finding> = findings.into_iter().flatten().collect();
        Ok(vec![self.fill(&resolved, &data, &other, &pairs)?.into(), tabulate(&findings).into()])
    }
}

impl Join {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let (data, other) = (plan.layout("data"), plan.layout("other"));
        // While a task runs, only the ports have names.
        let named = |layout: Layout, port: &str| Layout {
            label: layout.label.clone().or(Some(port.into())),
            ..layout
        };
        let (data, other) = (data.map(|data| named(data, "data")), other.map(|other| named(other, "other")));
        let keys = match &self.on {
            Some(on) => on.resolve([data.as_ref(), other.as_ref()], plan)?,
            None => plan.check(at!(), shared(data.as_ref()?, other.as_ref()?))?,
        };
        let (data, other) = (data?, other?);
        let mut columns = data.columns.clone();
        let mut renames = Renames::new();
        for (own, partner) in keys[0].iter().zip(&keys[1]) {
            renames.insert(partner.name.clone(), own.name.clone());
            if self.how == How::Outer {
                *columns.iter_mut().find(|column| *column == own)? = merged(own, partner);
            }
        }
        let added: Vec<Column> = other.columns.iter().filter(|own| !keys[1].contains(own)).cloned().collect();
        let in_data: HashSet<String> = data.names().map(names::fold).collect();
        let mut taken: HashSet<String> = data.names().chain(other.names()).map(String::from).collect();
        for column in &added {
            let mut name = column.name.clone();
            if in_data.contains(&names::fold(&name)) {
                name += &self.suffix;
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
            }
            renames.insert(column.name.clone(), name.clone());
            columns.push(column.renamed(name));
        }
        let mut layout = lineage::same_rows(columns, &data, &lineage::unchanged(&data.columns));
        if self.how == How::Outer {
            // The rows that come from `other` alone belong to no group.
            layout.metadata.remove(Layout::DATASET);
        }
        Some(Resolved { keys, added, layout: lineage::inherit(layout, &other, &renames) })
    }

    fn explain(&self, Resolved { keys, added, layout }: &Resolved, host: Host) {
        if self.on.is_none() {
            host.note(format!("joined on the shared columns: {}", names::list(listed::names(&keys[0]))));
        }
        for (old, new) in added.iter().zip(&layout.columns[layout.columns.len() - added.len()..]) {
            if old.name != new.name {
                host.note(format!(
                    "both tables have `{}`, so that of `other` is called `{}`",
                    old.name, new.name
                ));
            }
        }
    }

    fn warn(&self, findings: &[Finding], host: Host) {
        let Some(Finding { port, problem, .. }) = findings.first() else { return };
        let rows = names::count(findings.iter().map(|finding| finding.rows).sum(), "row");
        let what = match (*problem, *port, self.how) {
            ("repeated", ..) => format!("`{port}` repeats {}", names::count(findings.len(), "key")),
            (_, _, How::Outer) | (_, "data", How::Left) => {
                format!("no match for {rows} of `{port}`, kept with empty cells")
            }
            _ => format!("no match for {rows} of `{port}`, left out"),
        };
        host.warn(format!("{what}: {}", examples(findings)));
    }

    /// The joined table, given the row of each input that each of its rows comes from.
    fn fill(
        &self,
        Resolved { keys, added, layout }: &Resolved,
        data: &Table,
        other: &Table,
        pairs: &[(Option<usize>, Option<usize>)],
    ) -> Result<Table> {
        let mut arrays: Vec<ArrayRef> = Vec::new();
        for ((column, array), wanted) in data.columns().zip(&layout.columns) {
            let partner = keys[0].iter().position(|key| *key == column).map(|i| &keys[1][i]);
            arrays.push(match partner.filter(|_| self.how == How::Outer) {
                Some(partner) => {
                    let conversion = cells::conversion(partner, wanted)?;
                    let ways = [array.data_type(), other.array(&partner.name)?.data_type()];
                    let way = cells::storage(wanted.kind, ways, conversion.is_some());
                    let both = cells::chain(&[
                        cells::store(data, &column.name, None, &way)?,
                        cells::store(other, &partner.name, conversion, &way)?,
                    ])?;
                    cells::gather(&both, pairs.iter().map(|&(a, b)| a.or(b.map(|b| data.rows() + b))))?
                }
                None => cells::gather(array, pairs.iter().map(|pair| pair.0))?,
            });
        }
        for column in added {
            arrays.push(cells::gather(other.array(&column.name)?, pairs.iter().map(|pair| pair.1))?);
        }
        cells::assemble(layout, pairs.len(), arrays)
    }
}

/// The columns that both tables have.
fn shared(data: &Layout, other: &Layout) -> Result<[Vec<Column>; 2]> {
    let partner = |own: &Column| {
        let partner = other.get(&own.name).filter(|partner| data.get(&partner.name) == Some(own))?;
        Some((listed::comparable(data, &own.name).ok()?, listed::comparable(other, &partner.name).ok()?))
    };
    let (own, partners): (Vec<_>, Vec<_>) = data.columns.iter().filter_map(partner).unzip();
    if own.is_empty() {
        let error = Error::new(format!("{} and {} share no column", data.called(), other.called()));
        return Err(error.help("pair their keys, as in `on: { mix: mix_id }`"));
    }
    Error::all(
        own.iter().zip(&partners).filter_map(|(a, b)| matching::can_meet([a, b], [data, other]).err()),
    )?;
    Ok([own, partners])
}

/// The column that holds the keys of both tables.
fn merged(own: &Column, partner: &Column) -> Column {
    let kind = match (own.kind, partner.kind) {
        (kind, ColumnKind::Empty) | (ColumnKind::Empty, kind) => kind,
        (a, b) if a == b => a,
        (a, b) if a.is_numeric() && b.is_numeric() => ColumnKind::Number,
        _ => ColumnKind::Text,
    };
    let unit = own.unit.clone().or(partner.unit.clone()).filter(|_| kind.is_numeric());
    Column { kind, unit, ..own.clone() }
}

/// Each key of one table that `applies` to, in the order of the rows. Rows without a key count as one key.
fn find(
    side: Side,
    of_row: &[Option<usize>],
    index: &Index,
    port: &'static str,
    problem: &'static str,
    applies: impl Fn(Option<usize>) -> bool,
) -> Result<Vec<Finding>> {
    let keyless = of_row.iter().position(Option::is_none);
    let is_first = |row: usize| index.rows(of_row[row]).first().copied().or(keyless) == Some(row);
    let firsts: Vec<usize> = (0..of_row.len()).filter(|&row| is_first(row) && applies(of_row[row])).collect();
    let labels = grouping::labels(side.table, &listed::names(side.keys), &firsts)?;
    let finding = |(first, key): (usize, String)| match of_row[first] {
        None => Finding {
            port,
            problem: "empty",
            key,
            rows: of_row.iter().filter(|key| key.is_none()).count(),
            first,
        },
        number => Finding { port, problem, key, rows: index.rows(number).len(), first },
    };
    Ok(firsts.into_iter().zip(labels).map(finding).collect())
}

fn examples(findings: &[Finding]) -> String {
    let example = |finding: &Finding| match finding.rows {
        1 => format!("{} (row {})", finding.key, finding.first + 1),
        rows => format!("{} ({rows} rows, from row {})", finding.key, finding.first + 1),
    };
    listed::examples(findings.iter().map(example), findings.len())
}

fn tabulate(findings: &[Finding]) -> Table {
    Table::new(findings.len())
        .with("table", findings.iter().map(|finding| finding.port).collect::<Vec<_>>())
        .with("problem", findings.iter().map(|finding| finding.problem).collect::<Vec<_>>())
        .with("key", findings.iter().map(|finding| finding.key.as_str()).collect::<Vec<_>>())
        .with("rows", findings.iter().map(|finding| finding.rows as i64).collect::<Vec<_>>())
        .with("first_row", cells::row_numbers(findings.iter().map(|finding| finding.first)))
}
