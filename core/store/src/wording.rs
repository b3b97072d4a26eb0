//! Values as cells and messages show them.

pub use pozzolan_sdk::schema::plain;

/// At most so many characters, of which the last says that there were more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.into(),
    }
}
