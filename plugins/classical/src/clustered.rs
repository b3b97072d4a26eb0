//! `learn.clustered`: k-means clusters round any learner.

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_clustering::KMeans;
use ndarray::Array2;
use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Encoder, Scale, random};
use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::SeedableRng;

/// Sorts the rows into clusters of like features, and lets any learner use those.
///
/// The clusters are k-means on the standardised features, the best of ten starts. The target has no part in them,
/// and they are found inside each fold. A new row belongs to the nearest centre. A cluster with fewer than
/// `min_rows` is dissolved into its neighbours.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Clustered {
    /// The number of clusters.
    #[schemars(range(min = 1, max = 100))]
    clusters: usize,
    /// How the learner uses them.
    mode: Mode,
    /// The fewest rows in a cluster.
    #[schemars(range(min = 1))]
    min_rows: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// One model, which has the cluster as a further feature.
    Feature,
    /// A model for each cluster. The prediction jumps at their borders.
    Separate,
}

impl Default for Clustered {
    fn default() -> Self {
        Self { clusters: 3, mode: Mode::Feature, min_rows: 10 }
    }
}

impl Clustered {
    /// `is_known` says which rows count towards `min_rows`.
    fn centres(&self, z: &Matrix, is_known: &[bool], seed: u64) -> Result<Matrix> {
        let distinct: std::collections::HashSet<Vec<u64>> =
            z.iter_rows().map(|row| row.iter().map(|x| x.to_bits()).collect()).collect();
        let count = self.clusters.min(distinct.len());
        let records =
            DatasetBase::from(Array2::from_shape_vec((z.rows(), z.columns()), z.values().to_vec())?);
        let means = KMeans::params_with_rng(count, Xoshiro256Plus::seed_from_u64(seed)).n_runs(10);
        // linfa would take every core, whatever `--jobs` says.
        let fitted =
            rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| means.fit(&records))?;
        let mut centres = Matrix::from_fn(count, z.columns(), |row, i| fitted.centroids()[(row, i)]);
        loop {
            let mut sizes = vec![0; centres.rows()];
            nearest(&centres, z)
                .into_iter()
                .zip(is_known)
                .for_each(|(i, is_known)| sizes[i] += usize::from(*is_known));
            match (0..sizes.len())
                .min_by_key(|&i| sizes[i])
                .filter(|&i| sizes[i] < self.min_rows && sizes.len() > 1)
            {
                Some(smallest) => {
                    centres = centres.take(&Vec::from_iter((0..sizes.len()).filter(|&i| i != smallest)))
                }
                None => return Ok(centres),
            }
        }
    }
}

fn nearest(centres: &Matrix, z: &Matrix) -> Vec<usize> {
    let nearest = |row: &[f64]| {
        let gaps = centres
            .iter_rows()
            .map(|centre| centre.iter().zip(row).map(|(a, b)| (a - b).powi(2)).sum::<f64>());
        gaps.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(i, _)| i)
    };
    z.iter_rows().map(nearest).collect()
}

fn members(clusters: &[usize], cluster: usize) -> Vec<usize> {
    (0..clusters.len()).filter(|&row| clusters[row] == cluster).collect()
}

fn labelled(features: &Table, clusters: &[usize]) -> Table {
    let labels: Vec<String> = clusters.iter().map(|cluster| (cluster + 1).to_string()).collect();
    features.clone().with(features.layout().free_name("cluster").as_str(), labels)
}

impl Learner for Clustered {
    const NAME: &str = "learn.clustered";
    const PHRASE: &str = "{learner} with {clusters} clusters by k-means (mode: {mode})";
    const INPUTS: &[Port] =
        &[Port::learner("learner", "The learner that uses the clusters.").or("learn.svr")];
    const EXAMPLE: &str =
        "uses: learn.clustered\nin: { learner: svr }\nwith: { clusters: 4, mode: separate }";
    const CITATIONS: &[&str] =
        &["Arthur and Vassilvitskii (2007). k-means++: the advantages of careful seeding. ACM-SIAM \
         Symposium on Discrete Algorithms, 1027-1035."];
    type Fitted = Clusters;

    fn fit(&self, data: &Training, task: &Task) -> Result<Clusters> {
        let (learner, host, encoder) =
            (task.input::<Recipe>("learner")?, task.host, Encoder::fit(&data.features)?);
        let x = encoder.encode(&data.features)?.x;
        let scales = Scale::of_columns(&x);
        let z = Scale::apply_all(&scales, &x)?;
        let targets = Matrix::from_table(&data.targets)?;
        let is_known: Vec<bool> = targets.iter_rows().map(|row| row.iter().all(|y| y.is_finite())).collect();
        let centres = self.centres(&z, &is_known, task.seed)?;
        let clusters = nearest(&centres, &z);
        let models = match self.mode {
            Mode::Feature => {
                vec![learner.fit(
                    &Training { features: labelled(&data.features, &clusters), ..data.clone() },
                    task.seed,
                    host,
                )?]
            }
            Mode::Separate => host.map(centres.rows(), |cluster| {
                learner.fit(
                    &data.take(&members(&clusters, cluster))?,
                    random::branch(task.seed, cluster as u64),
                    host,
                )
            })?,
        };
        Ok(Clusters { encoder, scales, centres, mode: self.mode, models })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Clusters {
    encoder: Encoder,
    scales: Vec<Scale>,
    centres: Matrix,
    mode: Mode,
    models: Vec<Model>,
}

impl Predictor for Clusters {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let clusters =
            nearest(&self.centres, &Scale::apply_all(&self.scales, &self.encoder.encode(rows)?.x)?);
        match (self.mode, self.models.as_slice()) {
            (Mode::Feature, [only]) => only.predict(&labelled(rows, &clusters), host),
            (Mode::Separate, models @ [_, ..]) if models.len() == self.centres.rows() => {
                let members: Vec<Vec<usize>> = (0..models.len()).map(|i| members(&clusters, i)).collect();
                let parts =
                    models.iter().zip(&members).map(|(model, own)| model.predict(&rows.take(own)?, host));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                let mut positions = vec![0; rows.rows()];
                members.concat().into_iter().enumerate().for_each(|(i, row)| positions[row] = i);
                Table::concat(parts[0].batch().schema_ref(), &parts)?.take(&positions)
            }
            _ => bail!("the model is damaged: its clusters do not fit its models"),
        }
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Choices>(|()| {
            let mut choices = vec![("clusters".to_string(), self.centres.rows().to_string())];
            for (i, model) in self.models.iter().enumerate() {
                let own = model.ask::<offers::Choices>(&(), host)?.into_iter().flatten();
                let of = if self.mode == Mode::Separate {
                    format!(" in cluster {}", i + 1)
                } else {
                    String::new()
                };
                choices.extend(own.map(|(name, value)| (name + &of, value)));
            }
            Ok(choices)
        })?;
        if let [only] = self.models.as_slice() { call.pass::<offers::History>(only, host) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clear_clusters_are_found_and_a_small_one_is_dissolved() {
        let z = Matrix::from_fn(43, 1, |row, _| [0.0, 10.0, 100.0][row / 20] + (row % 2) as f64);
        let centres = |min_rows| {
            let mut centres =
                Clustered { min_rows, ..Clustered::default() }.centres(&z, &[true; 43], 0).unwrap().column(0);
            centres.sort_by(f64::total_cmp);
            centres.iter().map(|centre| centre.floor()).collect::<Vec<_>>()
        };
        assert_eq!((centres(3), centres(4)), (vec![0.0, 10.0, 100.0], vec![0.0, 10.0]));
    }
}
