//! What the figures compute themselves, against known answers, and the files that they are saved as.

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::prelude::*;
use serde_json::json;

use super::picture::{draw, refusal};
use crate::kinds::{boxes, density, histogram, line, scatter, taylor, waterfall};

fn table(x: &[f64], y: &[f64]) -> Table {
    Table::new(x.len()).with("measured", x.to_vec()).with("predicted", y.to_vec())
}

fn is_close(found: &[f64], expected: &[f64]) -> bool {
    found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9)
}

const X: [f64; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 20.0];

#[test]
fn distributions_are_those_of_numpy_and_scipy() {
    let (data, one) = (table(&X, &X), json!({ "columns": "measured", "bins": 4 }));
    let row = Matrix::from_table(
        &draw::<boxes::Boxes>(one.clone(), &data)
            .unwrap()
            .1
            .select(["lower_whisker", "q1", "median", "q3", "upper_whisker", "outliers"])
            .unwrap(),
    );
    assert_eq!(row.unwrap().values(), [1.0, 2.25, 3.5, 4.75, 5.0, 1.0]);
    let bins = draw::<histogram::Histogram>(one.clone(), &data).unwrap().1;
    assert_eq!(
        [bins.numbers("from").unwrap(), bins.numbers("count").unwrap()],
        [[0.0, 5.0, 20.0], [4.0, 1.0, 1.0]]
    );
    // `gaussian_kde(X)([1, 20])`.
    let curve = draw::<density::Density>(one, &data).unwrap().1.numbers("density").unwrap();
    assert!(is_close(&[curve[0], curve[80]], &[0.059854011488, 0.013705082754]), "{curve:?}");
}

#[test]
fn a_taylor_point_obeys_the_law_of_cosines() {
    let plotted = draw::<taylor::Taylor>(json!({}), &table(&X, &[2.0, 1.0, 5.0, 3.0, 9.0, 14.0])).unwrap().1;
    let [o, p, r, e] = ["measured_std", "predicted_std", "correlation", "centred_rmse"]
        .map(|name| plotted.numbers(name).unwrap()[0]);
    assert!(is_close(&[o * o, e * e], &[1505.0 / 36.0, o * o + p * p - 2.0 * o * p * r]));
}

#[test]
fn a_fit_prints_its_equation_and_a_logarithm_needs_positive_values() {
    let data = table(&X, &X.map(|x| 3.0 * x.powf(1.5)));
    let picture = draw::<scatter::Scatter>(
        json!({ "x": "measured", "y": "predicted", "fit": "power", "log_x": true }),
        &data,
    )
    .unwrap();
    assert_eq!(
        [
            picture.0.matches(">1.500</tspan>").count() * picture.says("y = 3.00 x"),
            picture.says("95 % prediction band")
        ],
        [1, 1]
    );
    assert_eq!(picture.circles()[4].x, picture.places("5")[0].x);
    let settings = json!({ "x": "measured", "y": "predicted", "log_y": true });
    assert!(refusal::<line::Line>(settings, &table(&X, &[0.0; 6])).contains("not always above zero"));
}

#[test]
fn a_waterfall_ends_at_the_prediction_and_takes_the_users_labels() {
    let values = [
        ("row", [1.0, 1.0]),
        ("value", [0.4, 28.0]),
        ("shap", [-2.0, 5.0]),
        ("base", [30.0; 2]),
        ("prediction", [33.0; 2]),
    ];
    let data = values.iter().fold(Table::new(2).with("feature", vec!["wb", "age"]), |table, (name, own)| {
        table.with(*name, own.to_vec())
    });
    let picture = draw::<waterfall::Waterfall>(json!({ "labels": { "wb": "w/b" } }), &data).unwrap();
    assert_eq!((picture.1.numbers("to").unwrap(), picture.says("w/b = 0.4")), (vec![28.0, 33.0], 1));
    assert!(refusal::<waterfall::Waterfall>(json!({ "row": 2 }), &data).contains("row 2 has no"));
}

#[test]
fn the_png_and_the_pdf_have_the_size_that_was_asked_for() {
    let svg = draw::<boxes::Boxes>(json!({ "width": 127, "height": 50.8 }), &table(&X, &X)).unwrap().0;
    let files = crate::files::table(svg, String::new(), 100, Host::NONE).unwrap();
    assert_eq!(files.layout(), crate::files::layout());
    let bytes = |name: &str| files.array(name).unwrap().as_binary::<i32>().value(0);
    let png = png::Decoder::new(std::io::Cursor::new(bytes("png"))).read_info().unwrap();
    assert_eq!((png.info().size(), png.info().pixel_dims.unwrap().xppu), ((500, 200), 3937));
    let pdf = String::from_utf8_lossy(bytes("pdf"));
    assert!(pdf.contains("[0 0 360 144]") && pdf.contains("LiberationSans"), "{pdf}");
}
