//! Finds the batches of one recipe whose amounts differ only by the scatter of weighing.
//!
//! Such batches form a tight cluster, far from all other rows, in which nearly every amount differs a little. Designed
//! mixes that lie close together differ in a few amounts, by set steps.

use std::collections::HashSet;

use pozzolan_sdk::Matrix;

use crate::coordinates::{Axis, MISSING, Scale};
use crate::groups::close_pairs;
use crate::sets::Sets;

/// Each batch of a recipe has another within this share of every amount. It covers a scatter of about 2 %.
const LONGEST_LINK: f64 = 0.09;
/// One plant weighs all its recipes alike, so none has a link longer than this many times the typical recipe's longest.
const MOST_ABOVE_TYPICAL: f64 = 2.5;
/// No cluster spans more than this share of any amount. One so wide may hold two recipes that overlap.
const WIDEST: f64 = 0.2;
/// The standard deviation of each amount among the batches of one recipe is within this share of it.
const GREATEST_DEVIATION: f64 = 0.035;
/// The nearest other row is at least this many times as far from a recipe's batches as they are from each other.
const ISOLATION: f64 = 1.5;
/// A cluster of so many batches is scatter even where the other rows have none. Smaller ones also arise by chance.
pub const TELLING_BATCHES: usize = 5;
/// With fewer recipes left, the clusters may as well be families of designed mixes.
pub const FEWEST_RECIPES: usize = 5;

/// The clusters of batches among distinct points, each as the positions of its points.
pub fn batches(points: &Matrix, axes: &[Axis]) -> Vec<Vec<usize>> {
    let places = relative(points, axes);
    let found = scattered_clusters(&places, axes, LONGEST_LINK);
    let typical_link = pozzolan_sdk::statistics::median(found.iter().map(|cluster| cluster.longest_link));
    let longest_link = MOST_ABOVE_TYPICAL * typical_link;
    let are_alike = found.iter().all(|cluster| cluster.longest_link <= longest_link);
    let found = if are_alike { found } else { scattered_clusters(&places, axes, longest_link) };
    found.into_iter().map(|cluster| cluster.points).collect()
}

/// Points that lie close together, and well apart from all others.
struct Cluster {
    points: Vec<usize>,
    /// The longest step that it takes to get from any of them to any other.
    longest_link: f64,
}

/// The clusters with no link above that length, as far as they look like the batches of recipes.
fn scattered_clusters(places: &Matrix, axes: &[Axis], longest_link: f64) -> Vec<Cluster> {
    let mut clusters = isolated_clusters(places, longest_link);
    clusters.retain(|cluster| is_scatter(&places.take(&cluster.points), axes));
    let clustered: usize = clusters.iter().map(|cluster| cluster.points.len()).sum();
    if places.rows() - clustered + clusters.len() < FEWEST_RECIPES {
        return Vec::new();
    }
    let is_tight = |cluster: &Cluster| {
        let batches = places.take(&cluster.points);
        (0..batches.columns())
            .all(|column| pozzolan_sdk::statistics::deviation(&batches.column(column)) <= GREATEST_DEVIATION)
    };
    let tight = clusters.iter().filter(|cluster| is_tight(cluster)).count();
    let is_table_of_batches = 2 * clustered >= places.rows() && tight >= FEWEST_RECIPES;
    if !is_table_of_batches {
        clusters.retain(|cluster| cluster.points.len() >= TELLING_BATCHES && is_tight(cluster));
    }
    clusters
}

/// The points on a scale on which a step is a share of the amount. Near zero, where a scale's last digit matters more
/// than a share, it is one of a quarter of the range.
fn relative(points: &Matrix, axes: &[Axis]) -> Matrix {
    Matrix::from_fn(points.rows(), points.columns(), |row, column| {
        let place = points.row(row)[column];
        match axes[column].scale {
            Scale::Numbers { low, high, .. } if place > MISSING => {
                let quarters = 4.0 * (low / Axis::span(low, high) + place);
                quarters.abs().ln_1p().copysign(quarters)
            }
            _ => place,
        }
    })
}

/// The largest clusters that single linkage finds well apart from all other points.
fn isolated_clusters(places: &Matrix, longest_link: f64) -> Vec<Cluster> {
    let reach = ISOLATION * longest_link;
    let scaled =
        Matrix::from_fn(places.rows(), places.columns(), |row, column| places.row(row)[column] / reach);
    let mut sets = Sets::new(places.rows());
    let mut growing: Vec<Growing> = (0..places.rows()).map(Growing::of_one).collect();
    for pair in close_pairs(&scaled) {
        let first = sets.root(pair.first);
        let second = sets.root(pair.second);
        if first == second {
            continue;
        }
        let link = pair.distance * reach;
        let mut absorbed = std::mem::take(&mut growing[second]);
        absorbed.meet(link, places);
        growing[first].meet(link, places);
        growing[first].absorb(absorbed, link);
        sets.join(first, second);
    }
    let mut clusters = Vec::new();
    for mut cluster in growing {
        cluster.meet(reach, places);
        clusters.append(&mut cluster.isolated);
    }
    clusters
}

/// A cluster while single linkage builds it.
#[derive(Default)]
struct Growing {
    points: Vec<usize>,
    longest_link: f64,
    /// The largest clusters within it that were isolated.
    isolated: Vec<Cluster>,
}

impl Growing {
    fn of_one(point: usize) -> Self {
        Self { points: vec![point], ..Self::default() }
    }

