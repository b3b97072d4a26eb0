//! Every kind of figure on awkward data. Drawing one checks that no text overlaps another or is cut off.
//!
//! With `POZZOLAN_GALLERY` set to a folder, the pictures are saved there to be looked at.

use pozzolan_sdk::prelude::*;
use serde_json::{Value as Json, json};

use super::picture::{Picture, column, draw, scattered};
use crate::kinds::*;

struct Case {
    title: &'static str,
    rows: usize,
    names: Vec<String>,
    /// Makes a value of a number between 0 and 1.
    value: fn(f64) -> f64,
}

impl Case {
    fn values(&self, count: usize, salt: u32) -> Vec<f64> {
        scattered(count, salt).into_iter().map(self.value).collect()
    }

    /// A column for each name.
    fn wide(&self) -> Table {
        let add = |table: Table, (name, salt)| {
            table.with(column(&format!("{name} [kg/m3]")), self.values(self.rows, salt))
        };
        self.names.iter().zip(0..).fold(Table::new(self.rows), add)
    }

    /// So many rows for each name, with every column that any chart asks for.
    fn long(&self, each: usize) -> Table {
        let (names, rows) = (self.names.len(), each * self.names.len());
        let named = |of: &dyn Fn(usize) -> usize| {
            (0..rows).map(|i| self.names[of(i) % names].as_str()).collect::<Vec<_>>()
        };
        let mut table = Table::new(rows)
            .with("row", (0..rows).map(|i| (i / names) as i64 + 1).collect::<Vec<_>>())
            .with("feature", named(&|i| i))
            .with("other", named(&|i| i / names))
            .with("unit", vec!["kg/m3"; rows])
            .with("target", vec![self.names[0].as_str(); rows]);
        let measured = ["shap", "base", "prediction", "interaction", "lowered", "raised", "measured"]
            .map(|name| format!("{name} [MPa]"));
        let plain = [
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
        for (heading, salt) in measured.iter().map(String::as_str).chain(plain).zip(0..) {
            table = table.with(column(heading), self.values(rows, salt));
        }
        let errors = self.values(rows, 99).into_iter().zip(table.numbers("measured").unwrap());
        table.with(
            column("predicted [MPa]"),
            errors.map(|(noise, own)| 0.7 * own + 0.3 * noise).collect::<Vec<_>>(),
        )
    }

    fn draw_all(&self) {
        let (wide, long, once) = (self.wide(), self.long(self.rows.div_ceil(self.names.len())), self.long(1));
        let learners = long.clone().with("learner", long.array("feature").unwrap().clone());
        let (names, side) = (&self.names, self.rows.isqrt());
        let xyz = json!({ "x": names[0], "y": names[1], "z": names[2] });
        let place = |of: fn(usize, usize) -> usize| {
            (0..side * side).map(|i| (self.value)(of(i, side) as f64 / side as f64)).collect::<Vec<_>>()
        };
        let grid = wide.head(side * side).with(wide.column(&names[0]).unwrap(), place(|i, side| i % side));
        let grid = grid.with(wide.column(&names[1]).unwrap(), place(|i, side| i / side));
        let grid = if (self.value)(0.0) == (self.value)(1.0) { grid.head(1) } else { grid };
        let matrix = names.iter().zip(0..).fold(
            Table::new(names.len()).with("column", names.clone()),
            |table, (name, salt)| {
                table.with(
                    name.as_str(),
                    scattered(names.len(), salt).iter().map(|x| 2.0 * x - 1.0).collect::<Vec<_>>(),
                )
            },
        );
        let field =
            ["x", "y", "exx"].iter().zip(names).fold(Table::new(grid.rows()), |table, (own, name)| {
                table.with(*own, grid.numbers(name).unwrap())
            });
        type Draw = fn(Json, &Table) -> Result<Picture>;
        let charts: [(&str, Draw, Json, &Table); 25] = [
            (
                "bar",
                draw::<bar::Bar>,
                json!({ "value": ["measured", "predicted"], "name": "feature" }),
                &once,
            ),
            ("beeswarm", draw::<beeswarm::Beeswarm>, json!({ "features": 40 }), &long),
            ("box", draw::<boxes::Boxes>, json!({}), &wide),
            ("correlation", draw::<correlation::Correlation>, json!({}), &matrix),
            ("density", draw::<density::Density>, json!({}), &learners),
            ("dependence", draw::<dependence::Dependence>, json!({}), &long),
            ("field", draw::<field::Field>, json!({}), &field),
            ("histogram", draw::<histogram::Histogram>, json!({}), &wide),
            ("importance", draw::<importance::Importance>, json!({ "features": 40 }), &long),
            ("interaction", draw::<interaction::Interaction>, json!({ "features": 40 }), &long),
            ("pair", draw::<interaction::Interaction>, json!({ "pairs": [[names[1], names[0]]] }), &long),
            ("line", draw::<line::Line>, json!({ "x": "row", "y": "measured", "series": "feature" }), &long),
            ("parallel", draw::<parallel::Parallel>, json!({}), &wide),
            (
                "pareto",
                draw::<pareto::Pareto>,
                json!({ "x": names[0], "y": names[1], "color": names[2] }),
                &wide,
            ),
            ("pareto_3d", draw::<pareto_3d::Pareto3d>, xyz.clone(), &wide),
            ("parity", draw::<parity::Parity>, json!({}), &learners),
            ("partial_dependence", draw::<partial_dependence::PartialDependence>, json!({}), &long),
            ("residuals", draw::<residuals::Residuals>, json!({}), &learners),
            (
                "scatter",
                draw::<scatter::Scatter>,
                json!({ "x": names[0], "y": names[1], "fit": "line" }),
                &wide,
            ),
            ("sensitivity", draw::<sensitivity::Sensitivity>, json!({}), &once),
            ("surface", draw::<surface::Surface>, xyz, &grid),
            ("taylor", draw::<taylor::Taylor>, json!({}), &learners),
            ("tornado", draw::<tornado::Tornado>, json!({}), &once),
            ("violin", draw::<violin::Violin>, json!({}), &wide),
            ("waterfall", draw::<waterfall::Waterfall>, json!({ "features": 40 }), &long),
        ];
        for (name, draw, settings, table) in charts {
            match draw(settings, table) {
                Ok(Picture(svg, _)) => {
                    assert!(!svg.contains("<script>") && !svg.contains("a&b"), "{name}");
                    if let Some(folder) = std::env::var_os("POZZOLAN_GALLERY") {
                        std::fs::write(
                            std::path::Path::new(&folder).join(format!("{}-{name}.svg", self.title)),
                            svg,
                        )
                        .unwrap();
                    }
                }
                Err(error) => {
                    assert!(name == "taylor" && error.to_string().contains("do not vary"), "{name}: {error}")
                }
            }
        }
    }
}

fn named(count: usize) -> Vec<String> {
    (0..count).map(|i| format!("material_{i}")).collect()
}

#[test]
fn one_point() {
    Case { title: "one", rows: 1, names: named(3), value: |x| 100.0 * x }.draw_all();
}

#[test]
fn a_hundred_thousand_points() {
    Case { title: "many", rows: 100_000, names: named(3), value: |x| 30.0 * (x + 0.01).ln() + 40.0 }
        .draw_all();
}

#[test]
fn forty_features() {
    Case { title: "forty", rows: 1600, names: named(40), value: |x| 500.0 * x * x - 60.0 }.draw_all();
}

#[test]
fn long_greek_and_marked_up_names() {
    let names = [
        "Θλιπτική αντοχή σκυροδέματος μετά από συντήρηση είκοσι οκτώ ημερών σε νερό",
        "<script>",
        "a&b",
        &"W".repeat(90),
    ];
    Case { title: "names", rows: 60, names: names.map(String::from).into(), value: |x| 1e-9 * (x - 0.3) }
        .draw_all();
}

#[test]
fn all_values_equal() {
    Case { title: "equal", rows: 30, names: named(3), value: |_| 7.0 }.draw_all();
}
