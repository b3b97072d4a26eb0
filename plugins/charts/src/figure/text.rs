//! This file measures text, breaks it into lines, and turns a line into the content of an SVG element.

use pozzolan_contracts::scripts::Script;

use super::color::Color;
use super::{font, script};

/// The distance between lines is so many times the font's size.
const LINE_SPACING: f64 = 1.2;

// A line that loses its middle gives these shares of its width to its start and to its end. The end gets a
// little more, since it holds the unit, or tells the text from its neighbours.
const HEAD_SHARE: f64 = 0.45;
const TAIL_SHARE: f64 = 0.55;

/// No text is smaller than so many points, not even a subscript.
const LEAST_SIZE: f64 = 7.0;
// A subscript or a superscript has this size, and is lowered or raised by so much, as shares of the font's
// size.
const SCRIPT_SIZE: f64 = 0.75;
const SUBSCRIPT_DROP: f64 = 0.2;
const SUPERSCRIPT_RISE: f64 = 0.3;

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

    /// Gives how much further down than other letters the subscripts of its last line reach.
    pub fn subscript_depth(&self) -> f64 {
        let is_lowered = |character| script::of(character).0 == Script::Lowered;
        let has_subscript = self.lines.last().is_some_and(|line| line.chars().any(is_lowered));
        if has_subscript { SUBSCRIPT_DROP * self.font.size } else { 0.0 }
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
        match script::of(character) {
            (Script::Plain, _) => font::advance(character, self.bold) * self.size,
            (_, plain) => font::advance(plain, self.bold) * script_size(self.size),
        }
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

/// Finds where to end a line of which `fitting` characters fit: between phrases if it can, else before a
/// value, which so keeps its unit, else between words, and else where it is full. The line is always at least
/// a third full.
fn line_end(text: &[char], fitting: usize) -> usize {
    if fitting >= text.len() {
        return text.len();
    }
    let ends_phrase = |i: usize| text[i] == ' ' && (text[i - 1] == ',' || text.get(i + 1) == Some(&'('));
    let ends_word = |i: usize| text[i] == ' ' || text[i - 1] == '_';
    let candidates = fitting.div_ceil(3)..=fitting;
    let phrase_end = candidates.clone().rfind(|&i| ends_phrase(i));
    let before_value = candidates.clone().rfind(|&i| text[i] == ' ' && text[i - 1] == '=');
    let word_end = candidates.clone().rfind(|&i| ends_word(i));
    phrase_end.or(before_value).or(word_end).unwrap_or(fitting)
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

fn script_size(font_size: f64) -> f64 {
    (SCRIPT_SIZE * font_size).max(LEAST_SIZE)
}

/// Makes a line the content of an element, with its subscripts and superscripts. A lone `²` or `³` stays, as
/// every font has those.
pub(super) fn markup(line: &str, font_size: f64) -> String {
    let characters: Vec<char> = line.chars().collect();
    let mut markup = String::new();
    for run in characters.chunk_by(|left, right| script::of(*left).0 == script::of(*right).0) {
        let shift = match script::of(run[0]).0 {
            Script::Lowered => -SUBSCRIPT_DROP,
            Script::Raised if !matches!(run, ['²' | '³']) => SUPERSCRIPT_RISE,
            _ => {
                markup += &escape(&String::from_iter(run));
                continue;
            }
        };
        let text = escape(&String::from_iter(run.iter().map(|character| script::of(*character).1)));
        let size = script_size(font_size);
        markup +=
            &format!(r#"<tspan baseline-shift="{:.1}" font-size="{size}">{text}</tspan>"#, shift * font_size);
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
    fn a_value_keeps_its_unit() {
        let block = LABEL.wrap("superplasticizer = 18.6 kg/m³", 90.0, 2);
        assert_eq!(block.lines, ["superplasticizer =", "18.6 kg/m³"]);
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
