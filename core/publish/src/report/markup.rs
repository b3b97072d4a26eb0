//! These small pieces of markup are used all over the report.

use maud::{Markup, html};

/// Shows text, and sets whatever stands in backticks as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (i, piece) in text.split('`').enumerate() {
            @if i % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// Marks something that comes from the earlier run with that id, which starts like `20260131T0945`.
pub fn out_of_date(run: &str) -> Markup {
    let [year, month, day, hour, minute] =
        [0..4, 4..6, 6..8, 9..11, 11..13].map(|part| run.get(part).unwrap_or_default());
    html! { span.stale { (format!("out of date: from {year}-{month}-{day} {hour}:{minute} UTC")) } }
}
