//! This file cuts a table of readings into curves, and measures each.
//!
//! A campaign's logs need not fit in memory. The table arrives in parts, one for each file, and a curve's
//! readings are let go as soon as it has been measured.

use pozzolan_sdk::prelude::*;

/// Curves stay open up to this many readings in all, so that the rows of several may be interleaved. Their
/// loads and deflections then take 32 MB.
const MOST_OPEN_READINGS: usize = 2_000_000;

/// The columns to read, and how rows are assigned to curves.
pub struct Splitter<'a> {
    pub load: &'a str,
    pub deflection: Option<&'a str>,
    /// The rows of one curve agree in these columns.
    pub by: &'a [String],
    /// Whether each file starts new curves.
    pub by_file: bool,
}

/// The curves of a table, in the order of their first rows.
pub struct Curves<T> {
    pub results: Vec<T>,
    pub first_rows: Table,
    /// For each column, whether it changes within some curve.
    pub varies: Vec<bool>,
    /// The number of curves with rows from several files.
    pub spanning_files: usize,
}

/// What tells one curve from the others.
#[derive(PartialEq, Eq, Hash)]
struct CurveKey {
    /// It is `None` where a curve may span files.
    file: Option<usize>,
    labels: Vec<Option<String>>,
}

struct Curve<T> {
    first_row: Table,
    load: Vec<f64>,
    deflection: Option<Vec<f64>>,
    first_file: usize,
    latest_file: usize,
    /// It is set when the curve is closed, after which the curve takes no more readings.
    result: Option<T>,
}

impl<T> Curve<T> {
    fn new(first_row: Table, file: usize) -> Self {
        Self {
            first_row,
            load: Vec::new(),
            deflection: None,
            first_file: file,
            latest_file: file,
            result: None,
        }
    }

    /// Adds some rows of a file's readings.
    fn append(
        &mut self,
        file: usize,
        rows: &[usize],
        load: &[f64],
        deflection: Option<&[f64]>,
    ) -> Result<()> {
        if self.result.is_some() {
            return Err(Error::new("the rows of one curve lie millions of rows apart")
                .help("keep each curve's rows together, or add to `by` what tells such curves apart"));
        }
        self.latest_file = file;
        self.load.extend(rows.iter().map(|&row| load[row]));
        if let Some(deflection) = deflection {
            self.deflection.get_or_insert_default().extend(rows.iter().map(|&row| deflection[row]));
        }
        Ok(())
    }

    /// Measures the curve and lets its readings go, unless that has been done.
    fn close(&mut self, measure: impl Fn(&[f64], Option<&[f64]>) -> T) {
        if self.result.is_none() {
            self.result = Some(measure(&self.load, self.deflection.as_deref()));
            self.load = Vec::new();
            self.deflection = None;
        }
    }
}

impl Splitter<'_> {
    /// Calls `measure` with the loads and the deflections of each curve.
    pub fn measure_each<T>(
        &self,
        parts: Parts,
        host: Host,
        measure: impl Fn(&[f64], Option<&[f64]>) -> T,
    ) -> Result<Curves<T>> {
        let schema = parts.schema().clone();
        let mut curves: IndexMap<CurveKey, Curve<T>> = IndexMap::new();
        let mut varies = vec![false; schema.fields().len()];
        let mut open_readings = 0;
        let mut oldest_open = 0;
        for (file, part) in parts.enumerate() {
            let part = part?;
            self.add_file(file, &part, &mut curves, &mut varies)?;
            open_readings += part.rows();

            // A curve with rows in this file stays open, since it may go on in the next.
            while let Some((_, curve)) = curves.get_index_mut(oldest_open)
                && curve.latest_file != file
                && (self.by_file || open_readings > MOST_OPEN_READINGS)
            {
                open_readings -= curve.load.len();
                curve.close(&measure);
                oldest_open += 1;
            }
            host.proceed()?;
        }
        for curve in curves.values_mut() {
            curve.close(&measure);
        }

        let first_rows: Vec<Table> = curves.values().map(|curve| curve.first_row.clone()).collect();
        Ok(Curves {
            first_rows: Table::concat(&schema, &first_rows)?,
            varies,
            spanning_files: curves.values().filter(|curve| curve.first_file != curve.latest_file).count(),
            results: curves.into_values().filter_map(|curve| curve.result).collect(),
        })
    }

    /// Deals the rows of one file out to their curves, and marks the columns that change within a curve.
    fn add_file<T>(
        &self,
        file: usize,
        part: &Table,
        curves: &mut IndexMap<CurveKey, Curve<T>>,
        varies: &mut [bool],
    ) -> Result<()> {
        let load = part.numbers(self.load)?;
        let deflection = self.deflection.map(|name| part.numbers(name)).transpose()?;
        for rows in part.groups(self.by)?.rows() {
            let first_row = part.take(&rows[..1])?;
            let key = CurveKey {
                file: if self.by_file { Some(file) } else { None },
                labels: first_row.cells(0, self.by)?,
            };
            let curve = curves.entry(key).or_insert(Curve::new(first_row, file));
            curve.append(file, &rows, &load, deflection.as_deref())?;
            for (position, varies) in varies.iter_mut().enumerate() {
                if !*varies {
                    *varies = !all_repeat(&curve.first_row, part, &rows, position)?;
                }
            }
        }
        Ok(())
    }
}

/// Whether, in the column at a position, all these rows of `part` hold what `first_row` does.
fn all_repeat(first_row: &Table, part: &Table, rows: &[usize], position: usize) -> Result<bool> {
    let column_of = |table: &Table| table.batch().project(&[position]).map(Table::from);
    let found = column_of(part)?.take(rows)?;
    let expected = column_of(first_row)?.take(&vec![0; rows.len()])?;
    Ok(found.batch().columns() == expected.batch().columns())
}
