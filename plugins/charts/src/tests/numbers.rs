//! These tests compare what the figures compute themselves with known answers, and check the files that they
//! are saved as.

use std::io::Cursor;

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::prelude::*;
use serde_json::json;

use super::picture::{draw, refusal};
use crate::files;
use crate::kinds::boxes::Boxes;
use crate::kinds::density::Density;
use crate::kinds::histogram::Histogram;
use crate::kinds::line::Line;
use crate::kinds::scatter::Scatter;
use crate::kinds::surface::Surface;
use crate::kinds::taylor::Taylor;
use crate::kinds::waterfall::Waterfall;

/// The last of these is an outlier.
const MEASURED: [f64; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 20.0];

fn with_predictions(predicted: [f64; 6]) -> Table {
    measured_only().with("predicted", predicted.to_vec())
}

fn measured_only() -> Table {
    Table::new(MEASURED.len()).with("measured", MEASURED.to_vec())
}

fn first_number(table: &Table, column: &str) -> f64 {
    table.numbers(column).unwrap()[0]
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn a_box_has_the_quartiles_of_numpy() {
    let plotted = draw::<Boxes>(json!({}), &measured_only()).unwrap().plotted;
    let columns = ["lower_whisker", "q1", "median", "q3", "upper_whisker", "outliers"];
    assert_eq!(columns.map(|column| first_number(&plotted, column)), [1.0, 2.25, 3.5, 4.75, 5.0, 1.0]);
}

#[test]
fn a_bin_holds_its_lower_end() {
    let bins = draw::<Histogram>(json!({ "bins": 4 }), &measured_only()).unwrap().plotted;
    assert_eq!(bins.numbers("from").unwrap(), [0.0, 5.0, 20.0]);
    assert_eq!(bins.numbers("count").unwrap(), [4.0, 1.0, 1.0]);
}

#[test]
fn a_density_is_that_of_scipy() {
    let curve = draw::<Density>(json!({}), &measured_only()).unwrap().plotted.numbers("density").unwrap();
    // These are the two values of `gaussian_kde(MEASURED)([1, 20])`.
    assert_close(curve[0], 0.059854011488);
    assert_close(curve[80], 0.013705082754);
}

#[test]
fn measured_values_with_a_gap_are_still_shown_once() {
    let table = Table::new(6)
        .with("learner", vec!["forest", "forest", "forest", "ridge", "ridge", "ridge"])
        .with("measured", [1.0, f64::NAN, 3.0].repeat(2))
        .with("predicted", MEASURED.to_vec());
    let plotted = draw::<Boxes>(json!({}), &table).unwrap().plotted;
    let series: Vec<String> = plotted.texts("series").unwrap().into_iter().flatten().collect();
    assert_eq!(series, ["measured", "forest", "ridge"]);
}

#[test]
fn a_taylor_point_obeys_the_law_of_cosines() {
    let table = with_predictions([2.0, 1.0, 5.0, 3.0, 9.0, 14.0]);
    let plotted = draw::<Taylor>(json!({}), &table).unwrap().plotted;
    let measured = first_number(&plotted, "measured_std");
    let predicted = first_number(&plotted, "predicted_std");
    let correlation = first_number(&plotted, "correlation");
    let error = first_number(&plotted, "centred_rmse");
    assert_close(measured.powi(2), 1505.0 / 36.0);
    assert_close(
        error.powi(2),
        measured.powi(2) + predicted.powi(2) - 2.0 * measured * predicted * correlation,
    );
}

#[test]
fn a_power_law_prints_its_equation() {
    let table = with_predictions(MEASURED.map(|x| 3.0 * x.powf(1.5)));
    let settings = json!({ "x": "measured", "y": "predicted", "fit": "power", "log_x": true });
    let picture = draw::<Scatter>(settings, &table).unwrap();
    assert_eq!(picture.count_of("y = 3.00 x"), 1);
    assert_eq!(picture.svg.matches(">1.500</tspan>").count(), 1);
    assert_eq!(picture.count_of("95 % prediction band"), 1);
    assert_eq!(picture.circles()[4].x, picture.x_of_tick("5"));
}

#[test]
fn a_logarithmic_axis_needs_positive_values() {
    let settings = json!({ "x": "measured", "y": "predicted", "log_y": true });
    assert!(refusal::<Line>(settings, &with_predictions([0.0; 6])).contains("not always above zero"));
}

#[test]
fn a_waterfall_ends_at_the_prediction_and_takes_the_users_labels() {
    let table = Table::new(2)
        .with("feature", vec!["wb", "age"])
        .with("row", vec![1.0, 1.0])
        .with("value", vec![0.4, 28.0])
        .with("shap", vec![-2.0, 5.0])
        .with("base", vec![30.0; 2])
        .with("prediction", vec![33.0; 2]);
    let picture = draw::<Waterfall>(json!({ "labels": { "wb": "w/b" } }), &table).unwrap();
    assert_eq!(picture.plotted.numbers("to").unwrap(), [28.0, 33.0]);
    assert_eq!(picture.count_of("w/b = 0.4"), 1);
    assert!(refusal::<Waterfall>(json!({ "row": 2 }), &table).contains("row 2 has no"));
}

#[test]
fn a_surface_finds_the_rows_outside_the_data_by_their_role() {
    let outside = Column::number("beyond", None).in_role(ColumnRole::Outside);
    let table = Table::new(4)
        .with("value", vec![0.0, 1.0, 0.0, 1.0])
        .with("other_value", vec![0.0, 0.0, 1.0, 1.0])
        .with("prediction", vec![1.0, 2.0, 3.0, 4.0])
        .with(outside, vec![0.0, 0.0, 0.0, 1.0]);
    let picture = draw::<Surface>(json!({}), &table).unwrap();
    assert_eq!(picture.count_of("pale: outside the data"), 1);
    assert!(picture.plotted.column("beyond").is_ok());
}

#[test]
fn more_surfaces_than_a_figure_has_nodes_are_refused() {
    let rows = 10_002;
    let table = Table::new(rows)
        .with("output", (0..rows).map(|row| (row % 3) as i64).collect::<Vec<_>>())
        .with("feature", (0..rows).map(|row| row as i64).collect::<Vec<_>>())
        .with("other", vec!["age"; rows])
        .with("value", vec![1.0; rows])
        .with("other_value", vec![1.0; rows])
        .with("prediction", vec![1.0; rows]);
    assert!(refusal::<Surface>(json!({}), &table).contains("10002 panels"));
}

#[test]
fn the_png_and_the_pdf_have_the_size_that_was_asked_for() {
    let svg =
        draw::<Boxes>(json!({ "width": 127, "height": 50.8 }), &with_predictions(MEASURED)).unwrap().svg;
    let table = files::table(svg, String::new(), 100, Host::NONE).unwrap();
    assert_eq!(table.layout(), files::layout());
    let bytes = |name: &str| table.array(name).unwrap().as_binary::<i32>().value(0);

    let png = png::Decoder::new(Cursor::new(bytes("png"))).read_info().unwrap();
    assert_eq!(png.info().size(), (500, 200));
    assert_eq!(png.info().pixel_dims.unwrap().xppu, 3937);
    let pdf = String::from_utf8_lossy(bytes("pdf"));
    assert!(pdf.contains("[0 0 360 144]"), "{pdf}");
    assert!(pdf.contains("LiberationSans"), "{pdf}");
}
