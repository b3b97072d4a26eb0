//! A kind of chart is a struct of settings that implements [`Chart`]. It says which tables it takes, and
//! turns them into panels. The settings, outputs and files that all charts share are added in `operator`.

use pozzolan_sdk::{Host, Parts, Port, Result, Settings, Table, Task};

use crate::check::Check;
use crate::drawing::Drawing;
use crate::part::Part;
use crate::units::UnitColumn;

pub trait Chart: Settings {
    const NAME: &str;
    /// The first port is `data`.
    const INPUTS: &[Port];
    /// These are the columns of units that the description of `data` names. They serve a table that was made
    /// by hand, whose columns cannot say themselves where their units stand.
    const UNIT_COLUMNS: &[UnitColumn] = &[];
    const EXAMPLE: &str;
    /// This is the caption of the example's figure, under the heading `caption`.
    const EXAMPLE_RESULT: &str;
    const CITATIONS: &[&str] = &[];

    /// Notes what the table on `data` lacks.
    fn check(&self, check: &mut Check);

    /// Reads the rows that are drawn. A chart that need not hold them all in memory overrides this.
    fn gather(&self, data: Parts, _: Host) -> Result<Table> {
        data.whole()
    }

    /// Draws the table on `data`. The task has those on any further ports.
    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing>;
}
