//! Text that is copied from a web page or a word processor brings no-break spaces and the like. They look
//! like spaces, but YAML takes them for letters. This makes them plain spaces wherever they stand outside a
//! value.

use saphyr_parser::{Event, Parser};

pub fn is_odd_space(character: char) -> bool {
    matches!(character, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// Returns the text as it looks. One that is no valid YAML with plain spaces stays as it is.
pub fn made_plain(text: &str) -> String {
    if !text.contains(is_odd_space) {
        return text.into();
    }
    let typed: Vec<char> = text.chars().collect();
    let mut plain = typed.clone();
    for (position, character) in plain.iter_mut().enumerate() {
        // A plain space before `#` would turn the rest of a value into a comment.
        if is_odd_space(*character) && typed.get(position + 1) != Some(&'#') {
            *character = ' ';
        }
    }
    for event in Parser::new_from_str(&String::from_iter(&plain)) {
        let Ok((event, span)) = event else { return text.into() };
        let range = span.start.index()..span.end.index().min(typed.len());
        if matches!(event, Event::Scalar(..)) && !range.is_empty() {
            restore_between_words(&typed[range.clone()], &mut plain[range]);
        }
    }
    String::from_iter(plain)
}

/// Puts back what was typed in a value, but for the spaces at the start and the end of each of its lines.
fn restore_between_words(typed: &[char], plain: &mut [char]) {
    let is_line_end = |character: &char| *character == '\n';
    let is_visible = |character: &char| !character.is_whitespace();
    for (typed, plain) in typed.split(is_line_end).zip(plain.split_mut(is_line_end)) {
        if let Some(first) = typed.iter().position(is_visible)
            && let Some(last) = typed.iter().rposition(is_visible)
        {
            plain[first..last].copy_from_slice(&typed[first..last]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_spaces_outside_values_become_plain() {
        let read = |text: &str| made_plain(&text.replace('~', "\u{a0}")).replace('\u{a0}', "~");
        assert_eq!(
            read("a:~1\nb~:\n~~c:~{~d:~'é~f'~,~g: h~i~}~\n"),
            "a: 1\nb :\n  c: { d: 'é~f' , g: h~i } \n"
        );
        for as_typed in ["title: Essai~: béton", "title: cube~#3", "a: '~'"] {
            assert_eq!(read(as_typed), as_typed);
        }
    }
}
