//! `model.score`: how well a fitted model, or any column of predictions, matches measurements.

use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;
use pozzolan_sdk::{Place, names};

use crate::recognition::{self, Verdicts};
use crate::scores::{self, Comparison, Pass, Scores, Units};

/// Scores a fitted model on a table of tests, or one column of a table against another.
///
/// The scores are those of `model.validate`, and the manual's page on learning defines them. Each output of the
/// model is compared with the column of its name. Rows that lack either value are left out, and rows that the model
/// was fitted on are counted in `seen`: they flatter it. `baseline_rmse` is the score of predicting the mean of
/// `training`, or else that of the scored rows themselves. Scores and thresholds are in the measured column's unit.
///
/// Classes get `accuracy`, `precision`, `recall`, `f1` and `roc_auc`: those of a class with a name such as `crack` or
/// `positive`, or else their means over the classes. Masks get `f1`, `iou`, `precision`, `recall` and `accuracy` over the
/// pixels of all photos together, with no tolerance. `box_iou` is the best overlap of each true crack's box with a found
/// one's, weighted by its pixels. Without a model, `mask` is compared with `mask_measured`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Score {
    /// The column of measured values. The default is `measured`, or with a model the name of each output.
    measured: Option<ColumnName>,
    /// The column of predictions, or the one output of the model to score. Without a model, the default is
    /// `predicted`.
    predicted: Option<ColumnName>,
    /// The number of features that `adjusted_r2` counts. The default is the model's.
    features: Option<usize>,
    #[serde(flatten)]
    pass: Pass,
}

/// A column of the data, and the column or output that predicts it.
struct Pair {
    measured: Column,
    predicted: Column,
}

/// The rows that have both values of a pair, in the unit of its target.
#[derive(Default)]
struct Matched {
    rows: Vec<usize>,
    measured: Vec<f64>,
    predicted: Vec<f64>,
    /// The ends of the intervals, where the model gives any.
    ends: Option<[Vec<f64>; 2]>,
}

impl Pair {
    fn target(&self) -> Column {
        Column::number(&self.measured.name, self.measured.unit.clone().or(self.predicted.unit.clone()))
    }

    fn find(&self, data: &Table, predictions: &Table, host: Host) -> Result<Matched> {
        let (target, name) = (self.target(), &self.predicted.name);
        let measured = data.conform(std::slice::from_ref(&target), host)?.numbers(&target.name)?;
        let converted =
            |name: &str| predictions.conform(&[target.clone().renamed(name)], host)?.numbers(name);
        let predicted = converted(name)?;
        let rows: Vec<usize> =
            (0..data.rows()).filter(|&row| (measured[row] + predicted[row]).is_finite()).collect();
        if rows.len() < data.rows() {
            let (lacking, all) = (data.rows() - rows.len(), names::count(data.rows(), "row"));
            host.warn(format!(
                "{lacking} of {all} lack `{}` or its prediction, and are not scored",
                target.name
            ));
        }
        let pick = |values: &[f64]| rows.iter().map(|&row| values[row]).collect::<Vec<_>>();
        let end = |end: &str| converted(&format!("{name}_{end}")).ok().map(|values| pick(&values));
        let ends = end("lower").zip(end("upper")).map(Into::into);
        Ok(Matched { measured: pick(&measured), predicted: pick(&predicted), ends, rows })
    }
}

