//! These tests draw every kind of figure from awkward data. Drawing one checks that no text overlaps another
//! or is cut off.
//!
//! With `POZZOLAN_GALLERY` set to a folder, the pictures are saved there to be looked at.

use std::path::Path;

use pozzolan_sdk::prelude::*;
use serde_json::{Value as Json, json};

use super::picture::draw;
use super::tables::{column, scattered};
use crate::chart::Chart;
use crate::kinds::*;

/// A long table has these columns of numbers, which are all that any chart asks for beside `predicted`.
const LONG_HEADINGS: [&str; 17] = [
    "shap [MPa]",
    "base [MPa]",
    "prediction [MPa]",
    "interaction [MPa]",
    "lowered [MPa]",
    "raised [MPa]",
    "measured [MPa]",
    "value",
    "other_value",
    "mean",
    "p10",
    "p25",
    "p50",
    "p75",
    "p90",
    "lowered_change",
    "raised_change",
];

/// A case is one way in which data is awkward. It makes tables of each shape that the charts take.
struct Case {
    /// The names of its files in the gallery start with this.
    title: &'static str,
    rows: usize,
    /// These name its columns, features and learners. There are at least three.
    names: Vec<String>,
    /// This makes a value from a number between 0 and 1.
    value: fn(f64) -> f64,
}

impl Case {
    fn values(&self, count: usize, seed: usize) -> Vec<f64> {
        scattered(count, seed).into_iter().map(self.value).collect()
    }

    /// Makes a table that has a column for each name.
    fn wide_table(&self) -> Table {
        let mut table = Table::new(self.rows);
        for (seed, name) in self.names.iter().enumerate() {
            table = table.with(column(&format!("{name} [kg/m3]")), self.values(self.rows, seed));
        }
        table
    }

    /// Makes a table that has so many rows for each name, as those of the explainers do.
    fn long_table(&self, rows_per_name: usize) -> Table {
        let name_count = self.names.len();
        let rows = rows_per_name * name_count;
        let name = |i: usize| self.names[i % name_count].as_str();
        let mut table = Table::new(rows)
            .with("row", (0..rows).map(|i| (i / name_count) as i64 + 1).collect::<Vec<_>>())
            .with("feature", (0..rows).map(name).collect::<Vec<_>>())
            .with("other", (0..rows).map(|i| name(i / name_count)).collect::<Vec<_>>())
            .with("unit", vec!["kg/m3"; rows])
            .with("target", vec![name(0); rows]);
        for (seed, heading) in LONG_HEADINGS.into_iter().enumerate() {
            table = table.with(column(heading), self.values(rows, seed));
        }
        let measured = table.numbers("measured").unwrap();
        let noise = self.values(rows, 99);
        let predicted: Vec<f64> = (0..rows).map(|i| 0.7 * measured[i] + 0.3 * noise[i]).collect();
        table.with(column("predicted [MPa]"), predicted)
    }

    /// Makes a wide table whose first two columns form a square grid.
    fn grid_table(&self, wide: &Table) -> Table {
        let side = self.rows.isqrt();
        let level = |i: usize| (self.value)(i as f64 / side as f64);
        let x: Vec<f64> = (0..side * side).map(|i| level(i % side)).collect();
        let y: Vec<f64> = (0..side * side).map(|i| level(i / side)).collect();
        let grid = wide
            .head(side * side)
            .with(wide.column(&self.names[0]).unwrap(), x)
            .with(wide.column(&self.names[1]).unwrap(), y);
        // Where all values are equal, all rows would lie on one node.
        if (self.value)(0.0) == (self.value)(1.0) { grid.head(1) } else { grid }
    }

    fn field_table(&self, grid: &Table) -> Table {
        let mut field = Table::new(grid.rows());
        for (heading, name) in ["x", "y", "exx"].into_iter().zip(&self.names) {
            field = field.with(heading, grid.numbers(name).unwrap());
        }
        field
    }

    fn correlation_matrix(&self) -> Table {
        let size = self.names.len();
        let mut matrix = Table::new(size).with("column", self.names.clone());
        for (seed, name) in self.names.iter().enumerate() {
            let correlations: Vec<f64> = scattered(size, seed).iter().map(|x| 2.0 * x - 1.0).collect();
            matrix = matrix.with(name.as_str(), correlations);
        }
        matrix
    }

