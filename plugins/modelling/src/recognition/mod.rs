//! Scoring models whose target is no number: a class for each row, or a mask for each photo.

mod classes;
mod masks;

use pozzolan_imaging::cracks::Overlap;
use pozzolan_sdk::offers::Probabilities;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Headline, names};

use self::classes::Guess;
use crate::splits;

/// The rows that are predicted at once, which bounds the memory for their masks.
const CHUNK: usize = 32;
/// Of each fit's training rows, so many are scored too.
const MOST_SEEN: usize = 32;

/// The target, if it is one that this module scores.
pub fn target(targets: &[Column]) -> Option<&Column> {
    targets.first().filter(|own| matches!(own.kind, ColumnKind::Text | ColumnKind::Image))
}

#[derive(Clone)]
enum Verdict {
    Class(Guess),
    Mask(Overlap),
}

/// Rows, each with its position and how it was predicted.
#[derive(Clone)]
pub struct Verdicts {
    target: Column,
    all: Vec<(usize, Verdict)>,
}

impl Verdicts {
    pub fn none(target: &Column) -> Self {
        Self { target: target.clone(), all: Vec::new() }
    }

    pub fn joined<'a>(target: &Column, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self {
            target: target.clone(),
            all: parts.into_iter().flat_map(|own| own.all.iter().cloned()).collect(),
        }
    }

    /// Of a model for those of the table's `rows` that have a `measured` value.
    pub fn of_model(
        model: &Model,
        data: &Table,
        measured: &Column,
        rows: &[usize],
        host: Host,
    ) -> Result<Self> {
        let (mut own, output) = (Self::none(measured), &model.signature.outputs[0]);
        for rows in known(data, measured, rows)?.chunks(CHUNK) {
            let (part, is_class) = (data.take(rows)?, output.kind == ColumnKind::Text);
            let chances = if is_class {
                model.ask::<Probabilities>(&model.inputs_of(&part, host)?, host)?
            } else {
                None
            };
            let verdicts = match chances {
                Some(chances) => classes::guesses(
                    &part.texts(&measured.name)?,
                    &chances.likeliest().texts("class")?,
                    Some(&chances),
                ),
                None => compared((&part, measured), (&model.predict(&part, host)?, output), host)?,
            };
            own.all.extend(rows.iter().copied().zip(verdicts));
        }
        Ok(own)
    }

    /// Of one column against another.
    pub fn of_columns(data: &Table, measured: &Column, predicted: &Column, host: Host) -> Result<Self> {
        let rows = known(data, predicted, &known(data, measured, &Vec::from_iter(0..data.rows()))?)?;
        let part = data.take(&rows)?;
        let target = measured.renamed(measured.name.trim_end_matches("_measured"));
        Ok(Self {
            target,
            all: rows.into_iter().zip(compared((&part, measured), (&part, predicted), host)?).collect(),
        })
    }

    pub fn rows(&self) -> usize {
        self.all.len()
    }

    fn guesses(&self) -> Vec<&Guess> {
        self.all
            .iter()
            .filter_map(|own| if let Verdict::Class(guess) = &own.1 { Some(guess) } else { None })
            .collect()
    }

    fn overlaps(&self) -> Vec<Overlap> {
        self.all
            .iter()
            .filter_map(|own| if let Verdict::Mask(overlap) = own.1 { Some(overlap) } else { None })
            .collect()
    }

    fn is_class(&self) -> bool {
        self.target.kind != ColumnKind::Image
    }

    fn named(&self) -> Vec<(&'static str, f64)> {
        if self.is_class() { classes::scores(&self.guesses()) } else { masks::scores(&self.overlaps()) }
    }

    /// What a tuning minimises: the share of wrong classes, or of wrong pixels and the IoU's shortfall with these weights.
    pub fn error(&self, fitness: [f64; 2]) -> f64 {
        if self.is_class() {
            classes::error(&self.guesses())
        } else {
            masks::error(&self.overlaps(), fitness)
        }
    }

    /// Adds the scores of each of `all` as a row.
    pub fn scores(target: &Column, table: Table, all: &[&Self]) -> Table {
        let (each, names): (Vec<_>, _) =
            (all.iter().map(|own| own.named()).collect(), Self::none(target).named());
        let table = table.with("target", vec![target.name.as_str(); all.len()]);
        let table = names.iter().enumerate().fold(table, |table, (i, (name, _))| {
            table.with(*name, each.iter().map(|own| own[i].1).collect::<Vec<_>>())
        });
        let table = table.with("rows", all.iter().map(|own| own.rows() as i64).collect::<Vec<_>>());
        let columns = table.layout().names().map(String::from).collect();
        table.annotated(Headline::KEY, &Headline { columns, least: None })
    }

    pub fn summary(&self) -> Table {
        Self::scores(&self.target, Table::new(1), &[self])
    }

    /// A row for each, with its number in the table that `positions` leads to.
    pub fn predictions(&self, positions: impl Fn(usize) -> usize) -> Table {
        let table = Table::new(self.rows())
            .with("row", self.all.iter().map(|own| positions(own.0) as i64 + 1).collect::<Vec<_>>());
        if self.is_class() {
            classes::predictions(table, &self.guesses())
        } else {
            masks::predictions(table, &self.overlaps())
        }
    }

    pub fn confusion(&self) -> Table {
        confusion(&if self.is_class() {
            classes::confusion(&self.guesses())
        } else {
            masks::confusion(&self.overlaps())
        })
    }

    /// Tells the user the first score, and what the others mean.
    pub fn disclose(&self, host: Host) {
        let ((name, value), rows) = (self.named()[0], names::count(self.rows(), "row"));
        host.finding(format!(
            "The `{name}` for `{}` is {} on {rows}.",
            self.target.name,
            names::round(value)
        ));
        if self.is_class() {
            host.note(classes::meaning(&self.guesses()));
        }
    }
}

