//! A printed table has its text and digits settled, and is the same for a workbook and for LaTeX.

use pozzolan_contracts::scripts::{self, Run, Script};

use super::digits::Number;

/// This stands for a missing number.
const DASH: &str = "–";

#[derive(Clone, Default)]
pub struct Cell {
    pub runs: Vec<Run>,
    /// A cell that is one plain number stays a number in a workbook.
    pub number: Option<Number>,
}

impl Cell {
    /// The data's text is taken as it is.
    pub fn text(text: &str) -> Self {
        Self::default().followed_by(Script::Plain, text)
    }

    /// A label may have subscripts and superscripts.
    pub fn label(label: &str) -> Self {
        Self { runs: scripts::runs(label), number: None }
    }

    pub fn number(number: Number) -> Self {
        if !number.value.is_finite() {
            return Self::text(DASH);
        }
        let cell = Self::text(&number.digits());
        if number.power != 0 {
            return cell.times_ten_to(number.power);
        }
        Self { number: (!number.is_bound).then_some(number), ..cell }
    }

    /// The two numbers have the same power of ten, which is written once.
    pub fn mean([mean, deviation]: [Number; 2]) -> Self {
        if !mean.value.is_finite() || !deviation.value.is_finite() {
            return Self::number(mean);
        }
        let both = format!("{} ± {}", mean.digits(), deviation.digits());
        if mean.power == 0 {
            Self::text(&both)
        } else {
            Self::text(&format!("({both})")).times_ten_to(mean.power)
        }
    }

    fn times_ten_to(self, power: i32) -> Self {
        let power = power.to_string().replace('-', "−");
        self.followed_by(Script::Plain, " × 10").followed_by(Script::Raised, &power)
    }

    /// A space keeps the letters out of a power of ten.
    pub fn with_letters(self, letters: &str) -> Self {
        let has_power = self.runs.last().is_some_and(|run| run.script == Script::Raised);
        self.followed_by(Script::Raised, &format!("{}{letters}", if has_power { " " } else { "" }))
    }

    pub fn followed_by(self, script: Script, text: &str) -> Self {
        self.joined(Self { runs: vec![Run { script, text: text.into() }], number: None })
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.runs.extend(other.runs.into_iter().filter(|run| !run.text.is_empty()));
        Self { number: None, ..self }
    }

    /// Writes it for a file that has no raised or lowered text.
    pub fn plain(&self) -> String {
        let write = |run: &Run| match run.script {
            Script::Plain => run.text.clone(),
            Script::Lowered => format!("_{}", run.text),
            Script::Raised if run.text.starts_with(char::is_alphabetic) => format!(" {}", run.text),
            Script::Raised if run.text.starts_with(' ') => run.text.clone(),
            Script::Raised => format!("^{}", run.text),
        };
        self.runs.iter().map(write).collect()
    }
}

pub struct PrintedColumn {
    pub heading: Cell,
    /// Numbers are set to the right, and text to the left.
    pub holds_numbers: bool,
    pub cells: Vec<Cell>,
}

pub struct PrintedTable {
    pub caption: Option<Cell>,
    pub columns: Vec<PrintedColumn>,
    /// This stands under the table, and says what its signs mean.
    pub note: String,
}

impl PrintedTable {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}
