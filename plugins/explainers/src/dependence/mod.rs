//! The operator `explain.dependence` traces how the prediction changes along one input, or over two.
//!
//! This file checks its settings and chooses each input's levels. The two ways of averaging over the rows are
//! in [`partial`] and [`local_effects`].

mod correlation;
mod levels;
mod local_effects;
mod partial;
mod tables;

use pozzolan_sdk::annotations::LocalEffects;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use crate::explained_model::ExplainedModel;
use crate::scope::{self, Scope};
use levels::{Level, Levels, Spacing};
use local_effects::local_effects;
use partial::partial_dependence;
use tables::DependencePoints;

/// Traces the prediction as one input changes, or a pair, averaged over the rows of the data.
///
/// The partial dependence at a value is the mean prediction with the input set to that value in every row.
/// Each row's own curve is its ICE curve. Where inputs are correlated, that makes mixes which nobody has
/// tested, and `outside` gives their share. Accumulated local effects avoid it: each row moves only across
/// its own interval between two quantiles, and the mean changes are summed. They are centred on the mean
/// prediction.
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
    method: Averaging,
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
enum Averaging {
    /// Partial dependence.
    Pdp,
    /// Accumulated local effects, for correlated inputs.
    Ale,
}

impl Default for Dependence {
    fn default() -> Self {
        Self {
            scope: Scope::default(),
            pairs: Vec::new(),
            method: Averaging::Pdp,
            ranges: IndexMap::new(),
            points: 25,
            rows: 300,
            curves: 40,
        }
    }
}

