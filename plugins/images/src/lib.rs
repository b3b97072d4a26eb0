//! The operators that work on photos.

mod read;

use pozzolan_sdk::prelude::*;

plugin!("images", [Entry::operator::<read::Read>()]);
