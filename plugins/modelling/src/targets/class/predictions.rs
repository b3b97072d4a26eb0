//! This file gathers the probabilities that models give for rows whose classes are known.

use std::collections::BTreeSet;

use pozzolan_sdk::offers::{Classes, Probabilities};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{ClassLabels, names};

use super::pooling::{self, Pooling};
use crate::splits::CrossFit;
use crate::targets::number::held_out::pick;
use crate::targets::photos;

/// A holdout has no other folds to be calibrated on, so it is cut into so many parts of its own.
const PARTS_OF_HOLDOUT: usize = 10;

/// What a model says of the classes of some rows.
pub struct Said {
    pub classes: Classes,
    /// Without probabilities of its own, a model gives 1 to the class that it names.
    pub has_probabilities: bool,
}

impl Said {
    pub fn by(model: &Model, rows: &Table, host: Host) -> Result<Self> {
        let inputs = model.inputs_of(rows, host)?;
        let Some(classes) = model.ask::<Probabilities>(&inputs, host)? else {
            return Self::of_labels(&model.predict(&inputs, host)?);
        };
        if (classes.probabilities.rows(), classes.probabilities.columns())
            != (rows.rows(), classes.names.len())
        {
            bail!("`{}` did not give a probability for each row and class", model.operator);
        }
        Ok(Self { classes, has_probabilities: true })
    }

    /// Takes the first column for the predicted classes. A row without one gets NaN.
    pub fn of_labels(predicted: &Table) -> Result<Self> {
        let labels = predicted.texts_at(0)?;
        let names = Vec::from_iter(BTreeSet::from_iter(labels.iter().flatten().cloned()));
        let probabilities = Matrix::from_fn(labels.len(), names.len(), |row, class| {
            labels[row].as_ref().map_or(f64::NAN, |label| f64::from(*label == names[class]))
        });
        Ok(Self { classes: Classes { names, probabilities }, has_probabilities: false })
    }

    /// Returns the probabilities of the measured classes. One that a fit has never seen is not impossible,
    /// and gets its share in `frequencies`. A formula's classes are matched regardless of case and spacing.
    fn of_measured(&self, measured: &[String], frequencies: &[f64]) -> Result<Matrix> {
        let Classes { names: said, probabilities } = &self.classes;
        if self.has_probabilities {
            let is_unseen = Vec::from_iter(measured.iter().map(|class| !said.contains(class)));
            let unseen: f64 =
                (0..measured.len()).filter(|&class| is_unseen[class]).map(|class| frequencies[class]).sum();
            let own = self.classes.of(measured);
            return Ok(Matrix::from_fn(own.rows(), measured.len(), |row, class| {
                if is_unseen[class] { frequencies[class] } else { (1.0 - unseen) * own.row(row)[class] }
            }));
        }
        let mut matched = Matrix::from_fn(probabilities.rows(), measured.len(), |_, _| 0.0);
        for (position, name) in said.iter().enumerate() {
            let spelling = names::spelling(name);
            let Some(class) = measured.iter().position(|class| names::spelling(class) == spelling) else {
                let error =
                    Error::new(format!("the model predicts `{name}`, which no row of the dataset has"));
                return Err(error.help(format!("the classes are {}", names::list(measured))));
            };
            for row in 0..matched.rows() {
                matched.row_mut(row)[class] += probabilities.row(row)[position];
            }
        }
        Ok(matched)
    }
}

/// One row, as it was predicted in one split.
#[derive(Clone)]
pub struct Entry {
    pub row: usize,
    pub split: usize,
    pub measured: usize,
    pub probabilities: Vec<f64>,
}

impl Entry {
    pub fn predicted(&self) -> usize {
        likeliest(&self.probabilities)
    }
}

/// Of equally likely classes this is the last, as in [`Classes::likeliest`].
pub fn likeliest(probabilities: &[f64]) -> usize {
    (0..probabilities.len()).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap_or(0)
}

#[derive(Clone, Default)]
pub struct Predictions {
    pub names: Vec<String>,
    pub entries: Vec<Entry>,
    /// For each split, the frequencies of the classes in the rows that its model was fitted on.
    pub frequencies: Vec<Vec<f64>>,
    pub has_probabilities: bool,
}

impl Predictions {
    /// Predicts each split by a fit on the other rows.
    pub fn held_out(fits: CrossFit) -> Result<Self> {
        Ok(Self::both_sides(fits, 0, &|| Ok(()))?.0)
    }

