//! `model.dataset`: a table with the roles of its columns.

mod choice;
mod doubts;
mod expected;
mod files;
mod gross;
mod groups;
mod labels;
mod leaks;
mod pairs;
mod places;
mod products;
mod results;
mod review;
mod series;

use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, units};

use self::choice::Choice;
use self::doubts::Doubts;
use self::gross::Screen;
use pozzolan_contracts::dataset::DatasetColumns;

/// Names the target and the features of a table, screens its values, and finds the rows that belong together.
///
/// A model fitted on the dataset carries its formulas, so it is given the measured columns (its *inputs*) and
/// works out the *features* itself. The manual's page on datasets gives the rules and their limits.
///
/// - **Features.** Without `features`, the other columns are taken, except labels and other results of the same
///   tests, such as the slump or the strength at another age. A column that is computed from the target, such as its
///   logarithm or its peak load, is refused even if it is listed.
/// - **Groups** are never split between training and testing. Without `group_by`, a group is a paper, a lab or a plant
///   where a column names five or more. Otherwise it is a recipe: the rows that agree on every input but age, to
///   within rounding or the scatter of weighing, or that have one name for their mix.
/// - **Gross values**, such as -999 or a slipped decimal point, are named by file and row and are not fitted. Nor is a
///   file that repeats another. A column `doubt` then gives the reason in each such row. A file whose values are on
///   another scale than the others' stops the run.
///
/// In a table of photos, the feature is the first image, and the target is a class or a mask. A group is then a photo
/// with all its tiles: the rows with one `photo`, if there is such a column, or else with one `file`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    /// The column to predict, or several.
    #[serde(default)]
    target: OneOrMany<ColumnName>,
    /// The columns to predict it from. Listing another result, such as the strength at 7 days, says that it is known
    /// in time.
    features: Option<OneOrMany<ColumnName>>,
    /// Columns to leave out, where `features` is not given.
    #[serde(default)]
    exclude: OneOrMany<ColumnName>,
    /// Columns that may be features although they seem to be computed from the target, or to be other results.
    #[serde(default)]
    allow: OneOrMany<ColumnName>,
    /// Columns whose values are right, however far some lie from the others.
    #[serde(default)]
    keep_unusual: OneOrMany<ColumnName>,
    /// Further columns by their formulas, each of which may use those before it.
    #[serde(default)]
    derive: IndexMap<String, FormulaText>,
    /// Rows that agree on these columns are one group. An amount among them stays a feature, and a label does not.
    #[serde(default)]
    group_by: OneOrMany<ColumnName>,
    /// A column that gives each row's fold, for `model.validate` to use in place of its own.
    folds: Option<ColumnName>,
}

