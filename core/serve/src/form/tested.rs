//! The tests that a model was fitted on: their ranges, and those nearest to a mix.

use std::collections::BTreeSet;

use pozzolan_sdk::{Column, ColumnKind, Host, Result, Signature, Table};

const NEAREST: usize = 5;
const MOST_SAMPLED: usize = 1000;
const MOST_CHOICES: usize = 200;

pub struct Tests {
    pub inputs: Vec<Column>,
    /// The inputs, followed by the outputs that were measured.
    pub table: Table,
    values: Vec<Values>,
}

enum Values {
    Numbers(Vec<f64>, Option<[f64; 2]>),
    Texts(Vec<Option<String>>),
}

impl Tests {
    pub fn new(table: &Table, signature: &Signature) -> Result<Self> {
        let (inputs, layout) = (signature.inputs.clone(), table.layout());
        let measured =
            signature.outputs.iter().filter(|own| layout.supplies(std::slice::from_ref(own)).is_ok());
        let table = table.conform(&inputs.iter().chain(measured).cloned().collect::<Vec<_>>(), Host::NONE)?;
        let values = |column: &Column| {
            if column.kind == ColumnKind::Text {
                return table.texts(&column.name).map(Values::Texts);
            }
            let numbers = table.numbers(&column.name)?;
            let known = numbers.iter().filter(|own| own.is_finite());
            let range =
                known.map(|own| [*own; 2]).reduce(|[low, high], [own, _]| [low.min(own), high.max(own)]);
            Ok(Values::Numbers(numbers, range))
        };
        Ok(Self { values: inputs.iter().map(values).collect::<Result<_>>()?, inputs, table })
    }

    pub fn range(&self, input: usize) -> Option<[f64; 2]> {
        if let Values::Numbers(_, range) = &self.values[input] { *range } else { None }
    }

    pub fn choices(&self, input: usize) -> Vec<String> {
        let Values::Texts(texts) = &self.values[input] else { return Vec::new() };
        texts.iter().flatten().collect::<BTreeSet<_>>().into_iter().take(MOST_CHOICES).cloned().collect()
    }

    /// The inputs in which a row has what no test had.
    pub fn beyond(&self, row: &Table) -> Result<Vec<String>> {
        let (layout, row, mut names) = (row.layout(), row.conform(&self.inputs, Host::NONE)?, Vec::new());
        for (Column { name, .. }, values) in self.inputs.iter().zip(&self.values) {
            let is_within = match values {
                Values::Texts(texts) => texts.contains(&row.texts(name)?[0]),
                Values::Numbers(_, None) => true,
                Values::Numbers(_, Some([low, high])) => {
                    // Converting units may cost the last digit.
                    let slack = 1e-9 * low.abs().max(high.abs());
                    (low - slack..=high + slack).contains(&row.numbers(name)?[0])
                }
            };
            names.extend(layout.get(name).filter(|_| !is_within).map(|own| own.name.clone()));
        }
        Ok(names)
    }

    /// The squared distance of each test from a point, with each input's range taken as 1, as is a gap or another text.
    fn distances(&self, point: impl Fn(usize) -> (f64, Option<String>)) -> Vec<f64> {
        let mut sums = vec![0.0; self.table.rows()];
        for (i, values) in self.values.iter().enumerate() {
            let (number, text) = point(i);
            match values {
                Values::Texts(texts) => {
                    sums.iter_mut().zip(texts).for_each(|(sum, own)| *sum += f64::from(*own != text))
                }
                Values::Numbers(numbers, Some([low, high])) if low < high => {
                    let gap =
                        |own: f64| if own.is_nan() { 1.0 } else { ((own - number) / (high - low)).powi(2) };
                    sums.iter_mut().zip(numbers).for_each(|(sum, own)| *sum += gap(*own));
                }
                Values::Numbers(..) => {}
            }
        }
        sums
    }

    /// The test that lies nearest to the medians.
    pub fn typical(&self) -> usize {
        let distances = self.distances(|i| match &self.values[i] {
            Values::Texts(texts) => (f64::NAN, texts.iter().flatten().next().cloned()),
            Values::Numbers(numbers, _) => {
                let mut known: Vec<f64> = numbers.iter().copied().filter(|own| own.is_finite()).collect();
                let middle = known.len() / 2;
                (
                    if known.is_empty() {
                        f64::NAN
                    } else {
                        *known.select_nth_unstable_by(middle, f64::total_cmp).1
                    },
                    None,
                )
            }
        });
        (0..distances.len()).min_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0)
    }

    pub fn nearest(&self, row: &Table) -> Result<Table> {
        let distances = self.distances(|i| {
            let number = row.numbers(&self.inputs[i].name).map_or(f64::NAN, |own| own[0]);
            (number, row.texts_at(i).ok().and_then(|mut own| own.remove(0)))
        });
        let closer = |a: &usize, b: &usize| distances[*a].total_cmp(&distances[*b]).then(a.cmp(b));
        let mut order: Vec<usize> = (0..distances.len()).collect();
        if order.len() > NEAREST {
            order.select_nth_unstable_by(NEAREST, closer);
            order.truncate(NEAREST);
        }
        order.sort_by(closer);
        self.table.take(&order)
    }

    /// Rows from all over the table.
    pub fn sample(&self) -> Result<Table> {
        let (rows, count) = (self.table.rows(), self.table.rows().min(MOST_SAMPLED));
        self.table.take(&(0..count).map(|i| i * rows / count).collect::<Vec<_>>())
    }
}
