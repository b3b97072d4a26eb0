//! The operator's outputs as tables.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::known_mean;

use super::interactions::Pairs;
use crate::probe::{Outcomes, cells, units};
use crate::shapley::pairs::position;

pub struct Explanation {
    /// The explained rows, with a column for each player.
    pub players: Table,
    pub outputs: Outcomes,
    /// For each output, a value for each row and player. Exact ones have no errors.
    pub values: Vec<Matrix>,
    pub errors: Vec<Matrix>,
    pub bases: Vec<f64>,
    /// For each output, a prediction for each row.
    pub predictions: Vec<Vec<f64>>,
    pub pairs: Pairs,
}

/// One line of a long table: the positions of its output, row and player.
type Line = (usize, usize, usize);

/// The columns of the outputs.
pub fn layouts(inputs: &[Column], outputs: &Outcomes) -> Result<[Layout; 4]> {
    // A model takes true and false as numbers.
    let taken =
        |c: &Column| if c.kind.is_numeric() { Column::number(&c.name, c.unit.clone()) } else { c.clone() };
    let inputs = Layout::new(inputs.iter().map(taken));
    let (values, errors, bases, predictions, pairs) = Default::default();
    let none = Explanation {
        players: Table::new(0),
        outputs: outputs.clone(),
        values,
        errors,
        bases,
        predictions,
        pairs,
    };
    Ok([
        none.values()?.layout(),
        none.importance().layout(),
        Layout::new([Column::number(inputs.free_name("row"), None)].into_iter().chain(inputs.columns)),
        none.interactions()?.layout(),
    ])
}

/// `rows` are the positions that the background had in the table that it was drawn from.
pub fn background(background: &Table, rows: &[usize]) -> Table {
    let numbers = cells(rows, |&row| row as i64 + 1);
    Table::new(rows.len()).with(background.layout().free_name("row").as_str(), numbers).beside(background)
}

impl Explanation {
    /// Makes the values add up to the whole model's `predictions` where those are not its learner's: a negative
    /// strength is raised to zero, and a negative mass has no prediction to explain.
    pub fn scale_to(&mut self, predictions: Vec<Vec<f64>>) {
        for (output, predictions) in predictions.into_iter().enumerate() {
            let base = self.bases[output];
            for (row, prediction) in predictions.into_iter().enumerate() {
                let explained = &mut self.predictions[output][row];
                if prediction != *explained {
                    let factor = (prediction - base) / (*explained - base);
                    self.values[output].row_mut(row).iter_mut().for_each(|value| *value *= factor);
                    *explained = prediction;
                }
            }
        }
    }

    /// Adds each line's player under `name`, and its `value`, `label` and `unit` after the prefix.
    fn with_players(&self, table: Table, lines: &[Line], name: &str, prefix: &str) -> Result<Table> {
        let (players, rows) = (self.players.layout().columns, self.players.rows());
        let (mut numbers, mut labels) = (Vec::new(), Vec::new());
        for (i, player) in players.iter().enumerate() {
            let is_numeric = player.kind.is_numeric();
            numbers.push(if is_numeric { self.players.numbers(&player.name)? } else { vec![f64::NAN; rows] });
            labels.push(if is_numeric { vec![None; rows] } else { self.players.texts_at(i)? });
        }
        let units = units(players.iter());
        Ok(table
            .with(name, cells(lines, |line| players[line.2].name.as_str()))
            .with(format!("{prefix}value").as_str(), cells(lines, |line| numbers[line.2][line.1]))
            .with(format!("{prefix}label").as_str(), cells(lines, |line| labels[line.2][line.1].as_deref()))
            .with(format!("{prefix}unit").as_str(), cells(lines, |line| units[line.2].as_deref())))
    }

    fn start(&self, lines: &[Line]) -> Result<Table> {
        let table = Table::new(lines.len()).with("row", cells(lines, |line| line.1 as i64 + 1));
        self.with_players(
            self.outputs.with_units(table, lines.iter().map(|line| line.0)),
            lines,
            "feature",
            "",
        )
    }

    fn lines(&self, rows: &[usize]) -> Vec<Line> {
        let players = self.players.batch().num_columns();
        let of = |output: usize| {
            rows.iter().flat_map(move |&row| (0..players).map(move |player| (output, row, player)))
        };
        (0..self.values.len()).flat_map(of).collect()
    }

