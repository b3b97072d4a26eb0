//! Finds what the testing machine read at each frame.

use std::collections::HashMap;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::log::{GAP, Log};

pub const STAGES: Port =
    Port::table("stages", "A row for each frame, such as its `stage` with its `time` or its `load`.")
        .optional()
        .gathers();
pub const LOG: Port =
    Port::table("log", "The machine's readings, which are interpolated at each frame's time.")
        .optional()
        .gathers();

// A doc comment here would become part of each operator's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pairing {
    /// The column of times, in `log` and in the field or `stages`.
    time: ColumnName,
    /// The column of `stages` or `log` that every frame must have a value in. The default is `load`, if there is one.
    load: Option<ColumnName>,
}

impl Default for Pairing {
    fn default() -> Self {
        Self { time: "time".into(), load: None }
    }
}

/// A table on a port, with its rows by the values of its keys.
struct Source {
    port: &'static str,
    roles: Roles,
    rows: IndexMap<Vec<String>, Rows>,
    /// The position in `rows` of each key [`by_value`], where only one has that value.
    valued: HashMap<Vec<String>, Option<usize>>,
    /// For each label in a log's columns of text that are no keys, such a column.
    passed_over: HashMap<String, String>,
}

enum Rows {
    /// Without times, a frame must have exactly one.
    Listed(Table),
    Timed(Log),
}

struct Roles {
    /// The columns that it shares with the frames.
    keys: Vec<String>,
    /// The column in which it is interpolated.
    time: Option<Column>,
    added: Vec<Column>,
}

pub struct Readings<'a> {
    settings: &'a Pairing,
    sources: Vec<Source>,
    host: Host,
}

/// The keys of a table's first row, in which `07` is 7 and case does not count.
fn key(table: &Table, names: &[String]) -> Result<Vec<String>> {
    names.iter().map(|name| Ok(plain(table.texts(name)?[0].as_deref().unwrap_or("")))).collect()
}

fn plain(cell: &str) -> String {
    cell.trim().parse::<i64>().map_or(cell.trim().to_lowercase(), |number| number.to_string())
}

/// A key in which `0.50` is 0.5 too. It is tried second, since specimens may be called `1.1` and `1.10`.
fn by_value(key: &[String]) -> Vec<String> {
    key.iter().map(|cell| cell.parse::<f64>().map_or(cell.clone(), |number| number.to_string())).collect()
}

impl Pairing {
    fn roles(&self, port: &str, frames: &Layout, own: &Layout) -> Result<Roles> {
        let time = frames.get(&self.time).and(own.get(&self.time)).filter(|_| port == "log").cloned();
        if let Some(time) = &time {
            frames.number(&time.name)?.conversion_to(own.number(&time.name)?)?;
        }
        let others = own.columns.iter().filter(|column| Some(*column) != time.as_ref()).cloned();
        let (mut keys, mut added): (Vec<Column>, Vec<Column>) =
            others.partition(|column| frames.get(&column.name).is_some());
        // What is measured, such as a load that both tables have, names no frame.
        if time.is_some() || keys.iter().any(|key| key.unit.is_none()) {
            keys.retain(|key| key.unit.is_none() && names::fold(&key.name) != "load");
        }
        if keys.is_empty() && time.is_none() {
            let error = Error::new(format!(
                "`{port}` has no column that names a frame, such as `stage` or `{}`",
                self.time
            ));
            return Err(error.help("a `{stage}` in the reader's path gives each file its stage, and `stages` gives each stage its time"));
        }
        added.retain(|column| time.is_none() || column.kind == ColumnKind::Number);
        Ok(Roles { keys: keys.into_iter().map(|column| column.name).collect(), time, added })
    }

    /// The columns that name the frames, with those that pairing adds.
    pub fn plan(&self, mut frames: Layout, plan: &mut Plan) -> Option<Layout> {
        for port in
            ["stages", "log"].into_iter().filter(|port| !plan.inputs(port).is_empty()).collect::<Vec<_>>()
        {
            let own = plan.layout(port)?;
            frames.columns.extend(plan.check(Place::port(port), self.roles(port, &frames, &own))?.added);
        }
        self.load.iter().for_each(|load| _ = plan.check(at!("load"), frames.number(load)));
        Some(frames)
    }

    pub fn readings(&self, task: &Task) -> Result<Readings<'_>> {
        let field = task.plan().layout("field").ok_or_else(|| Error::new("the field is not known"))?;
        let (mut frames, mut sources) = (crate::summary::layout(&field, []), Vec::new());
        for port in ["stages", "log"] {
            let Some(table) = task.optional::<Table>(port)? else { continue };
            let roles = self.roles(port, &frames, &table.layout())?;
            frames.columns.extend(roles.added.iter().cloned());
            sources.push(Source::new(port, &table, roles)?);
        }
        Ok(Readings { settings: self, sources, host: task.host })
    }
}