    /// Notes that the nearest point outside it lies at this distance.
    fn meet(&mut self, distance: f64, places: &Matrix) {
        if self.points.len() > 1 && distance >= ISOLATION * self.longest_link && self.is_narrow(places) {
            self.isolated = vec![Cluster { points: self.points.clone(), longest_link: self.longest_link }];
        }
    }

    fn is_narrow(&self, places: &Matrix) -> bool {
        (0..places.columns()).all(|column| {
            let [low, high] =
                pozzolan_sdk::statistics::ends(self.points.iter().map(|&point| places.row(point)[column]));
            high - low <= WIDEST
        })
    }

    fn absorb(&mut self, mut other: Self, link: f64) {
        // Moving the shorter lists keeps the whole linkage from taking quadratic time.
        if other.points.len() > self.points.len() {
            std::mem::swap(self, &mut other);
        }
        self.points.append(&mut other.points);
        self.isolated.append(&mut other.isolated);
        self.longest_link = link;
    }
}

/// Whether most of the amounts that a cluster has differ from batch to batch, at least two do, and they are no sweep.
fn is_scatter(cluster: &Matrix, axes: &[Axis]) -> bool {
    let mut amounts = 0;
    let mut scattered = Vec::new();
    for (column, axis) in axes.iter().enumerate() {
        let values = cluster.column(column);
        let varies_in_table = matches!(axis.scale, Scale::Numbers { low, high, .. } if low < high);
        if !varies_in_table || values.iter().all(|value| *value == 0.0 || *value == MISSING) {
            continue;
        }
        amounts += 1;
        let levels = values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
        // A designed series has few levels however many mixes it has.
        if levels >= cluster.rows().div_ceil(2).clamp(2, 4) {
            scattered.push(values);
        }
    }
    scattered.len() >= 2 && 2 * scattered.len() > amounts && !is_sweep(&scattered)
}

/// Whether most amounts move in step, as when the binder is raised in small steps and the rest follows. The errors of
/// weighing are independent.
fn is_sweep(amounts: &[Vec<f64>]) -> bool {
    const IN_STEP: f64 = 0.995;
    // Any two or three points may lie on a line.
    const FEWEST_STEPS: usize = 4;
    amounts.iter().any(|lead| {
        let following =
            amounts.iter().filter(|other| pozzolan_sdk::statistics::pearson(lead, other).abs() >= IN_STEP);
        lead.len() >= FEWEST_STEPS && 2 * following.count() > amounts.len()
    })
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::Table;
    use pozzolan_sdk::random::{self, RngExt};

    use crate::{by_recipe, count};

    /// Thirty recipes of six materials, each weighed several times with this relative scatter.
    fn weighed(batches: usize, scatter: f64) -> Table {
        let mut random = random::seeded(11);
        let ranges = [250.0..500.0, 150.0..220.0, 20.0..150.0, 2.0..12.0, 900.0..1100.0, 650.0..850.0];
        let mut table = Table::new(30 * batches);
        for (position, range) in ranges.into_iter().enumerate() {
            let mut amounts = Vec::new();
            for _ in 0..30 {
                let amount: f64 = random.random_range(range.clone());
                for _ in 0..batches {
                    amounts
                        .push((10.0 * amount * (1.0 + scatter * random::normal(&mut random))).round() / 10.0);
                }
            }
            table = table.with(format!("material {position}").as_str(), amounts);
        }
        table
    }

    #[test]
    fn the_batches_of_a_recipe_are_one_group() {
        for (batches, scatter) in [(2, 0.01), (3, 0.005), (10, 0.01), (10, 0.02), (60, 0.01)] {
            let groups = by_recipe(&weighed(batches, scatter)).unwrap();
            let whole = groups.chunks(batches).filter(|recipe| count(recipe) == 1).count();
            assert_eq!(whole, 30, "{batches} batches with a scatter of {scatter}");
            // Recipes that lie within a few percent of each other by chance may share a group, which is the safe side.
            assert!(count(&groups) >= if scatter < 0.02 { 29 } else { 22 }, "{} groups", count(&groups));
        }
    }

    #[test]
    fn a_binder_that_rises_in_small_steps_is_no_scatter() {
        let binder = |row: usize| 360.0 + 9.0 * (row % 8) as f64;
        let slag_share = |row: usize| 0.1 * (1 + row / 8) as f64;
        let amounts = |amount: &dyn Fn(usize) -> f64| (0..56).map(amount).collect::<Vec<f64>>();
        let series = Table::new(56)
            .with("cement", amounts(&|row| binder(row) * (1.0 - slag_share(row))))
            .with("slag", amounts(&|row| binder(row) * slag_share(row)))
            .with("aggregate", amounts(&|row| 2300.0 - 1.2 * binder(row)));
        assert_eq!(count(&by_recipe(&series).unwrap()), 56);
    }

    #[test]
    fn a_narrow_design_round_each_of_several_mixes_is_no_scatter() {
        let level = |factor: u32, centre: f64| -> Vec<f64> {
            let amount = |row: u32| {
                (centre + 90.0 * f64::from(row / 9)) * (0.95 + 0.05 * f64::from(row / 3u32.pow(factor) % 3))
            };
            (0..54).map(amount).collect()
        };
        let design = Table::new(54).with("cement", level(0, 250.0)).with("water", level(1, 250.0));
        assert_eq!(count(&by_recipe(&design).unwrap()), 54);
    }
}
