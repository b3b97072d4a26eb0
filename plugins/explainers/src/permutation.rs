//! `explain.permutation`: how much worse a model predicts once an input is shuffled.

use pozzolan_sdk::offers::{Features, FittedBy};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};
use pozzolan_sdk::statistics::{deviation, known_mean, mean};
use pozzolan_sdk::{Place, names};

use crate::probe::{self, Outcomes, Probe, Scope, cells};

const FOLDS: usize = 5;

/// Shuffles each input among held-out rows, and gives the rise in the error.
///
/// On the rows that a model has seen, it would rank what the model has memorised. So where `data` is mostly those,
/// the model's learner is fitted afresh without each fifth of the groups, and that fifth is shuffled. The groups are
/// those of a dataset, or else the recipes. Otherwise the model is used as it is, on the rows that it has not seen.
///
/// Shuffling one of several related inputs makes mixes that nobody could cast, and lets the others stand in for it.
/// Put those in one of the `groups`. An output that `data` has no column for, such as a cost, is compared with its
/// own prediction.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Permutation {
    #[serde(flatten)]
    scope: Scope,
    /// Inputs that are shuffled together, under a name for each group.
    groups: IndexMap<String, Vec<ColumnName>>,
    /// How often each is shuffled.
    #[schemars(range(min = 2, max = 1000))]
    repeats: usize,
    /// The most rows that are shuffled, drawn at random.
    #[schemars(range(min = 10, max = 1_000_000))]
    rows: usize,
}

impl Default for Permutation {
    fn default() -> Self {
        Self { scope: Scope::default(), groups: IndexMap::new(), repeats: 10, rows: 5000 }
    }
}

/// Rows, and the learner's model that has not seen them. Without one, the probed model serves.
struct Part {
    rows: Vec<usize>,
    refitted: Option<Model>,
}

struct Importance {
    output: usize,
    feature: String,
    /// The mean squared error with nothing shuffled, and in each repeat.
    before: f64,
    after: Vec<f64>,
}

impl Importance {
    fn rises(&self) -> Vec<f64> {
        cells(&self.after, |after| after.sqrt() - self.before.sqrt())
    }
}

