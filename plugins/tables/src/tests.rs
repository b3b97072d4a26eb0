//! Tests that roles and row units travel through each operator as far as they stay true.
//!
//! The operators run in the SDK's test kit, which also checks that each plan foretells the columns of its
//! run.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{RowUnits, Value};
use pozzolan_testing::Trial;

use crate::clean::Clean;
use crate::correct::Correct;
use crate::derive::Derive;
use crate::describe::Describe;
use crate::filter::Filter;
use crate::group::Group;
use crate::join::Join;
use crate::pivot::Pivot;
use crate::require::Require;
use crate::select::Select;
use crate::split::Split;
use crate::stack::Stack;
use crate::unpivot::Unpivot;

/// Two predictions, with the lower ends of their intervals.
fn predictions(name: &str) -> Table {
    let strength = Column::number(name, Unit::parse("MPa"));
    Table::new(2)
        .with("specimen", vec!["A", "B"])
        .with(&strength, vec![40.0, 50.0])
        .with(strength.lower_end(), vec![35.0, 44.0])
}

/// Scores for two targets, whose errors are in the unit that their row gives.
fn scores() -> Table {
    let error = |name: &str| Column::number(name, None).with_units_in("unit");
    Table::new(2)
        .with("target", vec!["strength", "slump"])
        .with("unit", vec!["MPa", "mm"])
        .with(error("rmse"), vec![5.0, 20.0])
        .with(error("mae"), vec![4.0, 15.0])
        .with(Column::number("mse", None).with_squared_units_in("unit"), vec![25.0, 400.0])
        .with("r2", vec![0.9, 0.7])
}

/// Runs an operator with these settings and inputs, and returns its tables.
fn run_on_ports<O: Operator>(settings: &str, inputs: &[(&str, &Table)]) -> Vec<Table> {
    let mut trial = Trial::of(Entry::operator::<O>()).with(settings);
    for (port, table) in inputs {
        trial = trial.input(port, (*table).clone());
    }
    let as_table = |output: Value| match output {
        Value::Table(table) => table,
        _ => panic!("an output is no table"),
    };
    trial.run().unwrap().into_iter().map(as_table).collect()
}

/// The first output of an operator that takes one table.
fn run<O: Operator>(settings: &str, data: &Table) -> Table {
    run_on_ports::<O>(settings, &[("data", data)]).remove(0)
}

fn role(table: &Table, column: &str) -> Option<ColumnRole> {
    table.column(column).unwrap().role
}

fn row_units(table: &Table, column: &str) -> Option<RowUnits> {
    table.column(column).unwrap().row_units
}

fn lower_end_of(column: &str) -> Option<ColumnRole> {
    Some(ColumnRole::Lower { of: column.into() })
}

fn units_in(column: &str) -> Option<RowUnits> {
    Some(RowUnits { column: column.into(), is_squared: false })
}

#[test]
fn operators_that_only_pick_rows_keep_every_column_as_it_is() {
    for table in [predictions("strength"), scores()] {
        for result in
            [run::<Filter>("where: 1 < 2", &table), run::<Split>("{}", &table), run::<Clean>("{}", &table)]
        {
            assert_eq!(result.layout().columns, table.layout().columns);
        }
    }
}

#[test]
fn select_lets_them_follow_a_rename_and_go_with_their_column() {
    let renamed = run::<Select>("rename: { strength: fc, strength_lower: least }", &predictions("strength"));
    assert_eq!(role(&renamed, "least"), lower_end_of("fc"));
    assert_eq!(role(&run::<Select>("drop: strength", &predictions("strength")), "strength_lower"), None);

    assert_eq!(row_units(&run::<Select>("rename: { unit: symbol }", &scores()), "rmse"), units_in("symbol"));
    assert_eq!(row_units(&run::<Select>("drop: unit", &scores()), "rmse"), None);
    assert_eq!(row_units(&run::<Select>("units: { rmse: MPa }", &scores()), "rmse"), None);
}

#[test]
fn a_computed_column_has_no_role() {
    let derived = run::<Derive>("columns: { copy: strength_lower }", &predictions("strength"));
    assert_eq!(role(&derived, "copy"), None);
    assert_eq!(role(&derived, "strength_lower"), lower_end_of("strength"));
    let grouped = run::<Group>("by: strength", &predictions("strength"));
    assert_eq!(role(&grouped, "strength_lower"), None);
}

