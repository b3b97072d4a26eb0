//! Long texts are cut to size here, for notices and for the cells of the report.

/// Cuts a text to at most `most` characters. If it was longer, the last of them is an ellipsis.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}
