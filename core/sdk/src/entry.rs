//! One operator in a plugin's list, with its type erased.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::generate::SchemaSettings;

use crate::description::{Description, Role};
use crate::offers::{self, Call};
use crate::protocol::{FitReply, FitRequest, PlanReply, PlanRequest, RunRequest, SettingsJson};
use crate::wire::Packed;
use crate::{
    Error, Evaluated, Host, Learner, Matrix, Model, Operator, Optimizer, Outline, Outputs, Place, Plan, Port,
    Predictor, Recipe, Result, Search, Settings, Shape, Space, Task, at,
};

/// A loaded model or a running optimizer.
pub(crate) type Opened = Box<dyn Fn(&mut Call, Host) -> Result<()> + Send + Sync>;

type Start = fn(Recipe, Space, u64, Host) -> Result<(Opened, Outline)>;

/// An operator, as [`plugin!`](crate::plugin) lists it.
pub struct Entry {
    pub(crate) name: &'static str,
    describe: fn() -> Description,
    quick: bool,
    runs_code: bool,
    pub(crate) plan: fn(PlanRequest) -> PlanReply,
    pub(crate) run: Option<fn(RunRequest, Host) -> Result<Outputs>>,
    pub(crate) fit: Option<fn(FitRequest, Host) -> Result<FitReply>>,
    pub(crate) load: Option<fn(&Model) -> Result<Opened>>,
    pub(crate) start: Option<Start>,
}

impl Entry {
    const fn new(
        name: &'static str,
        describe: fn() -> Description,
        plan: fn(PlanRequest) -> PlanReply,
    ) -> Self {
        let (quick, runs_code) = (false, false);
        Self { name, describe, quick, runs_code, plan, run: None, fit: None, load: None, start: None }
    }

    /// See [`Description::quick`].
    pub const fn quick(self) -> Self {
        Self { quick: true, ..self }
    }

    /// See [`Description::runs_code`].
    pub const fn runs_code(self) -> Self {
        Self { runs_code: true, ..self }
    }

    pub(crate) fn description(&self) -> Description {
        Description { quick: self.quick, runs_code: self.runs_code, ..(self.describe)() }
    }

    pub const fn operator<O: Operator>() -> Self {
        let describe = || Description {
            outputs: O::OUTPUTS.to_vec(),
            actions: O::actions(),
            ..describe::<O>(O::NAME, Role::Operator, O::INPUTS, O::EXAMPLE, O::CITATIONS)
        };
        Self { run: Some(run::<O>), ..Self::new(O::NAME, describe, |request| plan(request, O::plan)) }
    }

    /// An operator that returns models whose inside is a `P`.
    pub const fn model<O: Operator, P: Predictor>() -> Self {
        Self { load: Some(load::<P>), ..Self::operator::<O>() }
    }

    /// A [`Learner`] or a [`Regressor`](crate::Regressor).
    pub const fn learner<L: Learner>() -> Self {
        let describe = || Description {
            phrase: L::PHRASE.into(),
            targets: L::TARGETS.to_vec(),
            ..describe::<L>(L::NAME, Role::Learner, L::INPUTS, L::EXAMPLE, L::CITATIONS)
        };
        let entry = Self::new(L::NAME, describe, |request| plan_recipe(request, L::plan));
        Self { fit: Some(fit::<L>), load: Some(load::<L::Fitted>), ..entry }
    }

    pub const fn optimizer<O: Optimizer>() -> Self {
        let describe = || Description {
            phrase: O::PHRASE.into(),
            ..describe::<O>(O::NAME, Role::Optimizer, O::INPUTS, O::EXAMPLE, O::CITATIONS)
        };
        Self {
            start: Some(start::<O>),
            ..Self::new(O::NAME, describe, |request| plan_recipe(request, O::plan))
        }
    }
}

fn describe<S: Settings>(
    name: &str,
    role: Role,
    inputs: &[Port],
    example: &str,
    cited: &[&str],
) -> Description {
    let mut schema = schemars::Schema::clone(&schema_of::<S>());
    schema.remove("$schema");
    schema.remove("title");
    let documentation = schema.remove("description");
    Description {
        name: name.into(),
        role,
        documentation: documentation.as_ref().and_then(|text| text.as_str()).unwrap_or_default().into(),
        inputs: inputs.to_vec(),
        outputs: Vec::new(),
        phrase: String::new(),
        settings: schema.to_value(),
        example: example.trim().into(),
        citations: cited.iter().map(ToString::to_string).collect(),
        quick: false,
        runs_code: false,
        targets: Vec::new(),
        actions: Vec::new(),
    }
}

/// The JSON Schema of a struct of settings. It is kept, since every task and every fit is checked against it.
fn schema_of<S: Settings>() -> Arc<schemars::Schema> {
    static SCHEMAS: Mutex<BTreeMap<TypeId, Arc<schemars::Schema>>> = Mutex::new(BTreeMap::new());
    let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
    let schema = schemas.entry(TypeId::of::<S>()).or_insert_with(|| {
        let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        Arc::new(generator.into_generator().into_root_schema_for::<S>())
    });
    schema.clone()
}

