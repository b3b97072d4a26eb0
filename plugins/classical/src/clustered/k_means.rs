//! This file sorts standardised rows into clusters by k-means. linfa finds the centres, and clusters that are
//! too small to learn from are then dissolved.

use std::collections::HashSet;

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_clustering::KMeans;
use ndarray::Array2;
use pozzolan_sdk::prelude::*;
use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::SeedableRng;

/// k-means can end in a poor local optimum, so the best of this many starts is kept.
const STARTS: usize = 10;

/// Returns the centres of `clusters` clusters, or of as many as there are distinct rows if those are fewer.
pub fn find_centres(rows: &Matrix, clusters: usize, seed: u64) -> Result<Matrix> {
    let bits = |row: &[f64]| row.iter().map(|value| value.to_bits()).collect();
    let distinct_rows: HashSet<Vec<u64>> = rows.iter_rows().map(bits).collect();
    let clusters = clusters.min(distinct_rows.len());

    let records = Array2::from_shape_vec((rows.rows(), rows.columns()), rows.values().to_vec())?;
    let dataset = DatasetBase::from(records);
    let k_means = KMeans::params_with_rng(clusters, Xoshiro256Plus::seed_from_u64(seed)).n_runs(STARTS);
    // Without a pool of its own, linfa would take every core, whatever `--jobs` says.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let fitted = one_thread.install(|| k_means.fit(&dataset))?;
    Ok(Matrix::from_fn(clusters, rows.columns(), |cluster, column| fitted.centroids()[(cluster, column)]))
}

/// Drops the centre of the smallest cluster, again and again, until each cluster has `fewest_rows` of these
/// rows or only one is left. The rows of a dropped centre go to their next nearest.
pub fn dissolve_small_clusters(mut centres: Matrix, rows: &Matrix, fewest_rows: usize) -> Matrix {
    while centres.rows() > 1 {
        let mut sizes = vec![0; centres.rows()];
        for cluster in assign(&centres, rows) {
            sizes[cluster] += 1;
        }
        let smallest = (0..sizes.len()).min_by_key(|&cluster| sizes[cluster]).unwrap_or(0);
        if sizes[smallest] >= fewest_rows {
            break;
        }
        let others: Vec<usize> = (0..sizes.len()).filter(|&cluster| cluster != smallest).collect();
        centres = centres.take(&others);
    }
    centres
}

/// Returns the cluster of each row, which is the position of its nearest centre.
pub fn assign(centres: &Matrix, rows: &Matrix) -> Vec<usize> {
    rows.iter_rows().map(|row| nearest_centre(centres, row)).collect()
}

fn nearest_centre(centres: &Matrix, row: &[f64]) -> usize {
    let distances = centres.iter_rows().map(|centre| squared_distance(centre, row));
    let nearest = distances.enumerate().min_by(|(_, first), (_, second)| first.total_cmp(second));
    nearest.map_or(0, |(cluster, _)| cluster)
}

fn squared_distance(centre: &[f64], row: &[f64]) -> f64 {
    centre.iter().zip(row).map(|(middle, value)| (middle - value).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Clusters 20 rows near 0, 20 near 10 and 3 near 100, and returns the whole parts of the centres.
    fn centres_with_at_least(fewest_rows: usize) -> Vec<f64> {
        let rows = Matrix::from_fn(43, 1, |row, _| [0.0, 10.0, 100.0][row / 20] + (row % 2) as f64);
        let centres = dissolve_small_clusters(find_centres(&rows, 3, 0).unwrap(), &rows, fewest_rows);
        let mut whole_parts: Vec<f64> = centres.values().iter().map(|centre| centre.floor()).collect();
        whole_parts.sort_by(f64::total_cmp);
        whole_parts
    }

    #[test]
    fn clear_clusters_are_found_and_a_small_one_is_dissolved() {
        assert_eq!(centres_with_at_least(3), [0.0, 10.0, 100.0]);
        assert_eq!(centres_with_at_least(4), [0.0, 10.0]);
    }
}
