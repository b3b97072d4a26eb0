//! Checks that units convert wherever they come from, and that a new data file never changes what the numbers
//! in a pipeline mean. Once the files disagree on a column's unit, a number without a unit that is compared
//! with that column is unclear. The run must then stop, and offer a line to paste.

use pozzolan_sdk::random::{self, Random, RngExt};

use crate::lab::{Call, Lab};
use crate::sheet::assert_close;

/// Returns the first piece of the help that stands in backticks after `lead`.
#[track_caller]
fn line_to_paste(call: &Call, lead: &str) -> String {
    let Some((_, rest)) = call.err.split_once(&format!("{lead} `")) else {
        panic!("no `{lead}` in {}", call.err)
    };
    rest.split('`').next().unwrap().into()
}

const LOADS: &str = "
nodes:
  tests: { uses: table.read, with: { path: data/*.csv } }
  picked: { uses: table.select, in: { data: tests }, with: { rename: { load: peak } } }
  means: { uses: table.group, in: { data: picked }, with: { by: beam, columns: { peak: mean(peak) } } }
  design: { uses: table.derive, in: { data: means }, with: { columns: { allowed: 0.5 * peak } } }
  strong: { uses: table.filter, in: { data: design }, with: { where: 10 < allowed <= 30 } }";

/// Returns a lab that has run with loads in kips, and has then been given a file with a load in tonnes.
fn loads_in_two_units() -> Lab {
    let lab = Lab::with(LOADS);
    lab.write("data/ours.csv", "beam,load [kip]\nA,20\nB,60\nC,70\n");
    lab.run("").succeeds();
    assert_eq!(lab.show("strong").texts("beam"), ["B"]);
    lab.write("data/visitor.csv", "beam,Load (T)\nD,20\n");
    lab
}

#[test]
fn a_bare_number_stops_far_from_the_files_and_the_line_that_is_offered_settles_it() {
    let lab = loads_in_two_units();
    let stopped =
        lab.call("check .").exits(2).says("in kip in data/ours.csv").says("in t in data/visitor.csv");
    assert_eq!(line_to_paste(&stopped, "write"), "10 t < allowed <= 30 t");
    lab.edit("pipeline.yaml", "10 < allowed <= 30", &line_to_paste(&stopped, "or"));
    lab.run("").succeeds();
    assert_eq!(lab.show("strong").texts("beam"), ["B", "D"]);
}

#[test]
fn the_setting_units_converts_every_file() {
    let lab = loads_in_two_units();
    lab.edit("pipeline.yaml", "data/*.csv", "data/*.csv, units: { load: kip }");
    lab.run("").succeeds();
    // Beam B is allowed half of 60 kip. Beam D is allowed half of 20 t, and a tonne is 2.2046226 kip.
    assert_close(&lab.show("strong").numbers("allowed [kip]"), &[30.0, 22.046_226], 1e-6);
}

#[test]
fn a_file_without_a_unit_is_not_given_one_of_several() {
    let lab = Lab::with("nodes:\n  tests: { uses: table.read, with: { path: data/*.csv } }");
    lab.write("data/a.csv", "air [%],mix\n2,A\n");
    lab.write("data/b.csv", "air,mix\n3,B\n");
    lab.write("data/c.csv", "air [-],mix\n0.04,C\n");
    let stopped = lab.call("run .").exits(1).says("`air` in data/b.csv is unclear");
    lab.edit("pipeline.yaml", "data/*.csv", &format!("data/*.csv, {}", line_to_paste(&stopped, "as in")));
    lab.run("").succeeds();
    assert_eq!(lab.show("tests").numbers("air [%]"), [2.0, 3.0, 4.0]);
}

#[test]
fn stacked_tables_disagree_as_files_do_and_a_parameter_may_have_a_unit() {
    let lab = Lab::with(
        "
params: { least: 2 }
nodes:
  early: { uses: table.read, with: { path: early.csv } }
  late: { uses: table.read, with: { path: late.csv } }
  all: { uses: table.stack, in: { data: [early, late] } }
  cured: { uses: table.filter, in: { data: all }, with: { where: age >= $least } }",
    );
    lab.write("early.csv", "cube,Age (hours)\nA,24\nB,48\n");
    lab.write("late.csv", "cube,Age (Days)\nC,7\n");
    lab.call("check .").exits(2).says("`age >= 2 d` or `age >= 2 h`");
    Call::of(lab.command("run .").args(["--set", "least=2 d"])).succeeds();
    assert_eq!(lab.sheet("results/cured.csv").numbers("Age [d]"), [2.0, 7.0]);
}

#[test]
fn strains_convert_wherever_they_come_from() {
    let lab = Lab::with(
        "
nodes:
  field: { uses: dic.read, with: { path: field.csv } }
  strains: { uses: dic.strain, in: { field: field }, with: { tensor: small, window: 4 cm } }
  mean: { uses: dic.average, in: { field: strains } }
  gauge: { uses: dic.gauge, in: { field: field }, with: { from: [30, 2 cm], to: [30 mm, 0.05 m] } }
  logged: { uses: table.read, with: { path: logged.csv } }
  ratio: { uses: table.derive, in: { data: logged }, with: { columns: { e: change / base } } }
  points: { uses: table.select, in: { data: strains }, with: { columns: ['eyy [microstrain]'] } }
  means: { uses: table.derive, in: { data: mean }, with: { columns: { 'a [‰]': eyy, 'b [%]': eyy * 100 } } }
  gauged: { uses: table.select, in: { data: gauge }, with: { units: { strain: o/oo } } }
  logs: { uses: table.select, in: { data: ratio }, with: { units: { e: ‰, dash: ‰, one: ‰, lengths: ‰ } } }",
    );
    // A grid of 8 by 8 points, 10 mm apart, shortens by 0.035 mm a row. That is a strain of -0.0035.
    let mut field = String::from("x [mm],y [mm],u [mm],v [mm]\n");
    for row in 0..8_i32 {
        for column in 0..8 {
            field += &format!("{},{},0,{}\n", column * 10, row * 10, f64::from(row) * -0.035);
        }
    }
    lab.write("field.csv", field);
    // The log gives a strain of 0.0035 in four ways, the first as 0.7 mm over 0.2 m.
    lab.write(
        "logged.csv",
        "change [mm],base [m],dash [-],one [1],lengths (mm/mm)\n0.7,0.2,0.0035,0.0035,0.0035\n",
    );
    lab.run("").succeeds();
    assert_close(&lab.show("points").numbers("eyy [µε]"), &[-3500.0; 64], 1e-6);
    assert_close(&lab.show("means").matrix(&["eyy", "a", "b"])[0], &[-0.0035, -3.5, -0.35], 1e-9);
    assert_close(&lab.show("gauged").numbers("strain [‰]"), &[-3.5], 1e-9);
    assert_close(&lab.show("logs").matrix(&["e", "dash", "one", "lengths"])[0], &[3.5; 4], 1e-9);
}

#[test]
fn headings_keep_what_they_say() {
    let lab = Lab::with(
        "
nodes:
  named: { uses: table.read, with: { path: named.csv } }
  below: { uses: table.read, with: { path: below.csv, units: { pull: kN } } }",
    );
    // `PA` abbreviates the name, and is not the pascal. The second file has its units in a row of their own.
    lab.write("named.csv", "Pond ash (PA),Curing (deg C),Time (ms),强度（㎫）,Depth [fathoms]\n1,2,3,4,5\n");
    lab.write("below.csv", "Force,Signal,Turns,pull\nNewtons,Volts,quarters,kg\n1,2,3,1000\n4,5,6,2000\n");
    lab.run("").succeeds();
    let named = ["Pond ash (PA)", "Curing [°C]", "Time [ms]", "强度 [MPa]", "Depth [fathoms]"];
    assert_eq!(lab.show("named").headings, named);
    assert_eq!(lab.show("below").headings, ["Force [N]", "Signal [V]", "Turns (quarters)", "pull [kN]"]);
    // A load of 1000 kg is taken as its weight under standard gravity.
    assert_close(&lab.show("below").numbers("pull"), &[9.806_65, 19.6133], 1e-9);
}

/// A unit that a file may give a column.
#[derive(Clone, Copy, PartialEq)]
struct Unit {
    symbol: &'static str,
    /// This many of the unit make one of the usual unit, which is the first in each list below.
    factor: f64,
}

impl Unit {
    const fn new(symbol: &'static str, factor: f64) -> Self {
        Self { symbol, factor }
    }
}

const MASSES: &[Unit] =
    &[Unit::new("kg/m3", 1.0), Unit::new("lb/yd3", 1.685_554_935_6), Unit::new("t/m3", 0.001)];
const AGES: &[Unit] = &[Unit::new("d", 1.0), Unit::new("h", 24.0), Unit::new("weeks", 1.0 / 7.0)];
const STRENGTHS: &[Unit] = &[
    Unit::new("MPa", 1.0),
    Unit::new("psi", 145.037_737_73),
    Unit::new("kgf/cm2", 10.197_162_13),
    Unit::new("N/mm2", 1.0),
];

/// The units of one file.
#[derive(Clone, Copy, PartialEq)]
struct FileUnits {
    mass: Unit,
    age: Unit,
    strength: Unit,
}

impl FileUnits {
    fn draw(random: &mut Random) -> Self {
        let mut pick = |units: &[Unit]| units[random.random_range(0..units.len())];
        Self { mass: pick(MASSES), age: pick(AGES), strength: pick(STRENGTHS) }
    }

    /// Writes twelve mixes at three ages as CSV. The name of each mix starts with `lab`.
    fn file(self, lab: &str, random: &mut Random) -> String {
        let Self { mass, age, strength } = self;
        let mut text = format!(
            "mix,cement [{0}],water [{0}],age [{1}],strength [{2}]\n",
            mass.symbol, age.symbol, strength.symbol
        );
        for mix in 0..12 {
            let cement: f64 = random.random_range(280.0..480.0);
            let water: f64 = random.random_range(150.0..200.0);
            for days in [7.0, 28.0, 56.0_f64] {
                let mpa = 4.5 * cement / water * (1.0 + days.ln()) + random.random_range(-3.0..3.0);
                let numbers =
                    [cement * mass.factor, water * mass.factor, days * age.factor, mpa * strength.factor];
                text += &format!("{lab}{mix},{}\n", numbers.map(|number| number.to_string()).join(","));
            }
        }
        text
    }
}

/// Returns nodes whose settings hold numbers in the units `ours`, which they name only if `has_units`.
/// Each node works on our own rows alone.
fn nodes_with_quantities(ours: FileUnits, has_units: bool) -> Vec<String> {
    let typed = |number: f64, unit: Unit| {
        format!("{} {}", number * unit.factor, if has_units { unit.symbol } else { "" })
    };
    let strong = typed(40.0, ours.strength);
    let cured = typed(28.0, ours.age);
    let rich = typed(380.0, ours.mass);
    let age = if has_units { format!("age / 1 {}", ours.age.symbol) } else { "age".into() };
    let derive = |columns: String| {
        format!("{{ uses: table.derive, in: {{ data: ours }}, with: {{ columns: {columns} }} }}")
    };
    vec![
        format!(
            "
    uses: table.filter
    in: {{ data: ours }}
    with: {{ where: [strength >= {strong}, age <= {cured}] }}"
        ),
        derive(format!(
            "{{ 'margin [MPa]': strength - {strong}, 'paste [kg/m3]': 'water + max(cement, {rich})' }}"
        )),
        derive(format!("{{ maturity: ln({age}), ratio: water / cement }}")),
        format!(
            "
    uses: table.group
    in: {{ data: ours }}
    with:
      by: mix
      columns: {{ 'top [MPa]': max(strength), passed: sum(strength > {strong}) }}"
        ),
        "{ uses: model.validate, in: { data: dataset, learner: learn.linear } }".into(),
    ]
}

/// Runs a node on the mixes whose names sort before `p`, such as `ours3` but not `theirs3`. It returns the
/// node's columns of numbers in the usual units, or `None` if the run stopped because a unit was unclear.
fn outcome(lab: &Lab, node: &str) -> Option<Vec<Vec<f64>>> {
    lab.pipeline(&format!(
        "
nodes:
  tests: {{ uses: table.read, with: {{ path: data/*.csv }} }}
  ours: {{ uses: table.filter, in: {{ data: tests }}, with: {{ where: \"mix < 'p'\" }} }}
  dataset:
    uses: model.dataset
    in: {{ data: ours }}
    with: {{ target: strength, derive: {{ log_age: ln(age) }}, features: [cement, water, log_age] }}
  result: {node}
outputs: [result]"
    ));
    let call = lab.call("run .");
    if call.status != Some(0) {
        call.exits(2).says("is unclear").says("`units: { ");
        return None;
    }
    let sheet = lab.sheet("results/result.csv");
    let known_units = [MASSES, AGES, STRENGTHS].concat();
    let mut numbers = Vec::new();
    for heading in &sheet.headings {
        let (name, symbol) = heading.trim_end_matches(']').split_once(" [").unwrap_or((heading, ""));
        // A result writes `weeks` as `week`.
        let unit = known_units.iter().find(|unit| unit.symbol.trim_end_matches('s') == symbol);
        let is_number = sheet.texts(name).iter().all(|text| text.parse::<f64>().is_ok());
        // The factor of a power law depends on the unit by its nature.
        if is_number && name != "power_factor" && (unit.is_some() || symbol.is_empty()) {
            let factor = unit.map_or(1.0, |unit| unit.factor);
            numbers.push(sheet.numbers(name).iter().map(|number| number / factor).collect());
        }
    }
    assert!(!numbers.is_empty(), "{node}");
    Some(numbers)
}

#[track_caller]
fn assert_same(found: &[Vec<f64>], expected: &[Vec<f64>]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_close(found, expected, 1e-5);
    }
}

#[test]
fn a_file_in_other_units_changes_no_result_for_the_rows_that_were_there_or_stops_the_run() {
    let mut stops = 0;
    for seed in 0..6 {
        let random = &mut random::seeded(seed);
        let ours = FileUnits::draw(random);
        let theirs = FileUnits::draw(random);
        let has_units = seed % 2 == 1;
        let lab = Lab::empty();
        lab.write("data/m.csv", ours.file("ours", random));
        let nodes = nodes_with_quantities(ours, has_units);
        let before: Vec<_> = nodes.iter().map(|node| outcome(&lab, node).unwrap()).collect();

        // The new file sorts once before ours and once after it, which must make no difference.
        let new_file = theirs.file("theirs", random);
        let mut by_name = Vec::new();
        for name in ["data/a.csv", "data/z.csv"] {
            lab.write(name, &new_file);
            by_name.push(nodes.iter().map(|node| outcome(&lab, node)).collect::<Vec<_>>());
            std::fs::remove_file(lab.path(name)).unwrap();
        }
        assert_eq!(by_name[0], by_name[1], "seed {seed}");
        for (after, before) in by_name[0].iter().zip(&before) {
            assert!(after.is_some() || !has_units, "seed {seed}: a study that gives its units was stopped");
            match after {
                Some(after) => assert_same(after, before),
                None => stops += 1,
            }
        }
    }
    // Some seed must have drawn units that disagree, or the test would prove little.
    assert!(stops > 0);
}

#[test]
fn renaming_files_changes_no_score() {
    let node = "{ uses: model.validate, in: { data: dataset, learner: learn.linear } }";
    for seed in 0..4 {
        let random = &mut random::seeded(seed);
        let files = ["first", "middle", "last"].map(|lab| FileUnits::draw(random).file(lab, random));
        let scores = [["a", "b", "c"], ["c", "a", "b"]].map(|names| {
            let lab = Lab::empty();
            for (name, text) in names.iter().zip(&files) {
                lab.write(&format!("data/{name}.csv"), text);
            }
            outcome(&lab, node).unwrap()
        });
        assert_same(&scores[0], &scores[1]);
    }
}

#[test]
fn a_threshold_a_range_and_a_share_may_have_a_unit() {
    let lab = Lab::with(
        "
nodes:
  tests: { uses: table.read, with: { path: data/*.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.linear } }
  scores:
    uses: model.validate
    in: { data: dataset, learner: learn.linear }
    with: { threshold: 40, coverage: 0.8 }
  curves:
    uses: explain.dependence
    in: { model: model }
    with: { inputs: [age], ranges: { age: [7, 14] } }
outputs: [model, scores, curves]",
    );
    let usual = FileUnits { mass: MASSES[0], age: AGES[0], strength: STRENGTHS[0] };
    lab.write("data/a.csv", usual.file("ours", &mut random::seeded(1)));
    let results = || {
        lab.run("").succeeds();
        [lab.read("results/scores.csv"), lab.read("results/curves.csv")]
    };
    let plain = results();
    lab.edit("pipeline.yaml", "threshold: 40, coverage: 0.8", "threshold: 0.04 GPa, coverage: 80 %");
    lab.edit("pipeline.yaml", "[7, 14]", "[168 h, 2 weeks]");
    assert_eq!(results(), plain);

    // Once the model's files have ages in both days and hours, a row to predict must give its unit.
    lab.write("data/b.csv", FileUnits { age: AGES[1], ..usual }.file("theirs", &mut random::seeded(2)));
    lab.run("").succeeds();
    lab.write("asked.csv", "cement,water,age\n350,175,28\n");
    lab.call("predict results/model.model.parquet asked.csv")
        .says("the unit of `age`, which has none, is unclear");
}
