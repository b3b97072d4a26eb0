//! The learner `learn.concrete` predicts a mix's strength, starting from what other labs' tests have shown.
//!
//! The [`reader`] describes each test as a [`mix`]. The [`prior`] gives a [`law`] for its strength, and a
//! [`kernel`] for how far a [`lab`] may stray from that. The [`evidence`] of the lab's tests moves the
//! kernel, the [`process`] is conditioned on them, and its predictions are made lawful on a [`grid`].

mod evidence;
mod grid;
mod kernel;
mod lab;
mod law;
mod mix;
mod parameters;
mod prior;
pub mod prior_fitting;
mod process;
mod reader;
#[cfg(test)]
mod tests;

use pozzolan_mixes::laws::Laws;
use pozzolan_mixes::materials::{Part, names_a_strength};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::names;
use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;

use self::lab::Lab;
use self::process::Process;
use self::reader::MixReader;

/// Each other input adds five numbers to the kernel, and a text adds as many for each of its labels.
const MOST_OTHER_INPUTS: usize = 400;

/// Predicts a mix's strength from a law that other labs' tests have set, and that the lab's own then move.
///
/// It is meant for as few as six mixes, and does well on thousands. The law follows the water over the
/// effective binder, and a curve of gain with age, in the logarithm of strength. A Gaussian process takes
/// what the law misses, with an offset for each batch. Where the tests lie far from the law, they prevail.
///
/// It takes concretes and mortars, at one age or many, by amounts or by shares of the binder with a ratio of
/// water. Any further input, such as a curing temperature or a cement's type, is learned from the lab's tests
/// alone. The `choices` of `model.fit` say which feature it took for what, how efficient each addition is,
/// and how the strength grows.
///
/// A prediction is above zero, never falls with age and never rises with water, unless `model.dataset` lifts
/// that law. Of over 3,000 distinct tests, it uses a sample.
///
/// The prior is fitted on the tables of Yeh, of BOxCrete and of a ready-mix plant. A table that holds the
/// mixes of one of those gets a prior without it, so its scores are not flattered.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Concrete {
    /// What some features are, as in `{ OPC: cement, RHA: addition }`. The others go by their usual names.
    materials: IndexMap<String, Part>,
}

impl Learner for Concrete {
    const NAME: &str = "learn.concrete";
    const PHRASE: &str = "a law of strength in water, binder and age, with priors from public tests, and a \
        Gaussian process for the rest";
    const EXAMPLE: &str = "uses: learn.concrete\nwith: { materials: { superplasticizer: plasticizer } }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const CITATIONS: &[&str] = &[
        "Rasmussen and Williams (2006). Gaussian Processes for Machine Learning. MIT Press.",
        "Yeh, I-C. (1998). Modeling of strength of high-performance concrete using artificial neural \
         networks. Cement and Concrete Research 28(12), 1797-1808.",
    ];
    type Fitted = ConcreteModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<ConcreteModel> {
        let laws = Laws::of(&data.features)?;
        let reader = MixReader::new(&data.features, &self.materials, &laws)?;
        if reader.other_count() > MOST_OTHER_INPUTS {
            let message = format!(
                "it takes at most {MOST_OTHER_INPUTS} other inputs and labels, not {}",
                reader.other_count()
            );
            return Err(Error::new(message).help("leave out some features, or use `learn.boosting`"));
        }
        let mixes = reader.read(&data.features)?;
        let mut processes = IndexMap::new();
        for (target, _) in data.targets.columns() {
            let strengths = data.targets.numbers(&target.name)?;
            check_strengths(&target, &strengths)?;
            let to_megapascals =
                target.unit.as_ref().and_then(|unit| unit.to(&Unit::named("MPa")).ok()).flatten();
            let to_megapascals = to_megapascals.map_or(1.0, |conversion| conversion.apply(1.0));
            let process = Process::fit(
                &Lab::new(&mixes, &strengths, &data.groups),
                to_megapascals,
                &laws.lifted,
                task,
            )?;
            processes.insert(target.name, process);
        }
        Ok(ConcreteModel { reader, processes })
    }
}

fn check_strengths(target: &Column, values: &[f64]) -> Result<()> {
    let name = &target.name;
    let is_another_result = vocabulary::is_mix_result(target) && !names_a_strength(name);
    if is_another_result || values.iter().any(|value| *value < 0.0) {
        let why = if is_another_result { "is no strength" } else { "goes below zero" };
        let error = Error::new(format!("it predicts only the strength of a mix, and `{name}` {why}"));
        return Err(error.help("use `learn.auto`, which takes any target"));
    }
    if !values.iter().any(|value| value.is_finite()) {
        bail!("no row has a value for `{name}`");
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub struct ConcreteModel {
    reader: MixReader,
    /// There is one under the name of each target.
    processes: IndexMap<String, Process>,
}

impl ConcreteModel {
    fn mixes(&self, rows: &Table) -> Result<Matrix> {
        if !self.processes.values().all(|process| process.is_whole(self.reader.other_count())) {
            bail!("the model is damaged: its tests do not fit its weights and features");
        }
        self.reader.read(rows)
    }

    /// Returns a column for each target, with what `compute` makes of its process and the rows' mixes.
    fn for_each_target(
        &self,
        rows: &Table,
        compute: impl Fn(&Process, &Matrix) -> Result<Vec<f64>>,
    ) -> Result<Table> {
        let mixes = self.mixes(rows)?;
        let mut table = Table::new(rows.rows());
        for (target, process) in &self.processes {
            table = table.with(target.as_str(), compute(process, &mixes)?);
        }
        Ok(table)
    }

    fn predict_without(&self, rows: &Table, groups: &[u32], host: Host) -> Result<Table> {
        self.for_each_target(rows, |process, mixes| {
            let others = process.lab.of_groups(|group| !groups.contains(&group));
            // A target that only these groups have a value for leaves nothing else to go by.
            if others.groups.is_empty() {
                return process.predict(mixes, host);
            }
            process.conditioned_on(others)?.predict(mixes, host)
        })
    }

    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices = self.reader.taken.clone();
        for (target, process) in &self.processes {
            let sources =
                if process.sources.is_empty() { "no table".into() } else { names::joined(&process.sources) };
            let of_target = if self.processes.len() > 1 { format!(" for {target}") } else { String::new() };
            choices.push((format!("prior{of_target}"), format!("fitted on {sources}")));
            for (name, value) in parameters::parameters(process, self.reader.knows_cement(), host)? {
                choices.push((format!("{name}{of_target}"), value));
            }
        }
        Ok(choices)
    }
}

impl Predictor for ConcreteModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.for_each_target(rows, |process, mixes| process.predict(mixes, host))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Covariance>(|(rows, others)| {
            let rows = self.mixes(&rows)?;
            let others = self.mixes(&others)?;
            self.processes.values().map(|process| process.covariance(&rows, &others, host)).collect()
        })?;
        call.answer::<offers::Scatter>(|rows| {
            self.for_each_target(&rows, |process, mixes| process.scatter(mixes, host))
        })?;
        call.answer::<offers::Without>(|(rows, groups)| self.predict_without(&rows, &groups, host))?;
        call.answer::<offers::Choices>(|()| self.choices(host))
    }
}
