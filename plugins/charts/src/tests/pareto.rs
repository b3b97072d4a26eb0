//! These tests check which panels `chart.pareto` chooses for a front, and how it labels and fills them.

use pozzolan_sdk::annotations::{Choices, Front};
use pozzolan_sdk::{Annotation, Table};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::picture::{draw, refusal};
use super::tables::{column, scattered};
use crate::kinds::pareto::Pareto;

/// Makes the designs of a search that maximised its first objective, and minimised the others.
fn designs(objectives: usize, rows: usize) -> Table {
    let headings = ["strength [MPa]", "cost [USD/m3]", "co2 [kg/m3]", "d", "e", "f"];
    let mut table = Table::new(rows).with("slag", scattered(rows, 9));
    let mut front = Front { variables: vec!["slag".into()], ..Front::default() };
    for (i, heading) in headings[..objectives].iter().enumerate() {
        let objective = column(heading);
        let names = if i == 0 { &mut front.maximize } else { &mut front.minimize };
        names.push(objective.name.clone());
        table = table.with(objective, scattered(rows, i));
    }
    table.with_annotation(&front)
}

#[test]
fn the_panels_follow_the_number_of_objectives() {
    for (objectives, panels) in [(1, 1), (2, 1), (3, 2), (4, 6), (5, 10), (6, 5)] {
        let picture = draw::<Pareto>(json!({}), &designs(objectives, 7)).unwrap();
        assert_eq!(picture.circles().len(), 7 * panels);
    }
}

#[test]
fn three_objectives_show_in_both_panels_with_their_directions() {
    let picture = draw::<Pareto>(json!({}), &designs(3, 7)).unwrap();
    assert_eq!(picture.count_of("strength [MPa] (higher is better)"), 2);
    assert_eq!(picture.count_of("cost [USD/m³] (lower is better)"), 2);
    assert_eq!(picture.count_of("co2 [kg/m³] (lower is better)"), 2);
}

#[test]
fn any_table_is_drawn_by_its_named_columns() {
    let table = Table::new(2).with("a", vec![100.0, 500.0]).with("b", vec![60.0, 20.0]);
    let picture = draw::<Pareto>(json!({ "x": "a", "y": "b" }), &table).unwrap();
    for (circle, (x_tick, y_tick)) in picture.circles().into_iter().zip([("100", "60"), ("500", "20")]) {
        assert_eq!(circle.x, picture.x_of_tick(x_tick));
        assert!((circle.y - picture.places_of(y_tick)[0].y).abs() < 3.0);
    }
    assert_eq!(picture.count_of("better"), 0);
    assert!(refusal::<Pareto>(json!({}), &table).contains("set `x` and `y`"));
}

#[test]
fn stacked_fronts_get_a_legend() {
    let choices = Choices(vec!["optimizer".into()]);
    let stacked = designs(3, 2).with("optimizer", vec!["nsga2", "pso"]).with_annotation(&choices);
    assert_eq!(draw::<Pareto>(json!({}), &stacked).unwrap().count_of("pso"), 1);
}

#[test]
fn a_column_that_cannot_give_the_colour_is_refused() {
    assert!(refusal::<Pareto>(json!({ "color": "slg" }), &designs(2, 1)).contains("did you mean `slag`?"));
    let named = designs(2, 8).with("mix", vec!["a", "b", "c", "d", "e", "f", "g", "h"]);
    assert!(refusal::<Pareto>(json!({ "color": "mix" }), &named).contains("8 different values"));
}

#[test]
fn a_damaged_annotation_is_refused() {
    #[derive(Serialize, Deserialize)]
    struct DamagedFront(u32);

    impl Annotation for DamagedFront {
        const KEY: &str = Front::KEY;
    }

    let damaged = designs(2, 3).with_annotation(&DamagedFront(7));
    assert!(refusal::<Pareto>(json!({}), &damaged).contains("is damaged"));
}

#[test]
fn a_crowd_is_thinned_and_says_so() {
    let picture = draw::<Pareto>(json!({}), &designs(3, 100_000)).unwrap();
    assert!(picture.circles().len() <= 5000);
    assert_eq!(picture.count_of("Of 200000 points"), 1);
}
