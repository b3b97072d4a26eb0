//! Reads a CSV result without any of Pozzolan's code, so that a fault in its reader cannot hide one in its
//! writer.

/// A table as text. A heading may end with a unit, as in `strength [MPa]`.
#[derive(Debug, PartialEq)]
pub struct Sheet {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Sheet {
    pub fn parse(text: &str) -> Self {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let headings = reader.headers().unwrap().iter().map(String::from).collect();
        let rows = reader.records().map(|row| row.unwrap().iter().map(String::from).collect()).collect();
        Self { headings, rows }
    }

    /// Returns a column by its name, which may be given with or without its unit.
    #[track_caller]
    pub fn texts(&self, name: &str) -> Vec<&str> {
        let matches = |heading: &String| heading == name || heading.split(" [").next() == Some(name);
        let Some(column) = self.headings.iter().position(matches) else {
            panic!("no `{name}` in {:?}", self.headings)
        };
        self.rows.iter().map(|row| row[column].as_str()).collect()
    }

    /// Returns a column as numbers. An empty cell becomes NaN.
    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.texts(name)
            .iter()
            .map(|text| if text.is_empty() { f64::NAN } else { text.parse().unwrap() })
            .collect()
    }

    /// Returns these columns as numbers, row by row.
    pub fn matrix(&self, names: &[&str]) -> Vec<Vec<f64>> {
        let columns: Vec<Vec<f64>> = names.iter().map(|name| self.numbers(name)).collect();
        (0..self.rows.len()).map(|row| columns.iter().map(|column| column[row]).collect()).collect()
    }
}

/// Asserts that the numbers differ by at most `tolerance`. NaN matches only NaN.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance || (found.is_nan() && expected.is_nan()),
            "at {i}: {found} is not {expected}"
        );
    }
}
