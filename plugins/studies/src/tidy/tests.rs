//! Tests `mix.tests` on small sheets.

use serde_json::{Value as Json, json};

use super::*;

/// Returns the table that a sheet gives, with `|` between its rows, having checked it against the plan.
fn tidied(csv: &str, settings: Json) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(file.path(), csv)?;
    let (sheet, _) = pozzolan_reading::read(file.path(), &Default::default(), Host::NONE)?;
    let operator: Tests = serde_json::from_value(settings)?;
    let planned = operator.layout_after(sheet.layout())?;
    let table = operator.apply(sheet, Host::NONE)?;
    assert_eq!(table.layout().columns, planned.columns);

    let names: Vec<&str> = planned.names().filter(|name| *name != "place").collect();
    let mut lines = vec![names.join(",")];
    for row in 0..table.rows() {
        lines.push(
            Vec::from_iter(table.cells(row, &names)?.into_iter().map(Option::unwrap_or_default)).join(","),
        );
    }
    Ok(lines.join("|"))
}

#[test]
fn a_mean_counts_only_where_its_specimens_are_missing() {
    let sheet = "mix,7 d,28 d 1,28 d 2,28 d mean,28 d SD,UPV 28 d\nA,20,30,32,31,1,4.1\nB,,,,40,2,4.4\n";
    let expected = "mix,age,specimen,strength|A,7,1,20|A,28,1,30|A,28,2,32|B,28,,40";
    assert_eq!(tidied(sheet, json!({ "like": "7 d" })).unwrap(), expected);
}

#[test]
fn a_recipe_holds_for_the_rows_below_and_a_dash_is_none() {
    let sheet = "mix,cement,slag,fc\nA,300,100,20\n,,,30\nB,400,-,25\n,,,35\n";
    let settings = json!({ "fill_down": ["mix", "cement", "slag"], "empty_is_zero": "slag" });
    let expected = "mix,cement,slag,fc|A,300,100,20|A,300,100,30|B,400,0,25|B,400,0,35";
    assert_eq!(tidied(sheet, settings).unwrap(), expected);
}

#[test]
fn the_kind_of_an_absent_material_is_none() {
    let sheet = "addition,content,fc\nslag,100,20\n,,30\n";
    let expected = "addition,content,fc|slag,100,20|none,0,30";
    assert_eq!(tidied(sheet, json!({ "empty_is_zero": ["addition", "content"] })).unwrap(), expected);
}

#[test]
fn a_title_holds_for_the_rows_below_and_a_batch_is_scaled_to_a_cubic_metre() {
    let sheet = "mix,size [L],cement [kg],SP [g],fc\nWet,,,,\nA,250,100,500,20\nDry,,,,\nA,500,200,0,30\n";
    let settings = json!({ "like": "fc", "sections": true, "batch_volume": "size" });
    let expected = "section,mix,cement,SP,specimen,strength|Wet,A,400,2,1,20|Dry,A,400,0,1,30";
    assert_eq!(tidied(sheet, settings).unwrap(), expected);
}

#[test]
fn a_liquid_is_weighed_at_a_kilogram_for_a_litre() {
    let table = tidied("water [mL/m3],fc\n180000,30\n", json!({ "weigh": "water" })).unwrap();
    let water: f64 = table.split(['|', ',']).nth(2).unwrap().parse().unwrap();
    assert!((water - 180.0).abs() < 1e-9);
}

#[test]
fn an_age_is_in_whole_days_unless_both_dates_have_times() {
    let ages = |sheet: &str| {
        let table = tidied(sheet, json!({ "cast": "cast", "tested": "tested" })).unwrap();
        Vec::from_iter(table.split('|').skip(1).map(|row| row.rsplit(',').next().unwrap().to_string()))
    };
    let days = "cast,tested,fc\n2024-02-01,2024-02-29 15:00,1\n2024-03-01,2024-02-01 08:00,2\n";
    assert_eq!(ages(days), ["28", ""]);
    assert_eq!(ages("cast,tested,fc\n2024-02-01 16:00,2024-02-02 10:00,1\n"), ["0.75"]);
}

#[test]
fn a_result_with_no_age_among_those_that_have_one_is_refused() {
    let error = tidied("fc 7 d,fc 28 d,fc\n1,2,3\n", json!({ "like": "fc 7 d" })).unwrap_err();
    assert!(error.to_string().contains("`fc` has no age in its name"), "{error}");
}
