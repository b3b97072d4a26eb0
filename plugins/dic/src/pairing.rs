//! Finds what the testing machine read at each frame.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::log::GAP;
use crate::source::{Roles, Source};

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

pub struct Readings<'a> {
    settings: &'a Pairing,
    sources: Vec<Source>,
    host: Host,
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
        if time.is_some() || keys.iter().any(|key| key.shown_unit().is_none()) {
            keys.retain(|key| key.shown_unit().is_none() && names::fold(&key.name) != "load");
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
