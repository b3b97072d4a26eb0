//! This file turns SHAP values into the four tables of `explain.shap`.
//!
//! A plan's columns come from the same code, run on no rows, so the two cannot disagree.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::known_mean;

use super::interactions::Interactions;
use crate::chosen_outputs::{ChosenOutputs, Predictions};
use crate::long_table::{FEATURE, FeatureColumns, OTHER_FEATURE, cells, numbering, unit_cell};
use crate::shapley::game::{Attributions, Estimate};
use crate::shapley::pairs::order::pair_position;

/// This stands for each share of a row that has no prediction.
const MISSING: Estimate = Estimate { value: f64::NAN, standard_error: f64::NAN };

pub struct Explanation {
    /// These are the explained rows, with a column for each player.
    pub players: Table,
    pub outputs: ChosenOutputs,
    /// Its matrices have a column for each player.
    pub values: Attributions,
    /// For each output, this holds the background's mean prediction.
    pub bases: Vec<f64>,
    pub predictions: Predictions,
    pub interactions: Interactions,
}

/// This is what one row of a long table is about.
#[derive(Clone, Copy)]
struct Key {
    output: usize,
    row: usize,
    player: usize,
}

pub struct PlayerImportance {
    pub output: usize,
    pub name: String,
    pub mean_absolute_value: f64,
}

/// Returns the columns of the four tables, in the order of their ports.
pub fn layouts(inputs: &[Column], outputs: &ChosenOutputs) -> Result<[Layout; 4]> {
    let of_no_rows = Explanation {
        players: Table::new(0),
        outputs: outputs.clone(),
        values: Attributions::default(),
        bases: Vec::new(),
        predictions: Vec::new(),
        interactions: Interactions::default(),
    };
    Ok([
        of_no_rows.values_table()?.layout(),
        of_no_rows.importance_table().layout(),
        background_layout(inputs),
        of_no_rows.interactions_table()?.layout(),
    ])
}

/// `positions` are those that the background's rows had in the table that they were drawn from.
pub fn background_table(background: &Table, positions: &[usize]) -> Table {
    let row_numbers = cells(positions, |&position| position as i64 + 1);
    Table::new(positions.len()).with(row_number_column(&background.layout()), row_numbers).beside(background)
}

fn background_layout(inputs: &[Column]) -> Layout {
    let mut layout = Layout::new(inputs.to_vec());
    for column in &mut layout.columns {
        // A model takes true and false as numbers.
        if column.kind.is_numeric() {
            column.kind = ColumnKind::Number;
        }
    }
    let row_number = row_number_column(&layout);
    layout.columns.insert(0, row_number);
    layout
}

/// One of the model's inputs may be called `row` too.
fn row_number_column(inputs: &Layout) -> Column {
    numbering(&inputs.free_name("row"))
}

impl Explanation {
    fn player_count(&self) -> usize {
        self.players.batch().num_columns()
    }

    /// Returns the explained rows in which some value is missing.
    pub fn rows_with_missing_values(&self) -> Vec<usize> {
        let has_gap = |values: &[f64]| values.iter().any(|value| !value.is_finite());
        let lacks_value = |row: usize| self.values.values.iter().any(|of_output| has_gap(of_output.row(row)));
        (0..self.players.rows()).filter(|&row| lacks_value(row)).collect()
    }

    pub fn values_table(&self) -> Result<Table> {
        let all_rows: Vec<usize> = (0..self.players.rows()).collect();
        let keys = self.keys(&all_rows);
        let in_unit = |name: &str| self.outputs.in_unit_of_output(name);
        Ok(self
            .table_of_keys(&keys)?
            .with(in_unit("shap"), cells(&keys, |&key| self.shap_value(key).value))
            .with(in_unit("standard_error"), cells(&keys, |&key| self.shap_value(key).standard_error))
            .with(in_unit("base"), cells(&keys, |key| self.bases[key.output]))
            .with(in_unit("prediction"), cells(&keys, |key| self.predictions[key.output][key.row])))
    }

    pub fn interactions_table(&self) -> Result<Table> {
        let mut keys = Vec::new();
        let mut other_keys = Vec::new();
        let mut shares = Vec::new();
        for key in self.keys(&self.interactions.rows) {
            for other in 0..self.player_count() {
                keys.push(key);
                other_keys.push(Key { player: other, ..key });
                shares.push(if other == key.player {
                    self.main_effect(key)
                } else {
                    self.interaction(key, other)
                });
            }
        }
        let in_unit = |name: &str| self.outputs.in_unit_of_output(name);
        Ok(self
            .with_players(self.table_of_keys(&keys)?, &other_keys, &OTHER_FEATURE)?
            .with(in_unit("interaction"), cells(&shares, |share| share.value))
            .with(in_unit("standard_error"), cells(&shares, |share| share.standard_error)))
    }

    pub fn importance_table(&self) -> Table {
        let mut records = Vec::new();
        for output in 0..self.values.values.len() {
            records.extend(self.ranked_players(output));
        }
        let mean_absolute_values = cells(&records, |record| record.mean_absolute_value);
        self.outputs
            .add_names_and_units(Table::new(records.len()), &cells(&records, |record| record.output))
            .with(FEATURE.name, cells(&records, |record| record.name.as_str()))
            .with(self.outputs.in_unit_of_output("mean_abs_shap"), mean_absolute_values)
    }

    /// Returns the players by their mean absolute value for one output, the largest first.
    pub fn ranked_players(&self, output: usize) -> Vec<PlayerImportance> {
        let values = &self.values.values[output];
        let mut ranked = Vec::new();
        for (player, name) in self.players.layout().names().enumerate() {
            let mean_absolute_value = known_mean(values.iter_rows().map(|row| row[player].abs()));
            ranked.push(PlayerImportance { output, name: name.into(), mean_absolute_value });
        }
        ranked.sort_by(|first, second| second.mean_absolute_value.total_cmp(&first.mean_absolute_value));
        ranked
    }