impl Operator for Dataset {
    const NAME: &str = "model.dataset";
    const INPUTS: &[Port] = &[Port::table("data", "The measurements, a row for each test.").traced()];
    const OUTPUTS: &[Port] =
        &[Port::table("dataset", "The table with its derived columns and each row's group.")];
    const EXAMPLE: &str = "\
uses: model.dataset
in: { data: tests }
with:
  target: strength
  derive: { water_cement: water / cement, log_age: ln(age) }
  features: [cement, slag, fly_ash, water_cement, log_age]";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let choice = Choice::new(self, plan)?;
        let mut roles = choice.roles();
        // The nodes that follow must not be blamed for lacking an input that the dataset may not have.
        if choice.has_mistakes() {
            roles.inputs.clear();
        } else if choice.may_change() {
            roles.inputs.clear();
            roles.features.clear();
        }
        let mut layout = choice.derivation.layout.clone();
        if let Some(class) = &choice.class {
            layout = layout.with(Column::text(class));
        }
        Some(vec![layout.with(Column::number(&roles.group, None)).annotated(Layout::DATASET, &roles).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let mut choice =
            Choice::new(self, &mut task.plan()).ok_or_else(|| Error::new("the columns are not known"))?;
        let (measured, origins) = Origins::take_from(task.input("data")?);
        if measured.rows() == 0 {
            bail!("the table has no rows");
        }
        let files = places::ranked_files(&origins, &measured.select(choice.measured_columns())?)?;
        let doubts = screen(&choice, &measured, &files, &origins, host)?;
        let cleaned = doubts.cleaned()?;
        let mut data = choice.derivation.apply(&cleaned)?;
        choice.derivation.report(&cleaned, &data, host)?;
        if let Some(class) = &choice.class {
            data = data.clone().with(Column::text(class), data.texts(class)?);
        }
        data = doubts.leave_rows_out(data, &choice.targets)?;

        let order = fitting_order(&measured, &files)?;
        let grouped = review::review(&mut choice, &data.take(&order)?, host)?;
        let mut roles = DatasetColumns { grouping: grouped.grouping, ..choice.roles() };
        tell_of_features(&choice, &roles, data.rows(), host);
        warn_of_gaps(&choice.derivation.apply(&measured)?, &roles, host)?;

        let mut groups = vec![0_i64; data.rows()];
        let mut positions = vec![0_i64; data.rows()];
        for (position, (&row, group)) in order.iter().zip(grouped.groups).enumerate() {
            groups[row] = i64::from(group) + 1;
            positions[row] = position as i64 + 1;
        }
        data = data.with(roles.group.as_str(), groups);
        if !order.is_sorted() {
            let name = data.layout().free_name("fitting order");
            data = data.with(name.as_str(), positions);
            roles.order = Some(name);
        }
        if !doubts.is_empty() {
            let name = data.layout().free_name("doubt");
            data = data.with(Column::text(&name), doubts.reasons()?);
            roles.doubt = Some(name);
        }
        Ok(vec![data.annotated(Layout::DATASET, &roles).into()])
    }
}

/// Finds the values and the rows that must not be fitted, and tells the user of them.
fn screen<'a>(
    choice: &Choice,
    measured: &'a Table,
    files: &[&Origin],
    origins: &Origins,
    host: Host,
) -> Result<Doubts<'a>> {
    if choice.has_photos || choice.targets.is_empty() {
        return Ok(Doubts::new(measured, Vec::new()));
    }
    let used = measured.select(choice.measured_columns())?;
    let layout = used.layout();
    let doubted = layout.names().filter(|name| !choice.trusted.iter().any(|trusted| trusted == name));
    Error::all(doubted.filter_map(|name| files::refuse_other_scales(&used, name, files, origins).err()))?;

    let inputs = choice.derivation.needed_for(&choice.features).1;
    let targets = choice.derivation.needed_for(&choice.targets).1;
    let mut found = Screen::new(measured, &inputs, &targets, &choice.trusted)?.doubts();
    found.extend(files::repeated_rows(&used, files, host)?);
    let doubts = Doubts::new(measured, found);
    doubts.warn(origins, host)?;
    Ok(doubts)
}

/// The rows in the order in which they are grouped and fitted: that of the ranked files, or of an earlier dataset.
fn fitting_order(measured: &Table, files: &[&Origin]) -> Result<Vec<usize>> {
    match measured.layout().annotation::<DatasetColumns>(Layout::DATASET) {
        Some(earlier) => earlier.fitting_order(measured),
        None => Ok(files.iter().flat_map(|file| file.rows.clone()).collect()),
    }
}

fn tell_of_features(choice: &Choice, roles: &DatasetColumns, rows: usize, host: Host) {
    let quoted = |name: &String| format!("`{name}`");
    if !choice.has_photos {
        host.note(format!(
            "the features are {}",
            Vec::from_iter(roles.features.iter().map(quoted)).join(", ")
        ));
    }
    if !choice.labels.is_empty() {
        host.note(format!("not taken as features: {}", names::list(&choice.labels)));
    }
    if !choice.other_results.is_empty() {
        host.note(format!(
            "left out as other results of the same tests: {}. To use one that is known in time, add `allow: [{}]`",
            names::list(&choice.other_results),
            names::in_yaml(&choice.other_results[0]),
        ));
    }
    if roles.targets.is_empty() {
        return;
    }
    let with_formula = |name: &String| match roles
        .derive
        .iter()
        .find(|(heading, _)| units::split_heading(heading).0 == *name)
    {
        Some((_, formula)) => format!("`{name}` (`{formula}`)"),
        None => quoted(name),
    };
    host.method(format!(
        "The dataset {{node}} has {}, with {} modelled from {}.",
        names::count(rows, "row"),
        names::joined(roles.targets.iter().map(quoted)),
        names::joined(roles.features.iter().map(with_formula)),
    ));
}

fn warn_of_gaps(data: &Table, roles: &DatasetColumns, host: Host) -> Result<()> {
    let fates =
        [(&roles.targets, "which no fit or score uses"), (&roles.inputs, "which the learner fills in")];
    for (names, fate) in fates {
        for name in names {
            let gaps = data.array(name)?.logical_null_count();
            if gaps > 0 {
                host.warn(format!(
                    "`{name}` is empty in {} of {}, {fate}",
                    names::count(gaps, "row"),
                    data.rows()
                ));
            }
        }
    }
    Ok(())
}
