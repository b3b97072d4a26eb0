//! Measuring, wrapping and escaping text. The font is built in, so a layout is the same on every machine.

use crate::figure::font::advance;
use crate::figure::number::EXPONENTS;
use crate::figure::theme::Font;

/// Text that has been broken into lines.
#[derive(Clone, Debug)]
pub struct Block {
    pub font: Font,
    pub lines: Vec<String>,
}

impl Block {
    pub fn width(&self) -> f64 {
        self.lines.iter().map(|line| self.font.width(line)).fold(0.0, f64::max)
    }

    pub fn height(&self) -> f64 {
        self.lines.len() as f64 * self.font.leading()
    }
}

impl Font {
    pub fn leading(self) -> f64 {
        self.size * 1.2
    }

    fn advance(self, character: char) -> f64 {
        advance(character, self.bold) * self.size
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|character| self.advance(character)).sum()
    }

    pub fn line(self, text: &str) -> Block {
        Block { font: self, lines: vec![text.into()] }
    }

    /// At most `most` lines within `width`. Longer text loses its middle, since its end holds the unit, or
    /// tells it from its neighbours.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Block {
        let text: Vec<char> = text.trim().chars().map(printable).collect();
        let (mut rest, mut lines) = (&text[..], Vec::new());
        while !rest.is_empty() {
            let fitting = self.fitting(rest.iter(), width).max(1);
            if fitting < rest.len() && lines.len() + 1 >= most {
                let room = width - self.advance('…');
                let head = &rest[..self.fitting(rest.iter(), room * 0.45)];
                let tail = &rest[rest.len() - self.fitting(rest.iter().rev(), room * 0.55)..];
                lines.push(head.iter().chain(&['…']).chain(tail).collect());
                break;
            }
            let (line, after) = rest.split_at(line_end(rest, fitting));
            lines.push(line.iter().collect::<String>().trim().into());
            rest = &after[after.iter().take_while(|&&c| c == ' ').count()..];
        }
        Block { font: self, lines }
    }

    fn fitting<'a>(self, text: impl Iterator<Item = &'a char>, mut room: f64) -> usize {
        let fits = |&&character: &&char| {
            room -= self.advance(character);
            room >= 0.0
        };
        text.take_while(fits).count()
    }
}

/// Ends a line between phrases if it can, else between words, else where it is full.
fn line_end(text: &[char], fitting: usize) -> usize {
    if fitting >= text.len() {
        return text.len();
    }
    let ends = || (fitting.div_ceil(3)..=fitting).rev();
    let phrase = ends().find(|&i| text[i] == ' ' && (text[i - 1] == ',' || text.get(i + 1) == Some(&'(')));
    phrase.or_else(|| ends().find(|&i| text[i] == ' ' || text[i - 1] == '_')).unwrap_or(fitting)
}

/// XML has no way to write most control characters, even escaped.
fn printable(character: char) -> char {
    match character {
        '\t' | '\n' | '\r' => ' ',
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        control if control.is_control() => char::REPLACEMENT_CHARACTER,
        other => other,
    }
}

/// Text as the content of an element.
pub(crate) fn escape(text: &str) -> String {
    let text: String = text.chars().map(printable).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Sets exponents as small raised text, as few fonts have all of their characters. Those of `m³` are everywhere.
pub(crate) fn with_exponents(text: &str, size: f64) -> String {
    let lowered = |raised: &char| Some(EXPONENTS.iter().find(|pair| pair.1 == *raised)?.0);
    let set = |run: &[char]| match run.iter().map(lowered).collect::<Option<String>>() {
        Some(exponent) if !matches!(run, ['²' | '³']) => {
            format!(
                r#"<tspan baseline-shift="{}" font-size="{}">{exponent}</tspan>"#,
                size * 0.375,
                size * 0.75
            )
        }
        _ => run.iter().collect(),
    };
    let text: Vec<char> = text.chars().collect();
    text.chunk_by(|a, b| lowered(a).is_some() == lowered(b).is_some()).map(set).collect()
}

#[cfg(test)]
mod tests {
    use crate::figure::theme::LABEL;

    #[test]
    fn wraps_between_phrases_and_keeps_the_end_of_long_text() {
        assert_eq!(
            LABEL.wrap("cost [USD] (lower is better)", 80.0, 3).lines,
            ["cost [USD]", "(lower is better)"]
        );
        let block = LABEL.wrap(&format!("{} [MPa]", "σW".repeat(200)), 100.0, 2);
        assert!(block.lines.len() == 2 && block.width() <= 100.0);
        assert!(block.lines[1].contains('…') && block.lines[1].ends_with("[MPa]"));
    }
}
