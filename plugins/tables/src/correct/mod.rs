//! `table.correct`: a table of corrections laid over a table, whose files stay as they are.

use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::lineage::{self, Roles};
use crate::matching::{Index, Matching, On, Side};
use crate::{cells, grouping, listed};

/// Past this many, changes are only listed in the second output.
const MOST_NOTED: usize = 20;

/// Overrides cells with the values in a table of corrections, so that raw files need never be edited.
///
/// Each row of `corrections` finds the rows of `data` with its key, matched as in `table.join`, and replaces the
/// cells for which it has a value. Units are converted, and an empty cell changes nothing. Every change is noted
/// with its old and new value, and listed in the output `changes`.
///
/// A correction that matches no row is a warning, and a value for a column that `data` lacks is an error. Where
/// two corrections give one cell different values, the later one holds, with a warning. The table of corrections
/// may have no rows. Correct a column before others are computed from it: they are not computed again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Correct {
    /// The key columns, or a map from their names in `data` to those in `corrections`.
    on: On,
    /// The columns of `corrections` that are only reported, such as who made each and why. The default is those
    /// named `reason`, `note`, `notes` or `comment`.
    remarks: Option<OneOrMany<ColumnName>>,
}

struct Resolved {
    keys: [Vec<Column>; 2],
    remarks: Vec<Column>,
    /// The position of each column that may change, and the column of its corrections.
    targets: Vec<(usize, Column)>,
    /// Columns that `data` lacks, and which hold no value so far.
    idle: Vec<String>,
    layout: Layout,
}

struct Change {
    row: usize,
    /// The row of `corrections`.
    correction: usize,
    column: Column,
    old: Option<String>,
    new: Option<String>,
}

