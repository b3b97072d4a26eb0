//! One table of readings, and which of its rows belong to a frame.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::log::Log;

/// A table on a port, with its rows by the values of its keys.
pub struct Source {
    port: &'static str,
    pub roles: Roles,
    rows: IndexMap<Vec<String>, Rows>,
    /// The position in `rows` of each key [`by_value`], where only one has that value.
    valued: HashMap<Vec<String>, Option<usize>>,
    /// The key of the frames that took each of `rows`, and how messages show it.
    taken: RefCell<HashMap<usize, (Vec<String>, String)>>,
    /// Its columns of text that are no keys, each with its labels.
    passed_over: Vec<(String, HashSet<String>)>,
}

enum Rows {
    /// Without times, a frame must have exactly one.
    Listed(Table),
    Timed(Log),
}

pub struct Roles {
    /// The columns that it shares with the frames.
    pub keys: Vec<String>,
    /// The column in which it is interpolated.
    pub time: Option<Column>,
    pub added: Vec<Column>,
}

/// The keys of a row, in which `07` is 7 and case does not count.
fn key(table: &Table, row: usize, names: &[String]) -> Result<Vec<String>> {
    Ok(table.cells(row, names)?.iter().map(|cell| plain(cell.as_deref().unwrap_or(""))).collect())
}

fn plain(cell: &str) -> String {
    cell.trim().parse::<i64>().map_or(cell.trim().to_lowercase(), |number| number.to_string())
}

/// A key in which `0.50` is 0.5 too. It is tried second, since specimens may be called `1.1` and `1.10`.
fn by_value(key: &[String]) -> Vec<String> {
    key.iter().map(|cell| cell.parse::<f64>().map_or(cell.clone(), |number| number.to_string())).collect()
}

impl Source {
    pub fn new(port: &'static str, table: &Table, roles: Roles) -> Result<Self> {
        if table.rows() == 0 {
            bail!("`{port}` has no rows");
        }
        let mut alike = IndexMap::<_, Vec<usize>>::new();
        for rows in table.groups(&roles.keys)?.rows() {
            alike.entry(key(table, rows[0], &roles.keys)?).or_default().extend(rows);
        }
        let gathered = |(key, mut rows): (_, Vec<usize>)| {
            rows.sort_unstable();
            let own = table.take(&rows)?;
            Ok(match &roles.time {
                Some(time) => (key, Rows::Timed(Log::new(&own, time, &roles.added)?)),
                None => (key, Rows::Listed(own.select(roles.added.iter().map(|column| &column.name))?)),
            })
        };
        let (mut valued, mut passed_over) = (HashMap::new(), Vec::new());
        for (i, key) in alike.keys().enumerate() {
            valued.entry(by_value(key)).and_modify(|known| *known = None).or_insert(Some(i));
        }
        let is_key = |name: &str| roles.keys.iter().any(|key| key == name);
        for (column, _) in
            table.columns().filter(|(own, _)| own.kind == ColumnKind::Text && !is_key(&own.name))
        {
            let labels =
                table.select([&column.name])?.take(&table.groups(&[&column.name])?.firsts)?.texts_at(0)?;
            passed_over.push((column.name, labels.iter().flatten().map(|label| plain(label)).collect()));
        }
        Ok(Self {
            port,
            rows: alike.into_iter().map(gathered).collect::<Result<_>>()?,
            roles,
            valued,
            taken: RefCell::default(),
            passed_over,
        })
    }

    /// Refuses a table that calls the specimens' column by another name, whose rows would serve every specimen.
    fn check_names(&self, frame: &Table) -> Result<()> {
        let is_specimen = |name: &str| names::fold(name) == "specimen";
        let is_free = |own: &Column| {
            own.kind == ColumnKind::Text
                && !self.roles.keys.iter().any(|key| names::fold(key) == names::fold(&own.name))
        };
        for Column { name: own, .. } in frame.layout().columns.iter().filter(|own| is_free(own)) {
            let label = plain(frame.texts(own)?[0].as_deref().unwrap_or_default());
            // Other than a log's, a table's columns are shown beside the frame, and may be anything.
            let is_suspect =
                |name: &str| is_specimen(name) || (is_specimen(own) && self.roles.time.is_some());
            if let Some((name, _)) =
                self.passed_over.iter().find(|(name, labels)| is_suspect(name) && labels.contains(&label))
            {
                let error = Error::new(format!(
                    "`{}` names the specimens in `{name}`, and the field in `{own}`",
                    self.port
                ));
                return Err(
                    error.help(format!("put a `table.select` before it, with `rename: {{ {name}: {own} }}`"))
                );
            }
        }
        Ok(())
    }

    pub fn join(&self, frame: Table, host: Host) -> Result<Table> {
        let (names, port) = (&self.roles.keys, self.port);
        let shown =
            |name: &String| Ok(format!("{name} {}", frame.texts(name)?[0].as_deref().unwrap_or("(empty)")));
        let which = names.iter().map(shown).collect::<Result<Vec<_>>>()?.join(", ");
        self.check_names(&frame)?;
        let key = key(&frame, 0, names)?;
        let among = if names.is_empty() { String::new() } else { format!(" for {which}") };
        let Some(found) = self.rows.get_index_of(&key).or_else(|| *self.valued.get(&by_value(&key))?) else {
            bail!("`{port}` has no row for {which}")
        };
        match self.taken.borrow_mut().entry(found).or_insert_with(|| (key.clone(), which.clone())) {
            (first, other) if *first != key => bail!("`{port}` has rows for only one of {other} and {which}"),
            _ => {}
        }
        match &self.rows[found] {
            Rows::Listed(own) if own.rows() == 1 => Ok(frame.beside(own)),
            Rows::Listed(own) => {
                let help = match port {
                    "log" => "give both it and each frame a `time`, at which it is then interpolated",
                    _ => "give it one for each frame, or connect it to `log` and give each frame a `time`",
                };
                Err(Error::new(format!("`{port}` has {} rows{among}", own.rows())).help(help))
            }
            Rows::Timed(log) if !log.is_in_order() => {
                Err(Error::new(format!("the times in `log`{among} go back"))
                    .help("give both tables a column that tells the tests apart, such as `specimen`"))
            }
            Rows::Timed(log) => log.beside(frame, &among, host),
        }
    }
}
