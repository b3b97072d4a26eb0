//! Writes a printed table as LaTeX, with the rules of `booktabs`. No text of the user's can become a command.

use pozzolan_contracts::scripts::{Run, Script};

use super::printed::{Cell, PrintedColumn, PrintedTable};

/// A longer table would run off its page, and so may break across pages.
const MOST_ROWS_ON_A_PAGE: usize = 40;

/// pdfLaTeX has no glyph for these in text, so they are set as mathematics.
const SYMBOLS: &str = "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa \
    λ lambda μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega \
    Γ Gamma Δ Delta ∆ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ± pm × times · cdot ≤ leq ≥ geq \
    ≈ approx ≠ neq ∞ infty √ surd ∅ emptyset → rightarrow";

pub fn write(table: &PrintedTable) -> String {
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
         \\begin{{tabular}}{{{alignments}}}\n{head}{body}\\bottomrule\n\\end{{tabular}}\n{note}\\end{{table}}\n"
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
