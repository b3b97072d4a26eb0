//! Writes a printed table as LaTeX, with the rules of `booktabs`. No text of the user's can become a command.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use pozzolan_contracts::scripts::{Run, Script};

use super::printed::{Cell, PrintedColumn, PrintedTable};

/// A longer table would run off its page, and so may break across pages.
const MOST_ROWS_ON_A_PAGE: usize = 40;

/// pdfLaTeX has no glyph for these in text, so they are set as mathematics.
const SYMBOLS: &str = "\
    α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda \
    μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega \
    Γ Gamma Δ Delta ∆ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ± pm × times · cdot \
    ≤ leq ≥ geq ≈ approx ≠ neq ∞ infty √ surd ∅ emptyset → rightarrow";

/// pdfLaTeX sets these ranges of characters in text, and the single ones that follow. Both were found by
/// compiling each character.
const TEXT_RANGES: &[RangeInclusive<u32>] = &[
    0x0..=0x7F,
    0xA0..=0x125,
    0x128..=0x137,
    0x139..=0x13E,
    0x141..=0x148,
    0x14A..=0x165,
    0x168..=0x17E,
    0x1CD..=0x1D4,
    0x1E6..=0x1EB,
    0x218..=0x21B,
    0x2010..=0x2016,
    0x2018..=0x201A,
    0x201C..=0x201E,
    0x2020..=0x2022,
    0x2039..=0x203B,
    0x2190..=0x2193,
    0xFB00..=0xFB06,
];
const TEXT_CHARACTERS: &str = "ƒǄǅǆǇǈǉǊǋǌǢǣǰǴǵȲȳȷˆˇ˘˙˛˜˝฿ḂḃḍḞḟḠḡḥḰḱḷṃṅṇṛṣṭẎẏẐẑẞỲỳ\
    …‰‱‽⁄⁎⁒₡₤₦₩₫€₱℃№℗℞℠™℧℮␢␣◦◯♪⟨⟩\u{2126}\u{200C}\u{FEFF}";
/// Among those, these are not in LaTeX's default font encoding.
const T1_CHARACTERS: &str = "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ˛‚„‹›";

/// This is what a file needs beyond plain pdfLaTeX, with the characters that are the reason.
#[derive(Debug, PartialEq)]
pub enum Needs {
    Nothing,
    T1Encoding(Vec<char>),
    UnicodeEngine(Vec<char>),
}

impl Needs {
    pub fn of(source: &str) -> Self {
        let mut seen = HashSet::new();
        let (mut settable, foreign): (Vec<char>, Vec<char>) = source
            .chars()
            .filter(|&character| seen.insert(character))
            .partition(|&character| is_settable(character));
        if !foreign.is_empty() {
            return Self::UnicodeEngine(foreign);
        }
        settable.retain(|&character| T1_CHARACTERS.contains(character));
        if settable.is_empty() { Self::Nothing } else { Self::T1Encoding(settable) }
    }
}

fn is_settable(character: char) -> bool {
    TEXT_RANGES.iter().any(|range| range.contains(&(character as u32))) || TEXT_CHARACTERS.contains(character)
}

pub fn write(table: &PrintedTable) -> String {
    let source = source(table);
    let comment = match Needs::of(&source) {
        Needs::Nothing => "",
        Needs::T1Encoding(_) => "% With pdfLaTeX, some of its characters need \\usepackage[T1]{fontenc}.\n",
        Needs::UnicodeEngine(_) => {
            "% Needs XeLaTeX or LuaLaTeX, since pdfLaTeX cannot set some of its characters.\n\
             % Choose a font that has them, with \\usepackage{fontspec} and \\setmainfont.\n"
        }
    };
    format!("{comment}{source}")
}

