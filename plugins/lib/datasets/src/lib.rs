//! `model.dataset` turns a table into a dataset, which says what is predicted from what.
//!
//! It works in three steps. The `selection` of columns goes by the settings and by names and units alone, so
//! a check can make it too. The values are then screened for `gross` ones, for files on other `scales` and
//! for `repeats`. Last, the `review` revises the selection by the values that are left, and groups the rows.

mod classes;
mod contradictions;
mod doubts;
mod file_order;
mod gross;
mod groups;
mod labels;
mod leaks;
mod mix_names;
mod notices;
mod pairs;
mod repeats;
mod results;
mod review;
mod scales;
mod selection;
mod settings;
mod sources;
mod steadiness;
mod survey;

use pozzolan_contracts::DatasetColumns;
use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;

use crate::classes::Classes;
use crate::doubts::Doubts;
pub use crate::labels::{is_label, is_named_as_mix, is_named_as_source};
pub use crate::review::holds_failed_numbers;
use crate::selection::Selection;
pub use crate::settings::Dataset;
pub use crate::survey::Survey;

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
    const EXAMPLE_RESULT: &str = "\
        strength [MPa],water_cement,log_age,group\n\
        79.99,0.30,3.33,1\n\
        61.89,0.30,3.33,1\n\
        … 1030 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let selection = Selection::new(self, plan)?;
        let mut columns = selection.dataset_columns();
        // The nodes that follow must not be blamed for lacking an input that the dataset may not have.
        if selection.has_mistakes() {
            columns.inputs.clear();
        } else if selection.may_change() {
            columns.inputs.clear();
            columns.features.clear();
        }
        let mut layout = selection.derivation.layout.clone();
        if let Some(class) = &selection.class {
            layout = layout.with(Column::text(class));
        }
        for earlier in earlier_groups_as_labels(&layout) {
            layout = layout.with(earlier);
        }
        Some(vec![layout.with(group_column(&columns)).with_annotation(&columns).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let selection = Selection::new(self, &mut task.plan());
        let mut selection = selection.ok_or_else(|| Error::new("the columns are not known"))?;
        let (measured, origins) = Origins::take_from(task.input("data")?);
        if measured.rows() == 0 {
            bail!("the table has no rows");
        }
        let files = file_order::ranked_files(&origins, &measured.select(selection.measured_columns())?)?;
        let doubts = screen(&selection, &measured, &files, &origins, host)?;
        let mut data = clean_and_derive(&selection, &doubts, host)?;
        refuse_rows_without_fold(&selection, &data, &origins)?;

        let order = fitting_order(&measured, &files)?;
        let grouped = review::review(&mut selection, &data.take(&order)?, host)?;
        let mut columns = DatasetColumns { grouping: grouped.grouping, ..selection.dataset_columns() };
        notices::tell_of_features(&selection, &columns, data.rows(), host);
        notices::warn_of_gaps(&selection.derivation.apply(&measured)?, &columns, host)?;
        contradictions::warn_of_contradictions(&data, &columns, &self.lift, host)?;

        for earlier in earlier_groups_as_labels(&data.layout()) {
            let values = data.array(&earlier.name)?.clone();
            data = data.with(earlier, values);
        }
        let groups = grouped.groups.iter().map(|&group| i64::from(group) + 1);
        let groups = in_table_order(groups, &order);
        if let Some(target) = selection.class.as_ref().filter(|_| !selection.has_photos) {
            let classes = Classes::of(&data.texts(target)?, host);
            if !selection.are_classes_declared() {
                classes.refuse_numbers(target, &origins)?;
            }
            classes.check_count(target)?;
            classes.warn_of_rare(target, &groups, &origins, host);
            data = data.with(Column::text(target), classes.labels(groups.len()));
            columns.classes = classes.names();
        }
        if let [target] = &selection.numeric_targets()[..]
            && target.kind == ColumnKind::Boolean
        {
            host.warn(format!(
                "`{}` is true or false, and is fitted as the numbers 1 and 0. For probabilities, set \
                 `classes: true`",
                target.name
            ));
        }
        data = data.with(group_column(&columns), groups);
        if !order.is_sorted() {
            let name = data.layout().free_name("fitting order");
            data = data.with(name.as_str(), in_table_order(1.., &order));
            columns.order = Some(name);
        }
        if !doubts.is_empty() {
            let name = data.layout().free_name("doubt");
            data = data.with(Column::text(&name), doubts.reasons()?);
            columns.doubt = Some(name);
        }
        Ok(vec![data.with_annotation(&columns).into()])
    }
}

fn group_column(columns: &DatasetColumns) -> Column {
    Column::number(&columns.group, None).in_role(ColumnRole::Group)
}

/// A dataset that is made from another keeps that one's column of groups, which then only labels the rows.
fn earlier_groups_as_labels(layout: &Layout) -> Vec<Column> {
    let earlier = layout.columns.iter().filter(|column| column.role == Some(ColumnRole::Group));
    earlier.map(|column| column.clone().in_role(ColumnRole::Label)).collect()
}