impl Operator for Correct {
    const NAME: &str = "table.correct";
    const INPUTS: &[Port] = &[
        Port::table("data", "The table as it was recorded."),
        Port::table("corrections", "The key columns, and a column for each one to be corrected."),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("data", "The corrected table."),
        Port::table("changes", "A row for each changed cell, with its old and new value and the reason."),
    ];
    const EXAMPLE: &str = "\
uses: table.correct
in: { data: materials, corrections: materials }    # a table of new prices, in practice
with: { on: material }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let corrected = self.resolve(plan).map_or(Shape::Unknown, |resolved| resolved.layout.into());
        Some(vec![corrected, tabulate(&[], Vec::new(), &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Resolved { keys, remarks, targets, idle, layout } =
            listed::resolved(task, |plan| self.resolve(plan))?;
        let (data, corrections, host): (Table, Table, _) =
            (task.input("data")?, task.input("corrections")?, task.host);
        if !idle.is_empty() {
            host.warn(format!("`data` has no column {}, which `corrections` names", names::list(idle)));
        }
        lineage::report(&data.layout(), &layout, host);
        let sides = (Side { table: &corrections, keys: &keys[1] }, Side { table: &data, keys: &keys[0] });
        let matching = Matching::new(sides.0, sides.1, host)?;
        let of_data = Index::new(&matching.sought, matching.keys);
        let warn_of = |rows: &[usize], what: &str| {
            let shown = &rows[..rows.len().min(listed::EXAMPLES)];
            let labels = grouping::labels(&corrections, &listed::names(&keys[1]), shown)?;
            let examples = shown.iter().zip(labels).map(|(row, label)| format!("{label} (row {})", row + 1));
            if !rows.is_empty() {
                let count = names::count(rows.len(), "correction");
                host.warn(format!("{what} {count}: {}", listed::examples(examples, rows.len())));
            }
            Ok::<_, Error>(())
        };
        let is_astray = |row: &usize| of_data.rows(matching.seeking[*row]).is_empty();
        warn_of(&(0..corrections.rows()).filter(is_astray).collect::<Vec<_>>(), "no row of `data` matches")?;

        let (mut arrays, mut changes) = (data.batch().columns().to_vec(), Vec::new());
        for (position, given) in &targets {
            let column = &layout.columns[*position];
            let conversion = cells::announce(given, column, " in `corrections`", host)?;
            let ways = [arrays[*position].data_type(), corrections.array(&given.name)?.data_type()];
            let way = cells::storage(column.kind, ways, conversion.is_some());
            let old = cells::store(&data, &column.name, None, &way)?;
            let new = cells::store(&corrections, &given.name, conversion, &way)?;
            let texts = Table::new(corrections.rows()).with("new", new.clone()).texts_at(0)?;
            let (mut of_key, mut overruled) = (vec![None::<usize>; matching.keys], Vec::new());
            for (row, key) in matching.seeking.iter().enumerate() {
                if let (Some(key), Some(text)) = (key, &texts[row])
                    && !text.trim().is_empty()
                {
                    overruled
                        .extend(of_key[*key].replace(row).filter(|&earlier| texts[earlier] != texts[row]));
                }
            }
            warn_of(&overruled, &format!("a later value for `{}` overrules", column.name))?;
            let correction = |row: usize| of_key[matching.sought[row]?];
            let touched: Vec<(usize, usize)> =
                (0..data.rows()).filter_map(|row| Some((row, correction(row)?))).collect();
            let before = cells::gather(&old, touched.iter().map(|(row, _)| Some(*row)))?;
            let before = Table::new(touched.len()).with("old", before).texts_at(0)?;
            for ((row, correction), old) in touched.into_iter().zip(before) {
                if old != texts[correction] {
                    changes.push(Change {
                        row,
                        correction,
                        column: column.clone(),
                        old,
                        new: texts[correction].clone(),
                    });
                }
            }
            let picks =
                (0..data.rows()).map(|row| Some(correction(row).map_or(row, |own| data.rows() + own)));
            arrays[*position] = cells::gather(&cells::chain(&[old, new])?, picks)?;
        }
        changes.sort_by_key(|change| change.row);
        let rows: Vec<usize> = changes.iter().map(|change| change.row).collect();
        let labels = grouping::labels(&data, &listed::names(&keys[0]), &rows)?;
        let reasons = reasons(&corrections, &remarks)?;
        report(&changes, &labels, &reasons, &layout, host);
        Ok(vec![
            cells::assemble(&layout, data.rows(), arrays)?.into(),
            tabulate(&changes, labels, &reasons).into(),
        ])
    }
}

impl Correct {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let named = |port: &str| {
            plan.layout(port)
                .map(|layout| Layout { label: layout.label.clone().or(Some(port.into())), ..layout })
        };
        let (data, corrections) = (named("data"), named("corrections"));
        let keys = self.on.resolve([data.as_ref(), corrections.as_ref()], plan);
        let corrections = corrections?;
        let remarks = match &self.remarks {
            Some(names) => {
                listed::columns(names, at!("remarks"), plan, |name| corrections.column(name).cloned())?
            }
            None => {
                let is_remark = |column: &&Column| {
                    ["reason", "note", "notes", "comment"].contains(&&*names::fold(&column.name))
                };
                corrections.columns.iter().filter(is_remark).cloned().collect()
            }
        };
        let (keys, data) = (keys?, data?);
        let (mut layout, mut targets, mut idle) = (data.clone(), Vec::new(), Vec::new());
        for given in corrections.columns.iter().filter(|own| !keys[1].contains(own) && !remarks.contains(own))
        {
            if given.kind == ColumnKind::Empty {
                idle.extend(data.get(&given.name).is_none().then(|| given.name.clone()));
                continue;
            }
            let Some(column) = plan.check(Place::port("corrections"), corrected(&data, given)) else {
                continue;
            };
            let position = data.names().position(|name| name == column.name)?;
            if targets.iter().any(|(taken, _)| *taken == position) {
                let error =
                    Error::new(format!("{} has two columns for `{}`", corrections.called(), column.name));
                plan.problem(Place::port("corrections"), error);
            }
            if Roles::of(&data).is_some_and(|roles| roles.columns().any(|name| *name == column.name)) {
                layout.metadata.remove(Layout::DATASET);
            }
            layout.columns[position] = column;
            targets.push((position, given.clone()));
        }
        Some(Resolved { keys, remarks, targets, idle, layout })
    }
}

/// The column of `data` that `given` corrects, as it will be afterwards.
fn corrected(data: &Layout, given: &Column) -> Result<Column> {
    let column =
        data.column(&given.name).map_err(|error| match names::closest(&given.name, data.names()) {
            Some(_) => error,
            None => error.help("if it is no correction, list it under `remarks`"),
        })?;
    let column = match column.kind {
        ColumnKind::Empty => {
            Column { unit: column.unit.clone().or(given.unit.clone()), ..given.renamed(&column.name) }
        }
        // A label such as `12` is read as a number where it stands alone.
        ColumnKind::Text => return Ok(column.clone()),
        kind if kind == given.kind => column.clone(),
        kind => bail!(
            "`{}` holds {}, but its corrections hold {}",
            column.name,
            kind.contents(),
            given.kind.contents()
        ),
    };
    cells::conversion(given, &column)?;
    Ok(column)
}

/// The remarks of each correction, in one text.
fn reasons(corrections: &Table, remarks: &[Column]) -> Result<Vec<Option<String>>> {
    let columns = remarks.iter().map(|column| corrections.texts(&column.name)).collect::<Result<Vec<_>>>()?;
    let reason = |row: usize| {
        let given: Vec<&str> = columns.iter().filter_map(|texts| texts[row].as_deref()).collect();
        (!given.is_empty()).then(|| given.join("; "))
    };
    Ok((0..corrections.rows()).map(reason).collect())
}

fn report(changes: &[Change], labels: &[String], reasons: &[Option<String>], layout: &Layout, host: Host) {
    for (Change { column, old, new, correction, .. }, label) in changes.iter().zip(labels).take(MOST_NOTED) {
        let [old, new] = [old, new].map(|text| text.as_deref().unwrap_or("(empty)"));
        let unit = column.shown_unit().map_or(String::new(), |unit| format!(" {unit}"));
        let reason = reasons[*correction].as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
        host.note(format!("{label}: `{}` was corrected from {old} to {new}{unit}{reason}", column.name));
    }
    if changes.len() > MOST_NOTED {
        host.note(format!("the output `changes` lists all {}", names::count(changes.len(), "change")));
    }
    let derived: Derived = layout.annotation(Derived::KEY).unwrap_or_default();
    let changed: std::collections::BTreeSet<&str> =
        changes.iter().map(|own| own.column.name.as_str()).collect();
    for source in changed {
        let stale: Vec<&str> = layout.names().filter(|name| derived.depends(name, source)).collect();
        if !stale.is_empty() {
            host.warn(format!(
                "`{source}` was corrected, but not what was computed from it: {}",
                names::list(stale)
            ));
        }
    }
}

fn tabulate(changes: &[Change], labels: Vec<String>, reasons: &[Option<String>]) -> Table {
    let each = |text: &dyn Fn(&Change) -> Option<String>| changes.iter().map(text).collect::<Vec<_>>();
    Table::new(changes.len())
        .with("row", cells::row_numbers(changes.iter().map(|change| change.row)))
        .with("key", labels)
        .with("column", each(&|change| Some(change.column.name.clone())))
        .with("old", each(&|change| change.old.clone()))
        .with("new", each(&|change| change.new.clone()))
        .with("unit", each(&|change| change.column.shown_unit().map(Unit::to_string)))
        .with("reason", each(&|change| reasons[change.correction].clone()))
}
