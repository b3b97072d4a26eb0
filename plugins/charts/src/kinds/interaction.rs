//! `chart.interaction` shows what pairs of features do together, as a heat map or row by row.
//!
//! Its table lists each pair twice, once in each order, with half of the interaction each time. So every
//! value is doubled here.

use pozzolan_sdk::statistics;

use crate::coloring::Coloring;
use crate::explained::{self, FeatureAxis};
use crate::heat_map::{self, HeatMap};
use crate::order;
use crate::prelude::*;

/// Draws SHAP interactions: the mean size of every pair's as a heat map, or some pairs' in each row.
///
/// A pair's interaction is the sum of its two halves. The grey diagonal would hold the main effects, which
/// are far larger as a rule.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Interaction {
    /// Pairs to draw row by row, against the first feature and coloured by the second.
    #[serde(default)]
    pairs: Vec<[ColumnName; 2]>,
    /// How many features the heat map has: those that interact most.
    #[serde(default = "explained::usual_feature_count")]
    #[schemars(range(min = 2, max = 100))]
    features: usize,
}

impl Chart for Interaction {
    const NAME: &str = "chart.interaction";
    const INPUTS: &[Port] = &[Port::table(
        "data",
        "The `interactions` of `explain.shap`. The columns `unit`, `other_unit` and `output_unit` may give \
         each row's unit of `value`, `other_value` and `interaction`.",
    )];
    const UNIT_COLUMNS: &[UnitColumn] = &[
        UnitColumn { name: "unit", serves: &["value"] },
        UnitColumn { name: "other_unit", serves: &["other_value"] },
        UnitColumn { name: "output_unit", serves: &["interaction"] },
    ];
    const EXAMPLE: &str = "uses: chart.interaction\nin: { data: explain_shap.interactions }\n\
                           with: { pairs: [[water_binder, log_age]] }";
    const EXAMPLE_RESULT: &str = "caption\nThe SHAP interaction of two features in each row.";

    fn check(&self, check: &mut Check) {
        check.require_output_of(
            "the `interactions` of `explain.shap`",
            &["interaction", "feature", "other", "value", "other_value"],
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        if data.rows() == 0 {
            let error = Error::new("there are no interactions to draw");
            return Err(error.help("give `explain.shap` the setting `interactions: true`"));
        }
        let parts = data.complete_rows(&["interaction"])?.panels(&["output"], &[])?;
        if self.pairs.is_empty() { self.heat_maps(&parts) } else { self.scatter_plots(&parts) }
    }
}

impl Interaction {
    fn heat_maps(&self, parts: &[Part]) -> Result<Drawing> {
        let mut panels = Vec::new();
        let mut most_features = 0;
        let mut plotted =
            ComputedTable::new(["panel", "feature", "other", "quantity"], ["mean_abs_interaction"]);
        for part in parts {
            let label = explained::output_label(part, "mean |interaction|", "interaction")?;
            let mut matrix = IndexMap::new();
            for feature in part.split_by("feature")? {
                let mut row = MatrixRow::new();
                for other in feature.split_by("other")? {
                    if other.heading != feature.heading {
                        let size = statistics::mean(interactions(&other)?.into_iter().map(f64::abs));
                        plotted.add_row([&part.heading, &feature.heading, &other.heading, &label], [size]);
                        row.insert(other.heading, size);
                    }
                }
                matrix.insert(feature.heading, row);
            }
            most_features = most_features.max(matrix.len());
            panels.push(self.heat_map(matrix, label).panel(&part.heading)?);
        }
        let caption = "The mean absolute SHAP interaction of each pair of features.";
        let mut drawing = Drawing::new(caption, panels, plotted.finish());
        heat_map::size_for_names(&mut drawing, most_features.min(self.features));
        if most_features > self.features {
            let note =
                format!("The {} of {most_features} features that interact most are shown.", self.features);
            drawing.footnotes.push(note);
        }
        Ok(drawing)
    }

