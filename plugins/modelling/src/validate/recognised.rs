//! The tables of a validation of classes or masks.

use pozzolan_sdk::prelude::*;

use super::scheme::Splits;
use crate::recognition::Verdicts;

/// `judged` has each split's held-out rows, and some that its fit has seen. `rows` leads to the dataset's.
pub fn tables(target: &Column, judged: &[[Verdicts; 2]], splits: &Splits, rows: &[usize]) -> [Table; 5] {
    let [held, seen] = [0, 1].map(|side| Verdicts::joined(target, judged.iter().map(|own| &own[side])));
    let labelled = |table: Table, labels: Vec<(usize, f64)>| {
        let (repeats, folds): (Vec<i64>, Vec<f64>) =
            labels.into_iter().map(|(repeat, fold)| (repeat as i64, fold)).unzip();
        table.with("repeat", repeats).with("fold", folds)
    };
    let of_rows =
        judged.iter().zip(&splits.labels).flat_map(|(own, label)| vec![*label; own[0].rows()]).collect();
    let each: Vec<&Verdicts> = judged.iter().map(|own| &own[0]).collect();
    let folds = Verdicts::scores(target, labelled(Table::new(each.len()), splits.labels.clone()), &each);
    [
        held.summary(),
        labelled(held.predictions(|row| rows[row]), of_rows),
        folds,
        seen.summary(),
        held.confusion(),
    ]
}
