//! The operators that know about concrete.

mod basis;
mod inventory;

use pozzolan_sdk::prelude::*;

plugin!("concrete", [Entry::model::<inventory::Inventory, inventory::Sums>()]);