/// Finds the values and the rows that must not be fitted, and tells the user of them.
fn screen<'a>(
    selection: &Selection,
    measured: &'a Table,
    files: &[&Origin],
    origins: &Origins,
    host: Host,
) -> Result<Doubts<'a>> {
    if selection.has_photos || selection.targets.is_empty() {
        return Ok(Doubts::new(measured, Vec::new()));
    }
    let used = measured.select(selection.measured_columns())?;
    let mut screened = used.layout().columns;
    screened.retain(|column| !selection.trusted.contains(&column.name));
    let checks = screened
        .iter()
        .map(|column| scales::refuse_other_scales(&used, column, files, origins, &selection.trusted));
    Error::all(checks.filter_map(Result::err))?;

    let inputs = selection.sources_of(&selection.features);
    let targets = selection.sources_of(&selection.targets);
    let mut found = gross::find(measured, &inputs, &targets, &selection.trusted)?;
    found.extend(repeats::repeated_rows(&used, files, host)?);
    let doubts = Doubts::new(measured, found);
    doubts.warn(origins, &selection.trusted, host)?;
    Ok(doubts)
}

/// Returns the table without its doubtful values, and with the derived columns.
fn clean_and_derive(selection: &Selection, doubts: &Doubts, host: Host) -> Result<Table> {
    let cleaned = doubts.cleaned()?;
    let mut data = selection.derivation.apply(&cleaned)?;
    selection.derivation.report(&cleaned, &data, host)?;
    if let Some(class) = &selection.class {
        let labels = data.texts(class)?;
        data = data.with(Column::text(class), labels);
    }
    doubts.leave_rows_out(data, &selection.targets)
}

/// A row with a value for some target must have a fold, where the user gives those.
fn refuse_rows_without_fold(selection: &Selection, data: &Table, origins: &Origins) -> Result<()> {
    let Some(folds) = &selection.folds else { return Ok(()) };
    let mut rows = Vec::new();
    for (row, fold) in data.texts(folds)?.into_iter().enumerate() {
        if fold.is_none() && data.cells(row, &selection.targets)?.iter().any(Option::is_some) {
            rows.push(row);
        }
    }
    if !rows.is_empty() {
        return Err(Error::new(format!("{}: there is no fold in `{folds}`", origins.describe(&rows)))
            .at(at!("folds")));
    }
    Ok(())
}

/// Returns the rows in the order in which they are grouped and fitted. That is the order of the ranked files,
/// unless the table is a dataset already.
fn fitting_order(measured: &Table, files: &[&Origin]) -> Result<Vec<usize>> {
    match measured.layout().read_annotation::<DatasetColumns>()? {
        Some(earlier) => earlier.fitting_order(measured),
        None => Ok(files.iter().flat_map(|file| file.rows.clone()).collect()),
    }
}

/// Takes values that are in the order of fitting, and puts each in its row of the table.
fn in_table_order(values: impl Iterator<Item = i64>, order: &[usize]) -> Vec<i64> {
    let mut column = vec![0; order.len()];
    for (&row, value) in order.iter().zip(values) {
        column[row] = value;
    }
    column
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::IntoArray;
    use pozzolan_sdk::arrow_array::LargeBinaryArray;
    use serde_json::json;

    use super::*;

    fn dataset(table: Table, target: &str) -> Table {
        let settings: Dataset = serde_json::from_value(json!({ "target": target })).unwrap();
        let mut outputs = settings.run(&Task::new(Host::NONE, 0).with("data", table)).unwrap();
        pozzolan_sdk::FromValue::from_value(outputs.remove(0)).unwrap()
    }

    fn kind(table: Table, target: &str) -> Option<TargetKind> {
        DatasetColumns::of(&dataset(table, target).layout()).unwrap().target_kind
    }

    fn mixes() -> Table {
        Table::new(4)
            .with("cement", vec![300.0, 350.0, 400.0, 450.0])
            .with("strength", vec![31.0, 42.0, 39.0, 50.0])
            .with("finish", vec!["rough", "smooth", "rough", "smooth"])
    }

    #[test]
    fn a_target_of_text_is_a_class_with_or_without_photos() {
        assert_eq!(kind(mixes(), "strength"), Some(TargetKind::Number));
        assert_eq!(kind(mixes(), "finish"), Some(TargetKind::Class));
    }

    #[test]
    fn beside_photos_only_numbers_with_a_unit_are_measurements() {
        let files = LargeBinaryArray::from_iter_values([b"first", b"other"]);
        let files: pozzolan_sdk::arrow_array::ArrayRef = std::sync::Arc::new(files);
        let photos = Table::new(2)
            .with("file", vec!["a.png", "b.png"])
            .with(Column::new("image", ColumnKind::Image), files.clone())
            .with(Column::new("mask", ColumnKind::Image), files.into_array())
            .with("cracked", vec![0.0, 1.0])
            .with(Column::number("opening", Unit::parse("mm")), vec![0.0, 0.3]);
        assert_eq!(kind(photos.clone(), "mask"), Some(TargetKind::Mask));
        assert_eq!(kind(photos.clone(), "cracked"), Some(TargetKind::Class));
        assert_eq!(kind(photos, "opening"), Some(TargetKind::Number));
    }

    #[test]
    fn the_remarks_on_a_prediction_are_no_features() {
        let predicted =
            mixes().with(Column::outside(), vec![Some(true), Some(false), Some(false), Some(true)]);
        let features = DatasetColumns::of(&dataset(predicted, "strength").layout()).unwrap().features;
        assert!(features.contains(&"cement".into()) && !features.contains(&"outside".into()), "{features:?}");
    }

    #[test]
    fn only_the_latest_column_of_groups_has_that_role() {
        let first = dataset(mixes(), "strength");
        assert_eq!(first.layout().with_role(&ColumnRole::Group).unwrap().name, "group");
        let second = dataset(first, "strength");
        assert_eq!(second.layout().with_role(&ColumnRole::Group).unwrap().name, "group_");
    }
}