    fn draw_all(&self) {
        let wide = self.wide_table();
        let long = self.long_table(self.rows.div_ceil(self.names.len()));
        let one_row_each = self.long_table(1);
        let predictions = long.clone().with("learner", long.array("feature").unwrap().clone());
        let grid = self.grid_table(&wide);
        let [x, y, z, ..] = &self.names[..] else { panic!("three names") };
        let defaults = &json!({});
        let all_features = &json!({ "features": 40 });
        let three_axes = &json!({ "x": x, "y": y, "z": z });

        let bars = &json!({ "value": ["measured", "predicted"], "name": "feature" });
        self.draw::<bar::Bar>("bar", bars, &one_row_each);
        self.draw::<beeswarm::Beeswarm>("beeswarm", all_features, &long);
        self.draw::<boxes::Boxes>("box", defaults, &wide);
        self.draw::<correlation::Correlation>("correlation", defaults, &self.correlation_matrix());
        self.draw::<density::Density>("density", defaults, &predictions);
        self.draw::<dependence::Dependence>("dependence", defaults, &long);
        self.draw::<field::Field>("field", defaults, &self.field_table(&grid));
        self.draw::<histogram::Histogram>("histogram", defaults, &wide);
        self.draw::<importance::Importance>("importance", all_features, &long);
        self.draw::<interaction::Interaction>("interaction", all_features, &long);
        self.draw::<interaction::Interaction>("pair", &json!({ "pairs": [[y, x]] }), &long);
        self.draw::<line::Line>("line", &json!({ "x": "row", "y": "measured", "series": "feature" }), &long);
        self.draw::<parallel::Parallel>("parallel", defaults, &wide);
        self.draw::<pareto::Pareto>("pareto", &json!({ "x": x, "y": y, "color": z }), &wide);
        self.draw::<pareto_3d::Pareto3d>("pareto_3d", three_axes, &wide);
        self.draw::<parity::Parity>("parity", defaults, &predictions);
        self.draw::<partial_dependence::PartialDependence>("partial_dependence", defaults, &long);
        self.draw::<residuals::Residuals>("residuals", defaults, &predictions);
        self.draw::<scatter::Scatter>("scatter", &json!({ "x": x, "y": y, "fit": "line" }), &wide);
        self.draw::<sensitivity::Sensitivity>("sensitivity", defaults, &one_row_each);
        self.draw::<surface::Surface>("surface", three_axes, &grid);
        self.draw::<taylor::Taylor>("taylor", defaults, &predictions);
        self.draw::<tornado::Tornado>("tornado", defaults, &one_row_each);
        self.draw::<violin::Violin>("violin", defaults, &wide);
        self.draw::<waterfall::Waterfall>("waterfall", all_features, &long);
    }

    fn draw<C: Chart>(&self, name: &str, settings: &Json, table: &Table) {
        let svg = match draw::<C>(settings.clone(), table) {
            Ok(picture) => picture.svg,
            // Nothing correlates with measured values that are all equal, so that is rightly refused.
            Err(error) if name == "taylor" && error.to_string().contains("do not vary") => return,
            Err(error) => panic!("{name}: {error}"),
        };
        assert!(!svg.contains("<script>") && !svg.contains("a&b"), "{name}");
        if let Some(folder) = std::env::var_os("POZZOLAN_GALLERY") {
            std::fs::write(Path::new(&folder).join(format!("{}-{name}.svg", self.title)), svg).unwrap();
        }
    }
}

fn material_names(count: usize) -> Vec<String> {
    (0..count).map(|i| format!("material_{i}")).collect()
}

#[test]
fn one_point() {
    Case { title: "one", rows: 1, names: material_names(3), value: |x| 100.0 * x }.draw_all();
}

#[test]
fn a_hundred_thousand_points() {
    let value = |x: f64| 30.0 * (x + 0.01).ln() + 40.0;
    Case { title: "many", rows: 100_000, names: material_names(3), value }.draw_all();
}

#[test]
fn forty_features() {
    Case { title: "forty", rows: 1600, names: material_names(40), value: |x| 500.0 * x * x - 60.0 }
        .draw_all();
}

#[test]
fn long_greek_and_marked_up_names() {
    let names = vec![
        "Θλιπτική αντοχή σκυροδέματος μετά από συντήρηση είκοσι οκτώ ημερών σε νερό".into(),
        "<script>".into(),
        "a&b".into(),
        "W".repeat(90),
    ];
    Case { title: "names", rows: 60, names, value: |x| 1e-9 * (x - 0.3) }.draw_all();
}

#[test]
fn all_values_equal() {
    Case { title: "equal", rows: 30, names: material_names(3), value: |_| 7.0 }.draw_all();
}
