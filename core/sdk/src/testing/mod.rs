//! A kit for a plugin's own tests: it holds an operator to its description, and to the rules that the cache relies on.

mod description;
pub(crate) mod host;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;

use crate::offers::{Call, Offer, Predict};
use crate::protocol::{FitRequest, PlanRequest, Planned, RunRequest, SettingsJson};
use crate::wire::{Packed, decode, encode};
use crate::{
    Column, ColumnKind, Entry, Error, Evaluated, Host, Matrix, Model, Outline, Parts, Recipe, Result, Search,
    Shape, Signature, SourceFile, Space, Table, Training, Value, bail,
};

/// One use of an operator, with the settings of its example unless it is given others.
///
/// Each way to end it fails where the operator lacks documentation, refuses its own example, or gives another result
/// on a second run with more threads.
pub struct Trial {
    entry: Entry,
    settings: Option<String>,
    inputs: IndexMap<String, Vec<Value>>,
    file: Option<SourceFile>,
}

impl Trial {
    pub fn of(entry: Entry) -> Self {
        Self { entry, settings: None, inputs: IndexMap::new(), file: None }
    }

    /// The settings in YAML, as under `with`.
    pub fn with(self, settings: &str) -> Self {
        Self { settings: Some(settings.into()), ..self }
    }

    /// Connects one more table to a port.
    pub fn input(mut self, port: &str, table: Table) -> Self {
        self.inputs.entry(port.into()).or_default().push(Value::Table(table));
        self
    }

    /// For an operator with a [`Glob`](crate::setting::Glob): the file to read.
    pub fn file(self, path: &str) -> Self {
        Self { file: Some(SourceFile { path: path.into(), name: path.into() }), ..self }
    }

    /// Runs an [`Operator`](crate::Operator). Its outputs must be those of its ports, and as its plan foretold.
    pub fn run(&self) -> Result<Vec<Value>> {
        let run = self.entry.run.ok_or_else(|| Error::new("this is not an ordinary operator"))?;
        let (Recipe { operator, settings, .. }, shapes) = self.plan()?;
        let outputs = twice(|host| {
            let inputs = self
                .inputs
                .iter()
                .map(|(port, values)| (port.clone(), values.iter().map(streamed).collect()));
            let (operator, settings, file) = (operator.clone(), settings.clone(), self.file.clone());
            let outputs =
                run(RunRequest { operator, settings, seed: 0, inputs: inputs.collect(), file }, host)?;
            outputs.into_iter().map(|value| value.map_table(Parts::whole)).collect::<Result<Vec<_>>>()
        })?;
        let ports = self.entry.description().outputs;
        if !outputs.iter().map(Value::kind).eq(ports.iter().map(|port| port.kind)) {
            bail!("its outputs are not one of the right kind for each of its ports");
        }
        for ((port, output), planned) in ports.iter().zip(&outputs).zip(&shapes) {
            let (given, planned) = (outline(&Shape::of(&streamed(output))), outline(planned));
            if planned.is_some() && planned != given {
                let [given, planned] = [given, planned].map(Option::unwrap_or_default);
                bail!("`{}` has the columns ({given}), where its plan foretold ({planned})", port.name);
            }
        }
        Ok(outputs)
    }

    /// Fits a [`Learner`](crate::Learner) or a [`Regressor`](crate::Regressor), saves and loads the model, and returns
    /// what that predicts for the same rows. A row's prediction must not depend on the rows beside it.
    pub fn fit(&self, features: &Table, targets: &Table) -> Result<Table> {
        let (fit, load) =
            self.entry.fit.zip(self.entry.load).ok_or_else(|| Error::new("this is not a learner"))?;
        let (learner, rows) = (self.plan()?.0, features.rows());
        let data = Training {
            features: features.clone(),
            targets: targets.clone(),
            groups: (0..rows as u32).collect(),
        };
        let fitted =
            twice(|host| fit(FitRequest { learner: learner.clone(), data: data.clone(), seed: 0 }, host))?;
        let signature = Signature::new(features.layout().columns, targets.layout().columns);
        let model = Model::from_payload(&learner.operator, fitted.version, signature, fitted.payload);
        let opened = load(&decode(&mut encode(&model)?)?)?;
        let predict = |rows: &Table, host| {
            let predicted: Table = ask(&opened, Predict::NAME, &model.inputs_of(rows, host)?, host)?;
            let arrays = predicted.batch().columns();
            if (predicted.rows(), arrays.len()) != (rows.rows(), model.signature.outputs.len()) {
                bail!("it does not predict one value for each row and target");
            }
            Ok(Table::from_columns(
                rows.rows(),
                model.signature.outputs.iter().cloned().zip(arrays.iter().cloned()),
            ))
        };
        let all = twice(|host| predict(features, host))?;
        predict(&features.head(0), Host::NONE).map_err(|error| error.context("with no rows"))?;
        for row in (0..rows).step_by(rows.div_ceil(10).max(1)) {
            if !is_close(&predict(&features.take(&[row])?, Host::NONE)?, &all.take(&[row])?)? {
                bail!("its prediction for row {} depends on the other rows", row + 1);
            }
        }
        Ok(all)
    }

