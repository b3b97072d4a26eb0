//! Cutting a stream of parts into curves, of which only the latest are held in memory.

use pozzolan_sdk::prelude::*;

/// Curves stay open up to this many readings in all, so that the rows of several may be interleaved.
const MOST_HELD: usize = 2_000_000;

/// How rows are assigned to curves.
pub struct Splitter<'a> {
    pub load: &'a str,
    pub deflection: Option<&'a str>,
    pub by: &'a [String],
    /// Whether each file starts new curves.
    pub by_file: bool,
}

/// The curves of a table, in the order of their first rows.
pub struct Curves<T> {
    pub results: Vec<T>,
    /// The first row of each.
    pub firsts: Table,
    /// For each column, whether it changes within some curve.
    pub varies: Vec<bool>,
    /// The number of curves with rows from several files.
    pub joined: usize,
}

struct Curve<T> {
    first: Table,
    load: Vec<f64>,
    deflection: Vec<f64>,
    /// The first file and the last that had rows of it.
    files: (usize, usize),
    /// It is set once the readings have been let go.
    result: Option<T>,
}

impl Splitter<'_> {
    pub fn map<T>(
        &self,
        parts: Parts,
        host: Host,
        measure: impl Fn(&[f64], Option<&[f64]>) -> T,
    ) -> Result<Curves<T>> {
        let schema = parts.schema().clone();
        let close = |curve: &mut Curve<T>| {
            let (load, deflection) = (std::mem::take(&mut curve.load), std::mem::take(&mut curve.deflection));
            curve.result.get_or_insert_with(|| measure(&load, self.deflection.map(|_| &deflection[..])));
            load.len()
        };
        let mut curves: IndexMap<(usize, Vec<Option<String>>), Curve<T>> = IndexMap::new();
        let mut varies = vec![false; schema.fields().len()];
        let (mut held, mut oldest) = (0, 0);
        for (file, part) in parts.enumerate() {
            let part = part?;
            let load = part.numbers(self.load)?;
            let deflection = self.deflection.map(|name| part.numbers(name)).transpose()?;
            for rows in part.groups(self.by)?.rows() {
                let first = part.take(&rows[..1])?;
                let key = first.cells(0, self.by)?;
                let curve = curves.entry((if self.by_file { file } else { 0 }, key)).or_insert(Curve {
                    first,
                    load: Vec::new(),
                    deflection: Vec::new(),
                    files: (file, file),
                    result: None,
                });
                if curve.result.is_some() {
                    return Err(Error::new("the rows of one curve lie millions of rows apart").help(
                        "keep each curve's rows together, or add to `by` what tells such curves apart",
                    ));
                }
                curve.files.1 = file;
                curve.load.extend(rows.iter().map(|&row| load[row]));
                curve.deflection.extend(deflection.iter().flat_map(|all| rows.iter().map(|&row| all[row])));
                held += rows.len();
                for (i, varies) in varies.iter_mut().enumerate().filter(|(_, varies)| !**varies) {
                    *varies = !repeats(&curve.first, &part, &rows, i)?;
                }
            }
            // What this file holds may go on in the next.
            while let Some((_, curve)) = curves.get_index_mut(oldest) {
                if curve.files.1 == file || (held <= MOST_HELD && !self.by_file) {
                    break;
                }
                held -= close(curve);
                oldest += 1;
            }

            host.proceed()?;
        }
        curves.values_mut().for_each(|curve| _ = close(curve));
        let firsts: Vec<Table> = curves.values().map(|curve| curve.first.clone()).collect();
        Ok(Curves {
            firsts: Table::concat(&schema, &firsts)?,
            varies,
            joined: curves.values().filter(|curve| curve.files.0 != curve.files.1).count(),
            results: curves.into_values().filter_map(|curve| curve.result).collect(),
        })
    }
}

/// Whether, in the column at a position, all these rows of `part` hold what the one row of `first` does.
fn repeats(first: &Table, part: &Table, rows: &[usize], position: usize) -> Result<bool> {
    let column = |table: &Table| table.batch().project(&[position]).map(Table::from);
    let (found, expected) = (column(part)?.take(rows)?, column(first)?.take(&vec![0; rows.len()])?);
    Ok(found.batch().columns() == expected.batch().columns())
}