#[test]
fn a_statistic_keeps_its_row_units_while_their_column_survives() {
    let grouped =
        run::<Group>("{ by: unit, columns: { mean: mean(rmse), n: count(rmse), cv: cov(rmse) } }", &scores());
    assert_eq!(row_units(&grouped, "mean"), units_in("unit"));
    assert_eq!(row_units(&grouped, "n"), None);
    assert_eq!(row_units(&grouped, "cv"), None);

    let picked =
        run::<Group>("{ by: target, columns: { worst: max(rmse), symbol: first(unit) } }", &scores());
    assert_eq!(row_units(&picked, "worst"), units_in("symbol"));
    assert_eq!(row_units(&run::<Group>("by: target", &scores()), "rmse"), None);
}

#[test]
fn join_keeps_the_roles_of_both_tables_apart() {
    let table = predictions("strength");
    let joined = run_on_ports::<Join>("on: specimen", &[("data", &table), ("other", &table)]).remove(0);
    assert_eq!(role(&joined, "strength_lower"), lower_end_of("strength"));
    assert_eq!(role(&joined, "strength_lower_other"), lower_end_of("strength_other"));
}

#[test]
fn stack_keeps_what_holds_for_all_the_rows() {
    let stack = |first: &Table, second: &Table| {
        run_on_ports::<Stack>("{}", &[("data", first), ("data", second)]).remove(0)
    };
    let lower_case = predictions("strength");
    assert_eq!(
        role(&stack(&lower_case, &predictions("Strength")), "strength_lower"),
        lower_end_of("strength")
    );
    assert_eq!(row_units(&stack(&scores(), &scores()), "rmse"), units_in("unit"));

    let without_role =
        lower_case.clone().with(Column::number("strength_lower", Unit::parse("MPa")), vec![0.0; 2]);
    assert_eq!(role(&stack(&lower_case, &without_role), "strength_lower"), None);
    let grouped = Table::new(1).with(Column::number("group", None).in_role(ColumnRole::Group), vec![1.0]);
    assert_eq!(role(&stack(&grouped, &grouped), "group"), None);
}

#[test]
fn pivot_turns_row_units_into_the_units_of_its_columns() {
    let renamed = run::<Select>("rename: { unit: symbol }", &scores());
    let wide = run::<Pivot>("{ names: target, values: rmse, by: [] }", &renamed);
    let expected =
        [Column::number("strength", Unit::parse("MPa")), Column::number("slump", Unit::parse("mm"))];
    assert_eq!(wide.layout().columns, expected);

    let squared = run::<Pivot>("{ names: target, values: mse, by: [] }", &scores());
    assert_eq!(squared.column("slump").unwrap().unit, Unit::parse("mm2"));
    let by_unit = run::<Pivot>("{ names: target, values: rmse, by: unit }", &scores());
    assert_eq!(row_units(&by_unit, "slump"), units_in("unit"));
}

#[test]
fn unpivot_says_where_the_units_of_its_values_stand() {
    let wide = predictions("strength").with(Column::number("slump", Unit::parse("mm")), vec![80.0, 90.0]);
    let long = run::<Unpivot>("columns: [strength, slump]", &wide);
    assert_eq!(row_units(&long, "value"), units_in("unit"));
    assert_eq!(role(&long, "strength_lower"), None);

    assert_eq!(row_units(&run::<Unpivot>("columns: [rmse, mae]", &scores()), "value"), units_in("unit"));
    assert_eq!(row_units(&run::<Unpivot>("columns: [rmse, r2]", &scores()), "value"), None);
}

#[test]
fn require_lets_a_role_follow_the_contracts_spelling() {
    let width = Column::number("Width", Unit::parse("cm"));
    let table = Table::new(1)
        .with("specimen", vec!["A"])
        .with(&width, vec![15.0])
        .with(width.lower_end(), vec![14.0]);
    assert_eq!(role(&run::<Require>("contract: specimens", &table), "Width_lower"), lower_end_of("width"));
}

#[test]
fn summaries_and_lists_mark_their_units_and_reasons() {
    let table = predictions("strength");
    let summary = run::<Describe>("{}", &table);
    assert_eq!(row_units(&summary, "median"), units_in("unit"));
    assert_eq!(row_units(&summary, "count"), None);

    let cleaned = run_on_ports::<Clean>("{}", &[("data", &table)]);
    assert_eq!(role(&cleaned[1], "reason"), Some(ColumnRole::Reason));

    let corrected = run_on_ports::<Correct>("on: specimen", &[("data", &table), ("corrections", &table)]);
    assert_eq!(corrected[0].layout().columns, table.layout().columns);
    assert_eq!(role(&corrected[1], "reason"), Some(ColumnRole::Reason));
    assert_eq!(row_units(&corrected[1], "new"), units_in("unit"));
}