    /// Also returns what each fit predicts for at most so many of its training rows.
    pub fn both_sides(
        fits: CrossFit,
        most_seen: usize,
        after_fit: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<(Self, Self)> {
        let labels = ClassLabels::of(&fits.data.targets)?;
        let has_photos = photos::are_among(&fits.data.features.layout().columns);
        let frequencies = (0..fits.splits.len()).map(|split| {
            let classes = fits.training_rows(split).into_iter().map(|row| labels.of_row[row]);
            pooling::frequencies(classes, labels.names.len())
        });
        let mut held_out =
            Self { names: labels.names.clone(), frequencies: frequencies.collect(), ..Self::default() };
        let mut seen = held_out.clone();

        let by_split = fits.run(|split, model| {
            after_fit()?;
            let mut has_probabilities = true;
            let mut predict = |rows: &[usize]| -> Result<Vec<Entry>> {
                let mut entries = Vec::new();
                for chunk in rows.chunks(if has_photos { photos::CHUNK } else { usize::MAX }) {
                    let said = Said::by(model, &fits.data.features.take(chunk)?, fits.task.host)?;
                    if said.classes.probabilities.values().iter().any(|value| !value.is_finite()) {
                        bail!("`{}` gave a probability that is no number", model.operator);
                    }
                    has_probabilities &= said.has_probabilities;
                    let probabilities = said.of_measured(&labels.names, &held_out.frequencies[split])?;
                    for (&row, found) in chunk.iter().zip(probabilities.iter_rows()) {
                        entries.push(Entry {
                            row,
                            split,
                            measured: labels.of_row[row],
                            probabilities: found.to_vec(),
                        });
                    }
                }
                Ok(entries)
            };
            let sides = [predict(&fits.splits[split])?, predict(&fits.some_training_rows(split, most_seen))?];
            Ok((sides, has_probabilities))
        })?;
        for (sides, has_probabilities) in by_split {
            for (all, entries) in [&mut held_out, &mut seen].into_iter().zip(sides) {
                all.entries.extend(entries);
                all.has_probabilities = has_probabilities;
            }
        }
        Ok((held_out, seen))
    }

    /// Returns those of the entries that are wanted.
    pub fn only(&self, is_wanted: impl Fn(&Entry) -> bool) -> Self {
        Self {
            names: self.names.clone(),
            entries: self.entries.iter().filter(|entry| is_wanted(entry)).cloned().collect(),
            frequencies: self.frequencies.clone(),
            has_probabilities: self.has_probabilities,
        }
    }

    fn probabilities(&self) -> Matrix {
        Matrix::from_fn(self.entries.len(), self.names.len(), |entry, class| {
            self.entries[entry].probabilities[class]
        })
    }

    fn groups(&self, group_of_row: &[u32]) -> Vec<u32> {
        pick(group_of_row, &Vec::from_iter(self.entries.iter().map(|entry| entry.row)))
    }

    /// Fits the pooling of several learners' predictions of the same rows.
    pub fn pooling(learners: &[Self], group_of_row: &[u32], frequencies: Vec<f64>) -> Pooling {
        let probabilities: Vec<Matrix> = learners.iter().map(Self::probabilities).collect();
        let measured = Vec::from_iter(learners[0].entries.iter().map(|entry| entry.measured));
        Pooling::fit(
            &Vec::from_iter(&probabilities),
            &measured,
            &learners[0].groups(group_of_row),
            frequencies,
        )
    }

    /// Returns the same entries as this pooling calibrates them.
    pub fn calibrated_by(mut self, pooling: &Pooling) -> Self {
        let calibrated = pooling.apply(&[&self.probabilities()]);
        for (entry, probabilities) in self.entries.iter_mut().zip(calibrated.iter_rows()) {
            entry.probabilities = probabilities.to_vec();
        }
        Self { has_probabilities: true, ..self }
    }

    /// Calibrates each fold on the other folds of its repeat, as intervals are. Other repeats hold the fold's
    /// own rows. `repeat_of_split` tells the repeats apart.
    pub fn cross_calibrated(
        &self,
        group_of_row: &[u32],
        repeat_of_split: &[usize],
        host: Host,
    ) -> Result<Self> {
        let is_holdout = repeat_of_split.iter().filter(|&&repeat| repeat == repeat_of_split[0]).count() == 1;
        let by_split = host.map(repeat_of_split.len(), |split| {
            let repeat = self.only(|entry| repeat_of_split[entry.split] == repeat_of_split[split]);
            let dealt =
                is_holdout.then(|| pozzolan_mixes::deal(&repeat.groups(group_of_row), PARTS_OF_HOLDOUT, 0));
            let mut part_of_row = vec![0; group_of_row.len()];
            for (position, entry) in repeat.entries.iter().enumerate() {
                part_of_row[entry.row] = dealt.as_ref().map_or(entry.split, |parts| parts[position]);
            }
            let mut entries = Vec::new();
            for part in if is_holdout { 0..PARTS_OF_HOLDOUT } else { split..split + 1 } {
                let others = repeat.only(|entry| part_of_row[entry.row] != part);
                let pooling = Self::pooling(&[others], group_of_row, self.frequencies[split].clone());
                entries.extend(
                    repeat.only(|entry| part_of_row[entry.row] == part).calibrated_by(&pooling).entries,
                );
            }
            Ok(entries)
        })?;
        Ok(Self { entries: by_split.concat(), has_probabilities: true, ..self.only(|_| false) })
    }
}
