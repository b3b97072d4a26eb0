//! These tests are of what a journal asks of a figure: shared axes, series that differ in grey, subscripts,
//! and error bars that say what they are.

use pozzolan_contracts::agreed_columns::{DEVIATION, LETTERS, Lettering};
use pozzolan_sdk::FromValue;
use pozzolan_sdk::prelude::*;
use serde_json::json;

use super::picture::draw;
use crate::figure::theme::{SERIES, SeriesStyle};
use crate::kinds::bar::Bar;
use crate::kinds::confusion::Confusion;
use crate::kinds::line::Line;
use crate::panels::Panels;

/// One mix reaches 20 MPa, and the other 80.
fn means() -> Table {
    Table::new(4)
        .with(
            Column::text("mix").in_role(ColumnRole::Label),
            vec!["weak_{1}", "weak_{1}", "strong", "strong"],
        )
        .with(Column::number("age", None).in_role(ColumnRole::Label), vec![7.5, 28.5, 7.5, 28.5])
        .with("strength", vec![11.0, 20.0, 61.0, 80.0])
        .with(DEVIATION.of_kind(ColumnKind::Number), vec![1.0; 4])
        .with(LETTERS.of_kind(ColumnKind::Text), vec!["d", "c", "b", "abcdef"])
}

#[test]
fn panels_of_one_quantity_share_their_axis_unless_they_are_told_not_to() {
    let ticks_at_60 = |shares: bool| {
        let settings = json!({ "x": "age", "y": "strength", "by": "mix", "share_axes": shares });
        draw::<Line>(settings, &means()).unwrap().svg.matches(">60</text>").count()
    };
    assert_eq!(ticks_at_60(true), 2);
    assert!(ticks_at_60(false) < 2);
}

#[test]
fn as_many_series_as_there_are_colours_differ_without_them() {
    let styles = Vec::from_iter((0..SERIES.len()).map(SeriesStyle::nth));
    for (position, style) in styles.iter().enumerate() {
        for other in &styles[..position] {
            assert!(style.shape != other.shape && style.stroke.dashes != other.stroke.dashes);
            assert_ne!(style.fill.hatching, other.fill.hatching);
        }
    }
}

#[test]
fn a_label_has_subscripts_and_the_data_has_none() {
    let settings = json!({
        "value": "strength", "error": "std", "series": "age", "width": 90, "labels": { "strength": "f_{<c}" }
    });
    let svg = draw::<Bar>(settings, &means()).unwrap().svg;
    assert!(svg.contains(r#"f<tspan baseline-shift="-1.6" font-size="7">&lt;c</tspan>"#));
    for text in [">weak_{1}<", ">80.0 abcdef<", ">± one standard deviation<", "<title>f_&lt;c."] {
        assert!(svg.contains(text), "{text}");
    }
}

#[test]
fn each_analysis_gets_a_panel_unless_the_user_places_it() {
    let table = means().with_annotation(&Lettering { within: vec!["age".into()], over: Vec::new() });
    let picture = draw::<Bar>(json!({ "value": "strength" }), &table).unwrap();
    assert_eq!(picture.count_of("(b) age = 28.5"), 1);
    assert_eq!(picture.count_of("The letters hold within each age."), 1);
    assert_eq!(picture.plotted.numbers("age").unwrap(), [7.5, 28.5, 7.5, 28.5]);

    for settings in [
        json!({ "value": "strength", "series": "age" }),
        json!({ "value": "strength", "series": "mix" }),
        json!({ "value": "strength", "name": ["mix", "age"] }),
        json!({ "value": "strength", "by": [] }),
    ] {
        let picture = draw::<Bar>(settings, &table).unwrap();
        assert_eq!(picture.count_of("(b)"), 0);
        assert!(picture.count_of("age = 28.5") > 0);
    }
}

#[test]
fn long_names_of_classes_take_two_lines() {
    let classes = vec!["Concrete", "FRP rupture (and bond)"];
    let table = Table::new(2)
        .with("measured", classes.clone())
        .with("predicted", classes)
        .with("count", vec![9.0, 4.0]);
    let picture = draw::<Confusion>(json!({ "width": 90 }), &table).unwrap();
    assert_eq!(picture.places_of("(and bond)").len(), 2);
}

#[test]
fn joined_figures_are_lettered_through() {
    let figure = |by: &[&str]| {
        let svg = draw::<Line>(json!({ "x": "age", "y": "strength", "by": by, "width": 90 }), &means())
            .unwrap()
            .svg;
        Table::new(1).with("svg", vec![svg]).with("caption", vec!["Strength."])
    };
    let task = Task::new(Host::NONE, 0).with("figures", figure(&[])).with("figures", figure(&["mix"]));
    let joined = Table::from_value(Panels::default().run(&task).unwrap().remove(0)).unwrap();
    assert_eq!(joined.texts("caption").unwrap()[0].as_deref(), Some("(a) Strength. (b) to (c) Strength."));
    let svg = joined.texts("svg").unwrap().remove(0).unwrap();
    assert!(
        ["(a)", "(b)", "(c)"].iter().all(|letter| svg.matches(&format!(">{letter}</tspan>")).count() == 1)
    );
    assert!(svg.contains(r#"width="180mm""#));
}
