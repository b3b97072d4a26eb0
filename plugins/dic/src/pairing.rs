//! Finds what the testing machine read at each frame.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

pub const STAGES: Port =
    Port::table("stages", "A row for each frame, such as its `stage` with its `time` or its `load`.")
        .optional();
pub const LOG: Port =
    Port::table("log", "The machine's readings, which are interpolated at each frame's time.").optional();

/// A reading that changes is not interpolated over more than this many of the log's usual steps.
const GAP: f64 = 10.0;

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
    table: Table,
    roles: Roles,
    rows: IndexMap<Vec<String>, Vec<usize>>,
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

/// Each row's keys, in which `07` is 7 and case does not count.
fn keys(table: &Table, names: &[String]) -> Result<Vec<Vec<String>>> {
    let columns = names.iter().map(|name| table.texts(name)).collect::<Result<Vec<_>>>()?;
    let plain = |cell: &str| {
        cell.trim().parse::<f64>().map_or(cell.trim().to_lowercase(), |number| number.to_string())
    };
    Ok((0..table.rows())
        .map(|row| columns.iter().map(|cells| plain(cells[row].as_deref().unwrap_or(""))).collect())
        .collect())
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
            let (roles, mut rows) =
                (self.roles(port, &frames, &table.layout())?, IndexMap::<_, Vec<usize>>::new());
            keys(&table, &roles.keys)?
                .into_iter()
                .enumerate()
                .for_each(|(row, key)| rows.entry(key).or_default().push(row));
            frames.columns.extend(roles.added.iter().cloned());
            sources.push(Source { port, table, roles, rows });
        }
        Ok(Readings { settings: self, sources, host: task.host })
    }
}

impl Readings<'_> {
    /// A frame's labels, with its readings.
    pub fn at(&self, labels: &Table) -> Result<Table> {
        let row = self.sources.iter().try_fold(labels.clone(), |row, source| source.join(row, self.host))?;
        let load = self.settings.load.as_deref().unwrap_or("load");
        if row.numbers(load).is_ok_and(|load| !load[0].is_finite()) {
            bail!("this stage has no `{load}`");
        }
        Ok(row)
    }
}

impl Source {
    fn join(&self, frame: Table, host: Host) -> Result<Table> {
        let (Roles { keys: names, time, added }, port) = (&self.roles, self.port);
        let shown =
            |name: &String| Ok(format!("{name} {}", frame.texts(name)?[0].as_deref().unwrap_or("(empty)")));
        let which = names.iter().map(shown).collect::<Result<Vec<_>>>()?.join(", ");
        let Some(rows) = self.rows.get(&keys(&frame, names)?[0]) else {
            bail!("`{port}` has no row for {which}")
        };
        let own = self.table.take(rows)?;
        let Some(time) = time else {
            if rows.len() > 1 {
                let error = Error::new(format!("`{port}` has {} rows for {which}", rows.len()));
                return Err(error.help(
                    "give it one for each frame, or connect it to `log` and give each frame a `time`",
                ));
            }
            return Ok(frame.beside(&own.select(added.iter().map(|column| &column.name))?));
        };
        let (now, times) = (
            frame.conform(std::slice::from_ref(time), host)?.numbers(&time.name)?[0],
            own.numbers(&time.name)?,
        );
        let [first, last] = pozzolan_fields::ends(times.iter().copied());
        if now.is_nan() {
            bail!("this stage has no `{}`, so its load is not known", time.name);
        }
        if !(first..=last).contains(&now) {
            let [now, first, last] = [now, first, last].map(|own| time.amount(own));
            bail!("this stage is at {now}, and `log` runs only from {first} to {last}");
        }
        if !times.iter().filter(|own| own.is_finite()).is_sorted() {
            let error = Error::new(format!(
                "the times in `log` go back, among the rows with equal {}",
                names::list(names)
            ));
            return Err(
                error.help("give both tables a column that tells the tests apart, such as `specimen`")
            );
        }
        let usual = pozzolan_statistics::median(
            times.windows(2).map(|pair| pair[1] - pair[0]).filter(|step| *step > 0.0),
        );
        added.iter().try_fold(frame, |frame, column| {
            let values = own.numbers(&column.name)?;
            let known = || times.iter().zip(&values).filter(|(time, value)| (*time + *value).is_finite());
            let value =
                match (known().rfind(|(time, _)| **time <= now), known().find(|(time, _)| **time >= now)) {
                    (Some((t0, y0)), Some((t1, y1))) if t1 > t0 => {
                        let [least, most] = pozzolan_fields::ends(values.iter().copied());
                        let is_gap = t1 - t0 > GAP * usual && (y1 - y0).abs() > 0.02 * (most - least);
                        if is_gap { f64::NAN } else { y0 + (y1 - y0) * (now - t0) / (t1 - t0) }
                    }
                    (Some((_, y0)), Some(_)) => *y0,
                    _ => f64::NAN,
                };
            Ok(frame.with(column, vec![value]))
        })
    }
}