    /// Lets an [`Optimizer`](crate::Optimizer) minimise a function over the unit cube, and returns its best points.
    pub fn search(&self, dimensions: usize, objective: impl Fn(&[f64]) -> f64) -> Result<Evaluated> {
        let start = self.entry.start.ok_or_else(|| Error::new("this is not an optimizer"))?;
        let optimizer = self.plan()?.0;
        twice(|host| {
            let (opened, outline) =
                start(optimizer.clone(), Space { dimensions, objectives: 1, ..Space::default() }, 0, host)?;
            let mut search = Started { opened, outline, host };
            search.run(dimensions, |points, _| {
                let objectives = Matrix::new(points.rows(), 1, points.iter_rows().map(&objective).collect());
                Ok(Evaluated { violations: vec![0.0; points.rows()], objectives, points })
            })?;
            search.best()
        })
    }

    /// The operator with its settings as a task would get them, and what it foretells of its outputs.
    fn plan(&self) -> Result<(Recipe, Vec<Shape>)> {
        let description = self.entry.description();
        let example = description::check(&description)?;
        if let Some(unknown) =
            self.inputs.keys().find(|given| description.inputs.iter().all(|port| port.name != **given))
        {
            bail!("it has no input `{unknown}`");
        }
        let plan = |settings: SettingsJson, shape: &dyn Fn(&Value) -> Shape, file| {
            let planned = |value| Planned::new("", shape(value));
            let inputs =
                self.inputs.iter().map(|(port, values)| (port.clone(), values.iter().map(planned).collect()));
            let reply = (self.entry.plan)(PlanRequest {
                operator: description.name.clone(),
                settings,
                inputs: inputs.collect(),
                file,
            });
            Error::all([Error { problems: reply.problems }])
                .map(|()| (reply.settings.unwrap_or_default(), reply.outputs))
        };
        plan(example.clone(), &|_| Shape::Unknown, None)
            .map_err(|error| error.context("it refuses its own example"))?;
        let given = self.settings.as_deref().map_or(Ok(example), serde_yaml::from_str)?;
        let known = |value: &Value| Shape::of(&streamed(value));
        let (settings, shapes) = plan(given, &known, self.file.clone())?;
        if plan(settings.clone(), &known, self.file.clone())?.0 != settings {
            bail!("its settings change each time that they are written and read");
        }
        Ok((Recipe { operator: description.name, settings, inputs: self.inputs.clone() }, shapes))
    }
}

fn streamed(value: &Value) -> Value<Parts> {
    value.clone().map_table(|table| Ok(table.into())).expect("nothing in it fails")
}

/// With one thread and with four.
fn twice<T: serde::Serialize>(work: impl Fn(Host) -> Result<T>) -> Result<T> {
    let (first, second) = (work(host::lending(0))?, work(host::lending(3))?);
    if Packed::new(&first)? != Packed::new(&second)? {
        let error = Error::new("a second run, with more threads, gave another result");
        return Err(
            error.help("draw random numbers from `task.seed`, and keep to one order in sums and maps")
        );
    }
    Ok(first)
}

/// The columns of a shape, as far as a plan must get them right.
fn outline(shape: &Shape) -> Option<String> {
    let columns = match shape {
        Shape::Table(layout) => layout.columns.clone(),
        Shape::Model(signature) => [signature.inputs.as_slice(), &signature.outputs].concat(),
        Shape::Unknown | Shape::Recipe(_) => return None,
    };
    let shown = |column: &Column| format!("{}: {}", column.heading(), column.kind.contents());
    Some(columns.iter().map(shown).collect::<Vec<_>>().join(", "))
}

/// Vector instructions may round a lone row otherwise than one of many.
fn is_close(a: &Table, b: &Table) -> Result<bool> {
    a.columns().try_fold(true, |close, (column, array)| {
        if column.kind != ColumnKind::Number {
            return Ok(close && array == b.array(&column.name)?);
        }
        let (a, b) = (a.numbers(&column.name)?[0], b.numbers(&column.name)?[0]);
        Ok(close && ((a - b).abs() <= 1e-5 * a.abs().max(1.0) || (a.is_nan() && b.is_nan())))
    })
}

fn ask<T: serde::de::DeserializeOwned>(
    opened: &crate::entry::Opened,
    method: &str,
    request: &impl serde::Serialize,
    host: Host,
) -> Result<T> {
    let mut request = encode(request)?;
    let mut call = Call::new(method, &mut request);
    opened(&mut call, host)?;
    decode(&mut call.reply.ok_or_else(|| Error::new(format!("it lacks `{method}`")))?)
}

struct Started {
    opened: crate::entry::Opened,
    outline: Outline,
    host: Host,
}

impl Search for Started {
    fn outline(&self) -> Outline {
        self.outline
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        ask(&self.opened, "ask", &(), self.host)
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        ask(&self.opened, "tell", &batch, self.host)
    }

    fn best(&self) -> Result<Evaluated> {
        ask(&self.opened, "best", &(), self.host)
    }
}
