//! Runs every standard operator's example as a node of a shipped study, and then puts the operator through
//! the SDK's test kit with the values that the study computed.
//!
//! The kit calls the plugins' libraries in this process. Both it and the study must give the result that the
//! manual prints under the example.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use pozzolan_contracts::DatasetColumns;
use pozzolan_run::{LastOutputs, StudyMemory, StudyPaths};
use pozzolan_sdk::description::{Description, Role};
use pozzolan_sdk::protocol::{LoadRequest, Probe, Versions};
use pozzolan_sdk::{ColumnKind, Error, Host, Parts, Result, Table, Training, Value, abi, bail};
use pozzolan_store::{Store, ValueRef, codec};
use pozzolan_testing::{Example, Input, Plugins, Trial, example_result};
use serde_json::Value as Json;

use crate::lab::{BINARY, Lab, checkout};
use crate::tools::{python_folder, require_python};

/// The studies whose nodes the examples name.
#[derive(Clone, Copy, PartialEq)]
enum Study {
    Mixes,
    Specimens,
    CyclicTests,
    StandardTests,
    Beams,
    DicImages,
    DicStereo,
    CrackWidths,
    CrackInspection,
    Python,
}

/// Returns the study in which an operator's example runs. A new family of operators has none until it is
/// listed here.
fn study_of(operator: &str) -> Option<Study> {
    let study = match operator.split_once('.')? {
        ("curve", "metrics" | "stress" | "screen") => Study::Specimens,
        ("curve", "cycles") => Study::CyclicTests,
        ("curve", _) | ("chart", "record") => Study::StandardTests,
        ("python", _) => Study::Python,
        ("dic", "correlate" | "strain" | "relative" | "speckle" | "vtk") | ("chart", "field" | "cracks") => {
            Study::DicImages
        }
        ("dic", "stereo" | "calibrate" | "displacements") => Study::DicStereo,
        ("crack", "growth") => Study::CrackWidths,
        ("image" | "crack", _) | ("learn", "segmenter" | "image_classifier") | ("explain", "gradcam") => {
            Study::CrackInspection
        }
        ("dic" | "section", _) | ("learn", "pinn" | "encoder") => Study::Beams,
        ("chart" | "design" | "explain" | "learn" | "mix" | "model" | "optimize" | "study" | "table", _) => {
            Study::Mixes
        }
        _ => return None,
    };
    Some(study)
}

#[test]
fn every_operator_belongs_to_a_study() {
    let listing = Lab::empty().call("operators --json").succeeds().out;
    assert_eq!(listing.lines().count(), PLUGINS.descriptions().count());
    for line in listing.lines() {
        let operator: Json = serde_json::from_str(line).unwrap();
        let name = operator["name"].as_str().unwrap();
        assert!(study_of(name).is_some(), "`{name}` belongs to no study");
        assert!(PLUGINS.description(name).is_ok(), "`{name}` is in none of the libraries");
    }
}

#[test]
fn the_operators_of_the_mix_design_pass_the_kit() {
    let lab = Lab::quick_mix_design();
    lab.add_nodes(
        "  graded: { uses: table.derive, in: { data: tests }, with: { columns: { grade: \"if(strength < 35, 'low', 'high')\" } } }\n  \
         grades: { uses: model.dataset, in: { data: graded }, with: { target: grade, features: [cement, water, age] } }\n",
    );
    // The example of `model.load` reads this model.
    lab.run("strength --out saved").succeeds();
    check_operators(Study::Mixes, lab);
}

#[test]
fn the_operators_of_the_specimen_tests_pass_the_kit() {
    check_operators(Study::Specimens, Lab::shipped("specimen-tests"));
}

#[test]
fn the_operators_of_the_cyclic_and_the_standard_tests_pass_the_kit() {
    check_operators(Study::CyclicTests, Lab::shipped("cyclic-tests"));
    check_operators(Study::StandardTests, Lab::shipped("standard-tests"));
}