impl Readings<'_> {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// A frame's labels, with its readings.
    pub fn at(&self, labels: &Table) -> Result<Table> {
        let row = self.sources.iter().try_fold(labels.clone(), |row, source| source.join(row, self.host))?;
        let load = self.settings.load.as_deref().unwrap_or("load");
        if row.numbers(load).is_ok_and(|load| !load[0].is_finite()) {
            let error = Error::new(format!("this stage has no `{load}`"));
            let is_logged = self.sources.iter().any(|source| source.roles.time.is_some());
            let help = format!(
                "a reading that changes is not interpolated over a gap of more than {GAP} of the log's usual steps"
            );
            return Err(if is_logged { error.help(help) } else { error });
        }
        Ok(row)
    }
}

impl Source {
    fn new(port: &'static str, table: &Table, roles: Roles) -> Result<Self> {
        if table.rows() == 0 {
            bail!("`{port}` has no rows");
        }
        let mut alike = IndexMap::<_, Vec<usize>>::new();
        for rows in table.groups(&roles.keys)?.rows() {
            alike.entry(key(&table.take(&rows[..1])?, &roles.keys)?).or_default().extend(rows);
        }
        let gathered = |(key, mut rows): (_, Vec<usize>)| {
            rows.sort_unstable();
            let own = table.take(&rows)?;
            Ok(match &roles.time {
                Some(time) => (key, Rows::Timed(Log::new(&own, time, &roles.added)?)),
                None => (key, Rows::Listed(own.select(roles.added.iter().map(|column| &column.name))?)),
            })
        };
        let (mut valued, mut passed_over) = (HashMap::new(), HashMap::new());
        for (i, key) in alike.keys().enumerate() {
            valued.entry(by_value(key)).and_modify(|known| *known = None).or_insert(Some(i));
        }
        let is_key = |name: &str| roles.keys.iter().any(|key| key == name);
        for (column, _) in
            table.columns().filter(|(own, _)| own.kind == ColumnKind::Text && !is_key(&own.name))
        {
            let labels =
                table.select([&column.name])?.take(&table.groups(&[&column.name])?.firsts)?.texts_at(0)?;
            passed_over.extend(labels.iter().flatten().map(|label| (plain(label), column.name.clone())));
        }
        Ok(Self {
            port,
            rows: alike.into_iter().map(gathered).collect::<Result<_>>()?,
            roles,
            valued,
            passed_over,
        })
    }

    fn join(&self, frame: Table, host: Host) -> Result<Table> {
        let (names, port) = (&self.roles.keys, self.port);
        let shown =
            |name: &String| Ok(format!("{name} {}", frame.texts(name)?[0].as_deref().unwrap_or("(empty)")));
        let which = names.iter().map(shown).collect::<Result<Vec<_>>>()?.join(", ");
        let specimen = frame.texts("specimen").ok().and_then(|mut cells| cells.remove(0));
        if let Some(name) = specimen.and_then(|own| self.passed_over.get(&plain(&own)))
            && !names.iter().any(|key| names::fold(key) == "specimen")
        {
            let error =
                Error::new(format!("`{port}` names the specimens in `{name}`, and the field in `specimen`"));
            return Err(
                error.help(format!("put a `table.select` before it, with `rename: {{ {name}: specimen }}`"))
            );
        }
        let key = key(&frame, names)?;
        let among = if names.is_empty() { String::new() } else { format!(" for {which}") };
        match self.rows.get(&key).or_else(|| Some(&self.rows[(*self.valued.get(&by_value(&key))?)?])) {
            None => bail!("`{port}` has no row for {which}"),
            Some(Rows::Listed(own)) if own.rows() == 1 => Ok(frame.beside(own)),
            Some(Rows::Listed(own)) => {
                let help = match port {
                    "log" => "give both it and each frame a `time`, at which it is then interpolated",
                    _ => "give it one for each frame, or connect it to `log` and give each frame a `time`",
                };
                Err(Error::new(format!("`{port}` has {} rows{among}", own.rows())).help(help))
            }
            Some(Rows::Timed(log)) if !log.is_in_order() => {
                Err(Error::new(format!("the times in `log`{among} go back"))
                    .help("give both tables a column that tells the tests apart, such as `specimen`"))
            }
            Some(Rows::Timed(log)) => log.beside(frame, &among, host),
        }
    }
}
