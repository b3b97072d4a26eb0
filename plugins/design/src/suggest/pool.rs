//! Where suggestions come from: ranges that an optimizer searches, or a list of candidates.

use std::collections::HashSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::{arrow_array, arrow_select, names};

use super::outlook::{Outlook, Prospect};
use crate::domain::{Domain, SAME};
use crate::drive::{Start, best_first};
use crate::judge::Judge;
use crate::problem::Problem;
use crate::surrogate::Surrogate;

const MOST_CANDIDATES: usize = 50_000;
/// The random points from which each search starts, beside the tested ones.
const PROBES: usize = 200;

/// Each table has a design's inputs.
pub trait Pool<M> {
    /// Those of some mixes, such as the tested ones, and whether each is one that could have been suggested.
    fn designs(&self, mixes: &Table) -> Result<(Table, Vec<bool>)>;

    fn typical(&self) -> Result<Table>;

    /// The best that is not `taken`, whether or not it is feasible. `None` means that all are taken.
    fn best(&self, outlook: &Outlook<M>, taken: &Table, seed: u64) -> Result<Option<(Table, Prospect)>>;
}

fn better(a: &Prospect, b: &Prospect) -> std::cmp::Ordering {
    a.violation.total_cmp(&b.violation).then(a.score.total_cmp(&b.score))
}

fn variables(problem: &Problem) -> Vec<Column> {
    problem.inputs.iter().filter(|input| input.is_varied()).map(|input| input.column.clone()).collect()
}

pub struct Ranges<'a, M, S> {
    pub judge: &'a Judge<'a, M>,
    pub domain: &'a Domain<'a>,
    pub start: Start<'a, S>,
    pub evaluations: usize,
    pub spacing: f64,
    pub host: Host,
}

impl<M: Surrogate, S> Ranges<'_, M, S> {
    fn probes(&self, seed: u64) -> Matrix {
        let mut random = random::seeded(seed);
        Matrix::from_fn(PROBES, self.domain.steps().len(), |_, _| random.random())
    }

    /// By how much a point is too near to the nearest of `others`. A whole number or a choice need only differ.
    fn crowding(&self, point: &[f64], others: &Matrix, least: f64) -> f64 {
        let steps = self.domain.steps();
        let gap = |((a, b), steps): ((&f64, &f64), &usize)| {
            if *steps > 0 && *steps <= 20 && a != b { 1.0 } else { (a - b).abs() }
        };
        let gaps =
            others.iter_rows().map(|other| point.iter().zip(other).zip(&steps).map(gap).fold(0.0, f64::max));
        (least - gaps.fold(f64::INFINITY, f64::min)).max(0.0)
    }
}

impl<M: Surrogate, S: Search> Pool<M> for Ranges<'_, M, S> {
    fn designs(&self, mixes: &Table) -> Result<(Table, Vec<bool>)> {
        let varied = mixes.conform(&variables(self.judge.problem), self.host)?;
        Ok((self.judge.problem.with_fixed(varied), self.domain.points(mixes)?.1))
    }

    fn typical(&self) -> Result<Table> {
        Ok(self.domain.designs(&self.probes(0)))
    }

    fn best(&self, outlook: &Outlook<M>, taken: &Table, seed: u64) -> Result<Option<(Table, Prospect)>> {
        let (domain, mut best) = (self.domain, None::<(Table, Prospect)>);
        let (tested, cast, taken) =
            (domain.tested_points(seed)?, domain.tested_inside()?, domain.points(taken)?.0);
        let mut evaluate = |mut points: Matrix, _| {
            self.judge.repair(&mut points, domain)?;
            let designs = domain.designs(&points);
            let (prospects, rounded) = (outlook.prospects(&designs, self.host)?, domain.points(&designs)?.0);
            let crowding = |point| {
                self.crowding(point, &taken, self.spacing.max(1e-9))
                    + self.crowding(point, &cast, SAME.min(self.spacing))
            };
            let crowding: Vec<f64> = rounded.iter_rows().map(crowding).collect();
            for (row, prospect) in prospects.iter().enumerate().filter(|(row, _)| crowding[*row] == 0.0) {
                if best.as_ref().is_none_or(|(_, known)| better(prospect, known).is_lt()) {
                    best = Some((designs.take(&[row])?, *prospect));
                }
            }
            let violations =
                prospects.iter().zip(crowding).map(|(own, crowding)| own.violation + crowding).collect();
            Ok(Evaluated {
                objectives: Matrix::from_fn(points.rows(), 1, |row, _| prospects[row].score),
                violations,
                points,
            })
        };
        let (steps, probes) = (domain.steps(), self.probes(seed));
        // Each tested mix stands for its neighbourhood, by a point a little way towards a random one.
        let near = |row: usize, i: usize| 0.9 * tested.row(row)[i] + 0.1 * probes.row(row % PROBES)[i];
        let first = [Matrix::from_fn(tested.rows(), steps.len(), near).values(), probes.values()].concat();
        let start = best_first(&evaluate(Matrix::new(tested.rows() + PROBES, steps.len(), first), 0)?);
        let dimensions = steps.len();
        let space = Space { dimensions, objectives: 1, start, steps, evaluations: Some(self.evaluations) };
        (self.start)(space, seed)?.run(dimensions, evaluate)?;
        Ok(best)
    }
}

