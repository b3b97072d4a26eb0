//! This is the model that `mix.inventory` makes. It sums a mix's cost, carbon and volume over its materials.

use pozzolan_sdk::names;
use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;

/// Each list has a number for each material, in the order and the unit of mass of the model's inputs.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sums {
    /// There is a list for each output but the last, which is the volume.
    pub factors: Vec<Vec<f64>>,
    pub densities: Vec<f64>,
    /// So many inputs follow the materials, and count for nothing.
    #[serde(default)]
    pub ignored: usize,
}

impl Predictor for Sums {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, _: Host) -> Result<Table> {
        let mixes = Matrix::from_table(rows)?;
        let materials = mixes.columns().checked_sub(self.ignored);
        if self.factors.iter().chain([&self.densities]).any(|numbers| Some(numbers.len()) != materials) {
            bail!("the model is damaged: it does not have a factor for each material");
        }
        // The SDK takes the outputs by position, and names them from the model's signature.
        let mut outputs = Table::new(rows.rows());
        for (i, factors) in self.factors.iter().enumerate() {
            let totals = sum_each_mix(&mixes, factors, |mass, factor| mass * factor);
            outputs = outputs.with(i.to_string().as_str(), totals);
        }
        Ok(outputs.with("volume", sum_each_mix(&mixes, &self.densities, |mass, density| mass / density)))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Assess>(|rows| self.assess(&rows, host))
    }
}

impl Sums {
    /// Returns the outputs, followed by the reason for each mix that has none.
    fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let inputs = rows.layout().columns;
        let mixes = Matrix::from_table(rows)?;
        let reasons: Vec<Option<String>> = mixes.iter_rows().map(|mix| self.fault(mix, &inputs)).collect();
        let mut refused =
            reasons.iter().enumerate().filter_map(|(row, reason)| Some((row, reason.as_ref()?)));
        if let Some((first, reason)) = refused.next() {
            let count = names::count(refused.count() + 1, "row");
            host.warn(format!("nothing is summed for {count} (the first is row {}): {reason}", first + 1));
        }
        Ok(self.predict(rows, host)?.with(Column::reason(), reasons))
    }

    /// Names the first material whose mass is missing or negative.
    fn fault(&self, mix: &[f64], inputs: &[Column]) -> Option<String> {
        for (&mass, material) in mix.iter().zip(inputs).take(self.densities.len()) {
            let name = &material.name;
            if mass.is_nan() {
                return Some(format!("`{name}` is missing: write 0 if there is none"));
            }
            if mass < 0.0 {
                return Some(format!("`{name}` is {}, and a mass cannot be negative", material.amount(mass)));
            }
        }
        None
    }
}

/// Sums a `term` of each material's mass and property. A mix with a negative or missing mass gets NaN.
fn sum_each_mix(mixes: &Matrix, properties: &[f64], term: fn(f64, f64) -> f64) -> Vec<f64> {
    let checked_term =
        |(&mass, &property): (&f64, &f64)| if mass < 0.0 { f64::NAN } else { term(mass, property) };
    mixes.iter_rows().map(|mix| mix.iter().zip(properties).map(checked_term).sum()).collect()
}
