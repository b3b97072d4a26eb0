//! This file tells the user what would go wrong when a printed table is put into a manuscript.

use pozzolan_sdk::names;

use super::latex::Needs;
use super::printed::{Cell, PrintedColumn, PrintedTable};

/// These widths are in mm. The first two are those of LaTeX at 10 pt.
const CHARACTER_WIDTH: f64 = 1.7;
const COLUMN_GAP: f64 = 4.2;
const TEXT_WIDTH: f64 = 170.0;
/// The estimate is rough, so a table gets a warning only if it is this much wider than the text.
const MOST_EXCESS: f64 = 1.15;
const MOST_NAMED: usize = 5;

pub fn of(table: &PrintedTable, needs: &Needs) -> Vec<String> {
    let mut warnings = Vec::new();
    match needs {
        Needs::Nothing => {}
        Needs::T1Encoding(characters) => warnings.push(format!(
            "to set {} in the tex file, pdfLaTeX needs `\\usepackage[T1]{{fontenc}}`",
            name_some(characters)
        )),
        Needs::UnicodeEngine(characters) => warnings.push(format!(
            "pdfLaTeX cannot set {} in the tex file. Use XeLaTeX or LuaLaTeX with a suitable font, or \
             replace the text under `labels`",
            name_some(characters)
        )),
    }
    let width: f64 = table.columns.iter().map(width).sum();
    if width > TEXT_WIDTH * MOST_EXCESS {
        warnings.push(format!(
            "the table is about {} mm wide at 10 pt, and a page has room for about {TEXT_WIDTH} mm. Print \
             fewer `columns`, or give them shorter `labels`",
            (width / 10.0).round() * 10.0
        ));
    }
    warnings
}

fn width(column: &PrintedColumn) -> f64 {
    let length = |cell: &Cell| cell.runs.iter().map(|run| run.text.chars().count()).sum::<usize>();
    let longest = column.cells.iter().chain([&column.heading]).map(length).max().unwrap_or(0);
    longest as f64 * CHARACTER_WIDTH + COLUMN_GAP
}

/// Each comes with its code, since it may be invisible or look like another, as Ф looks like Φ.
fn name_some(characters: &[char]) -> String {
    let name = |&character: &char| format!("`{character}` (U+{:04X})", character as u32);
    let named = Vec::from_iter(characters.iter().take(MOST_NAMED).map(name)).join(", ");
    match characters.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {}", names::count(more, "other character")),
    }
}
