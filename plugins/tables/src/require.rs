//! `table.require`: a table checked against a contract, and passed on in that contract's terms.

use std::io::Read;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place, names};

use crate::contract::{BuiltIn, Contract, Term};
use crate::{cells, grouping, lineage, listed};

const LONGEST_CONTRACT: u64 = 1_000_000;

/// Checks a table against a contract, and passes it on with the contract's names and units.
///
/// A contract lists columns with their kind, unit and range, says which must be there and which must be filled,
/// and names the key that no two rows may share. Columns that it does not name pass through. `docs/contracts.md`
/// describes the built-in ones, and how to write your own.
///
/// Each kind of breach is reported with its column and its first rows. With `strict: false` these are warnings,
/// and the output `breaches` lists every one. A column that is lacking, or in a unit that does not convert, is
/// always an error.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Require {
    /// A built-in contract.
    contract: Option<BuiltIn>,
    /// A JSON file with a contract of your own. It is read when the node runs, and not by `check`.
    file: Option<FilePath>,
    /// Whether a breach in a row fails the node. If not, the row passes on, with text that is no number emptied.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    strict: bool,
}

/// A column of the table that the contract has a term for.
struct Matched<'a> {
    position: usize,
    term: &'a Term,
    wanted: Column,
}

struct Breach {
    row: usize,
    column: String,
    problem: String,
    value: Option<String>,
}

impl Operator for Require {
    const NAME: &str = "table.require";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[
        Port::table("data", "The table in the contract's names and units."),
        Port::table("breaches", "A row for each breach, where they are not errors."),
    ];
    const EXAMPLE: &str = "uses: table.require\nin: { data: tests }\nwith: { contract: mixes }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.contract.is_some() == self.file.is_some() {
            plan.problem(at!(), Error::new("give either a built-in `contract` or a `file` with your own"));
        }
        let mut conformed = || {
            let (contract, source) =
                (plan.check(at!("contract"), self.contract?.contract())?, plan.layout("data")?);
            let matched = plan.check(Place::port("data"), pair(&contract, &source))?;
            Some(conform(&source, &matched).into())
        };
        Some(vec![conformed().unwrap_or_default(), tabulate(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let contract = match (self.contract, &self.file) {
            (Some(built_in), _) => built_in.contract()?,
            (None, Some(file)) => load(file, host).map_err(|error| error.context(file).at(at!("file")))?,
            (None, None) => bail!("there is no contract"),
        };
        let source = data.layout();
        let matched = pair(&contract, &source).map_err(|error| error.at(Place::port("data")))?;
        let layout = conform(&source, &matched);
        lineage::report(&source, &layout, host);
        let (mut arrays, mut breaches) = (data.batch().columns().to_vec(), Vec::new());
        for own in &matched {
            arrays[own.position] = check(&data, &source.columns[own.position], own, &mut breaches, host)?;
            host.proceed()?;
        }
        let conformed = cells::assemble(&layout, data.rows(), arrays)?;
        let has = |name: &String| matched.iter().any(|own| own.term.name == *name);
        if !contract.key.is_empty() && contract.key.iter().all(has) {
            breaches.extend(repeats(&conformed, &contract.key)?);
        }
        let messages = summarise(&breaches);
        if self.strict {
            let error = |message| Error::new(message).help("`strict: false` lists every breach, and goes on");
            Error::all(messages.into_iter().map(error)).map_err(|error| error.at(Place::port("data")))?;
        } else {
            messages.into_iter().for_each(|message| host.warn(message));
        }
        breaches.sort_by_key(|breach| breach.row);
        Ok(vec![conformed.into(), tabulate(&breaches).into()])
    }
}

fn load(file: &FilePath, host: Host) -> Result<Contract> {
    let mut json = String::new();
    std::fs::File::open(host.file(file)?)?.take(LONGEST_CONTRACT + 1).read_to_string(&mut json)?;
    if json.len() as u64 > LONGEST_CONTRACT {
        bail!("a contract may have 1 MB at most");
    }
    Contract::parse(&json)
}

fn pair<'a>(contract: &'a Contract, source: &Layout) -> Result<Vec<Matched<'a>>> {
    let (mut matched, mut errors) = (Vec::new(), Vec::new());
    for term in &contract.columns {
        // Where a contract has both `X` and `x`, one column cannot answer for the two.
        let is_its_own = |&position: &usize| {
            let terms = contract.columns.iter().map(|term| term.name.as_str());
            names::position(&source.columns[position].name, terms)
                .is_some_and(|i| contract.columns[i].name == term.name)
        };
        match names::position(&term.name, source.names()).filter(is_its_own) {
            Some(position) => match term.wanted(&source.columns[position]) {
                Ok(wanted) => matched.push(Matched { position, term, wanted }),
                Err(error) => errors.push(error),
            },
            None if term.required => {
                let (table, name) = (source.called(), &term.name);
                let error =
                    Error::new(format!("{table} has no column `{name}`, which the contract requires"));
                errors.push(match names::closest(name, source.names()) {
                    Some(near) => error.help(format!("if it is `{near}`, rename that with `table.select`")),
                    None if term.description.is_empty() => error,
                    None => error.help(&term.description),
                });
            }
            None => {}
        }
    }
    Error::all(errors).map(|()| matched)
}

