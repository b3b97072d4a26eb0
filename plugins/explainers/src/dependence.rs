//! `explain.dependence`: how the prediction changes along one input, or over two.

use pozzolan_sdk::annotations::LocalEffects;
use pozzolan_sdk::names;
use pozzolan_sdk::offers::Distance;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::known_mean;

use crate::levels::{Levels, Spacing};
use crate::probe::{self, Outcomes, Probe, Scope, cells, units};

/// From this correlation with another input on, setting one alone makes rows that are unlike any real one.
const CORRELATED: f64 = 0.8;

/// Traces the prediction as one input changes, or a pair, averaged over the rows of the data.
///
/// The partial dependence at a value is the mean prediction with the input set to that value in every row. Each
/// row's own curve is its ICE curve. Where inputs are correlated, that makes mixes which nobody has tested, and
/// `outside` gives their share. Accumulated local effects avoid it: each row moves only across its own interval
/// between two quantiles, and the mean changes are summed. They are centred on the mean prediction.
///
/// With one row as `data`, such as a chosen design, the curves and surfaces are that design's own response.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Dependence {
    #[serde(flatten)]
    scope: Scope,
    /// Pairs of inputs, each of which gets a surface of partial dependence.
    pairs: Vec<[ColumnName; 2]>,
    /// How the curves are averaged. A text always gets its partial dependence.
    method: Method,
    /// The lowest and the highest value of some inputs. The default is their range in the data.
    ranges: IndexMap<String, [Quantity; 2]>,
    /// The most values along an input. One that has fewer in the data gets those.
    #[schemars(range(min = 2, max = 200))]
    points: usize,
    /// The most rows that are averaged, drawn at random.
    #[schemars(range(min = 1, max = 100_000))]
    rows: usize,
    /// How many of those keep their own curves.
    #[schemars(range(max = 1000))]
    curves: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Method {
    /// Partial dependence.
    Pdp,
    /// Accumulated local effects, for correlated inputs.
    Ale,
}

impl Default for Dependence {
    fn default() -> Self {
        let (scope, pairs, ranges) = Default::default();
        Self { scope, pairs, method: Method::Pdp, ranges, points: 25, rows: 300, curves: 40 }
    }
}

/// A prediction with one or two inputs each at a level.
struct Point<'a> {
    output: usize,
    at: Vec<(&'a Levels, usize)>,
    prediction: f64,
    /// For a mean, the share of its rows that lie outside the data. For one row's curve, its number.
    aside: f64,
}