    fn has_prediction(&self, key: Key) -> bool {
        self.predictions[key.output][key.row].is_finite()
    }

    fn shap_value(&self, key: Key) -> Estimate {
        if !self.has_prediction(key) {
            return MISSING;
        }
        self.values.get(key.output, key.row, key.player)
    }

    /// Returns the share that a player has together with a different one.
    fn interaction(&self, key: Key, other: usize) -> Estimate {
        if !self.has_prediction(key) {
            return MISSING;
        }
        let drawn_row = self.interactions.rows.partition_point(|&row| row < key.row);
        self.interactions.attributions.get(key.output, drawn_row, pair_position(key.player, other))
    }

    /// Returns what is left of a player's value without its interactions. Their errors count as independent.
    fn main_effect(&self, key: Key) -> Estimate {
        let mut effect = self.shap_value(key);
        for other in 0..self.player_count() {
            if other != key.player {
                let interaction = self.interaction(key, other);
                effect.value -= interaction.value;
                effect.standard_error = effect.standard_error.hypot(interaction.standard_error);
            }
        }
        effect
    }

    /// Lists every output, each with these rows, each with every player.
    fn keys(&self, rows: &[usize]) -> Vec<Key> {
        let mut keys = Vec::new();
        for output in 0..self.outputs.count() {
            for &row in rows {
                for player in 0..self.player_count() {
                    keys.push(Key { output, row, player });
                }
            }
        }
        keys
    }

    /// Returns the columns with which the tables of values and of interactions both start.
    fn table_of_keys(&self, keys: &[Key]) -> Result<Table> {
        let table = Table::new(keys.len()).with(numbering("row"), cells(keys, |key| key.row as i64 + 1));
        let table = self.outputs.add_names_and_units(table, &cells(keys, |key| key.output));
        self.with_players(table, keys, &FEATURE)
    }

    /// Adds the name of each key's player, and its value and unit in the key's row.
    fn with_players(&self, table: Table, keys: &[Key], columns: &FeatureColumns) -> Result<Table> {
        let players = self.players.layout().columns;
        let row_count = self.players.rows();
        let mut numbers = Vec::new();
        let mut labels = Vec::new();
        for (position, player) in players.iter().enumerate() {
            if player.kind.is_numeric() {
                numbers.push(self.players.numbers(&player.name)?);
                labels.push(vec![None; row_count]);
            } else {
                numbers.push(vec![f64::NAN; row_count]);
                labels.push(self.players.texts_at(position)?);
            }
        }
        let units = cells(&players, unit_cell);
        Ok(table
            .with(columns.name, cells(keys, |key| players[key.player].name.as_str()))
            .with(columns.in_unit_of_feature(columns.value), cells(keys, |key| numbers[key.player][key.row]))
            .with(columns.label, cells(keys, |key| labels[key.player][key.row].as_deref()))
            .with(columns.unit, cells(keys, |key| units[key.player].as_deref())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Explains two rows by a number and a text. Only the second row has interactions.
    fn example() -> Explanation {
        // The number has the name that the table of the background wants for its row numbers.
        let number = Column::number("row", Unit::parse("d"));
        Explanation {
            players: Table::new(2).with(number, vec![7.0, 28.0]).with("type", vec!["I", "II"]),
            outputs: ChosenOutputs { columns: vec![Column::number("strength", Unit::parse("MPa"))] },
            values: Attributions::exact(vec![Matrix::new(2, 2, vec![-1.0, 3.0, 2.0, -5.0])]),
            bases: vec![30.0],
            predictions: vec![vec![32.0, 27.0]],
            interactions: Interactions {
                rows: vec![1],
                attributions: Attributions::exact(vec![Matrix::new(1, 1, vec![0.5])]),
            },
        }
    }

    #[test]
    fn the_tables_are_as_planned_and_keep_labels() {
        let explanation = example();
        let values = explanation.values_table().unwrap();
        let importance = explanation.importance_table();
        let background = background_table(&explanation.players, &[4, 9]);
        let interactions = explanation.interactions_table().unwrap();
        let planned = layouts(&explanation.players.layout().columns, &explanation.outputs).unwrap();
        assert_eq!([&values, &importance, &background, &interactions].map(Table::layout), planned);

        assert_eq!(values.numbers("row").unwrap(), [1.0, 1.0, 2.0, 2.0]);
        assert_eq!(values.texts("value").unwrap(), [Some("7".into()), None, Some("28".into()), None]);
        assert_eq!(values.texts("label").unwrap(), [None, Some("I".into()), None, Some("II".into())]);
        assert_eq!(values.column("value").unwrap().row_units.unwrap().column, "unit");
        assert_eq!(importance.numbers("mean_abs_shap").unwrap(), [4.0, 1.5]);
        assert_eq!(background.numbers("row_").unwrap(), [5.0, 10.0]);
        assert_eq!(interactions.numbers("interaction").unwrap(), [1.5, 0.5, 0.5, -5.5]);
    }

    #[test]
    fn a_row_without_a_prediction_has_no_share_of_any_kind() {
        let explanation = Explanation { predictions: vec![vec![32.0, f64::NAN]], ..example() };
        let values = explanation.values_table().unwrap();
        for column in ["shap", "standard_error"] {
            assert_eq!(values.texts(column).unwrap()[2..], [None, None]);
        }
        let interactions = explanation.interactions_table().unwrap();
        for column in ["interaction", "standard_error"] {
            assert_eq!(interactions.texts(column).unwrap(), [None, None, None, None]);
        }
    }
}
