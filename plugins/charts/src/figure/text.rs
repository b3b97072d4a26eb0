//! This file measures text, breaks it into lines, and turns a line into the content of an SVG element.

use super::color::Color;
use super::font;
use super::number::lowered;

/// The distance between lines is so many times the font's size.
const LINE_SPACING: f64 = 1.2;

// A line that loses its middle gives these shares of its width to its start and to its end. The end gets a
// little more, since it holds the unit, or tells the text from its neighbours.
const HEAD_SHARE: f64 = 0.45;
const TAIL_SHARE: f64 = 0.55;

// An exponent has this size, and is raised by so much, as shares of the font's size.
const EXPONENT_SIZE: f64 = 0.75;
const EXPONENT_RISE: f64 = 0.375;

#[derive(Clone, Copy, Debug)]
pub struct Font {
    /// The size is in points.
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}

/// A block is text that has been broken into lines.
#[derive(Clone, Debug)]
pub struct TextBlock {
    pub font: Font,
    pub lines: Vec<String>,
}

impl TextBlock {
    pub fn width(&self) -> f64 {
        self.font.widest(self.lines.iter().map(String::as_str))
    }

    pub fn height(&self) -> f64 {
        self.lines.len() as f64 * self.font.line_height()
    }
}

impl Font {
    pub fn line_height(self) -> f64 {
        self.size * LINE_SPACING
    }

    fn advance(self, character: char) -> f64 {
        font::advance(character, self.bold) * self.size
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|character| self.advance(character)).sum()
    }

    /// Gives the width of the widest text, or 0 if there is none.
    pub fn widest<'a>(self, texts: impl Iterator<Item = &'a str>) -> f64 {
        texts.map(|text| self.width(text)).fold(0.0, f64::max)
    }

    /// Sets text in one line, however long it is.
    pub fn line(self, text: &str) -> TextBlock {
        TextBlock { font: self, lines: vec![text.into()] }
    }

    /// Breaks text into lines that fit in `width`. If `most_lines` do not hold it, the last loses its middle.
    pub fn wrap(self, text: &str, width: f64, most_lines: usize) -> TextBlock {
        let characters: Vec<char> = text.trim().chars().map(printable).collect();
        let mut rest = &characters[..];
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let fitting = self.count_fitting(rest.iter(), width).max(1);
            let is_last_line = lines.len() + 1 >= most_lines;
            if is_last_line && fitting < rest.len() {
                lines.push(self.without_middle(rest, width));
                break;
            }
            let (line, after) = rest.split_at(line_end(rest, fitting));
            lines.push(String::from_iter(line).trim().into());
            let spaces = after.iter().take_while(|&&character| character == ' ').count();
            rest = &after[spaces..];
        }
        TextBlock { font: self, lines }
    }

    /// Shortens text to `width`, with an ellipsis between its start and its end.
    fn without_middle(self, text: &[char], width: f64) -> String {
        let room = width - self.advance('…');
        let head_length = self.count_fitting(text.iter(), room * HEAD_SHARE);
        let tail_length = self.count_fitting(text.iter().rev(), room * TAIL_SHARE);
        let head = String::from_iter(&text[..head_length]);
        let tail = String::from_iter(&text[text.len() - tail_length..]);
        format!("{head}…{tail}")
    }

    /// Counts how many of the first characters fit in `room`.
    fn count_fitting<'a>(self, characters: impl Iterator<Item = &'a char>, mut room: f64) -> usize {
        let mut count = 0;
        for &character in characters {
            room -= self.advance(character);
            if room < 0.0 {
                break;
            }
            count += 1;
        }
        count
    }
}

/// Finds where to end a line of which `fitting` characters fit: between phrases if it can, else between
/// words, and else where it is full. The line is always at least a third full.
fn line_end(text: &[char], fitting: usize) -> usize {
    if fitting >= text.len() {
        return text.len();
    }
    let ends_phrase = |i: usize| text[i] == ' ' && (text[i - 1] == ',' || text.get(i + 1) == Some(&'('));
    let ends_word = |i: usize| text[i] == ' ' || text[i - 1] == '_';
    let candidates = fitting.div_ceil(3)..=fitting;
    let phrase_end = candidates.clone().rfind(|&i| ends_phrase(i));
    let word_end = candidates.clone().rfind(|&i| ends_word(i));
    phrase_end.or(word_end).unwrap_or(fitting)
}

/// Replaces a control character, since XML has no way to write most of those, even escaped.
fn printable(character: char) -> char {
    match character {
        '\t' | '\n' | '\r' => ' ',
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        control if control.is_control() => char::REPLACEMENT_CHARACTER,
        other => other,
    }
}

/// Makes text safe as the content of an element.
pub(super) fn escape(text: &str) -> String {
    let text: String = text.chars().map(printable).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Sets exponents as small raised text, since few fonts have all their characters. A lone `²` or `³` stays,
/// as every font has those.
pub(super) fn with_raised_exponents(text: &str, font_size: f64) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_raised = |character: &char| lowered(*character).is_some();
    let mut markup = String::new();
    for run in characters.chunk_by(|left, right| is_raised(left) == is_raised(right)) {
        if !is_raised(&run[0]) || matches!(run, ['²' | '³']) {
            markup.extend(run);
            continue;
        }
        let exponent: String = run.iter().copied().filter_map(lowered).collect();
        let rise = font_size * EXPONENT_RISE;
        let size = font_size * EXPONENT_SIZE;
        markup += &format!(r#"<tspan baseline-shift="{rise}" font-size="{size}">{exponent}</tspan>"#);
    }
    markup
}

#[cfg(test)]
mod tests {
    use crate::figure::theme::LABEL;

    #[test]
    fn a_line_ends_between_phrases() {
        let block = LABEL.wrap("cost [USD] (lower is better)", 80.0, 3);
        assert_eq!(block.lines, ["cost [USD]", "(lower is better)"]);
    }

    #[test]
    fn long_text_keeps_its_end() {
        let block = LABEL.wrap(&format!("{} [MPa]", "σW".repeat(200)), 100.0, 2);
        assert_eq!(block.lines.len(), 2);
        assert!(block.width() <= 100.0);
        assert!(block.lines[1].contains('…'));
        assert!(block.lines[1].ends_with("[MPa]"));
    }
}