impl Operator for Dependence {
    const NAME: &str = "explain.dependence";
    const INPUTS: &[Port] = scope::MODEL_AND_DATA;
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
    const EXAMPLE_RESULT: &str = "\
        output,feature,value,unit\n\
        strength,cement,102.0,kg/m3\n\
        strength,cement,141.8,kg/m3\n\
        … 36 rows";
    const CITATIONS: &[&str] = &[
        "Friedman (2001). Greedy function approximation: a gradient boosting machine. Annals of Statistics \
         29(5), 1189-1232.",
        "Goldstein, Kapelner, Bleich and Pitkin (2015). Peeking inside the black box. Journal of \
         Computational and Graphical Statistics 24(1), 44-65.",
        "Apley and Zhu (2020). Visualizing the effects of predictor variables in black box supervised \
         learning models. Journal of the Royal Statistical Society B 82(4), 1059-1086.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let outputs = self.scope.plan(plan)?;
        let signature = plan.signature("model")?.in_numbers();
        self.check_pairs(&signature, plan);
        self.check_ranges(&signature, plan);
        let no_points = DependencePoints::default();
        Some(vec![
            no_points.curves_table(&outputs).layout().into(),
            no_points.individual_table(&outputs).layout().into(),
            no_points.surfaces_table(&outputs).layout().into(),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let explained = ExplainedModel::from_ports(&self.scope, task)?;
        let rows = explained.sample(self.rows)?;

        let varying_inputs = self.levels_of_varying_inputs(&explained)?;
        let mut points = self.trace_curves(&explained, &rows, &varying_inputs)?;
        let pairs = self.levels_of_pairs(&explained)?;
        for [first, second] in &pairs {
            let surface = partial_dependence(&explained, &rows, &surface_grid(first, second), 0)?;
            points.surfaces.extend(surface.means);
        }

        let row_count = names::count(rows.rows(), "row");
        task.host.method(match self.method {
            Averaging::Ale => {
                format!("Accumulated local effects of {{model}} were taken over {row_count}.{{@Apley}}")
            }
            Averaging::Pdp => format!(
                "Partial dependences of {{model}} were taken over {row_count}.{{@Friedman}}{{@Goldstein}}"
            ),
        });
        let outputs = &explained.outputs;
        Ok(vec![
            points.curves_table(outputs).with_annotation(&LocalEffects(self.method == Averaging::Ale)).into(),
            points.individual_table(outputs).into(),
            points.surfaces_table(outputs).into(),
        ])
    }
}

impl Dependence {
    fn check_pairs(&self, signature: &Signature, plan: &mut Plan) {
        for (i, [first, second]) in self.pairs.iter().enumerate() {
            let first = plan.check(at!("pairs", i, 0), find_numeric_input(signature, first));
            let second = plan.check(at!("pairs", i, 1), find_numeric_input(signature, second));
            if first.is_some() && first == second {
                plan.problem(at!("pairs", i), Error::new("a pair is two different inputs"));
            }
        }
    }

    fn check_ranges(&self, signature: &Signature, plan: &mut Plan) {
        for (name, ends) in &self.ranges {
            let place = at!("ranges", name);
            if let Some(input) = plan.check(place.clone().key(), find_numeric_input(signature, name)) {
                plan.check(place, self.check_range(&input, ends));
            }
        }
    }

    fn check_range(&self, input: &Column, ends: &[Quantity; 2]) -> Result<()> {
        let [low, high] = ends_in_unit_of(input, ends)?;
        if low >= high {
            bail!("a range goes from low to high");
        }
        if self.method == Averaging::Ale {
            bail!("local effects exist only within the data");
        }
        Ok(())
    }

    /// Spreads the levels over the range that the user has given for the input, or else over its data.
    fn levels(&self, explained: &ExplainedModel, input: &Column, spacing: Spacing) -> Result<Levels> {
        match names::position(&input.name, self.ranges.keys().map(String::as_str)) {
            Some(i) => Ok(Levels::across(input, ends_in_unit_of(input, &self.ranges[i])?, self.points)),
            None => Levels::from_data(explained, input, self.points, spacing),
        }
    }

    /// Returns the levels of each chosen input that has several, and tells the user of the others.
    fn levels_of_varying_inputs(&self, explained: &ExplainedModel) -> Result<Vec<Levels>> {
        let spacing = match self.method {
            Averaging::Pdp => Spacing::Even,
            // Each interval then has about as many rows to estimate its effect from.
            Averaging::Ale => Spacing::Quantiles,
        };
        let mut varying = Vec::new();
        let mut constant = Vec::new();
        for input in &explained.inputs {
            let levels = self.levels(explained, input, spacing)?;
            if levels.vary() {
                varying.push(levels);
            } else {
                constant.push(&input.name);
            }
        }
        if !constant.is_empty() {
            explained.host.note(format!("what does not vary has no curve: {}", names::list(constant)));
        }
        Ok(varying)
    }

    fn levels_of_pairs(&self, explained: &ExplainedModel) -> Result<Vec<[Levels; 2]>> {
        let mut pairs = Vec::new();
        for [first, second] in &self.pairs {
            pairs.push([self.levels_in_pair(explained, first)?, self.levels_in_pair(explained, second)?]);
        }
        Ok(pairs)
    }

    fn levels_in_pair(&self, explained: &ExplainedModel, name: &str) -> Result<Levels> {
        let input = scope::find_input(&explained.model.signature, name)?;
        let levels = self.levels(explained, &input, Spacing::Even)?;
        if !levels.vary() {
            let error = Error::new(format!("`{name}` does not vary"));
            return Err(error.help("give it one of the `ranges`").at(at!("pairs")));
        }
        Ok(levels)
    }

    /// Returns the points of the curves along each of these inputs, and as yet no surfaces.
    fn trace_curves<'a>(
        &self,
        explained: &ExplainedModel,
        rows: &Table,
        inputs: &'a [Levels],
    ) -> Result<DependencePoints<'a>> {
        let traced: Vec<&str> = inputs.iter().map(|levels| levels.input.name.as_str()).collect();
        let mut points = DependencePoints::default();
        for (done, levels) in inputs.iter().enumerate() {
            explained.host.progress(done, inputs.len() + self.pairs.len(), "inputs")?;
            if self.method == Averaging::Ale && !levels.is_text() {
                points.curves.extend(local_effects(explained, levels, self.rows)?);
                continue;
            }
            let grid: Vec<Vec<Level>> = levels.to_vec().into_iter().map(|level| vec![level]).collect();
            let dependence = partial_dependence(explained, rows, &grid, self.curves)?;
            points.curves.extend(dependence.means);
            points.individual.extend(dependence.individual);
            for note in correlation::notes(rows, &levels.input.name, &traced) {
                explained.host.note(note);
            }
        }
        Ok(points)
    }
}

/// Pairs each level of one input with each level of another.
fn surface_grid<'a>(first: &'a Levels, second: &'a Levels) -> Vec<Vec<Level<'a>>> {
    let mut grid = Vec::new();
    for first_level in first.to_vec() {
        for second_level in second.to_vec() {
            grid.push(vec![first_level, second_level]);
        }
    }
    grid
}

fn find_numeric_input(signature: &Signature, name: &str) -> Result<Column> {
    let input = scope::find_input(signature, name)?;
    // This fails with the usual message if the input holds text or the like.
    input.conversion_to(&Column::number(name, None))?;
    Ok(input)
}

fn ends_in_unit_of(input: &Column, [low, high]: &[Quantity; 2]) -> Result<[f64; 2]> {
    Ok([low.in_unit_of(input)?, high.in_unit_of(input)?])
}
