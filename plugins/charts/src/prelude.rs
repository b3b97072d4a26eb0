//! These are the names that nearly every kind of chart needs.

pub use pozzolan_sdk::prelude::{
    ColumnKind, ColumnName, Deserialize, Error, IndexMap, JsonSchema, Layout, OneOrMany, Port, Result,
    Serialize, Table, Task, at, bail,
};

pub use crate::chart::Chart;
pub use crate::check::Check;
pub use crate::computed::ComputedTable;
pub use crate::drawing::Drawing;
pub use crate::figure::theme::{INK, MISSING, REFERENCE, SERIES};
pub use crate::figure::{
    Axis, Color, ColorBar, Fill, Legend, Mark, MarkerShape, Panel, Proportion, Ramp, Span, Stroke, Swatch,
    Xy, drawable, number,
};
pub use crate::part::Part;
pub use crate::units::UnitColumn;