#[test]
fn the_operators_of_the_beams_pass_the_kit() {
    check_operators(Study::Beams, crate::beams::study(""));
}

#[test]
fn the_operators_of_the_dic_images_pass_the_kit() {
    check_operators(Study::DicImages, crate::images::study());
}

#[test]
fn the_operators_of_the_two_cameras_pass_the_kit() {
    let lab = Lab::shipped("dic-stereo");
    lab.write(
        "positions.csv",
        "stage,id,x,y\n0,7,0,0\n0,8,10,0\n0,9,0,10\n1,8,10.2,0\n1,7,0.1,0\n1,9,0.1,10\n",
    );
    lab.add_nodes("  positions: { uses: dic.read, with: { path: positions.csv } }\n");
    check_operators(Study::DicStereo, lab);
}

#[test]
fn the_operators_of_the_crack_widths_pass_the_kit() {
    check_operators(Study::CrackWidths, crate::cracks::widths());
}

#[test]
fn the_operators_of_the_crack_inspection_pass_the_kit() {
    check_operators(Study::CrackInspection, crate::cracks::inspection(""));
}

#[test]
#[ignore = "needs Python; .ci/run sets it up"]
fn the_operators_that_run_python_pass_the_kit() {
    require_python();
    let lab = Lab::quick_mix_design();
    fs::copy(checkout("tests/python/methods.py"), lab.path("methods.py")).unwrap();
    check_operators(Study::Python, lab);
}