impl Operator for Score {
    const NAME: &str = "model.score";
    const INPUTS: &[Port] = &[
        Port::table("data", "The tests to score on."),
        Port::model("model", "The model. Without one, `data` has the predictions.").optional(),
        Port::table(
            "training",
            "The tests that it was fitted on, whose scores then stand beside the others.",
        )
        .optional(),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("scores", "A row for each target.").tagged(Tag::Scores),
        Port::table("predictions", "Each row's `measured` and `predicted` value, or a mask's own scores."),
        Port::table(
            "confusion",
            "For classes or masks: the `count` of each `measured` and `predicted` pair.",
        ),
    ];
    const EXAMPLE: &str = "uses: model.score\nin: { model: strength, data: tests }\nwith: { threshold: 40 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let has_model = !plan.inputs("model").is_empty();
        let (layout, signature) =
            (plan.layout("data")?, if has_model { Some(plan.signature("model")?) } else { None });
        if let Some(Pair { measured, .. }) =
            plan.check(Place::port("data"), self.recognised(&layout, signature.as_ref()))?
        {
            return Some(recognised(&Verdicts::none(&measured)).map(|table| table.layout().into()).into());
        }
        let pairs = plan.check(Place::port("data"), self.pairs(&layout, signature.as_ref()))?;
        let targets: Vec<Column> = pairs.iter().map(Pair::target).collect();
        self.pass.check(&targets, plan);
        if let Some(training) = plan.layout("training") {
            let needed =
                signature.as_ref().map_or(vec![pairs[0].predicted.clone()], |own| own.inputs.clone());
            plan.check(Place::port("training"), training.supplies(&[needed, targets.clone()].concat()));
        }
        let none = || pairs.iter().map(|_| Matched::default()).collect::<Vec<_>>();
        let training = (!plan.inputs("training").is_empty()).then(none);
        let tables = self.tables(&targets, &none(), training.as_deref(), signature.as_ref(), &[]);
        Some(tables.map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, model, host) = (task.input::<Table>("data")?, task.optional::<Model>("model")?, task.host);
        let signature = model.as_ref().map(|model| &model.signature);
        if let Some(Pair { measured, predicted }) = self.recognised(&data.layout(), signature)? {
            let verdicts = match &model {
                Some(model) => {
                    Verdicts::of_model(model, &data, &measured, &Vec::from_iter(0..data.rows()), host)?
                }
                None => Verdicts::of_columns(&data, &measured, &predicted, host)?,
            };
            if verdicts.rows() == 0 {
                bail!("no row has both a measured value and a prediction");
            }
            verdicts.disclose(host);
            return Ok(recognised(&verdicts).map(Into::into).into());
        }
        let pairs = self.pairs(&data.layout(), signature)?;
        if model.is_none() {
            is_of_one_kind(&data)?;
        }
        let matched = |data: &Table| {
            let predictions = match &model {
                Some(model) => model.assess(data, host)?,
                None => data.conform(std::slice::from_ref(&pairs[0].predicted), host)?,
            };
            pairs.iter().map(|pair| pair.find(data, &predictions, host)).collect::<Result<Vec<_>>>()
        };
        let (held, training) =
            (matched(&data)?, task.optional("training")?.as_ref().map(matched).transpose()?);
        if held.iter().all(|own| own.rows.is_empty()) {
            bail!("no row has both a measured value and a prediction");
        }
        let mut is_seen = Vec::new();
        if let Some(model) = &model
            && let Some(tested) = model.ask::<Tested>(&(), host)?
        {
            is_seen = pozzolan_mixes::among(&model.inputs_of(&data, host)?, &tested)?;
        }
        if let seen @ 1.. = is_seen.iter().filter(|seen| **seen).count() {
            let all = names::count(data.rows(), "row");
            host.warn(format!("the model was fitted on {seen} of these {all}, which flatters it: `model.validate` holds rows out"));
        }
        let subject = if model.is_some() {
            "{model} was scored on {data}"
        } else {
            "The predictions in {data} were scored"
        };
        host.method(format!("{subject} ({}).", names::count(data.rows(), "row")));
        let targets: Vec<Column> = pairs.iter().map(Pair::target).collect();
        Ok(self.tables(&targets, &held, training.as_deref(), signature, &is_seen).map(Into::into).into())
    }
}

/// One score over several learners or targets would look far better than any of theirs.
fn is_of_one_kind(data: &Table) -> Result<()> {
    let varies =
        |name: &String| data.texts(name).is_ok_and(|cells| cells.iter().any(|cell| *cell != cells[0]));
    let usual = ["learner", "target", "output", "unit"].map(String::from);
    let Some(name) = data.layout().choices().into_iter().chain(usual).find(varies) else { return Ok(()) };
    Err(Error::new(format!("the rows differ in `{name}`, and one score would mix them"))
        .help("keep one with `table.filter`, or take the `scores` of `model.validate`, which has a row for each")
        .at(Place::port("data")))
}

fn recognised(verdicts: &Verdicts) -> [Table; 3] {
    [verdicts.summary(), verdicts.predictions(|row| row), verdicts.confusion()]
}

impl Score {
    /// The columns, if what is scored is a class or a mask.
    fn recognised(&self, layout: &Layout, model: Option<&Signature>) -> Result<Option<Pair>> {
        let named = || {
            self.predicted
                .as_deref()
                .map_or(layout.get("predicted").or(layout.get("mask")), |name| layout.get(name))
        };
        let Some(predicted) = model.map_or_else(named, |own| own.outputs.first()) else { return Ok(None) };
        if recognition::target(std::slice::from_ref(predicted)).is_none() {
            return Ok(None);
        }
        let usual = match (model, predicted.name.as_str()) {
            (Some(model), name) => layout.supplies(&model.inputs).map(|()| name.to_string())?,
            (None, "predicted") => "measured".into(),
            (None, name) => format!("{name}_measured"),
        };
        let measured = layout.column(self.measured.as_deref().unwrap_or(&usual))?.clone();
        if (measured.kind == ColumnKind::Image) != (predicted.kind == ColumnKind::Image) {
            measured.conversion_to(predicted)?;
        }
        Ok(Some(Pair { measured, predicted: predicted.clone() }))
    }