fn source(table: &PrintedTable) -> String {
    let alignments: String =
        table.columns.iter().map(|column| if column.holds_numbers { 'r' } else { 'l' }).collect();
    let line = |cell_of: &dyn Fn(&PrintedColumn) -> &Cell| {
        let cells = Vec::from_iter(table.columns.iter().map(|column| cell(cell_of(column))));
        format!("{} \\\\\n", cells.join(" & "))
    };
    let head = format!("\\toprule\n{}\\midrule\n", line(&|column| &column.heading));
    let body: String = (0..table.rows()).map(|row| line(&|column| &column.cells[row])).collect();
    let caption = table.caption.as_ref().map(|caption| format!("\\caption{{{}}}", cell(caption)));
    let note = if table.note.is_empty() {
        String::new()
    } else {
        format!("\\par\\smallskip\n{{\\footnotesize {}\\par}}\n", text(&table.note))
    };
    if table.rows() > MOST_ROWS_ON_A_PAGE {
        let caption = caption.map(|caption| caption + " \\\\\n").unwrap_or_default();
        return format!(
            "% Needs \\usepackage{{booktabs,longtable}}.\n\\begin{{longtable}}{{{alignments}}}\n\
             {caption}{head}\\endfirsthead\n{head}\\endhead\n{body}\\bottomrule\n\\end{{longtable}}\n{note}"
        );
    }
    let caption = caption.map(|caption| caption + "\n").unwrap_or_default();
    format!(
        "% Needs \\usepackage{{booktabs}}.\n\\begin{{table}}[htbp]\n\\centering\n{caption}\
         \\begin{{tabular}}{{{alignments}}}\n{head}{body}\\bottomrule\n\\end{{tabular}}\n\
         {note}\\end{{table}}\n"
    )
}

fn cell(cell: &Cell) -> String {
    let write = |run: &Run| match run.script {
        Script::Plain => text(&run.text),
        Script::Lowered => format!("\\textsubscript{{{}}}", text(&run.text)),
        Script::Raised => format!("\\textsuperscript{{{}}}", text(&run.text)),
    };
    cell.runs.iter().map(write).collect()
}

fn text(text: &str) -> String {
    let symbols: Vec<&str> = SYMBOLS.split_whitespace().collect();
    let mut written = String::new();
    for character in text.chars() {
        let symbol = symbols.as_chunks().0.iter().find(|[symbol, _]| symbol.starts_with(character));
        written += &match (character, symbol) {
            (_, Some([_, command])) => format!("$\\{command}$"),
            ('#' | '$' | '%' | '&' | '_' | '{' | '}', _) => format!("\\{character}"),
            ('\\', _) => "\\textbackslash{}".into(),
            ('^', _) => "\\textasciicircum{}".into(),
            ('~', _) => "\\textasciitilde{}".into(),
            ('`', _) => "\\textasciigrave{}".into(),
            ('\'' | '′', _) => "\\textquotesingle{}".into(),
            ('"', _) => "\\texttt{\\char34}".into(),
            ('<' | '>' | '|', _) => format!("${character}$"),
            ('−', _) => "$-$".into(),
            ('–', _) => "--".into(),
            // The first two would be read as options of the line break before them, and hyphens would merge.
            ('[' | '*', _) if written.trim().is_empty() => format!("{{{character}}}"),
            ('-', _) if written.ends_with('-') => "{}-".into(),
            ('₀'..='₉', _) => format!("\\textsubscript{{{}}}", character as u32 - '₀' as u32),
            ('⁰' | '⁴'..='⁹', _) => format!("\\textsuperscript{{{}}}", character as u32 - '⁰' as u32),
            ('⁻', _) => "\\textsuperscript{$-$}".into(),
            (control, _) if control.is_control() => " ".into(),
            (other, _) => other.into(),
        };
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_pdflatex_cannot_set_needs_more() {
        let needs = |label| Needs::of(&text(label));
        assert_eq!(needs("Şahmaran Łódź Φ8 ≥ 3‰ µ ½ CO₂ °C m²"), Needs::Nothing);
        assert_eq!(needs("Dąbrowa"), Needs::T1Encoding(vec!['ą']));
        assert_eq!(needs("Ф8 Ф10 Nguyễn ą Ⅱ"), Needs::UnicodeEngine(vec!['Ф', 'ễ', 'Ⅱ']));
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(text(r"\input{x} 5% A&B_1"), r"\textbackslash{}input\{x\} 5\% A\&B\_1");
        assert_eq!(
            text("[1]--^^M\n\nσ < 2"),
            r"{[}1]-{}-\textasciicircum{}\textasciicircum{}M  $\sigma$ $<$ 2"
        );
        assert_eq!(
            cell(&Cell::label("f_{c,28} [N/mm^{2}]")),
            r"f\textsubscript{c,28} {[}N/mm\textsuperscript{2}]"
        );
    }
}
