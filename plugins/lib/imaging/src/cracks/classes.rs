//! This module tells which of a classifier's two classes means a crack, so that scores and heat maps can be
//! about that one without the user having to name it.

use pozzolan_sdk::names;

/// What public data sets and users commonly call the photos that show a crack.
const POSITIVE_NAMES: [&str; 10] =
    ["crack", "cracks", "cracked", "positive", "pos", "damaged", "defect", "yes", "true", "1"];

/// The position of the class whose name says that it is the one sought, if there are exactly two classes.
pub fn positive_class(classes: &[String]) -> Option<usize> {
    if classes.len() != 2 {
        return None;
    }
    classes.iter().position(|name| POSITIVE_NAMES.contains(&names::fold(name).as_str()))
}