/// Fails with the faults of all the study's operators at once.
fn check_operators(study: Study, lab: Lab) {
    let operators: Vec<&Description> =
        PLUGINS.descriptions().filter(|operator| study_of(&operator.name) == Some(study)).collect();
    let examples = FinishedExamples::run(lab, &operators);
    let mut faults = Vec::new();
    for operator in operators {
        if let Err(error) = examples.check(operator) {
            faults.push(format!("{}: {error}", operator.name));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

/// The standard plugins, from the libraries that cargo has built for the binary to carry.
static PLUGINS: LazyLock<Plugins> = LazyLock::new(|| {
    let mut plugins = Plugins::default();
    for folder in fs::read_dir(checkout("plugins")).unwrap() {
        let folder = folder.unwrap();
        if folder.path().join("Cargo.toml").exists() {
            let file = format!("{DLL_PREFIX}pozzolan_plugin_{}{DLL_SUFFIX}", folder.file_name().display());
            add_library(&mut plugins, &Path::new(BINARY).with_file_name("deps").join(file));
        }
    }
    plugins
});

#[allow(unsafe_code)]
fn add_library(plugins: &mut Plugins, path: &Path) {
    // SAFETY: the library is one of this project's plugins.
    let library = Box::leak(Box::new(unsafe { libloading::Library::new(path) }.unwrap()));
    // SAFETY: the interface fixes the type of the symbol with this name.
    let entry_point = unsafe { library.get::<abi::EntryPoint>(abi::SYMBOL) }.unwrap();
    // SAFETY: the function gives a plugin's table, which stays valid since the library is never unloaded.
    unsafe { plugins.add_table(entry_point()) }.unwrap();
}

/// The name that an operator's example has in the study. Other examples refer to it by that.
fn node_of(operator: &Description) -> String {
    operator.name.replace('.', "_")
}

/// The node that has the dataset which a learner is fitted on.
fn dataset_for(learner: &str) -> &'static str {
    match learner {
        "learn.segmenter" => "masked",
        "learn.image_classifier" => "labelled",
        "learn.calibrated" => "grades",
        _ => "dataset",
    }
}

/// A learner is fitted on about this many rows, from all over its dataset. More would only take longer.
const FITTED_ROWS: usize = 100;

/// The settings in which the kit's trial departs from the example. The results of these examples have no
/// numbers that depend on them.
fn changes_to_example(operator: &str) -> String {
    match operator {
        // The examples of the networks show real budgets, which would take minutes.
        "learn.segmenter" => "{ steps: 5, filters: [8, 8, 16], crop: 64 }".into(),
        "learn.cnn_lstm" | "learn.lstm" | "learn.wide" | "learn.encoder" => "epochs: 3".into(),
        // ResNet-18's weights would have to be downloaded.
        "learn.image_classifier" => "{ network: small, size: 32, filters: [8, 16], epochs: 2 }".into(),
        // Only the binary is given a `PATH` that leads to the tests' Python.
        "python.learner" | "python.table" => {
            serde_json::json!({ "python": python_folder().join("python") }).to_string()
        }
        // The kit does not run in the study's folder.
        "study.draft" => {
            let path = checkout("pipelines/mix-design/data/strength.csv");
            serde_json::json!({ "files": { "data/strength.csv": path } }).to_string()
        }
        _ => "{}".into(),
    }
}

/// Every optimizer minimises this over three variables. Its least value is 1, where each of them is 0.3.
fn bowl(point: &[f64]) -> f64 {
    1.0 + point.iter().map(|variable| (variable - 0.3).powi(2)).sum::<f64>()
}

/// A study in which the examples have run as nodes.
struct FinishedExamples {
    lab: Lab,
    store: Store,
    outputs: LastOutputs,
    /// The run's `run.json`.
    record: Json,
}

impl FinishedExamples {
    fn run(lab: Lab, operators: &[&Description]) -> Self {
        // The cache remembers the outputs of only those nodes that a run is asked for.
        let mut wanted = Vec::new();
        for operator in operators {
            lab.add_nodes(&format!(
                "  {}:\n    {}\n",
                node_of(operator),
                operator.example.replace('\n', "\n    ")
            ));
            wanted.push(node_of(operator));
            wanted.extend(nodes_needed_by(operator));
        }
        wanted.sort();
        wanted.dedup();
        lab.run(&wanted.join(" ")).succeeds();

        let paths = StudyPaths {
            name: "pipeline.yaml".into(),
            folder: lab.path(""),
            caller: lab.path(""),
            results: lab.path("results"),
            cache: lab.path(".pozzolan"),
        };
        let store = Store::at(&paths.cache);
        let outputs = StudyMemory::read(&store, &paths).last_outputs(&paths).unwrap().clone();
        let record = lab.json("results/run.json");
        Self { lab, store, outputs, record }
    }

    fn check(&self, operator: &Description) -> Result<()> {
        let trial = Trial::named(&PLUGINS, &operator.name)
            .example_inputs(|name| Input::try_from(self.value(name)?))?
            .changing_example(&changes_to_example(&operator.name))
            .in_folder(self.lab.path(""))
            .on_load(load)
            .on_probe(probe)
            .requiring_example_result();
        match operator.role {
            Role::Operator => self.check_ordinary(operator, trial)?,
            Role::Learner => {
                trial.fit_on(&self.training(dataset_for(&operator.name))?)?;
            }
            Role::Optimizer => {
                trial.search(3, bowl)?;
            }
        }
        Ok(())
    }

    fn check_ordinary(&self, operator: &Description, mut trial: Trial) -> Result<()> {
        if let Some(file) = self.first_file(operator)? {
            trial = trial.file(&file);
        }
        // These keep the columns that are constant within each curve, and no plan can know which those are.
        if ["curve.metrics", "curve.modulus"].contains(&operator.name.as_str()) {
            trial = trial.ruling_out_column("Time").ruling_out_column("time").ruling_out_column("lateral");
        }
        trial.run()?;
        let in_study = self.value(&node_of(operator))?.map_table(Parts::whole)?;
        example_result::check(&operator.example_result, &in_study)
            .map_err(|error| error.context("in the study"))
    }

    /// A reader has a task for each of its files, and the kit tries the first. Other operators have no file.
    fn first_file(&self, operator: &Description) -> Result<Option<String>> {
        if operator.settings["properties"]["path"]["format"] != "glob" {
            return Ok(None);
        }
        let node = node_of(operator);
        if let (_, ValueRef::Table(stack)) = &self.outputs[&node][0].values[0] {
            return Ok(Some(stack.parts[0].origin.clone()));
        }
        // A model does not say where it comes from, but its node has read no other file.
        Ok(self.record_of(&node)?["files"].as_object().and_then(|files| files.keys().next().cloned()))
    }

    fn record_of(&self, node: &str) -> Result<&Json> {
        let mut records = self.record["nodes"].as_array().into_iter().flatten();
        records
            .find(|record| record["node"] == node)
            .ok_or_else(|| Error::new(format!("`{node}` has not run")))
    }

    /// Reads what a name such as `tests` or `scores.predictions` stands for.
    fn value(&self, name: &str) -> Result<Value<Parts>> {
        let (node, position) = match name.split_once('.') {
            Some((node, port)) => (node, self.position_of_output(node, port)?),
            None => (name, 0),
        };
        match self.outputs[node][position].values.as_slice() {
            [(_, value)] => value.read(&self.store),
            values => bail!("`{name}` has {} values", values.len()),
        }
    }

    fn position_of_output(&self, node: &str, port: &str) -> Result<usize> {
        let operator = PLUGINS.description(self.record_of(node)?["operator"].as_str().unwrap())?;
        let position = operator.outputs.iter().position(|output| output.name == port);
        position.ok_or_else(|| Error::new(format!("`{node}` has no output `{port}`")))
    }

    /// Makes some rows of a dataset into what a learner is given.
    fn training(&self, node: &str) -> Result<Training> {
        let Value::Table(parts) = self.value(node)? else { bail!("`{node}` is no table") };
        let dataset = parts.whole()?;
        let columns = DatasetColumns::of(&dataset.layout())?;
        let rows: Vec<usize> = (0..dataset.rows()).step_by((dataset.rows() / FITTED_ROWS).max(1)).collect();
        let sample = dataset.take(&rows)?;
        Ok(Training {
            features: with_doubles(&sample.select(&columns.features)?)?,
            targets: with_doubles(&sample.select(&columns.targets)?)?,
            groups: sample.numbers(&columns.group)?.into_iter().map(|group| group as u32).collect(),
        })
    }
}

/// The nodes of the study whose values an operator's trial needs.
fn nodes_needed_by(operator: &Description) -> Vec<String> {
    let mut nodes = Vec::new();
    for name in Example::of(operator).unwrap().inputs.values().flat_map(|names| names.iter()) {
        let is_operator = PLUGINS.description(name).is_ok();
        if !is_operator {
            nodes.push(name.split('.').next().unwrap().to_string());
        }
    }
    if operator.role == Role::Learner {
        nodes.push(dataset_for(&operator.name).into());
    }
    nodes
}

/// A learner gets all its numbers as doubles, whatever type a file held them in.
fn with_doubles(table: &Table) -> Result<Table> {
    let mut columns = table.layout().columns;
    for column in &mut columns {
        if column.kind.is_numeric() {
            column.kind = ColumnKind::Number;
        }
    }
    table.conform(&columns, Host::NONE)
}

/// Loads a stored value for an operator in the kit, as the binary would in a run.
fn load(request: &LoadRequest) -> Result<Value> {
    codec::read(fs::read(&request.file.path)?)?.map_table(Parts::whole)
}

/// Asks another program for its versions, which it prints as JSON on its last line, as the binary would.
fn probe(probe: &Probe) -> Result<Option<Versions>> {
    let printed = String::from_utf8(Command::new(&probe.program).args(&probe.arguments).output()?.stdout)?;
    Ok(Some(serde_json::from_str(printed.lines().next_back().unwrap_or_default())?))
}
