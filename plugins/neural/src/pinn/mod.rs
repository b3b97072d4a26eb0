//! `learn.pinn`: a concrete's stress-strain law as a network, held to the physics of a beam.

mod evidence;
mod law;
mod loss;

use pozzolan_numerics::descent::{Stop, minimise};
use pozzolan_sdk::offers::{self, Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, random};
use pozzolan_section::{LawInputs, Section, StressStrain};

use self::evidence::{Evidence, Reading, sections};
use self::law::Network;
use self::loss::{Loss, TERMS};
use crate::tape::Tape;

/// Learns a concrete's stress-strain law from bending tests, from measured pairs of stress and strain, or from both.
///
/// **From beams**, a row is one load stage. Its features are `curvature` and `bottom_strain` from `dic.profile`, and the
/// section: `width`, `height`, `steel_modulus`, `steel_yield`, `bottom_steel_area` and `bottom_steel_depth` (from the
/// top), and likewise any `top_steel`. The target is the moment, or the flexural stress M / W. No stress in the concrete
/// need be known: the law is the one that leaves no axial force and carries that moment. The steel is elastic and then
/// perfectly plastic. The model predicts its target from a stage's strains.
///
/// **From pairs**, a row has the feature `strain`, and the target is the stress. The port `pairs` adds such rows to
/// beams. Compression is negative, unless all pairs are positive and reach 12 MPa.
///
/// The law also depends on the `mix`. Its stress is zero at zero strain, and has the strain's sign. `model.fit` reports
/// each term of the loss with its weight, `section.law` tabulates the law, and `section.response` applies it to other sections.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pinn {
    /// The features on which the law depends, beside any latent ones of `learn.encoder`. The default is all the numbers
    /// and texts that are not named above.
    mix: Option<OneOrMany<ColumnName>>,
    /// The weight of the pairs' squared errors, as shares of their root mean square stress.
    #[schemars(range(min = 0, max = 1_000_000))]
    data: f64,
    /// The weight of the squared axial force and of the moment's squared error, both relative to the moment. With 0,
    /// each stage is only a pair of its top strain and its flexural stress, as in a network without physics.
    #[schemars(range(min = 0, max = 1_000_000))]
    equilibrium: f64,
    /// The weight of any fall of the compressive stress before its peak, and of any rise after it.
    #[schemars(range(min = 0, max = 1_000_000))]
    monotonicity: f64,
    /// The weight of the law's squared second derivative in compression.
    #[schemars(range(min = 0, max = 1_000_000))]
    smoothness: f64,
    /// What `steel_yield` is multiplied by, to see how much an error in it matters.
    #[schemars(range(min = 0.1, max = 10))]
    steel_factor: f64,
    /// The units in each hidden layer.
    #[schemars(inner(range(min = 1, max = 256)), length(min = 1, max = 8))]
    layers: Vec<usize>,
    /// The most steps of L-BFGS.
    #[schemars(range(min = 1, max = 100_000))]
    steps: usize,
}

impl Default for Pinn {
    fn default() -> Self {
        let (data, equilibrium, monotonicity, smoothness) = (1.0, 1.0, 1.0, 1e-5);
        Self {
            mix: None,
            data,
            equilibrium,
            monotonicity,
            smoothness,
            steel_factor: 1.0,
            layers: vec![16, 16],
            steps: 400,
        }
    }
}

impl Learner for Pinn {
    const NAME: &str = "learn.pinn";
    const PHRASE: &str = "a physics-informed network for the concrete's stress-strain law, with weights of {equilibrium} \
         on the section's equilibrium, {monotonicity} on monotonicity and {smoothness} on smoothness";
    const INPUTS: &[Port] = &[Port::table(
        "pairs",
        "Measured `strain` and `stress`, such as a cylinder's, with the columns of the mix.",
    )
    .optional()];
    const EXAMPLE: &str = "uses: learn.pinn\nwith: { mix: wfc, steel_factor: 1.1 }";
    const CITATIONS: &[&str] =
        &["Raissi, Perdikaris and Karniadakis (2019). Physics-informed neural networks. Journal of \
         Computational Physics 378, 686-707."];
    type Fitted = Fitted;

    fn fit(&self, data: &Training, task: &Task) -> Result<Fitted> {
        let evidence = Evidence::new(self, data, task.optional("pairs")?.as_ref(), task.host)?;
        let mut network = Network::new(&evidence.mixes, evidence.reached(), &self.layers)?;
        let (mixes, loss) = Loss::new(self, &evidence, &mut network)?;
        let history = pozzolan_autodiff::on_one_thread(|| self.descend(&mut network, &mixes, &loss, task))?;
        Ok(Fitted { network, reading: evidence.reading, steel_factor: self.steel_factor, history })
    }
}

