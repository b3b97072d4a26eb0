//! Fits the priors of `learn.concrete` on the public tables, and writes them into the plugin's source.
//!
//! `python benches/sources.py FOLDER TIDY` turns the published files into a CSV for each set of tests. Then:
//!
//! ```sh
//! cargo run --release --example fit_prior -- TIDY
//! ```

use std::error::Error;
use std::path::Path;

use pozzolan_plugin_classical::prior_fitting::{Source, fit_priors};
use pozzolan_sdk::Table;

/// Each source with the files of its sets. BOxCrete's mortars and concretes differ as much as two labs do.
const SOURCES: [(&str, &[&str]); 3] = [
    ("Yeh", &["yeh.csv"]),
    ("BOxCrete", &["boxcrete-concretes.csv", "boxcrete-mortars.csv"]),
    ("ready-mix", &["ready-mix.csv"]),
];

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("give the folder of the tidy tables")?;
    let mut sources = Vec::new();
    for (name, files) in SOURCES {
        let sets = files.iter().map(|file| read(&Path::new(&folder).join(file))).collect::<Result<_, _>>()?;
        sources.push(Source { name: name.into(), sets });
    }
    let priors = fit_priors(&sources).map_err(|error| error.to_string())?;
    Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/src/concrete/priors.json"), priors + "\n")?)
}

/// Reads the columns of numbers. The one called `mix` only numbers the mixes.
fn read(path: &Path) -> Result<Table, Box<dyn Error>> {
    let mut reader = csv::Reader::from_path(path)?;
    let headings = reader.headers()?.clone();
    let rows: Vec<Vec<f64>> = reader.deserialize().collect::<Result<_, _>>()?;
    let mut table = Table::new(rows.len());
    for (position, heading) in headings.iter().enumerate().filter(|(_, heading)| *heading != "mix") {
        table = table.with(heading, rows.iter().map(|row| row[position]).collect::<Vec<f64>>());
    }
    Ok(table)
}
