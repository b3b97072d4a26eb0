//! `section.law`: a learned stress-strain law as a table.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::{MODEL, lawful, laws};

const MOST_ROWS: f64 = 1e7;

/// Tabulates the stress-strain law that a model has learned, for each distinct mix in a table.
///
/// Compression is negative. Beyond the strains that the tests reached, the law is only the network's guess, and a
/// warning says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Law {
    /// The first strain and the last.
    #[schemars(inner(range(min = -0.1, max = 0.1)))]
    #[schemars(extend("unit" = "1"))]
    strains: [f64; 2],
    /// The distance between two strains.
    #[schemars(range(min = 0.000_001, max = 0.1))]
    #[schemars(extend("unit" = "1"))]
    step: f64,
}

impl Default for Law {
    fn default() -> Self {
        Self { strains: [0.0, -0.004], step: 0.0001 }
    }
}

impl Operator for Law {
    const NAME: &str = "section.law";
    const INPUTS: &[Port] =
        &[MODEL, Port::table("data", "The mixes: a table with the columns on which the law depends.")];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "law",
            "For each mix and `strain`, the `stress`, and whether any test reached that strain (`tested`).",
        ),
        Port::table(
            "peaks",
            "For each mix: its `strength`, the `peak_strain`, and the secant `modulus` at 40 % of it.",
        ),
    ];
    const EXAMPLE: &str =
        "uses: section.law\nin: { model: concrete, data: specimens }\nwith: { strains: [0.001, -0.0035] }";

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let ((model, inputs), host) = (lawful(task)?, task.host);
        let all = task.input::<Table>("data")?.conform(&inputs, host)?;
        let mut firsts = all.repeats()?.firsts;
        for gaps in all.columns().filter_map(|(_, cells)| cells.logical_nulls()) {
            firsts.retain(|&row| gaps.is_valid(row));
        }
        let (mixes, [first, last]) = (all.take(&firsts)?, self.strains);
        let steps = ((last - first).abs() / self.step + 1e-9).floor();
        if steps * mixes.rows() as f64 > MOST_ROWS {
            bail!("the table would have more than {MOST_ROWS} rows");
        }
        // Rounding gives the strains as they would be typed.
        let strain =
            |i: usize| ((first + (last - first).signum() * self.step * i as f64) * 1e12).round() / 1e12 + 0.0;
        let (strains, found): (Vec<f64>, _) =
            ((0..=steps as usize).map(strain).collect(), laws(&model, &mixes, host)?);
        if first.min(last) < 1.02 * found.reached[0] || first.max(last) > found.reached[1] {
            let [least, most] = found.reached.map(names::round);
            host.warn(format!(
                "the tests have strains from {least} to {most} only: beyond those, the law is a guess"
            ));
        }
        let stresses: Vec<f64> =
            found.each()?.flat_map(|law| strains.iter().map(move |&own| law.at(own) + 0.0)).collect();
        let peak = |law: pozzolan_section::Law| {
            let tested = (1..=1000).map(|i| found.reached[0] * f64::from(i) / 1000.0);
            let at = tested.clone().min_by(|a, b| law.at(*a).total_cmp(&law.at(*b))).unwrap_or(f64::NAN);
            let secant = tested.clone().find(|own| law.at(*own) <= 0.4 * law.at(at)).unwrap_or(f64::NAN);
            [-law.at(at), at, law.at(secant) / secant / 1000.0]
        };
        let (peaks, mpa): (Vec<[f64; 3]>, _) = (found.each()?.map(peak).collect(), Unit::parse("MPa"));
        if peaks.iter().any(|own| own[1] < 0.99 * found.reached[0]) {
            host.warn("a law is still rising at the greatest tested strain, so its peak is not known");
        }
        let each = |i: usize| peaks.iter().map(|own| own[i]).collect::<Vec<_>>();
        let law = mixes.take(&Vec::from_iter((0..stresses.len()).map(|i| i / strains.len())))?;
        let law = law
            .with(Column::ratio("strain"), strains.repeat(mixes.rows()))
            .with(Column::number("stress", mpa.clone()), stresses);
        let is_tested = |strain: &f64| (1.02 * found.reached[0]..=found.reached[1]).contains(strain);
        let law = law.with("tested", strains.iter().map(is_tested).collect::<Vec<_>>().repeat(mixes.rows()));
        let peaks =
            mixes.with(Column::number("strength", mpa), each(0)).with(Column::ratio("peak_strain"), each(1));
        Ok(vec![law.into(), peaks.with(Column::number("modulus", Unit::parse("GPa")), each(2)).into()])
    }
}
