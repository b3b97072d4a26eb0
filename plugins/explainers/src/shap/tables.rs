//! The operator's three outputs as tables.

use pozzolan_sdk::prelude::*;

pub struct Explanation<'a> {
    /// The explained rows, with a column for each player.
    pub players: &'a Table,
    pub outputs: &'a [Column],
    /// For each output, a value for each row and player.
    pub values: &'a [Matrix],
    pub bases: &'a [f64],
    /// For each output, a prediction for each row.
    pub predictions: &'a [Vec<f64>],
}

/// The columns of the three outputs.
pub fn layouts(inputs: &[Column], outputs: &[Column]) -> [Layout; 3] {
    let (plain, measured) = (|name| Column::number(name, None), |name| in_unit_of(outputs, name));
    // A model takes true and false as numbers.
    let taken =
        |c: &Column| if c.kind.is_numeric() { Column::number(&c.name, c.unit.clone()) } else { c.clone() };
    let inputs = Layout::new(inputs.iter().map(taken));
    [
        Layout::new([
            plain("row"),
            Column::text("feature"),
            plain("value"),
            measured("shap"),
            measured("base"),
            Column::text("output"),
            measured("prediction"),
            Column::text("label"),
            Column::text("unit"),
        ]),
        Layout::new([Column::text("output"), Column::text("feature"), measured("mean_abs_shap")]),
        Layout::new([Column::number(inputs.free_name("row"), None)].into_iter().chain(inputs.columns)),
    ]
}

/// A column in the unit of the outputs, where they all have the same.
fn in_unit_of(outputs: &[Column], name: &str) -> Column {
    let unit = outputs.first().and_then(|output| output.unit.clone());
    Column::number(name, unit.filter(|unit| outputs.iter().all(|output| output.unit.as_ref() == Some(unit))))
}

/// `rows` are the positions that the background had in the table that it was drawn from.
pub fn background(background: &Table, rows: &[usize]) -> Table {
    let numbers: Vec<i64> = rows.iter().map(|&row| row as i64 + 1).collect();
    Table::new(rows.len()).with(background.layout().free_name("row").as_str(), numbers).beside(background)
}

impl Explanation<'_> {
    pub fn values(&self) -> Result<Table> {
        let (players, rows) = (self.players.layout().columns, self.players.rows());
        let (mut numbers, mut labels) = (Vec::new(), Vec::new());
        for (i, player) in players.iter().enumerate() {
            let is_numeric = player.kind.is_numeric();
            numbers.push(if is_numeric { self.players.numbers(&player.name)? } else { vec![f64::NAN; rows] });
            labels.push(if is_numeric { vec![None; rows] } else { self.players.texts_at(i)? });
        }
        let units: Vec<_> = players.iter().map(|player| player.unit.as_ref().map(Unit::to_string)).collect();
        let measured = |name| in_unit_of(self.outputs, name);
        Ok(Table::new(self.outputs.len() * rows * players.len())
            .with("row", self.cells(|_, row, _| row as i64 + 1))
            .with("feature", self.cells(|_, _, player| players[player].name.as_str()))
            .with("value", self.cells(|_, row, player| numbers[player][row]))
            .with(measured("shap"), self.cells(|output, row, player| self.values[output].row(row)[player]))
            .with(measured("base"), self.cells(|output, _, _| self.bases[output]))
            .with("output", self.cells(|output, _, _| self.outputs[output].name.as_str()))
            .with(measured("prediction"), self.cells(|output, row, _| self.predictions[output][row]))
            .with("label", self.cells(|_, row, player| labels[player][row].as_deref()))
            .with("unit", self.cells(|_, _, player| units[player].as_deref())))
    }

    /// A cell for each output, row and player.
    fn cells<T>(&self, cell: impl Fn(usize, usize, usize) -> T) -> Vec<T> {
        let mut cells = Vec::new();
        for (output, values) in self.values.iter().enumerate() {
            for row in 0..values.rows() {
                cells.extend((0..values.columns()).map(|player| cell(output, row, player)));
            }
        }
        cells
    }

    pub fn importance(&self) -> Table {
        let players = self.players.layout();
        let (mut outputs, mut features, mut means) = (Vec::new(), Vec::new(), Vec::new());
        for (output, values) in self.outputs.iter().zip(self.values) {
            let mean = |player: usize| {
                let known = values.iter_rows().map(|row| row[player].abs()).filter(|size| size.is_finite());
                known.clone().sum::<f64>() / known.count() as f64
            };
            let mut ranked: Vec<(&str, f64)> = players.names().zip((0..values.columns()).map(mean)).collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (feature, mean) in ranked {
                outputs.push(output.name.as_str());
                features.push(feature);
                means.push(mean);
            }
        }
        Table::new(means.len())
            .with("output", outputs)
            .with("feature", features)
            .with(in_unit_of(self.outputs, "mean_abs_shap"), means)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_are_as_planned_and_keep_labels() {
        let age = Column::number("row", Unit::parse("d"));
        let players = Table::new(2).with(age, vec![7.0, 28.0]).with("type", vec!["I", "II"]);
        let outputs = [Column::number("strength", Unit::parse("MPa"))];
        let explanation = Explanation {
            players: &players,
            outputs: &outputs,
            values: &[Matrix::new(2, 2, vec![-1.0, 3.0, 2.0, -5.0])],
            bases: &[30.0],
            predictions: &[vec![32.0, 27.0]],
        };
        let tables = [explanation.values().unwrap(), explanation.importance(), background(&players, &[4, 9])];
        assert_eq!(tables.each_ref().map(Table::layout), layouts(&players.layout().columns, &outputs));

        let [values, importance, background] = tables;
        assert_eq!(values.numbers("row").unwrap(), [1.0, 1.0, 2.0, 2.0]);
        assert_eq!(values.texts("value").unwrap(), [Some("7".into()), None, Some("28".into()), None]);
        assert_eq!(values.texts("label").unwrap(), [None, Some("I".into()), None, Some("II".into())]);
        assert_eq!(importance.numbers("mean_abs_shap").unwrap(), [4.0, 1.5]);
        assert_eq!(background.numbers("row_").unwrap(), [5.0, 10.0]);
    }
}
