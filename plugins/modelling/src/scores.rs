//! The columns of scores that `model.validate` and `model.score` share.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::{self as statistics, Passing, PowerLaw};
use pozzolan_sdk::{Headline, names};

/// Where the targets' units go.
pub enum Units {
    /// In the headings, since all targets have this one.
    Shared(Option<Unit>),
    /// In a column of their own.
    Mixed,
}

impl Units {
    pub fn of(targets: &[Column]) -> Self {
        let first = targets.first().and_then(|target| target.unit.clone());
        if targets.iter().all(|target| target.unit == first) { Self::Shared(first) } else { Self::Mixed }
    }

    pub fn column(&self, name: &str) -> Column {
        Column::number(name, if let Self::Shared(unit) = self { unit.clone() } else { None })
    }

    /// Adds the name of each row's target, and its unit if that is not in the headings.
    pub fn name<'a>(&self, table: Table, targets: impl Iterator<Item = &'a Column> + Clone) -> Table {
        let table =
            table.with("target", targets.clone().map(|target| target.name.as_str()).collect::<Vec<_>>());
        let unit = |target: &Column| target.shown_unit().map(Unit::to_string);
        match self {
            Self::Shared(_) => table,
            Self::Mixed => table.with("unit", targets.map(unit).collect::<Vec<_>>()),
        }
    }
}

// A doc comment here would become part of both operators' reference pages.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pass {
    /// The value at which a test passes, such as `40 MPa`, or one for each target by its name. It adds
    /// `precision`, `recall`, `f1` and `roc_auc`.
    threshold: Option<ByTarget<Quantity>>,
    /// The side of the threshold on which a test passes, or one for each target. The default is `at_least`.
    passes: Option<ByTarget<Side>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum ByTarget<T> {
    One(T),
    Each(IndexMap<String, T>),
}

impl<T> ByTarget<T> {
    fn of(&self, target: &Column) -> Option<&T> {
        match self {
            Self::One(value) => Some(value),
            Self::Each(each) => Some(&each[names::position(&target.name, each.keys().map(String::as_str))?]),
        }
    }

    fn check(&self, setting: &str, targets: &[Column], plan: &mut Plan) {
        let (Self::Each(each), known) = (self, || targets.iter().map(|own| own.name.as_str())) else {
            return;
        };
        for name in each.keys().filter(|name| names::position(name, known()).is_none()) {
            let error = Error::new(format!("`{name}` is not a target")).suggest(name, known());
            plan.problem(at!(setting, name).key(), error);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Side {
    /// As a strength does.
    AtLeast,
    /// As a crack width does.
    AtMost,
}

impl Pass {
    pub fn check(&self, targets: &[Column], plan: &mut Plan) {
        if let (Some(ByTarget::One(value)), Units::Mixed) = (&self.threshold, Units::of(targets))
            && value.unit.is_none()
        {
            let help = format!("give each its own, as in `{{ {}: {value} }}`", targets[0].name);
            plan.problem(at!("threshold"), Error::new("the targets have different units").help(help));
        }
        for target in targets {
            if let Some(threshold) = self.threshold.as_ref().and_then(|threshold| threshold.of(target)) {
                plan.check(at!("threshold"), threshold.in_unit_of(target));
            }
        }
        self.threshold.iter().for_each(|own| own.check("threshold", targets, plan));
        self.passes.iter().for_each(|own| own.check("passes", targets, plan));
    }

    fn of(&self, own: &Comparison) -> Option<Passing> {
        let threshold = self.threshold.as_ref()?.of(own.target)?.in_unit_of(own.target).ok()?;
        let side = self.passes.as_ref().and_then(|passes| passes.of(own.target));
        let sign = if side == Some(&Side::AtMost) { -1.0 } else { 1.0 };
        let cases =
            own.measured.iter().zip(own.predicted).map(|(o, p)| (sign * o >= sign * threshold, sign * p));
        Some(Passing::of(cases.collect(), sign * threshold))
    }
}

/// One target's measured values, and what was predicted for them.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub target: &'a Column,
    pub measured: &'a [f64],
    pub predicted: &'a [f64],
    /// The rows and the features that adjusted R2 counts. The latter may not be known.
    pub rows: usize,
    pub features: Option<usize>,
}

/// Adds columns with a row for each comparison.
pub struct Scores<'a> {
    pub rows: Vec<Comparison<'a>>,
    pub units: &'a Units,
}

impl Scores<'_> {
    fn each(&self, score: impl Fn(&[f64], &[f64]) -> f64) -> Vec<f64> {
        self.rows.iter().map(|own| score(own.measured, own.predicted)).collect()
    }

    pub fn targets(&self, table: Table) -> Table {
        self.units.name(table, self.rows.iter().map(|own| own.target))
    }

