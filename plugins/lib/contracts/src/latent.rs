//! The features that an encoder has learned from images, and hands to the learner inside it.

use pozzolan_sdk::prelude::*;

fn role() -> ColumnRole {
    ColumnRole::Custom { name: "encoder.latent".into(), of: None }
}

/// Returns the column of one latent feature. They are numbered from 1.
pub fn column(number: usize) -> Column {
    Column::number(format!("latent_{number}"), None).in_role(role())
}

/// Whether a feature comes from an encoder, and not from the user's table.
pub fn is_latent(column: &Column) -> bool {
    column.role == Some(role())
}