fn conform(source: &Layout, matched: &[Matched]) -> Layout {
    let mut columns = source.columns.clone();
    for Matched { position, wanted, .. } in matched {
        columns[*position] = wanted.clone();
    }
    let renames = source.names().map(String::from).zip(listed::names(&columns)).collect();
    lineage::same_rows(columns, source, &renames)
}

/// One column's values as the contract wants them. Its breaches are added to the list.
fn check(
    data: &Table,
    found: &Column,
    own: &Matched,
    breaches: &mut Vec<Breach>,
    host: Host,
) -> Result<ArrayRef> {
    let (Matched { term, wanted, .. }, name) = (own, &found.name);
    let mut breach = |row: usize, problem: String, value: Option<String>| {
        breaches.push(Breach { row, column: term.name.clone(), problem, value });
    };
    if term.complete {
        let filled = cells::filled(data.array(name)?);
        (0..data.rows()).filter(|&row| !filled[row]).for_each(|row| breach(row, "is empty".into(), None));
    }
    match wanted.kind {
        ColumnKind::Text => return cells::store(data, name, None, &DataType::Utf8),
        ColumnKind::Number => {}
        _ => return Ok(data.array(name)?.clone()),
    }
    let mut numbers = Vec::new();
    if found.kind == ColumnKind::Text {
        for (row, text) in data.texts(name)?.into_iter().enumerate() {
            let number =
                text.as_ref().and_then(|text| text.trim().parse().ok()).filter(|x: &f64| x.is_finite());
            if text.is_some() && number.is_none() {
                breach(row, "is not a number".into(), text);
            }
            numbers.push(number.unwrap_or(f64::NAN));
        }
    } else {
        numbers = data.numbers(name)?;
    }
    let as_numbers =
        if found.kind == ColumnKind::Text { Column::number(name, found.unit.clone()) } else { found.clone() };
    let conversion = cells::announce(&as_numbers, wanted, "", host)?;
    if let Some(conversion) = conversion {
        numbers = conversion.apply_all(numbers);
    }
    let unit = wanted.shown_unit().map_or(String::new(), |unit| format!(" {unit}"));
    for (row, &x) in numbers.iter().enumerate() {
        if let Some(excess) = term.excess(x) {
            breach(row, excess + &unit, Some(x.to_string()));
        }
    }
    let is_as_found = conversion.is_none() && found.kind == ColumnKind::Number;
    Ok(if is_as_found { data.array(name)?.clone() } else { numbers.into_array() })
}

fn repeats(table: &Table, key: &[String]) -> Result<Vec<Breach>> {
    let groups = table.groups(key)?;
    let first = |row: usize| groups.firsts[groups.of_row[row]];
    let rows: Vec<usize> = (0..table.rows()).filter(|&row| first(row) != row).collect();
    let breach = |(&row, label): (&usize, String)| Breach {
        row,
        column: key.join(", "),
        problem: "repeats an earlier key".into(),
        value: Some(format!("{label}, as in row {}", first(row) + 1)),
    };
    Ok(rows.iter().zip(grouping::labels(table, key, &rows)?).map(breach).collect())
}

/// A message for each kind of breach in each column.
fn summarise(breaches: &[Breach]) -> Vec<String> {
    let mut kinds: IndexMap<(&str, &str), Vec<&Breach>> = IndexMap::new();
    breaches.iter().for_each(|own| kinds.entry((&own.column, &own.problem)).or_default().push(own));
    let example = |breach: &&Breach| match &breach.value {
        Some(value) => format!("row {} ({value})", breach.row + 1),
        None => format!("row {}", breach.row + 1),
    };
    let message = |((column, problem), all): ((&str, &str), Vec<&Breach>)| {
        format!("`{column}` {problem} in {}", listed::examples(all.iter().map(example), all.len()))
    };
    kinds.into_iter().map(message).collect()
}

fn tabulate(breaches: &[Breach]) -> Table {
    Table::new(breaches.len())
        .with("row", cells::row_numbers(breaches.iter().map(|breach| breach.row)))
        .with("column", breaches.iter().map(|breach| breach.column.as_str()).collect::<Vec<_>>())
        .with("problem", breaches.iter().map(|breach| breach.problem.as_str()).collect::<Vec<_>>())
        .with("value", breaches.iter().map(|breach| breach.value.as_deref()).collect::<Vec<_>>())
}