    /// `rmse`, `mae` and `r2`, each after the prefix.
    pub fn main(&self, table: Table, prefix: &str) -> Table {
        table
            .with(self.units.column(&format!("{prefix}rmse")), self.each(statistics::rmse))
            .with(self.units.column(&format!("{prefix}mae")), self.each(statistics::mae))
            .with(format!("{prefix}r2").as_str(), self.each(statistics::r2))
    }

    /// All other scores, and last the reasons for those in the table that are empty.
    pub fn rest(&self, mut table: Table, pass: &Pass) -> Table {
        let adjusted = |own: &Comparison| {
            let freedom =
                own.features.and_then(|features| own.rows.checked_sub(features + 1)).filter(|left| *left > 0);
            let unexplained = 1.0 - statistics::r2(own.measured, own.predicted);
            freedom.map_or(f64::NAN, |freedom| 1.0 - unexplained * (own.rows - 1) as f64 / freedom as f64)
        };
        let power = |part: fn(&PowerLaw) -> f64| {
            self.each(|o, p| PowerLaw::through(o, p).map_or(f64::NAN, |law| part(&law)))
        };
        let squared = self.units.column("mse").unit.and_then(|unit| unit.power(2.0));
        table = table
            .with(self.units.column("bias"), self.each(statistics::bias))
            .with(Column::number("mse", squared), self.each(|o, p| statistics::rmse(o, p).powi(2)))
            .with("adjusted_r2", self.rows.iter().map(adjusted).collect::<Vec<_>>())
            .with("pearson", self.each(statistics::pearson))
            .with("willmott", self.each(statistics::willmott))
            .with(
                Column::number("mape", Unit::parse("%")),
                self.each(|o, p| 100.0 * statistics::relative_error(o, p)),
            )
            .with("mare", self.each(statistics::relative_error))
            .with("power_factor", power(PowerLaw::factor))
            .with("power_exponent", power(PowerLaw::exponent))
            .with("power_r2", power(|law| law.r2));
        if pass.threshold.is_some() {
            let all: Vec<_> = self.rows.iter().map(|own| pass.of(own)).collect();
            let each = |part: fn(&Passing) -> f64| {
                all.iter().map(|own| own.as_ref().map_or(f64::NAN, part)).collect::<Vec<_>>()
            };
            table = table
                .with("precision", each(|own| own.precision))
                .with("recall", each(|own| own.recall))
                .with("f1", each(|own| own.f1))
                .with("roc_auc", each(|own| own.roc_auc));
        }
        let reasons = self.rows.iter().enumerate().map(|(row, own)| {
            let mut by_reason: IndexMap<&str, Vec<String>> = IndexMap::new();
            for (column, _) in
                table.columns().filter(|(own, cells)| own.kind == ColumnKind::Number && cells.is_null(row))
            {
                by_reason.entry(reason(&column.name, own, pass)).or_default().push(column.name);
            }
            let listed = by_reason.iter().map(|(reason, scores)| format!("{}: {reason}", scores.join(", ")));
            Some(listed.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
        });
        let reasons: Vec<_> = reasons.collect();
        table.with("undefined", reasons)
    }
}

/// Why a score is undefined.
fn reason(score: &str, own: &Comparison, pass: &Pass) -> &'static str {
    let is_constant = |values: &[f64]| pozzolan_sdk::Scale::of(values).deviation == 0.0;
    let is_passing = matches!(score, "precision" | "recall" | "f1" | "roc_auc");
    match score {
        _ if own.measured.is_empty() => "no row has both values",
        "coverage" | "interval_width" => "too few groups for an interval",
        "rmse_std" => "there is one fold",
        "mape" | "mare" => "a measured value is zero",
        _ if is_passing && pass.of(own).is_none() => "this target has no threshold",
        "precision" => "no test is predicted to pass",
        "recall" | "f1" => "no test passes",
        "roc_auc" => "all tests pass, or none",
        _ if is_constant(own.measured) || score.starts_with("training") => "the measured values do not vary",
        "adjusted_r2" if own.features.is_none() => "the number of features is not known",
        "adjusted_r2" => "too few rows for so many features",
        "pearson" => "the predictions do not vary",
        "power_r2" if is_constant(own.predicted) => "the predictions do not vary",
        _ if score.starts_with("power") => "a value is not above zero",
        _ => "it is too large to be written",
    }
}

/// Marks the few scores that a reader is shown first. Only those of held-out rows can name a winner.
pub fn with_headline(table: Table, is_held_out: bool) -> Table {
    let shown = [
        "target",
        "unit",
        "rmse",
        "mae",
        "r2",
        "baseline_rmse",
        "age_baseline_rmse",
        "training_rmse",
        "random_rmse",
        "coverage",
        "f1",
        "rows",
        "seen",
        "groups",
    ];
    table.annotated(
        Headline::KEY,
        &Headline { columns: shown.map(String::from).into(), least: is_held_out.then(|| "rmse".into()) },
    )
}