pub struct Candidates<'a> {
    problem: &'a Problem,
    designs: Table,
    /// The variables that a model needs, by which two rows are the same mix.
    recipe: Vec<Column>,
    keys: Vec<String>,
    tested: HashSet<String>,
    host: Host,
}

/// The same for rows that agree to six digits.
fn keys(mixes: &Table, recipe: &[Column], host: Host) -> Result<Vec<String>> {
    let (mixes, mut keys) = (mixes.conform(recipe, host)?, vec![String::new(); mixes.rows()]);
    for column in recipe {
        let cells: Vec<String> = match column.kind.is_numeric() {
            true => mixes.numbers(&column.name)?.into_iter().map(|x| format!("{:.5e},", x + 0.0)).collect(),
            false => mixes.texts(&column.name)?.into_iter().map(|text| format!("{text:?},")).collect(),
        };
        keys.iter_mut().zip(cells).for_each(|(key, cell)| *key += &cell);
    }
    Ok(keys)
}

impl<'a> Candidates<'a> {
    pub fn new(
        judge: &Judge<'a, impl Surrogate>,
        listed: &Table,
        tested: &[Table],
        host: Host,
    ) -> Result<Self> {
        if !(1..=MOST_CANDIDATES).contains(&listed.rows()) {
            bail!("there must be from 1 to {MOST_CANDIDATES} candidates, not {}", listed.rows());
        }
        let (problem, mut recipe) = (judge.problem, variables(judge.problem));
        let designs = problem.with_fixed(listed.conform(&recipe, host)?);
        let is_input = |column: &Column, inputs: &Layout| inputs.get(&column.name).is_some();
        recipe.retain(|column| tested.iter().any(|table| is_input(column, &table.layout())));
        let whole =
            tested.iter().filter(|table| recipe.iter().all(|column| is_input(column, &table.layout())));
        let tested = whole.map(|table| keys(table, &recipe, Host::NONE)).collect::<Result<Vec<_>>>()?;
        let (keys, tested): (_, HashSet<String>) =
            (keys(&designs, &recipe, Host::NONE)?, tested.into_iter().flatten().collect());
        if let known @ 1.. = keys.iter().filter(|key| tested.contains(*key)).count() {
            host.note(format!(
                "{known} of the {} have been tested, and are passed over",
                names::count(keys.len(), "candidate")
            ));
        }
        Ok(Self { problem, designs, recipe, keys, tested, host })
    }
}

impl<M: Surrogate> Pool<M> for Candidates<'_> {
    /// A column that only the list has, such as a price, comes from the same mix there, or is empty.
    fn designs(&self, mixes: &Table) -> Result<(Table, Vec<bool>)> {
        let rows: std::collections::HashMap<&String, u64> = self.keys.iter().zip(0..).collect();
        let found = keys(mixes, &self.recipe, self.host)?
            .iter()
            .map(|key| rows.get(key).copied())
            .collect::<arrow_array::UInt64Array>();
        let column = |column: Column| {
            let listed = self.designs.array(&column.name)?;
            let own = mixes
                .conform(std::slice::from_ref(&column), Host::NONE)
                .map(|own| own.batch().column(0).clone());
            let own = own.ok().filter(|own| own.data_type() == listed.data_type());
            Ok((column, own.map_or_else(|| arrow_select::take::take(listed, &found, None), Ok)?))
        };
        let columns = variables(self.problem).into_iter().map(column).collect::<Result<Vec<_>>>()?;
        Ok((self.problem.with_fixed(Table::from_columns(mixes.rows(), columns)), vec![true; mixes.rows()]))
    }

    fn typical(&self) -> Result<Table> {
        Ok(self.designs.clone())
    }

    fn best(&self, outlook: &Outlook<M>, taken: &Table, _: u64) -> Result<Option<(Table, Prospect)>> {
        let taken: HashSet<String> = keys(taken, &self.recipe, Host::NONE)?.into_iter().collect();
        let is_open =
            |row: &usize| !taken.contains(&self.keys[*row]) && !self.tested.contains(&self.keys[*row]);
        let open = self.designs.take(&Vec::from_iter((0..self.keys.len()).filter(is_open)))?;
        let best =
            outlook.prospects(&open, self.host)?.into_iter().enumerate().min_by(|a, b| better(&a.1, &b.1));
        best.map(|(row, prospect)| Ok((open.take(&[row])?, prospect))).transpose()
    }
}
