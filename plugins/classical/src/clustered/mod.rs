//! The learner `learn.clustered` sorts the rows into k-means clusters, and fits any other learner with those.
//!
//! The clustering is part of the learner, so validation repeats it inside each fold.

mod k_means;

use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Encoder, Scale, random};

/// Sorts the rows into clusters of like features, and lets any learner use those.
///
/// The clusters are k-means on the standardised features, the best of ten starts. The target has no part in
/// them, and they are found inside each fold. A new row belongs to the nearest centre. A cluster with fewer
/// than `min_rows` is dissolved into its neighbours.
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

impl Learner for Clustered {
    const NAME: &str = "learn.clustered";
    const PHRASE: &str = "{learner} with {clusters} clusters by k-means (mode: {mode})";
    const INPUTS: &[Port] =
        &[Port::learner("learner", "The learner that uses the clusters.").or("learn.svr")];
    const EXAMPLE: &str =
        "uses: learn.clustered\nin: { learner: svr }\nwith: { clusters: 4, mode: separate }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const CITATIONS: &[&str] =
        &["Arthur and Vassilvitskii (2007). k-means++: the advantages of careful seeding. ACM-SIAM \
         Symposium on Discrete Algorithms, 1027-1035."];
    // The learners of classes and masks work on photos, which k-means cannot sort. A cluster may also lack a
    // class altogether.
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    type Fitted = ClusteredModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<ClusteredModel> {
        let learner: Recipe = task.input("learner")?;
        let encoder = Encoder::fit(&data.features)?;
        let encoded = encoder.encode(&data.features)?.x;
        let scales = Scale::of_columns(&encoded);
        let standardised = Scale::apply_all(&scales, &encoded)?;

        // A row that lacks a target helps to place the centres, but does not count towards `min_rows`.
        let measured_rows = standardised.take(&rows_with_every_target(&data.targets)?);
        let centres = k_means::find_centres(&standardised, self.clusters, task.seed)?;
        let centres = k_means::dissolve_small_clusters(centres, &measured_rows, self.min_rows);
        let cluster_of_row = k_means::assign(&centres, &standardised);

        let models = match self.mode {
            Mode::Feature => {
                let features = with_cluster_column(&data.features, &cluster_of_row);
                vec![learner.fit(&Training { features, ..data.clone() }, task.seed, task.host)?]
            }
            Mode::Separate => task.host.map(centres.rows(), |cluster| {
                let members = data.take(&rows_in_cluster(&cluster_of_row, cluster))?;
                learner.fit(&members, random::branch(task.seed, cluster as u64), task.host)
            })?,
        };
        Ok(ClusteredModel { encoder, scales, centres, mode: self.mode, models })
    }
}

fn rows_with_every_target(targets: &Table) -> Result<Vec<usize>> {
    let targets = Matrix::from_table(targets)?;
    let has_every_target = |row: usize| targets.row(row).iter().all(|target| target.is_finite());
    Ok((0..targets.rows()).filter(|&row| has_every_target(row)).collect())
}

fn rows_in_cluster(cluster_of_row: &[usize], cluster: usize) -> Vec<usize> {
    (0..cluster_of_row.len()).filter(|&row| cluster_of_row[row] == cluster).collect()
}

/// Adds each row's cluster, counted from 1. It is text, so that no learner reads an order into it.
fn with_cluster_column(features: &Table, cluster_of_row: &[usize]) -> Table {
    let labels: Vec<String> = cluster_of_row.iter().map(|cluster| (cluster + 1).to_string()).collect();
    features.clone().with(Column::text(features.layout().free_name("cluster")), labels)
}

#[derive(Serialize, Deserialize)]
pub struct ClusteredModel {
    /// The encoder and then the scales turn a row of inputs into a point among the centres.
    encoder: Encoder,
    scales: Vec<Scale>,
    centres: Matrix,
    mode: Mode,
    /// There is one model in all, or one for each centre, as the mode says.
    models: Vec<Model>,
}

impl ClusteredModel {
    /// Lets each cluster's model predict its rows, and puts the predictions back into the order of the rows.
    fn predict_separately(&self, rows: &Table, cluster_of_row: &[usize], host: Host) -> Result<Table> {
        let mut predictions_by_cluster = Vec::new();
        let mut position_of_row = vec![0; rows.rows()];
        let mut next_position = 0;
        for (cluster, model) in self.models.iter().enumerate() {
            let members = rows_in_cluster(cluster_of_row, cluster);
            predictions_by_cluster.push(model.predict(&rows.take(&members)?, host)?);
            for row in members {
                position_of_row[row] = next_position;
                next_position += 1;
            }
        }
        let schema = predictions_by_cluster[0].batch().schema_ref();
        Table::concat(schema, &predictions_by_cluster)?.take(&position_of_row)
    }

    /// Lists the number of clusters that were kept, and then what each inner learner settled on.
    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices = vec![("clusters".to_string(), self.centres.rows().to_string())];
        for (cluster, model) in self.models.iter().enumerate() {
            for (name, value) in model.ask::<offers::Choices>(&(), host)?.unwrap_or_default() {
                let name = match self.mode {
                    Mode::Feature => name,
                    Mode::Separate => format!("{name} in cluster {}", cluster + 1),
                };
                choices.push((name, value));
            }
        }
        Ok(choices)
    }
}

// This model names none of its inner models as `wrapped`. In the mode `feature`, the inner model's replies
// would describe an input that this one lacks. In the mode `separate`, no one model speaks for all rows
// unless a single cluster happens to be left, and what a learner offers should not change from fold to fold.
impl Predictor for ClusteredModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let standardised = Scale::apply_all(&self.scales, &self.encoder.encode(rows)?.x)?;
        let cluster_of_row = k_means::assign(&self.centres, &standardised);
        match (self.mode, self.models.as_slice()) {
            (Mode::Feature, [model]) => model.predict(&with_cluster_column(rows, &cluster_of_row), host),
            (Mode::Separate, models) if !models.is_empty() && models.len() == self.centres.rows() => {
                self.predict_separately(rows, &cluster_of_row, host)
            }
            _ => bail!("the model is damaged: its clusters do not fit its models"),
        }
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Choices>(|()| self.choices(host))?;
        if let [model] = self.models.as_slice() {
            call.pass::<offers::History>(model, host)?;
        }
        Ok(())
    }
}