    pub fn values(&self) -> Result<Table> {
        let lines = self.lines(&Vec::from_iter(0..self.players.rows()));
        let error =
            |&(output, row, player): &Line| self.errors.get(output).map_or(0.0, |own| own.row(row)[player]);
        Ok(self
            .start(&lines)?
            .with(
                self.outputs.column("shap"),
                cells(&lines, |&(output, row, player)| self.values[output].row(row)[player]),
            )
            .with(self.outputs.column("standard_error"), cells(&lines, error))
            .with(self.outputs.column("base"), cells(&lines, |line| self.bases[line.0]))
            .with(self.outputs.column("prediction"), cells(&lines, |line| self.predictions[line.0][line.1])))
    }

    pub fn interactions(&self) -> Result<Table> {
        let (Pairs { rows, values: shares, errors }, players) =
            (&self.pairs, self.players.batch().num_columns());
        let (mut lines, mut others, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for line @ (output, row, player) in self.lines(rows) {
            let of = |all: &[Matrix], other: usize| {
                let own = all.get(output).filter(|_| other != player);
                own.map_or(0.0, |own| {
                    own.row(rows.partition_point(|&own| own < row))[position(player, other)]
                })
            };
            let own_error = self.errors.get(output).map_or(0.0, |own| own.row(row)[player]);
            let main = (0..players)
                .fold([self.values[output].row(row)[player], own_error], |[value, error], other| {
                    [value - of(shares, other), error.hypot(of(errors, other))]
                });
            for other in 0..players {
                lines.push(line);
                others.push((output, row, other));
                found.push(if other == player { main } else { [of(shares, other), of(errors, other)] });
            }
        }
        Ok(self
            .with_players(self.start(&lines)?, &others, "other", "other_")?
            .with(self.outputs.column("interaction"), cells(&found, |own| own[0]))
            .with(self.outputs.column("standard_error"), cells(&found, |own| own[1])))
    }

    /// For each output, the players with their mean absolute values, largest first.
    pub fn ranked(&self) -> Vec<Vec<(String, f64)>> {
        let rank = |values: &Matrix| {
            let mean = |player: usize| known_mean(values.iter_rows().map(|row| row[player].abs()));
            let mut ranked: Vec<_> =
                self.players.layout().names().map(String::from).zip((0..).map(mean)).collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked
        };
        self.values.iter().map(rank).collect()
    }

    pub fn importance(&self) -> Table {
        let ranked = self.ranked().into_iter().enumerate();
        let lines: Vec<_> =
            ranked.flat_map(|(output, own)| own.into_iter().map(move |own| (output, own))).collect();
        self.outputs
            .with_units(Table::new(lines.len()), lines.iter().map(|line| line.0))
            .with("feature", cells(&lines, |(_, (feature, _))| feature.as_str()))
            .with(self.outputs.column("mean_abs_shap"), cells(&lines, |(_, (_, mean))| *mean))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_as_planned_and_keep_labels() {
        let age = Column::number("row", Unit::parse("d"));
        let players = Table::new(2).with(age, vec![7.0, 28.0]).with("type", vec!["I", "II"]);
        let outputs = Outcomes(vec![Column::number("strength", Unit::parse("MPa"))]);
        let own = Explanation {
            players: players.clone(),
            outputs: outputs.clone(),
            values: vec![Matrix::new(2, 2, vec![-1.0, 3.0, 2.0, -5.0])],
            errors: Vec::new(),
            bases: vec![30.0],
            predictions: vec![vec![32.0, 27.0]],
            pairs: Pairs { rows: vec![1], values: vec![Matrix::new(1, 1, vec![0.5])], errors: Vec::new() },
        };
        let tables = [
            own.values().unwrap(),
            own.importance(),
            background(&players, &[4, 9]),
            own.interactions().unwrap(),
        ];
        assert_eq!(
            tables.each_ref().map(Table::layout),
            layouts(&players.layout().columns, &outputs).unwrap()
        );

        let [values, importance, background, interactions] = tables;
        assert_eq!(values.numbers("row").unwrap(), [1.0, 1.0, 2.0, 2.0]);
        assert_eq!(values.texts("value").unwrap(), [Some("7".into()), None, Some("28".into()), None]);
        assert_eq!(values.texts("label").unwrap(), [None, Some("I".into()), None, Some("II".into())]);
        assert_eq!(importance.numbers("mean_abs_shap").unwrap(), [4.0, 1.5]);
        assert_eq!(background.numbers("row_").unwrap(), [5.0, 10.0]);
        assert_eq!(interactions.numbers("interaction").unwrap(), [1.5, 0.5, 0.5, -5.5]);
    }
}