/// The only way from JSON to an operator's settings, so that none can pass round the limits in their schema.
fn parse<S: Settings>(operator: &str, settings: SettingsJson) -> Result<S> {
    use serde_path_to_error::Segment;
    let settings = crate::schema::checked(operator, schema_of::<S>().as_value(), settings)?;
    serde_path_to_error::deserialize(serde_json::Value::Object(settings)).map_err(|error| {
        let place = error.path().iter().fold(at!(), |place: Place, step| match step {
            Segment::Seq { index } => place.join(index),
            Segment::Map { key } => place.join(key),
            Segment::Enum { .. } | Segment::Unknown => place,
        });
        Error::new(error.inner().to_string()).at(place)
    })
}

fn plan<S: Settings>(request: PlanRequest, check: impl Fn(&S, &mut Plan) -> Option<Vec<Shape>>) -> PlanReply {
    let settings: S = match parse(&request.operator, request.settings) {
        Ok(settings) => settings,
        Err(error) => return PlanReply { problems: error.problems, ..PlanReply::default() },
    };
    let mut plan = Plan::new(request.inputs, request.file);
    let outputs = check(&settings, &mut plan).unwrap_or_default();
    let settings = serde_json::to_value(&settings).and_then(serde_json::from_value).ok();
    PlanReply { settings, outputs, problems: plan.problems }
}

fn plan_recipe<S: Settings>(request: PlanRequest, check: fn(&S, &mut Plan)) -> PlanReply {
    plan(request, |settings, plan| {
        check(settings, plan);
        // One that takes any setting may be tuned on those that the node leaves out.
        if schema_of::<S>().get("additionalProperties").is_some_and(|others| *others == true) {
            return None;
        }
        Some(vec![plan.recipe(serde_json::to_value(settings).and_then(serde_json::from_value).ok()?)?])
    })
}

fn run<O: Operator>(request: RunRequest, host: Host) -> Result<Outputs> {
    let operator: O = parse(&request.operator, request.settings)?;
    let mut task = Task::new(host, request.seed).with_file(request.file);
    for (port, values) in request.inputs {
        task = values.into_iter().fold(task, |task, value| task.with(&port, value));
    }
    let mut plan = task.plan();
    operator.plan(&mut plan);
    plan.verdict()?;
    operator.run(&task)
}

/// The checked settings and the inputs of a recipe, whose settings another operator may have changed.
fn unfold<S: Settings>(recipe: Recipe, mut task: Task, check: fn(&S, &mut Plan)) -> Result<(S, Task)> {
    let settings = parse(&recipe.operator, recipe.settings)?;
    for (port, values) in recipe.inputs {
        for value in values {
            task = task.with(&port, value.map_table(|table| Ok(table.into()))?);
        }
    }
    let mut plan = task.plan();
    check(&settings, &mut plan);
    plan.verdict()?;
    Ok((settings, task))
}

fn fit<L: Learner>(request: FitRequest, host: Host) -> Result<FitReply> {
    let (learner, task) = unfold(request.learner, Task::new(host, request.seed), L::plan)?;
    request.data.target_kind().check_taken_by(L::NAME, L::TARGETS)?;
    let fitted = learner.fit(&request.data, &task)?;
    let extras = fitted.extras(&request.data.targets.layout().columns);
    Ok(FitReply { version: L::Fitted::VERSION, payload: Packed::new(&fitted)?, extras })
}

fn load<P: Predictor>(model: &Model) -> Result<Opened> {
    let predictor = match model.version {
        version if version == P::VERSION => model.payload.unpack(),
        version if version < P::VERSION => P::upgrade(version, &model.payload),
        version => Err(Error::new(format!("it has version {version} of the format, from a later release"))),
    };
    let predictor: P = predictor.map_err(|error| error.context("the model cannot be loaded"))?;
    Ok(Box::new(move |call, host| {
        call.answer::<offers::Predict>(|rows| predictor.predict(&rows, host))?;
        predictor.offer(call, host)?;
        // This settles the call, so that a model never claims to hold only what the one inside it does.
        call.consider::<offers::Holds>(|()| Ok(P::HOLDS))?;
        match predictor.wrapped() {
            Some(inner) => call.forward(inner, |rows| predictor.rows_for_wrapped(rows, host), host),
            None => Ok(()),
        }
    }))
}

fn start<O: Optimizer>(recipe: Recipe, space: Space, seed: u64, host: Host) -> Result<(Opened, Outline)> {
    crate::offers! {
        Ask = "ask": () => Option<Matrix>;
        Tell = "tell": Evaluated => ();
        Best = "best": () => Evaluated;
    }
    let (optimizer, task) = unfold(recipe, Task::new(host, seed), O::plan)?;
    let search = optimizer.start(space, &task)?;
    let outline = search.outline();
    let search = Mutex::new(search);
    let opened = move |call: &mut Call, _| {
        let mut search = search.lock().unwrap_or_else(PoisonError::into_inner);
        call.answer::<Ask>(|()| search.ask())?;
        call.answer::<Tell>(|batch| search.tell(batch))?;
        call.answer::<Best>(|()| search.best())
    };
    Ok((Box::new(opened), outline))
}
