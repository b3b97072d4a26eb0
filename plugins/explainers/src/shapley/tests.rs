//! Each way against brute force, and against the others.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::{Ensemble, MOST_DEPTH, Node, Tree};

use super::{Game, Hybrids, exact, pairs, sampled, trees};

type Function<'a> = &'a (dyn Fn(&[f64]) -> f64 + Sync);

struct Case {
    pool: Matrix,
    rows: usize,
    owners: Vec<usize>,
}

impl Case {
    /// Small whole numbers, so that many lie exactly on the thresholds of [`ensemble`].
    fn new(rows: usize, background: usize, owners: impl IntoIterator<Item = usize>) -> Self {
        let (mut random, owners) = (random::seeded(7), Vec::from_iter(owners));
        let pool = Matrix::from_fn(rows + background, owners.len(), |_, _| random.random_range(0..5).into());
        Self { pool, rows, owners }
    }

    fn players(&self) -> usize {
        self.owners.iter().max().map_or(0, |last| last + 1)
    }

    /// The textbook sum over subsets, which shares no code with the ways that it checks.
    fn brute_force(&self, f: Function) -> Matrix {
        let (players, background) = (self.players(), self.rows..self.pool.rows());
        let factorial = |n: usize| (1..=n).product::<usize>() as f64;
        let worth = |row: usize, set: usize| {
            let hybrid = |other: usize| {
                let cell = |(c, owner): (usize, &usize)| {
                    self.pool.row(if set & 1 << owner != 0 { row } else { other })[c]
                };
                f(&self.owners.iter().enumerate().map(cell).collect::<Vec<f64>>())
            };
            background.clone().map(hybrid).sum::<f64>() / background.len() as f64
        };
        Matrix::from_fn(self.rows, players, |row, player| {
            let term = |set: usize| {
                let size = set.count_ones() as usize;
                let weight = factorial(size) * factorial(players - size - 1) / factorial(players);
                weight * (worth(row, set | 1 << player) - worth(row, set))
            };
            (0..1 << players).filter(|set| set & 1 << player == 0).map(term).sum()
        })
    }

    /// Plays a game of these outputs, and counts the hybrids that were predicted.
    fn play<T>(&self, outputs: &[Function], play: impl FnOnce(&Game) -> T) -> (T, u64) {
        let count = AtomicU64::new(0);
        let of = |x: &Matrix| outputs.iter().map(|f| x.iter_rows().map(f).collect()).collect::<Vec<_>>();
        let predict = |hybrids: &Hybrids| {
            let rows = hybrids.first().map_or(0, Vec::len);
            count.fetch_add(rows as u64, Relaxed);
            Ok(of(&Matrix::from_fn(rows, self.owners.len(), |i, c| {
                self.pool.row(hybrids[self.owners[c]][i])[c]
            })))
        };
        let played = play(&Game {
            players: self.players(),
            rows: self.rows,
            background: self.pool.rows() - self.rows,
            predictions: &of(&self.pool),
            predict: &predict,
            host: Host::NONE,
        });
        (played, count.into_inner())
    }

    fn exact(&self, f: Function) -> Matrix {
        self.play(&[f], |game| exact::values(game).unwrap()).0.remove(0)
    }

    fn sampled(&self, f: Function, budget: u64) -> Matrix {
        let sample = |game: &Game| {
            let walks = sampled::walks(game, budget).unwrap();
            (sampled::values(game, walks, 3).unwrap()[0].clone(), sampled::cost(game, walks))
        };
        let ((mut values, cost), count) = self.play(&[&|_| 1.0, f], sample);
        assert!(count == cost && cost <= budget, "{count} and {cost} of {budget}");
        values.remove(1)
    }

    /// The interaction values of the textbook: half of what a pair's second player gains by the first.
    fn pairs_by_brute_force(&self, f: Function) -> Matrix {
        let (players, background) = (self.players(), self.rows..self.pool.rows());
        let factorial = |n: usize| (1..=n).product::<usize>() as f64;
        let worth = |row: usize, set: usize| {
            let cell = |other: usize, c: usize| {
                self.pool.row(if set & 1 << self.owners[c] != 0 { row } else { other })[c]
            };
            let hybrid =
                |other: usize| f(&(0..self.owners.len()).map(|c| cell(other, c)).collect::<Vec<f64>>());
            background.clone().map(hybrid).sum::<f64>() / background.len() as f64
        };
        let all = pairs::pairs(players);
        Matrix::from_fn(self.rows, all.len(), |row, pair| {
            let (i, j) = (1 << all[pair].0, 1 << all[pair].1);
            let term = |set: usize| {
                let size = set.count_ones() as usize;
                let joint =
                    worth(row, set | i | j) - worth(row, set | i) - worth(row, set | j) + worth(row, set);
                joint * factorial(size) * factorial(players - size - 2) / factorial(players - 1) / 2.0
            };
            (0..1 << players).filter(|set| set & (i | j) == 0).map(term).sum()
        })
    }

