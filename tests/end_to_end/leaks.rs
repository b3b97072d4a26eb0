//! Checks that a column that gives the target away is never used unasked, since it would make the scores
//! look far too good. A true material or condition of the test must not be mistaken for such a column.

use std::collections::BTreeSet;

use pozzolan_sdk::random::{self, SliceRandom};

use crate::campaign::{self, Cell, Test, csv, csv_with, paste, score, study};
use crate::lab::{Lab, checkout};

/// Returns ninety sound tests, of thirty mixes at three ages.
fn tests() -> Vec<Test> {
    campaign::tests(30, &[3.0, 7.0, 28.0], 1)
}

#[test]
fn a_column_computed_from_the_target_is_refused_and_the_suggested_settings_work() {
    let honest = score(&study(csv(&tests())), "rmse");
    // Most of the headings say nothing, so the leak must be found from the numbers. The last column is the
    // failure load of cubes of two sizes, with a little noise.
    let computed: [(&str, Cell<f64>); 7] = [
        ("q", |test| test.strength.sqrt()),
        ("z", |test| 100.0 / test.strength),
        ("intensity", |test| test.cement / test.strength),
        ("k", |test| test.strength * test.water / 1000.0),
        ("y", |test| 1e6 * test.strength / test.cement / test.water),
        ("e", |test| (0.85 * test.cement + 0.02 * test.gravel + 0.01 * test.sand) / test.strength),
        ("P [kN]", |test| test.strength * [10.0, 22.5][test.mix % 2] * (1.0 + 0.005 * test.noise)),
    ];
    for (heading, value) in computed {
        let name = heading.trim_end_matches(" [kN]");
        let lab = study(csv_with(&tests(), heading, |test| format!("{:.2}", value(test))));
        let refusal = format!("`{name}` gives the target `strength` away");
        lab.call("run .").exits(1).says(&refusal).says(&format!("`exclude: [{name}]`"));
        paste(&lab, &format!("exclude: [{name}]"));
        assert_eq!(score(&lab, "rmse"), honest);

        // Listing the column as a feature is refused too. Only `allow` lets it in, and the error then falls.
        lab.edit("pipeline.yaml", "exclude: [", "features: [cement, water, age, ");
        lab.call("run .").exits(1).says(&refusal).says("`features: [cement, water, age]`");
        paste(&lab, &format!("allow: [{name}]"));
        assert!(score(&lab, "rmse") < honest);
    }
}

#[test]
fn check_finds_a_leak_and_leaves_the_study_as_it_was() {
    let lab = study(csv_with(&tests(), "q", |test| test.strength.ln().to_string()));
    lab.call("check .").exits(1).says("`q` gives the target `strength` away");
    paste(&lab, "exclude: q");
    lab.call("check .").succeeds();
    assert_eq!(lab.run("").succeeds().nodes("cached"), "");
}

#[test]
fn other_results_are_left_out_unless_they_are_listed() {
    let honest = score(&study(csv(&tests())), "rmse");
    // These are measured on the same concrete, so they are not known when a new mix is designed.
    let results: [(&str, Cell<String>); 5] = [
        ("strength 90 d", |test| format!("{:.1}", 1.2 * test.strength + test.noise)),
        ("Slump [mm]", |test| format!("{:.0}", test.water - 60.0 + 9.0 * test.noise)),
        ("v", |test| format!("{:.3}", test.strength.powf(0.2) * (2.2 + 0.04 * test.noise))),
        ("band", |test| format!("B{}", (test.strength / 8.0).floor())),
        ("accepted", |test| if test.strength >= 27.0 { "yes" } else { "no" }.into()),
    ];
    for (heading, cell) in results {
        let name = heading.trim_end_matches(" [mm]");
        let lab = study(csv_with(&tests(), heading, cell));
        lab.call("run .").succeeds().says(&format!("left out as other results of the same tests: `{name}`"));
        assert_eq!(score(&lab, "rmse"), honest);
        paste(&lab, &format!("features: [cement, age, {name}]"));
        lab.call("run .").succeeds().says(&format!("the features are `cement`, `age`, `{name}`"));
    }
}

#[test]
fn a_condition_of_the_test_stays_a_feature_however_strong_its_effect() {
    let mut tests = campaign::tests(20, &[28.0; 4], 2);
    for test in &mut tests {
        // The spare field holds the temperature of a fire, which lowers the strength.
        test.noise = (420.0 + 150.0 * test.noise).round();
        test.strength *= 1.0 - test.noise / 1100.0;
    }
    let lab = study(csv_with(&tests, "fire", |test| test.noise.to_string()));
    lab.call("run .").succeeds().says("the features are `cement`, `water`, `sand`, `gravel`, `age`, `fire`");
}

#[test]
fn a_material_is_never_refused_though_the_strength_follows_it_exactly() {
    let rows = [300, 320, 355, 380, 410, 450]
        .map(|cement| format!("{cement},{},{}\n", 170 + cement % 7, cement / 5));
    let lab = study(format!("cement,water,strength\n{}", rows.concat()));
    lab.call("run .").succeeds().says("the features are `cement`, `water`");
}

#[test]
fn no_draw_of_six_real_mixes_is_refused_or_loses_a_value() {
    // In so small a table a material can follow the strength by chance, which must not count as a leak.
    const DRAWS: u64 = 200;
    let table = std::fs::read_to_string(checkout("pipelines/mix-design/data/strength.csv")).unwrap();
    let (heading, rows) = table.split_once('\n').unwrap();
    // The last two cells are the age and the strength, and the others make the mix.
    let mix_of = |line: &str| line.rsplitn(3, ',').last().unwrap().to_string();
    let distinct_mixes: BTreeSet<String> = rows.lines().map(mix_of).collect();
    let mut mixes = Vec::from_iter(distinct_mixes);
    let lab = Lab::empty();
    let mut nodes = String::from("nodes:\n");
    for draw in 0..DRAWS {
        mixes.shuffle(&mut random::seeded(draw));
        let drawn: Vec<&str> = rows.lines().filter(|line| mixes[..6].contains(&mix_of(line))).collect();
        lab.write(&format!("{draw}.csv"), format!("{heading}\n{}\n", drawn.join("\n")));
        nodes += &format!("  tests_{draw}: {{ uses: table.read, with: {{ path: {draw}.csv }} }}\n");
        nodes += &format!(
            "  set_{draw}: {{ uses: model.dataset, in: {{ data: tests_{draw} }}, \
                with: {{ target: strength }} }}\n"
        );
    }
    lab.pipeline(&nodes);
    let run = lab.run("").succeeds();
    for draw in 0..DRAWS {
        let notices = run.node(&format!("set_{draw}"))["notices"].to_string();
        let all = "`cement`, `slag`, `fly_ash`, `water`, `superplasticizer`, `coarse_aggregate`, \
            `fine_aggregate`, `age`";
        assert!(notices.contains(all), "{notices}");
        assert!(!notices.contains("left out"), "{notices}");
        assert!(!notices.contains("as empty"), "{notices}");
    }
}