impl Pinn {
    fn descend(&self, network: &mut Network, mixes: &Matrix, loss: &Loss, task: &Task) -> Result<Vec<Trace>> {
        /// Keeps the weights finite where the data leave them free.
        const DECAY: f64 = 1e-7;
        /// The descent's thresholds suit a cost of about 1.
        const GAIN: f64 = 1e5;
        let (layers, z, mut random) = (network.layers()?, network.inputs(mixes), random::seeded(task.seed));
        let start = layers.iter().flat_map(|layer| layer.initial(&mut random)).map(f64::from).collect();
        let mut history =
            TERMS.map(|term| Trace { metric: term.into(), steps: Vec::new(), values: Vec::new() });
        let (mut least, mut count) = (f64::INFINITY, 0);
        let cost = |at: &[f64]| {
            let (weights, mut terms) =
                (at.iter().map(|&weight| weight as f32).collect::<Vec<_>>(), [0.0; TERMS.len()]);
            let slopes = |outputs: Vec<f32>| {
                let (stresses, slopes);
                stresses = network.stresses(&outputs);
                (terms, slopes) = loss.of(&stresses);
                slopes
                    .iter()
                    .zip(stresses.values())
                    .map(|(slope, stress)| (GAIN * slope * stress) as f32)
                    .collect()
            };
            let gradient = Tape::new(&layers, &weights, 0.0, &mut random)
                .gradient(&network.architecture, &z, slopes)
                .ok()?;
            let whole =
                terms.iter().sum::<f64>() + DECAY * at.iter().map(|weight| weight * weight).sum::<f64>();
            count += 1;
            if whole < least {
                least = whole;
                for (trace, term) in history.iter_mut().zip(terms) {
                    trace.steps.push(count);
                    trace.values.push(term);
                }
            }
            let gradient = gradient
                .iter()
                .zip(at)
                .map(|(slope, weight)| f64::from(*slope) + 2.0 * GAIN * DECAY * weight);
            whole.is_finite().then(|| (GAIN * whole, gradient.collect()))
        };
        let weights =
            minimise(start, cost, Stop { steps: self.steps, worthwhile: 1e-7 }, || task.host.proceed())?;
        if !least.is_finite() {
            bail!("the loss is not finite: look for an impossible value among the strains and the sections");
        }
        network.weights = Matrix::new(1, weights.len(), weights);
        let last = |term: usize| history[term].values.last().copied().unwrap_or(0.0);
        if let error @ 0.03.. = ((last(1) + last(2)) / self.equilibrium).sqrt() {
            task.host.warn(format!(
                "the law leaves the sections out of balance by {} % of their moments: check the soffit's `y`, the \
                 steel, and that the moment is constant in the region",
                (100.0 * error).round()
            ));
        }
        Ok(history.into())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Fitted {
    network: Network,
    reading: Reading,
    steel_factor: f64,
    history: Vec<Trace>,
}

impl Predictor for Fitted {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, _: Host) -> Result<Table> {
        let laws = self.network.laws(rows)?;
        let values: Vec<f64> = match self.reading {
            Reading::Stress { sign, per_mpa } => {
                let strains = evidence::strains(rows, Host::NONE)?;
                laws.each()?
                    .zip(strains)
                    .map(|(law, strain)| sign * per_mpa * law.at(sign * strain))
                    .collect()
            }
            Reading::Beam { target, is_balanced } => {
                let value = |(law, (section, strains)): (_, (Section, _))| {
                    let moment = match is_balanced {
                        true => section.forces(strains, &law)[1],
                        false => -section.modulus() * law.at(strains.top),
                    };
                    moment * target.per_moment(&section)
                };
                laws.each()?.zip(sections(rows, self.steel_factor, Host::NONE)?).map(value).collect()
            }
        };
        Ok(Table::new(rows.rows()).with("prediction", values))
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        call.answer::<LawInputs>(|()| Ok(self.network.mix.clone()))?;
        call.answer::<StressStrain>(|rows| self.network.laws(&rows))?;
        call.answer::<offers::History>(|()| Ok(vec![self.history.clone()]))?;
        call.answer::<offers::Choices>(|()| {
            let last = |trace: &Trace| Some((trace.metric.clone(), names::round(*trace.values.last()?)));
            Ok(self.history.iter().filter_map(last).collect())
        })
    }
}
