//! The SDK's contracts for models: what a wrapping model passes on, and how an old payload is read.

use pozzolan_sdk::Value;
use pozzolan_sdk::offers::{Call, Coverage, Holding, Holds, Tested};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;
use serde_json::json;

use super::assert_fails;
use super::operators::{Echo, Multiple, features, training};
use crate::Trial;

/// Fits another learner on the water less 100 kg/m3, which it gives that learner in t/m3.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Centred {}

#[derive(Serialize, Deserialize)]
struct CentredModel {
    inner: Model,
}

/// The water less 100, still in kg/m3.
fn centred(rows: &Table) -> Result<Table> {
    let excess: Vec<f64> = rows.numbers("water")?.iter().map(|water| water - 100.0).collect();
    Ok(Table::new(rows.rows()).with(rows.column("water")?.renamed("excess"), excess))
}

impl Learner for Centred {
    const NAME: &str = "learn.centred";
    const INPUTS: &[Port] = &[Port::learner("learner", "The learner inside.")];
    const EXAMPLE: &str = "uses: learn.centred\nin: { learner: learn.multiple }";
    type Fitted = CentredModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<CentredModel> {
        let in_tonnes = Column::number("excess", Unit::parse("t/m3"));
        let features = centred(&data.features)?.conform(&[in_tonnes], task.host)?;
        let learner: Recipe = task.input("learner")?;
        Ok(CentredModel { inner: learner.fit(&Training { features, ..data.clone() }, task.seed, task.host)? })
    }
}

impl Predictor for CentredModel {
    const VERSION: u32 = 1;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.inner.predict(&centred(rows)?, host)
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        call.withhold::<Coverage>();
        Ok(())
    }

    fn wrapped(&self) -> Option<&Model> {
        Some(&self.inner)
    }

    fn rows_for_wrapped(&self, rows: Table, _: Host) -> Result<Table> {
        centred(&rows)
    }
}

/// A wrapping model, the model inside it, and a host that can load both.
struct Models {
    outer: Model,
    inner: Model,
    host: Host,
}

fn models() -> Models {
    let trial = Trial::of(Entry::learner::<Centred>())
        .beside(Entry::learner::<Multiple>())
        .input("learner", Value::Learner(Recipe::new("learn.multiple")));
    let outer = trial.fit_on(&training()).unwrap().model;
    let CentredModel { inner } = outer.payload.unpack().unwrap();
    Models { outer, inner, host: trial.host(0) }
}

#[test]
fn an_offer_that_the_wrapper_has_never_heard_of_is_passed_on_with_converted_rows() {
    let Models { outer, host, .. } = models();
    assert_eq!(outer.ask::<Echo>(&features(), host).unwrap(), Some(vec![0.05, 0.1]));
    assert_eq!(outer.ask::<Tested>(&(), host).unwrap(), None);
}

#[test]
fn the_wrapper_has_the_extras_of_the_model_inside_it() {
    let Models { outer, host, .. } = models();
    let upper = outer.signature.extra(&ColumnRole::Upper { of: "slump".into() }).unwrap();
    let assessed = outer.assess(&features(), host).unwrap();
    assert_eq!(assessed.numbers("slump").unwrap(), [0.1, 0.2]);
    assert_eq!(assessed.numbers(&upper.name).unwrap(), [1.1, 1.2]);
}

#[test]
fn a_withheld_offer_is_not_passed_on() {
    let Models { outer, inner, host } = models();
    assert_eq!(inner.ask::<Coverage>(&(), host).unwrap(), Some(0.9));
    assert_eq!(outer.ask::<Coverage>(&(), host).unwrap(), None);
}

#[test]
fn what_a_model_holds_is_never_passed_on() {
    let Models { outer, inner, host } = models();
    assert_eq!(inner.ask::<Holds>(&(), host).unwrap(), Some(Holding::NoRows));
    assert_eq!(outer.ask::<Holds>(&(), host).unwrap(), None);
}

/// What a model of `entry` predicts for two mixes, if it was saved with that version and that payload.
fn predict_saved(entry: Entry, version: u32, data: serde_json::Value) -> Result<Vec<f64>> {
    let signature = Signature::new(features().layout().columns, vec![Column::number("slump", None)]);
    let model = Model::from_payload(entry.name(), version, signature, Packed { data, tables: Vec::new() });
    model.predict(&features(), Trial::of(entry).host(0))?.numbers("slump")
}

#[test]
fn an_earlier_payload_is_upgraded_and_a_later_one_is_refused() {
    let predict = |version, data| predict_saved(Entry::learner::<Multiple>(), version, data);
    assert_eq!(predict(2, json!({ "factor": 0.5 })).unwrap(), [75.0, 100.0]);
    assert_eq!(predict(1, json!(50)).unwrap(), [75.0, 100.0]);
    assert_fails(predict(0, json!(50)), "the model cannot be loaded: version 0 is too old");
    assert_fails(predict(3, json!({ "factor": 0.5 })), "version 3 of the format, from a later release");
}

/// Predicts a constant.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Constant {
    value: f64,
}

impl Regressor for Constant {
    const NAME: &str = "learn.constant";
    const EXAMPLE: &str = "uses: learn.constant";
    type Fitted = Self;

    fn fit(&self, _: &Samples, _: &Task) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Regression for Constant {
    const VERSION: u32 = 2;

    fn predict(&self, x: &Matrix, _: Host) -> Result<Vec<f64>> {
        Ok(vec![self.value; x.rows()])
    }

    /// Version 1 held the bare number.
    fn upgrade(_: u32, payload: &Packed) -> Result<Self> {
        Ok(Self { value: payload.unpack()? })
    }
}

#[test]
fn a_regression_is_upgraded_within_the_stored_form_of_its_adapter() {
    let stored = |output| json!({ "encodings": [{ "number": 175.0 }], "outputs": [{ "data": output }] });
    let predict = |version, output| predict_saved(Entry::learner::<Constant>(), version, stored(output));
    assert_eq!(predict(2, json!({ "value": 80.0 })).unwrap(), [80.0, 80.0]);
    assert_eq!(predict(1, json!(80.0)).unwrap(), [80.0, 80.0]);
}
