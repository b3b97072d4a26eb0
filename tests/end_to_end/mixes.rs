//! Tests the operators that design concrete mixes: the search for a mix, the inventory that sums its CO2,
//! cost and volume, the batch sheet, and the estimates of one strength from another.
//!
//! Where a refusal offers a setting that would settle it, the test pastes that setting in, as a user would.

use crate::lab::{Call, Lab, checkout};
use crate::sheet::{Sheet, assert_close};

const SEARCH: &str = "
nodes:
  tests: { uses: table.read, with: { path: tests/*.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength } }
  strength: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
  materials: { uses: table.read, with: { path: materials.csv } }
  inventory: { uses: mix.inventory, in: { materials: materials }, with: { unit: kg/m3 } }
  footprints: { uses: model.predict, in: { model: inventory, data: tests } }
  quick: { uses: optimize.nsga2, with: { population: 30, generations: 20 } }
  best:
    uses: design.search
    in: { models: [strength, inventory], optimizer: quick }
    with:
      vary: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
      fix: { age: 28 }
      minimize: co2
      subject_to: [strength >= 35]";

/// This is the row for fly ash in the shipped `materials.csv`.
const FLY_ASH: &str = "fly_ash,0.052,0.0166,2220\n";

/// Yeh's table of strength tests, which the mix-design study ships, has this many rows.
const TEST_COUNT: usize = 1030;

/// `Sheet::numbers` reads an empty cell as this.
const EMPTY: f64 = f64::NAN;

/// Returns a study that searches for the mix with the least CO2, from Yeh's tests.
fn least_co2_study() -> Lab {
    let lab = Lab::with(SEARCH);
    for (shipped, copy) in [("strength.csv", "tests/ours.csv"), ("materials.csv", "materials.csv")] {
        let text = std::fs::read_to_string(checkout("pipelines/mix-design/data").join(shipped)).unwrap();
        lab.write(copy, text.replace('\r', ""));
    }
    lab
}

/// Adds a column to the tests, whose value follows from the cells of each row. The first four cells are the
/// cement, the slag, the fly ash and the water.
fn add_column(lab: &Lab, heading: &str, value: impl Fn(&[f64]) -> f64) {
    let old = lab.read("tests/ours.csv");
    let mut lines = old.lines();
    let mut new = format!("{},{heading}\n", lines.next().unwrap());
    for line in lines {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        new += &format!("{line},{}\n", value(&cells));
    }
    lab.write("tests/ours.csv", new);
}

/// Returns the setting that a message offers in backticks, given how that setting starts.
fn offered_setting(call: &Call, start: &str) -> String {
    // A long message is wrapped, so its lines are joined first.
    let printed = format!("{}{}", call.out, call.err).split_whitespace().collect::<Vec<_>>().join(" ");
    let setting = printed.split('`').find(|quoted| quoted.starts_with(start));
    setting.unwrap_or_else(|| panic!("no `{start}` in: {printed}")).into()
}

/// Returns a lab whose node `result` applies an operator to one table.
fn lab_applying(operator: &str, settings: &str, table: &str) -> Lab {
    let lab = Lab::with(&format!(
        "
nodes:
  data: {{ uses: table.read, with: {{ path: data.csv }} }}
  result: {{ uses: {operator}, in: {{ data: data }}, with: {{ {settings} }} }}"
    ));
    lab.write("data.csv", table);
    lab
}

#[test]
fn a_material_that_the_inventory_lacks_stops_until_the_offered_line_is_pasted() {
    let lab = least_co2_study();
    lab.edit("materials.csv", FLY_ASH, "");
    lab.call("check .").exits(2).says("no row for `fly_ash`");
    lab.call("show . footprints").exits(1).says("no row for `fly_ash`");
    let refusal = lab.call("show . best").exits(1).says("no row for `fly_ash`");

    lab.edit("pipeline.yaml", "unit: kg/m3", &offered_setting(&refusal, "ignore:"));
    let best = lab.show("best");
    // These are the kg of CO2 per kg in `materials.csv`. The fly ash now counts for nothing.
    let factors = [
        ("cement", 0.85),
        ("slag", 0.2983),
        ("water", 0.001),
        ("superplasticizer", 1.84),
        ("coarse_aggregate", 0.0149),
        ("fine_aggregate", 0.002),
    ];
    let co2: f64 = factors.iter().map(|(name, factor)| best.numbers(name)[0] * factor).sum();
    assert_close(&best.numbers("co2"), &[co2], 1e-9);
    assert_eq!(lab.show("footprints").rows.len(), TEST_COUNT);
}

#[test]
fn a_lacking_material_is_found_by_a_check_and_a_fixed_one_only_above_zero() {
    let lab = least_co2_study();
    let listed = "materials: [cement, slag, water, superplasticizer, coarse_aggregate, fine_aggregate]";
    lab.edit("pipeline.yaml", "unit: kg/m3", listed);
    lab.call("check .").exits(2).says("`inventory` has no row for `fly_ash`");

    // The fly ash is now fixed, and no longer varied. Only a mix that has some needs a row for it.
    lab.edit("pipeline.yaml", "slag, fly_ash,", "slag,");
    lab.edit("pipeline.yaml", "age: 28", "age: 28, fly_ash: 100");
    lab.call("check .").exits(2).says("`inventory` has no row for `fly_ash`");
    lab.edit("pipeline.yaml", "fly_ash: 100", "fly_ash: 0");
    assert_eq!(lab.show("best").numbers("fly_ash"), [0.0]);
}

#[test]
fn a_material_is_missed_under_another_spelling_with_no_units_and_in_a_suggestion() {
    let lab = least_co2_study();
    lab.edit("tests/ours.csv", " [kg/m3]", "");
    lab.edit("materials.csv", "slag,", "GGBS,");
    lab.edit("pipeline.yaml", "design.search", "design.suggest");
    let refusal = lab.call("show . best").says("no row for `slag`").says("if its `GGBS` is `slag`");
    assert_ne!(refusal.status, Some(0));
}

#[test]
fn totals_ratios_and_temperatures_need_no_row() {
    let lab = least_co2_study();
    // `B` is the total of the binder. None of these three columns is a material.
    add_column(&lab, "B [kg/m3]", |row| row[0] + row[1] + row[2]);
    add_column(&lab, "w/c", |row| row[3] / row[0]);
    add_column(&lab, "oven [°C]", |row| 20.0 + row[0].round() % 3.0);
    lab.edit("pipeline.yaml", "vary: [", "vary: [B, w/c, oven, ");
    let features = "[B, w/c, oven, cement, slag, fly_ash, water, superplasticizer, age]";
    lab.edit("pipeline.yaml", "target: strength", &format!("target: strength, features: {features}"));
    lab.edit("pipeline.yaml", ", coarse_aggregate, fine_aggregate]", "]");
    lab.edit("pipeline.yaml", "age: 28", "age: 28, coarse_aggregate: 1000, fine_aggregate: 750");
    assert!(lab.show("best").numbers("strength")[0] >= 35.0);
    assert_eq!(lab.show("footprints").rows.len(), TEST_COUNT);
}

/// In this search `masses` turns a share of ash into masses, which feed both `law` and `inventory`.
const CHAINED_MODELS: &str = "
nodes:
  law:
    uses: model.formula
    with:
      units: { cement: kg/m3 }
      outputs: { 'strength [MPa]': 20 * number(cement) / number(water) * number(age) / 28 }
  masses:
    uses: model.formula
    with:
      units: { ash: '%' }
      outputs: { 'cement [t/m3]': 0.4 - 0.004 * number(ash), 'fly_ash [kg/m3]': 4 * number(ash) }
  materials: { uses: table.read, with: { path: materials.csv } }
  inventory:
    uses: mix.inventory
    in: { materials: materials }
    with: { materials: [cement, fly_ash, water] }
  best:
    uses: design.search
    in: { models: [inventory, law, masses] }
    with:
      vary: { ash: [-20, 60] }
      fix: { water: 200 }
      cases: { early: { age: 7 }, late: { age: 28 } }
      minimize: co2
      subject_to: late.strength >= 30";

fn chained_models_study() -> Lab {
    let lab = Lab::with(CHAINED_MODELS);
    lab.write(
        "materials.csv",
        "material,co2 [kg/kg],density [kg/m3]\ncement,0.9,3150\nfly_ash,0.1,2200\nwater,0,1000\n",
    );
    lab
}

#[test]
fn one_model_feeds_others_in_their_units_and_in_each_case() {
    let lab = chained_models_study();
    let found = lab.show("best").matrix(&["ash", "cement", "co2", "early.strength"]).concat();
    // 30 MPa at 28 days takes 300 kg of cement, which leaves room for 25 % of ash, or 100 kg. That mix has
    // 0.9 * 300 + 0.1 * 100 = 280 kg of CO2, and 7/28 of its strength at 7 days.
    assert_close(&found, &[25.0, 0.3, 280.0, 7.5], 0.05);

    // A share below 0 would be stronger, but its mass of ash would be negative. So the strongest mix has no
    // ash and 400 kg of cement, which gives 20 * 400 / 200 = 40 MPa.
    lab.edit("pipeline.yaml", "minimize: co2", "maximize: late.strength");
    assert_close(&lab.show("best").numbers("late.strength"), &[40.0], 0.05);
    lab.edit("pipeline.yaml", "[-20, 60]", "[-20, -10]");
    lab.call("show . best").exits(1).says("a mass cannot be negative");
}

#[test]
fn a_check_finds_the_mistakes_of_a_search_that_need_no_fit() {
    for (right, wrong, message) in [
        ("4 * number(ash) }", "4 * number(strength) }", "feed each other in a circle"),
        ("'fly_ash [kg/m3]'", "'fly_ash [MPa]'", "`masses` cannot feed `inventory`"),
        ("'fly_ash [kg/m3]'", "'slag [kg/m3]'", "the input `fly_ash` is neither varied nor fixed"),
        ("[cement, fly_ash, water]", "[cement, water]", "no row for `fly_ash`"),
        ("water: 200", "water: -200", "`water` cannot be -200 kg/m3"),
        ("age: 7", "age: 0", "an age must be above 0"),
        ("[-20, 60]", "[0, null]", "`ash` has no range"),
        ("late.strength >= 30", "distance < 1", "there is no `distance`"),
        ("design.search", "design.suggest", "a test would teach nothing"),
    ] {
        let lab = chained_models_study();
        lab.edit("pipeline.yaml", right, wrong);
        lab.call("check .").exits(2).says(message);
    }
}

#[test]
fn a_check_finds_a_pending_table_that_lacks_a_variable() {
    let lab = least_co2_study();
    // Pending mixes are cast but not yet tested. This one gives only four of the seven varied materials.
    lab.write("cast.csv", "cement [kg/m3],slag [kg/m3],fly_ash [kg/m3],water [kg/m3]\n300,0,0,180\n");
    lab.edit("pipeline.yaml", "design.search", "design.suggest");
    lab.edit("pipeline.yaml", "optimizer: quick", "pending: cast");
    lab.edit("pipeline.yaml", "nodes:", "nodes:\n  cast: { uses: table.read, with: { path: cast.csv } }");
    lab.call("check .").exits(2).says("no column `superplasticizer`");
}

#[test]
fn a_fixed_value_that_no_test_is_near_is_named_and_flagged() {
    let lab = least_co2_study();
    // Mixes with slag were cured at 80 °C and the others at 20 °C, so 50 °C is in range but near no test.
    add_column(&lab, "oven [°C]", |row| if row[1] > 0.0 { 80.0 } else { 20.0 });
    lab.edit("pipeline.yaml", "age: 28", "age: 28, oven: 50");
    let refusal = lab.call("show . best").exits(1);
    let refusal = refusal.says("`oven` at 50 °C puts every design outside the data").says("20 and 80 °C");

    // With the offered setting the search runs, warns, and flags its design.
    let line = offered_setting(&refusal, "extrapolate:");
    lab.edit("pipeline.yaml", "minimize: co2", &format!("minimize: co2\n      {line}"));
    lab.call("run . best").succeeds().says("`oven` at 50 °C puts every design outside the data");
    assert_eq!(lab.show("best").texts("outside"), ["true"]);

    lab.edit("pipeline.yaml", "design.search", "design.suggest");
    // A suggestion of what to test next needs no such setting, but warns and flags in the same way.
    lab.edit("pipeline.yaml", &line, "batch: 1");
    lab.call("run . best").succeeds().says("`oven` at 50 °C puts every design outside the data");
    assert_eq!(lab.show("best").texts("outside"), ["true"]);
}

#[test]
fn an_inventory_gives_a_reason_and_no_sums_for_a_negative_mass() {
    let lab = least_co2_study();
    lab.write(
        "tests/ours.csv",
        "cement,slag,fly_ash,water,superplasticizer,coarse_aggregate,fine_aggregate,strength,age\n\
         300,0,0,0,0,0,0,30,28\n300,-50,0,0,0,0,0,30,28\n",
    );
    let footprints = lab.show("footprints");
    // The first mix has 300 kg of cement, at 0.85 kg of CO2 per kg.
    assert_close(&footprints.numbers("co2"), &[255.0, EMPTY], 1e-9);
    assert_eq!(footprints.texts("reason"), ["", "`slag` is -50 kg/m3, and a mass cannot be negative"]);
}

/// Returns the batch sheet for 25 litres of a mix, which is given as a table.
fn batch_sheet(table: &str, settings: &str) -> Sheet {
    let headings = table.lines().next().unwrap().split(',');
    let names: Vec<&str> = headings.map(|heading| heading.split(" [").next().unwrap()).collect();
    let settings = format!("litres: 25, ingredients: [{}], {settings}", names.join(", "));
    lab_applying("mix.batch", &settings, table).show("result")
}

#[test]
fn a_batch_weighs_water_by_volume_and_doses_in_percent() {
    let sheet = batch_sheet(
        "binder [kg/m3],cement [kg/m3],slag [kg/m3],sand [t/m3],water [L/m3],sp [%],steel_fibre [%],air [%]\n\
         400,300,100,0.8,180,1.5,1,2\n",
        "",
    );
    // 25 litres are 1/40 of a cubic metre.
    let expected_kg = [
        EMPTY, // The binder is a total, and no ingredient.
        7.5,   // The cement is 300 / 40.
        2.5,   // The slag is 100 / 40.
        20.0,  // The sand is 800 / 40.
        4.5,   // The water is 180 / 40, at 1 kg a litre.
        0.15,  // The superplasticizer is 1.5 % of the 10 kg of binder.
        1.963, // The fibres are 1 % of the volume, at 7850 kg/m3.
        EMPTY, // The air is not weighed.
        36.61, // The last row is the total.
    ];
    assert_close(&sheet.numbers("weigh"), &expected_kg, 1e-9);
    assert_eq!(sheet.texts("note")[5], "dosed on binder");
}

#[test]
fn a_batch_says_what_it_cannot_weigh_and_takes_no_negative_amount() {
    let table = "cement [kg/m3],retarder [L/m3],nano [%]\n400,2,1\n-400,0,0\n";
    let sheet = batch_sheet(table, "");
    // Each mix has four rows: its three ingredients and their total. The retarder has no known density, and
    // nothing says what `nano` is a share of.
    assert_close(&sheet.numbers("weigh"), &[10.0, EMPTY, EMPTY, 10.0, EMPTY, 0.0, EMPTY, EMPTY], 1e-9);
    assert_eq!(sheet.texts("volume")[1], "0.05");
    assert_eq!(sheet.texts("note")[3..5], ["without retarder and nano", "the amount is negative"]);

    // The notes of those two rows each end with a setting in backticks. With them, the 0.05 litres of
    // retarder weigh 1.1 kg a litre, and `nano` is 1 % of the cement.
    let settings = [1, 2].map(|row| sheet.texts("note")[row].rsplit('`').nth(1).unwrap().to_string());
    let settled = batch_sheet(table, &settings.join(", "));
    assert_close(&settled.numbers("weigh")[..4], &[10.0, 0.055, 0.1, 10.15], 1e-9);
}

#[test]
fn a_measured_strength_converts_as_a_mean_strength() {
    // EN 1992-1-1, Table 3.1: fcm of 28, 38 and 68 MPa go with fctm of 2.2, 2.9 and 4.4.
    let lab = lab_applying("mix.convert", "from: cylinder, to: tensile", "strength [MPa]\n28\n38\n68\n");
    assert_close(&lab.show("result").numbers("estimated_tensile_strength"), &[2.2, 2.9, 4.4], 0.05);
}

#[test]
fn a_cube_of_an_unusual_size_converts_only_with_a_size_factor() {
    let table = "shape,size [mm],strength [MPa]\ncube,150,40\ncube 100,,40\ncube,50,40\n";
    let lab = lab_applying("mix.convert", "from: shape, to: cube", table);
    let refusal = lab.call("show . result").exits(1).says("row 3");
    let line = offered_setting(&refusal, "size_factors:").replace(": 1 ", ": 0.9 ");
    lab.edit("pipeline.yaml", "to: cube", &format!("to: cube, {line}"));
    // The 150 mm cube is the standard, the 100 mm one has a built-in factor of 0.97, and the last has ours.
    assert_close(&lab.show("result").numbers("estimated_cube_strength"), &[40.0, 38.8, 36.0], 1e-9);
}

#[test]
fn a_target_strength_has_the_least_margin_and_constants_are_checked_beside_a_table() {
    let lab = lab_applying("mix.proportion", "fck: grade, deviation: 3", "grade [MPa]\n30\n20\n");
    // So small a deviation gives less than the least margins, which are 6.5 and 5.5 MPa for these grades.
    assert_close(&lab.show("result").numbers("target_strength"), &[36.5, 25.5], 1e-9);

    // The shares of the aggregates must add up to 1.
    let sand = "water: 160, water_cement: 0.4, aggregates: { sand: { share: 0.4, density: 2650 } }";
    lab.edit("pipeline.yaml", "deviation: 3", &format!("deviation: 3, {sand}"));
    lab.call("check .").exits(2).says("add up to 0.4");
}

#[test]
fn a_search_takes_quantities_and_stops_at_a_bare_number_once_the_files_disagree() {
    let lab = least_co2_study();
    let all = "[cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]";
    let ranges = "{ cement: [250, 400], slag: null, fly_ash: null, water: null, superplasticizer: null, \
                  coarse_aggregate: null, fine_aggregate: null }";
    lab.edit("pipeline.yaml", all, ranges);
    let plain = lab.show("best").matrix(&["cement", "age", "strength"]);

    // The same quantities in other units give the same mix.
    lab.edit("pipeline.yaml", "[250, 400]", "[0.25 t/m3, 400 kg/m3]");
    lab.edit("pipeline.yaml", "age: 28", "age: 4 weeks");
    lab.edit("pipeline.yaml", ">= 35", ">= 35000 kPa");
    assert_eq!(lab.show("best").matrix(&["cement", "age", "strength"]), plain);

    // A second file gives its ages in hours. An age with a unit is still clear, but a bare 28 is not.
    let heading = lab.read("tests/ours.csv").lines().next().unwrap().replace("[d]", "[h]");
    lab.write("tests/a.csv", format!("{heading}\n380,0,0,190,0,1000,760,672,36\n"));
    assert_eq!(lab.show("best").numbers("age [d]"), [28.0]);
    lab.edit("pipeline.yaml", "age: 4 weeks", "age: 28");
    lab.call("check .").exits(2).says("write `28 d` or `28 h`");
}