    fn pairs(&self, layout: &Layout, model: Option<&Signature>) -> Result<Vec<Pair>> {
        let named = |layout: &Layout, setting: &str, name: &Option<ColumnName>, default: &str| match name {
            Some(name) => layout.number(name).cloned().map_err(|error| error.at(at!(setting))),
            None => layout
                .number(default)
                .cloned()
                .map_err(|error| error.help(format!("name a column in `{setting}`"))),
        };
        let pair = |predicted: Column, default: &str| {
            let measured = named(layout, "measured", &self.measured, default)?;
            measured.conversion_to(&predicted)?;
            measured.may_take_unit_of(&predicted)?;
            predicted.may_take_unit_of(&measured)?;
            Ok(Pair { measured, predicted })
        };
        let Some(Signature { inputs, outputs, .. }) = model else {
            return Ok(vec![pair(named(layout, "predicted", &self.predicted, "predicted")?, "measured")?]);
        };
        layout.supplies(inputs)?;
        let chosen: Vec<Column> = match (&self.predicted, &outputs[..]) {
            (Some(_), _) => {
                let outputs = Layout { label: Some("model".into()), ..Layout::new(outputs.clone()) };
                vec![named(&outputs, "predicted", &self.predicted, "")?]
            }
            (None, [only]) => vec![only.clone()],
            (None, _) if self.measured.is_some() => {
                return Err(Error::new("the model has several outputs")
                    .help("name one in `predicted`")
                    .at(at!("measured")));
            }
            (None, _) => {
                outputs.iter().filter(|output| layout.get(&output.name).is_some()).cloned().collect()
            }
        };
        if chosen.is_empty() {
            bail!("{} has no column that the model predicts", layout.called());
        }
        chosen.into_iter().map(|output| pair(output.clone(), &output.name)).collect()
    }

    fn tables(
        &self,
        targets: &[Column],
        held: &[Matched],
        training: Option<&[Matched]>,
        model: Option<&Signature>,
        is_seen: &[bool],
    ) -> [Table; 3] {
        let units = Units::of(targets);
        let features = self
            .features
            .or(model.map(|own| if own.features.is_empty() { &own.inputs } else { &own.features }.len()));
        let scores = compare(targets, held, features, &units);
        let baseline = |(own, source): (&Matched, &Matched)| {
            statistics::rmse(
                &own.measured,
                &vec![statistics::mean(source.measured.iter().copied()); own.rows.len()],
            )
        };
        let mut table = scores.main(scores.targets(Table::new(targets.len())), "").with(
            units.column("baseline_rmse"),
            held.iter().zip(training.unwrap_or(held)).map(baseline).collect::<Vec<_>>(),
        );
        if let Some(training) = training {
            table = compare(targets, training, features, &units).main(table, "training_");
        }
        let count = |test: &dyn Fn(usize) -> bool| {
            held.iter()
                .map(|own| own.rows.iter().filter(|&&row| test(row)).count() as i64)
                .collect::<Vec<_>>()
        };
        if model.is_some_and(|own| !own.extras.is_empty()) {
            let coverage = |own: &Matched| {
                let Some([lower, upper]) = &own.ends else { return f64::NAN };
                let known = (0..lower.len()).filter(|&i| !lower[i].is_nan());
                statistics::mean(known.map(|i| f64::from((lower[i]..=upper[i]).contains(&own.measured[i]))))
            };
            table = table
                .with("coverage", held.iter().map(coverage).collect::<Vec<_>>())
                .with("seen", count(&|row| is_seen.get(row) == Some(&true)));
        }
        let table = scores.rest(table.with("rows", count(&|_| true)), &self.pass);

        let all = || {
            targets
                .iter()
                .zip(held)
                .flat_map(|(target, own)| (0..own.rows.len()).map(move |i| (target, own, i)))
        };
        let rows = Table::new(all().count())
            .with("row", all().map(|(_, own, i)| own.rows[i] as i64 + 1).collect::<Vec<_>>());
        let predictions = units
            .name(rows, all().map(|(target, ..)| target))
            .with(units.column("measured"), all().map(|(_, own, i)| own.measured[i]).collect::<Vec<_>>())
            .with(units.column("predicted"), all().map(|(_, own, i)| own.predicted[i]).collect::<Vec<_>>());
        [scores::with_headline(table, !is_seen.contains(&true)), predictions, Table::new(0)]
    }
}

fn compare<'a>(
    targets: &'a [Column],
    all: &'a [Matched],
    features: Option<usize>,
    units: &'a Units,
) -> Scores<'a> {
    let comparison = |(target, Matched { rows, measured, predicted, .. }): (_, &'a Matched)| Comparison {
        target,
        measured,
        predicted,
        rows: rows.len(),
        features,
    };
    Scores { rows: targets.iter().zip(all).map(comparison).collect(), units }
}