    fn trees(&self, ensemble: &Ensemble) -> Matrix {
        trees::values(ensemble, &self.pool, self.rows, &self.owners, self.players(), Host::NONE).unwrap()
    }

    fn assert_adds_up(&self, values: &Matrix, f: Function) {
        let background = self.pool.iter_rows().skip(self.rows);
        let base = background.clone().map(f).sum::<f64>() / background.len() as f64;
        for (values, row) in values.iter_rows().zip(self.pool.iter_rows()) {
            assert!((base + values.iter().sum::<f64>() - f(row)).abs() < 1e-9);
        }
    }
}

fn distance(a: &Matrix, b: &Matrix) -> f64 {
    assert_eq!((a.rows(), a.columns()), (b.rows(), b.columns()));
    a.values().iter().zip(b.values()).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// Random trees, from a lone leaf to some whose paths repeat columns many times.
fn ensemble(columns: usize) -> Ensemble {
    let mut random = random::seeded(11);
    let grow = |size: usize| {
        let mut tree = Tree::default();
        for _ in 0..size * size {
            let node = random.random_range(0..tree.nodes().len());
            if let Node::Leaf(_) = tree.node(node) {
                let left =
                    tree.split(node, random.random_range(0..columns), random.random_range(0..4).into());
                tree.set(left, random.random_range(-5.0..5.0));
                tree.set(left + 1, random.random_range(-5.0..5.0));
            }
        }
        tree
    };
    Ensemble::new(columns, 30.0, (0..20).map(grow).collect()).unwrap()
}

fn sum_of(ensemble: &Ensemble) -> impl Fn(&[f64]) -> f64 {
    |row| ensemble.base() + ensemble.trees().iter().map(|tree| tree.value(row)).sum::<f64>()
}

/// A tree that is one long path, on each column in turn, which most rows follow far.
fn chain(columns: usize, depth: usize) -> Ensemble {
    let (mut tree, mut node) = (Tree::default(), 0);
    for level in 0..depth {
        node = tree.split(node, level % columns, 3.0);
        tree.set(node, 50.0);
        tree.set(node + 1, level as f64);
    }
    Ensemble::new(columns, 0.0, vec![tree]).unwrap()
}

#[test]
fn trees_and_enumeration_equal_brute_force() {
    for owners in [vec![0], vec![0, 1], vec![0, 1, 2, 3, 4, 5, 6], vec![0, 1, 1, 1, 2, 3, 3]] {
        let (ensemble, case) = (ensemble(owners.len()), Case::new(9, 6, owners));
        let truth = case.brute_force(&sum_of(&ensemble));
        assert!(distance(&case.trees(&ensemble), &truth) < 1e-9);
        assert!(distance(&case.exact(&sum_of(&ensemble)), &truth) < 1e-9);
        case.assert_adds_up(&truth, &sum_of(&ensemble));
    }
}

#[test]
fn trees_equal_enumeration_over_many_rows_and_on_long_paths() {
    for (case, ensemble) in [(Case::new(2100, 3, 0..3), ensemble(3)), (Case::new(5, 8, 0..14), chain(14, 20))]
    {
        assert!(distance(&case.trees(&ensemble), &case.exact(&sum_of(&ensemble))) < 1e-9);
    }
}

#[test]
fn the_deepest_tree_adds_up() {
    let (mut case, ensemble) = (Case::new(30, 30, 0..MOST_DEPTH), chain(MOST_DEPTH, MOST_DEPTH));
    (0..60).for_each(|row| case.pool.row_mut(row)[..row + 4].fill(0.0));
    case.assert_adds_up(&case.trees(&ensemble), &sum_of(&ensemble));
}

#[test]
fn enumeration_keeps_outputs_apart_and_costs_what_it_says() {
    let case = Case::new(4, 700, 0..4);
    let outputs: [Function; 2] = [&|x| x[0] * x[1] * x[2], &|x| (x[3] - x[0]).sin()];
    let ((values, cost), count) =
        case.play(&outputs, |game| (exact::values(game).unwrap(), exact::cost(game)));
    assert_eq!(cost, Some(count));
    assert!(values.iter().zip(outputs).all(|(values, f)| distance(values, &case.brute_force(f)) < 1e-9));
    assert_eq!(Case::new(1, 1, 0..70).play(&outputs, exact::cost).0, None);
}

#[test]
fn one_round_of_sampling_is_exact_for_pairwise_interactions() {
    let (case, f) = (Case::new(10, 7, 0..5), |x: &[f64]| x[0] * x[1].exp() + x[2] * x[0] - x[3].sqrt());
    assert!(distance(&case.sampled(&f, 10 * 9 * 8), &case.brute_force(&f)) < 1e-9);
}

#[test]
fn less_than_one_round_is_exact_for_an_additive_model() {
    let (case, f) = (Case::new(30, 20, 0..4), |x: &[f64]| x[0].exp() - 3.0 * x[1] + x[2].sqrt());
    assert!(distance(&case.sampled(&f, 700), &case.brute_force(&f)) < 1e-9);
    assert_eq!(case.play(&[&f], |game| sampled::walks(game, 299)).0, None);
}

#[test]
fn sampling_adds_up_at_any_budget_and_nears_the_truth() {
    let (case, ensemble) = (Case::new(6, 10, 0..6), ensemble(6));
    let errors = [160, 500, 840, 6000, 300_000].map(|budget| {
        let values = case.sampled(&sum_of(&ensemble), budget);
        case.assert_adds_up(&values, &sum_of(&ensemble));
        distance(&values, &case.trees(&ensemble))
    });
    assert!(errors[4] < 0.15 && errors[4] < errors[2] / 10.0, "{errors:?}");
}

#[test]
fn one_player_no_player_and_no_row_work() {
    let (case, f) = (Case::new(3, 4, [0]), |x: &[f64]| x.iter().sum());
    assert!(distance(&case.sampled(&f, 1), &case.brute_force(&f)) < 1e-12);
    for case in [Case::new(3, 4, []), Case::new(0, 4, 0..3)] {
        assert!(case.exact(&f).values().is_empty() && case.sampled(&f, 1).values().is_empty());
    }
}

#[test]
fn interactions_equal_brute_force_in_each_way() {
    for owners in [vec![0], vec![0, 1], vec![0, 1, 2, 3, 4], vec![0, 1, 1, 2, 3, 3]] {
        let (ensemble, case) = (ensemble(owners.len()), Case::new(5, 4, owners));
        let (f, truth) = (sum_of(&ensemble), case.pairs_by_brute_force(&sum_of(&ensemble)));
        let of_trees =
            pairs::of_trees(&ensemble, &case.pool, case.rows, &case.owners, case.players(), Host::NONE);
        assert!(distance(&of_trees.unwrap(), &truth) < 1e-9);
        assert!(distance(&case.play(&[&f], |game| pairs::exact(game).unwrap()).0[0], &truth) < 1e-9);
        let [values, errors] = case.play(&[&f], |game| pairs::sampled(game, 2000, 1).unwrap()).0;
        for ((value, error), truth) in values[0].values().iter().zip(errors[0].values()).zip(truth.values()) {
            assert!(
                (value - truth).abs() <= 4.0 * error + 1e-9 && *error < 0.2,
                "{value} ± {error} for {truth}"
            );
        }
    }
}

#[test]
fn the_standard_error_is_the_size_of_the_real_one() {
    let (case, ensemble) = (Case::new(60, 80, 0..6), ensemble(6));
    let size = |values: &mut dyn Iterator<Item = f64>| values.map(|value| value * value).sum::<f64>().sqrt();
    for walks in [16, 80, 240] {
        let [values, errors] =
            case.play(&[&sum_of(&ensemble)], |game| sampled::values(game, walks, 3).unwrap()).0;
        let real =
            size(&mut values[0].values().iter().zip(case.trees(&ensemble).values()).map(|(a, b)| a - b));
        let ratio = size(&mut errors[0].values().iter().copied()) / real;
        assert!((0.75..1.35).contains(&ratio), "{ratio} with {walks} walks");
    }
}