impl Operator for Permutation {
    const NAME: &str = "explain.permutation";
    const INPUTS: &[Port] = &[
        Port::model("model", "The model to explain."),
        Port::table("data", "Tests with their measured results: the model's dataset, or others."),
    ];
    const OUTPUTS: &[Port] = &[Port::table(
        "importance",
        "For each `output` and `feature`: the rise in the `rmse` as its `importance`, largest first, with its `std` \
         over the repeats, and the rise in the mean squared error.",
    )];
    const EXAMPLE: &str = "\
uses: explain.permutation
in: { model: strength, data: dataset }
with: { groups: { aggregates: [coarse_aggregate, fine_aggregate] } }";
    const CITATIONS: &[&str] = &["Breiman, L. (2001). Random forests. Machine Learning 45, 5-32."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (signature, outputs) = self.scope.plan(plan)?;
        for (group, members) in &self.groups {
            for (i, name) in members.iter().enumerate() {
                plan.check(at!("groups", group, i), probe::find(&signature.inputs, name, "input"));
            }
        }
        if let Some(layout) = plan.layout("data") {
            let measured: Vec<Column> =
                outputs.0.iter().filter(|own| layout.get(&own.name).is_some()).cloned().collect();
            plan.check(Place::port("data"), layout.supplies(&measured));
        }
        Some(vec![table(&outputs, &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let probe = self.scope.probe_on(task.input("model")?, Some(&data), task)?;
        let (mut truths, mut is_measured) = (probe.predict(&probe.rows)?, true);
        for (truth, output) in truths.iter_mut().zip(&probe.outputs.0) {
            if data.layout().get(&output.name).is_some() {
                *truth = data.conform(std::slice::from_ref(output), host)?.numbers(&output.name)?;
            } else {
                host.note(format!(
                    "the data has no `{}`, so the model's own predictions stand for it",
                    output.name
                ));
                is_measured = false;
            }
        }
        let all = || vec![Part { rows: (0..data.rows()).collect(), refitted: None }];
        let mut parts = if is_measured { held_out(&probe, &data)? } else { None }.unwrap_or_else(all);
        let (count, most) = (parts.len(), self.rows.div_ceil(parts.len()));
        for part in &mut parts {
            part.rows.shuffle(&mut random::seeded(task.seed));
            part.rows.truncate(most);
        }
        let rows: Vec<usize> = parts.iter().flat_map(|part| part.rows.clone()).collect();
        if rows.len() < 2 {
            bail!("there is only {} to shuffle", names::count(rows.len(), "row"));
        }
        // The values come from all folds, so that a small fold is shuffled as well as a large one.
        let errors = |members: &[Column], seed: u64| {
            let mut donors = rows.clone();
            donors.shuffle(&mut random::seeded(seed));
            let (mut predicted, mut donors) = (vec![Vec::new(); truths.len()], &donors[..]);
            for Part { rows, refitted } in &parts {
                let given = probe
                    .rows
                    .select(members.iter().map(|member| &member.name))?
                    .take(&donors[..rows.len()])?;
                let (rows, rest) = (probe.rows.take(rows)?.beside(&given), &donors[rows.len()..]);
                let own = match refitted {
                    Some(model) => probe.outputs.predict(model, &features(&probe, &rows)?, host)?,
                    None => probe.predict(&rows)?,
                };
                predicted.iter_mut().zip(own).for_each(|(all, own)| all.extend(own));
                donors = rest;
            }
            let error = |(truth, predicted): (&Vec<f64>, Vec<f64>)| {
                known_mean(
                    rows.iter().zip(predicted).map(|(&row, predicted)| (predicted - truth[row]).powi(2)),
                )
            };
            Ok(truths.iter().zip(predicted).map(error).collect::<Vec<f64>>())
        };
        let (before, players) = (errors(&[], 0)?, self.players(&probe)?);
        let shuffles = host.map(players.len() * self.repeats, |i| {
            host.progress(i, players.len() * self.repeats, "shuffles")?;
            errors(&players[i / self.repeats].1, random::branch(task.seed, (i % self.repeats) as u64))
        })?;
        let mut all = Vec::new();
        for (output, &before) in before.iter().enumerate() {
            for ((feature, _), own) in players.iter().zip(shuffles.chunks(self.repeats)) {
                all.push(Importance {
                    output,
                    feature: feature.clone(),
                    before,
                    after: cells(own, |errors| errors[output]),
                });
            }
        }
        all.sort_by(|a, b| a.output.cmp(&b.output).then(mean(b.rises()).total_cmp(&mean(a.rises()))));
        let folds = if count > 1 { format!(", held out of {count} further fits") } else { String::new() };
        let how = format!("{} shuffles of {}{folds}", self.repeats, names::count(rows.len(), "row"));
        host.method(format!("The permutation importance of each input of {{model}} is from {how}."));
        host.note(how);
        Ok(vec![table(&probe.outputs, &all).into()])
    }
}

impl Permutation {
    /// Each group with its members, and each other input on its own.
    fn players(&self, probe: &Probe) -> Result<Vec<(String, Vec<Column>)>> {
        let member = |name: &ColumnName| probe::find(&probe.model.signature.inputs, name, "input");
        let group = |(name, members): (&String, &Vec<_>)| {
            Ok((name.clone(), members.iter().map(member).collect::<Result<_>>()?))
        };
        let groups: Vec<(String, Vec<Column>)> = self.groups.iter().map(group).collect::<Result<_>>()?;
        let lone =
            probe.inputs.iter().filter(|input| groups.iter().all(|(_, members)| !members.contains(input)));
        Ok(lone.map(|input| (input.name.clone(), vec![input.clone()])).chain(groups.clone()).collect())
    }
}

/// What the model's learner sees.
fn features(probe: &Probe, rows: &Table) -> Result<Table> {
    Ok(probe.model.ask::<Features>(rows, probe.host)?.unwrap_or_else(|| rows.clone()))
}

/// The parts to shuffle, unless the model has seen none of the rows.
fn held_out(probe: &Probe, data: &Table) -> Result<Option<Vec<Part>>> {
    let (Some(tested), host) = (&probe.tested, probe.host) else { return Ok(None) };
    let is_seen = pozzolan_mixes::among(&probe.rows, tested)?;
    let unseen: Vec<usize> = (0..data.rows()).filter(|&row| !is_seen[row]).collect();
    let seen = names::count(data.rows() - unseen.len(), "row");
    if 2 * unseen.len() >= data.rows() {
        if unseen.len() < data.rows() {
            host.note(format!("left out {seen} that the model was fitted on"));
        }
        return Ok(Some(vec![Part { rows: unseen, refitted: None }]));
    }
    #[derive(Deserialize)]
    struct Grouped {
        group: String,
    }
    let groups = match data.layout().annotation::<Grouped>(Layout::DATASET) {
        Some(Grouped { group }) => data.groups(&[group])?.numbers(),
        None => pozzolan_mixes::by_recipe(&probe.rows.select(pozzolan_mixes::recipe_columns(&probe.rows)?)?)?,
    };
    let Some(learner) =
        probe.model.ask::<FittedBy>(&(), host)?.filter(|_| pozzolan_mixes::count(&groups) > 1)
    else {
        host.warn(format!("the model was fitted on {seen} of these, and cannot be fitted without them"));
        return Ok(None);
    };
    let folds = pozzolan_mixes::deal(&groups, FOLDS, probe.seed);
    let training = Training {
        features: features(probe, &probe.rows)?,
        targets: data.conform(&probe.outputs.0, host)?,
        groups,
    };
    let part = |fold: usize| {
        let (rows, others): (Vec<usize>, Vec<usize>) = (0..folds.len()).partition(|&row| folds[row] == fold);
        Ok(Part {
            rows,
            refitted: Some(learner.fit(
                &training.take(&others)?,
                random::branch(probe.seed, fold as u64),
                host,
            )?),
        })
    };
    host.map(folds.iter().max().map_or(0, |last| last + 1), part).map(Some)
}

fn table(outputs: &Outcomes, all: &[Importance]) -> Table {
    let squared = outputs.column("").unit.and_then(|unit| unit.power(2.0));
    outputs
        .with_units(Table::new(all.len()), all.iter().map(|own| own.output))
        .with("feature", cells(all, |own| own.feature.as_str()))
        .with(outputs.column("importance"), cells(all, |own| mean(own.rises())))
        .with(outputs.column("std"), cells(all, |own| deviation(&own.rises())))
        .with(
            Column::number("mse_rise", squared),
            cells(all, |own| mean(own.after.iter().copied()) - own.before),
        )
        .with(outputs.column("rmse"), cells(all, |own| own.before.sqrt()))
}