    /// Makes a map of the features that interact most, given each one's row by its name.
    fn heat_map(&self, matrix: IndexMap<String, MatrixRow>, label: String) -> HeatMap {
        let mut rows = order::greatest_first(Vec::from_iter(matrix), |(_, row)| row.values().sum());
        rows.truncate(self.features);
        let names: Vec<String> = rows.iter().map(|(name, _)| name.clone()).collect();
        let mut values: Vec<Vec<f64>> = Vec::new();
        for (_, row) in &rows {
            values.push(names.iter().map(|other| row.get(other).copied().unwrap_or(f64::NAN)).collect());
        }
        let span_from_zero = Span::of(values.concat().into_iter().chain([0.0]));
        let color_bar = ColorBar::numbers(label, span_from_zero, Ramp::Shade);
        HeatMap { names, values, color_bar, format: Box::new(|_, size| number::significant(size, 2)) }
    }

    fn scatter_plots(&self, parts: &[Part]) -> Result<Drawing> {
        let mut panels = Vec::new();
        let mut legend = Legend::default();
        let mut plotted = ComputedTable::new(
            ["panel", "feature", "other", "quantity"],
            ["value", "other_value", "interaction"],
        );
        for part in parts {
            for [first, second] in &self.pairs {
                let pair = rows_of_feature(&rows_of_feature(part, "feature", first)?, "other", second)?;
                let y_label = explained::output_label(part, "SHAP interaction", "interaction")?;
                let x_label = pair.label_as(&pair.printed(first), "value")?;
                let color_label = pair.label_as(&pair.printed(second), "other_value")?;
                let interactions = interactions(&pair)?;
                for (i, (value, other_value)) in pair.pairs("value", "other_value")?.into_iter().enumerate() {
                    plotted.add_row(
                        [&part.heading, &x_label, &color_label, &y_label],
                        [value, other_value, interactions[i]],
                    );
                }

                let FeatureAxis { axis, positions } =
                    FeatureAxis::new(&pair, &x_label, explained::LABEL_SCATTER)?;
                let places: Vec<Xy> = positions.into_iter().zip(interactions).collect();
                let colored = with_other_feature_as(&pair, second)?;
                let coloring = Coloring::labelled(&colored, second, &|| Ok(color_label.clone()))?;
                let mut panel = Panel::new(&part.heading, axis, Axis::numbers(y_label));
                panel.add(Mark::HorizontalLine(0.0, REFERENCE));
                coloring.add_dots(&mut panel, &colored, &places)?;
                legend.append(&coloring.legend);
                panel.color_bar = coloring.bar;
                panels.push(panel);
            }
        }
        let caption = "The SHAP interaction of two features in each row.";
        Ok(Drawing { legend, ..Drawing::new(caption, panels, plotted.finish()) })
    }
}

/// This holds one feature's mean absolute interaction with each other feature, by the other's name.
type MatrixRow = IndexMap<String, f64>;

/// Gives each row's whole interaction.
fn interactions(pair: &Part) -> Result<Vec<f64>> {
    Ok(pair.numbers("interaction")?.iter().map(|half| 2.0 * half).collect())
}

/// Gives the rows that name a feature in a column.
fn rows_of_feature<'a>(part: &Part<'a>, column: &str, feature: &str) -> Result<Part<'a>> {
    let mut features = part.split_by(column)?;
    let names: Vec<&str> = features.iter().map(|feature| feature.heading.as_str()).collect();
    let index = explained::find_feature(&names, feature, part, "pairs")?;
    Ok(features.swap_remove(index))
}

/// Copies the second feature's numbers, or else its texts, into a column of its name, so that the legend
/// calls it by that.
fn with_other_feature_as<'a>(pair: &Part<'a>, name: &str) -> Result<Part<'a>> {
    let is_text = pair.has("other_label") && !pair.numbers("other_value")?.into_iter().any(drawable);
    let values = pair.table.array(if is_text { "other_label" } else { "other_value" })?;
    Ok(pair.with_table(pair.table.clone().with(name, values.clone())))
}