/// How often each measured value got each prediction.
fn confusion(counts: &[(String, String, f64)]) -> Table {
    Table::new(counts.len())
        .with("measured", counts.iter().map(|own| own.0.as_str()).collect::<Vec<_>>())
        .with("predicted", counts.iter().map(|own| own.1.as_str()).collect::<Vec<_>>())
        .with("count", counts.iter().map(|own| own.2).collect::<Vec<_>>())
}

fn known(data: &Table, column: &Column, rows: &[usize]) -> Result<Vec<usize>> {
    let nulls = data.array(&column.name)?.logical_nulls();
    Ok(rows.iter().copied().filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))).collect())
}

fn compared(
    (truths, measured): (&Table, &Column),
    (found, predicted): (&Table, &Column),
    host: Host,
) -> Result<Vec<Verdict>> {
    if predicted.kind != ColumnKind::Image {
        return Ok(classes::guesses(&truths.texts(&measured.name)?, &found.texts(&predicted.name)?, None));
    }
    let (truths, found) = (
        pozzolan_imaging::pictures::cells(truths, &measured.name)?,
        pozzolan_imaging::pictures::cells(found, &predicted.name)?,
    );
    host.map(truths.len(), |i| {
        let found = pozzolan_imaging::cracks::decode(found[i])?;
        Ok(Verdict::Mask(Overlap::of(
            &pozzolan_imaging::cracks::decode_for(truths[i], found.dimensions().into())?,
            &found,
        )))
    })
}

/// For each split, how a fit without it predicts it, and if `with_seen` some of its own rows.
pub fn cross_judge(
    learner: &Recipe,
    data: &Training,
    held: &[Vec<usize>],
    with_seen: bool,
    task: &Task,
) -> Result<Vec<[Verdicts; 2]>> {
    let (all, target) =
        (data.features.clone().beside(&data.targets), data.targets.layout().columns.remove(0));
    splits::without_each(learner, data, held, task, |split, model| {
        let seen = if with_seen { splits::others(data, &held[split]) } else { Vec::new() };
        let seen: Vec<usize> = seen.iter().copied().step_by(seen.len().div_ceil(MOST_SEEN).max(1)).collect();
        let [held, seen] =
            [&held[split], &seen].map(|rows| Verdicts::of_model(model, &all, &target, rows, task.host));
        Ok([held?, seen?])
    })
}