impl Operator for Dependence {
    const NAME: &str = "explain.dependence";
    const INPUTS: &[Port] = probe::PORTS;
    const OUTPUTS: &[Port] = &[
        Port::table(
            "curves",
            "For each `output` and `feature`: the mean `prediction` at each `value` or `label`.",
        ),
        Port::table("individual", "The ICE curves: the same for each `curve`, which is one row of the data."),
        Port::table(
            "surfaces",
            "For each pair, `feature` and `other`: the mean `prediction` at both their values.",
        ),
    ];
    const EXAMPLE: &str = "\
uses: explain.dependence
in: { model: strength, data: tests }
with: { inputs: [cement, water, age], pairs: [[cement, water]], points: 12 }";
    const CITATIONS: &[&str] = &[
        "Friedman (2001). Greedy function approximation: a gradient boosting machine. Annals of Statistics 29(5), \
         1189-1232.",
        "Goldstein, Kapelner, Bleich and Pitkin (2015). Peeking inside the black box. Journal of Computational \
         and Graphical Statistics 24(1), 44-65.",
        "Apley and Zhu (2020). Visualizing the effects of predictor variables in black box supervised learning \
         models. Journal of the Royal Statistical Society B 82(4), 1059-1086.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (signature, outputs) = self.scope.plan(plan)?;
        let amount = |name: &str| {
            let input = probe::find(&signature.inputs, name, "input")?;
            input.conversion_to(&Column::number(name, None)).map(|_| input)
        };
        for (i, pair) in self.pairs.iter().enumerate() {
            let [first, second] = [0, 1].map(|side| plan.check(at!("pairs", i, side), amount(&pair[side])));
            if first.is_some() && first == second {
                plan.problem(at!("pairs", i), Error::new("a pair is two different inputs"));
            }
        }
        for (name, ends) in &self.ranges {
            let Some(input) = plan.check(at!("ranges", name).key(), amount(name)) else { continue };
            let Some([low, high]) = plan.check(at!("ranges", name), in_unit_of(&input, ends)) else {
                continue;
            };
            if low >= high || self.method == Method::Ale {
                let cause = if low >= high {
                    "a range goes from low to high"
                } else {
                    "local effects exist only within the data"
                };
                plan.problem(at!("ranges", name), Error::new(cause));
            }
        }
        Some(tables(&outputs, [&[], &[], &[]]).map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (probe, host) = (self.scope.probe(task)?, task.host);
        let rows = probe.sample(self.rows)?;
        let spacing = if self.method == Method::Ale { Spacing::Quantiles } else { Spacing::Even };
        let along = probe
            .inputs
            .iter()
            .map(|input| self.levels(&probe, input, spacing))
            .collect::<Result<Vec<_>>>()?;
        let (along, constant): (Vec<_>, Vec<_>) =
            along.into_iter().partition(|levels| levels.numbers.len() > 1);
        if !constant.is_empty() {
            host.note(format!(
                "what does not vary has no curve: {}",
                names::list(constant.iter().map(|own| &own.input.name))
            ));
        }
        let (mut means, mut individual, mut surfaces) = (Vec::new(), Vec::new(), Vec::new());
        for (done, levels) in along.iter().enumerate() {
            host.progress(done, along.len() + self.pairs.len(), "inputs")?;
            let steps: Vec<_> = (0..levels.numbers.len()).map(|level| vec![(levels, level)]).collect();
            if self.method == Method::Ale && levels.labels.is_empty() {
                means.extend(local_effects(&probe, levels, self.rows)?);
            } else {
                partial(&probe, &rows, &steps, self.curves, [&mut means, &mut individual])?;
                warn_of_correlation(&rows, &levels.input, host);
            }
        }
        let side = |name: &ColumnName| {
            let levels = self.levels(
                &probe,
                &probe::find(&probe.model.signature.inputs, name, "input")?,
                Spacing::Even,
            )?;
            if levels.numbers.len() < 2 {
                return Err(Error::new(format!("`{name}` does not vary"))
                    .help("give it one of the `ranges`")
                    .at(at!("pairs")));
            }
            Ok(levels)
        };
        let pairs = self.pairs.iter().map(|[a, b]| Ok([side(a)?, side(b)?])).collect::<Result<Vec<_>>>()?;
        for [a, b] in &pairs {
            let grid =
                (0..a.numbers.len()).flat_map(|i| (0..b.numbers.len()).map(move |j| vec![(a, i), (b, j)]));
            partial(&probe, &rows, &grid.collect::<Vec<_>>(), 0, [&mut surfaces, &mut individual])?;
        }
        let (what, sources) = match self.method {
            Method::Ale => ("Accumulated local effects", "{@Apley}"),
            Method::Pdp => ("Partial dependences", "{@Friedman}{@Goldstein}"),
        };
        host.method(format!(
            "{what} of {{model}} were taken over {}.{sources}",
            names::count(rows.rows(), "row")
        ));
        let [curves, individual, surfaces] = tables(&probe.outputs, [&means, &individual, &surfaces]);
        let curves = curves.annotated(LocalEffects::KEY, &LocalEffects(self.method == Method::Ale));
        Ok(vec![curves.into(), individual.into(), surfaces.into()])
    }
}

impl Dependence {
    fn levels(&self, probe: &Probe, input: &Column, spacing: Spacing) -> Result<Levels> {
        match names::position(&input.name, self.ranges.keys().map(String::as_str)) {
            Some(i) => Ok(Levels::between(input, in_unit_of(input, &self.ranges[i])?, self.points)),
            None => Levels::of(probe, input, self.points, spacing),
        }
    }
}

fn in_unit_of(input: &Column, [low, high]: &[Quantity; 2]) -> Result<[f64; 2]> {
    Ok([low.in_unit_of(input)?, high.in_unit_of(input)?])
}

/// Adds the mean prediction at each step, and that of `curves` of the rows.
fn partial<'a>(
    probe: &Probe,
    rows: &Table,
    steps: &[Vec<(&'a Levels, usize)>],
    curves: usize,
    [means, individual]: [&mut Vec<Point<'a>>; 2],
) -> Result<()> {
    let curves = curves.min(rows.rows());
    let step = |i: usize| {
        let rows = steps[i].iter().fold(rows.clone(), |rows, (levels, level)| levels.set(&rows, *level));
        let distances =
            probe.model.ask::<Distance>(&rows, probe.host)?.as_ref().map(Matrix::from_table).transpose()?;
        let outside =
            known_mean(distances.iter().flat_map(Matrix::values).map(|distance| f64::from(*distance > 1.0)));
        let summary = |all: Vec<f64>| {
            let own: Vec<f64> = (0..curves).map(|curve| all[curve * all.len() / curves]).collect();
            // Leaving out the rows that have no prediction here would bend the curve.
            (pozzolan_sdk::statistics::mean(all), own)
        };
        Ok((probe.predict(&rows)?.into_iter().map(summary).collect::<Vec<_>>(), outside))
    };
    let found = probe.host.map(steps.len(), step)?;
    for output in 0..probe.outputs.0.len() {
        let point = |i: usize, prediction, aside| Point { output, at: steps[i].clone(), prediction, aside };
        means.extend(found.iter().enumerate().map(|(i, (own, outside))| point(i, own[output].0, *outside)));
        for curve in 0..curves {
            individual.extend(
                found
                    .iter()
                    .enumerate()
                    .map(|(i, (own, _))| point(i, own[output].1[curve], curve as f64 + 1.0)),
            );
        }
    }
    Ok(())
}

/// Apley and Zhu's equations 15 and 16. It costs two predictions a row, so it takes as many more rows as there are
/// levels.
fn local_effects<'a>(probe: &Probe, levels: &'a Levels, rows: usize) -> Result<Vec<Point<'a>>> {
    let (rows, edges) = (probe.sample(rows * levels.numbers.len())?, &levels.numbers);
    let values = rows.numbers(&levels.input.name)?;
    let interval = |x: &f64| edges.partition_point(|edge| edge < x).clamp(1, edges.len() - 1);
    let intervals: Vec<usize> = values.iter().map(interval).collect();
    let at = |back: usize| {
        probe.predict(&rows.clone().with(&levels.input, cells(&intervals, |i| edges[i - back])))
    };
    let (below, above, own) = (at(1)?, at(0)?, probe.predict(&rows)?);
    let mut points = Vec::new();
    for output in 0..own.len() {
        let mut sums = vec![0.0];
        for i in 1..edges.len() {
            let inside = (0..values.len()).filter(|&row| intervals[row] == i && values[row].is_finite());
            let mut change = known_mean(inside.map(|row| above[output][row] - below[output][row]));
            if change.is_nan() {
                // No row lies here, as where one design is explained, so all of them cross it.
                let [from, to] = [i - 1, i].map(|level| probe.predict(&levels.set(&rows, level)));
                change = known_mean(to?[output].iter().zip(&from?[output]).map(|(to, from)| to - from));
            }
            sums.push(sums[i - 1] + change);
        }
        let of_row = |(x, &i): (&f64, &usize)| {
            sums[i - 1] + (sums[i] - sums[i - 1]) * (x - edges[i - 1]) / (edges[i] - edges[i - 1])
        };
        let shift =
            known_mean(own[output].iter().copied()) - known_mean(values.iter().zip(&intervals).map(of_row));
        let point = |(level, sum): (usize, &f64)| Point {
            output,
            at: vec![(levels, level)],
            prediction: sum + shift,
            aside: f64::NAN,
        };
        points.extend(sums.iter().enumerate().map(point));
    }
    Ok(points)
}

fn warn_of_correlation(rows: &Table, input: &Column, host: Host) {
    let Ok(own) = rows.numbers(&input.name) else { return };
    for (other, _) in rows.columns().filter(|(other, _)| other.name > input.name && rows.rows() > 5) {
        let r =
            rows.numbers(&other.name).map_or(0.0, |values| pozzolan_sdk::statistics::pearson(&own, &values));
        if r.abs() >= CORRELATED {
            let (a, b) = (&input.name, other.name);
            host.note(format!("`{a}` and `{b}` are correlated (r = {r:.2}), which `method: ale` allows for"));
        }
    }
}

fn tables(outputs: &Outcomes, [means, individual, surfaces]: [&[Point]; 3]) -> [Table; 3] {
    let table = |points: &[Point], sides: &[[&str; 3]], aside: &str| {
        let mut table = outputs.with_units(Table::new(points.len()), points.iter().map(|point| point.output));
        for (side, [name, value, unit]) in sides.iter().enumerate() {
            table = table
                .with(*name, cells(points, |point| point.at[side].0.input.name.as_str()))
                .with(*value, cells(points, |point| point.at[side].0.numbers[point.at[side].1]))
                .with(*unit, units(points.iter().map(|point| &point.at[side].0.input)));
        }
        if sides.len() == 1 {
            table = table.with("label", cells(points, |point| point.at[0].0.label(point.at[0].1)));
        }
        table
            .with(outputs.column("prediction"), cells(points, |point| point.prediction))
            .with(aside, cells(points, |point| point.aside))
    };
    let sides = [["feature", "value", "unit"], ["other", "other_value", "other_unit"]];
    [
        table(means, &sides[..1], "outside"),
        table(individual, &sides[..1], "curve"),
        table(surfaces, &sides, "outside"),
    ]
}
