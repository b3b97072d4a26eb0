//! Which file each row of a table comes from, for messages that send the user to the right place.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Annotation, Table};

/// The annotation that the host puts on a table whose port is [`traced`](crate::Port::traced).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origins(pub Vec<Origin>);

/// A run of rows that come from one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// The file's path from the pipeline's folder. It is empty for rows that an operator has put together.
    pub file: String,
    /// The positions of the rows in the table.
    pub rows: Range<usize>,
    /// Whether these are all the file's rows, so that they can be counted off in the file.
    pub is_whole: bool,
}

impl Annotation for Origins {
    const KEY: &str = "pozzolan:origins";
}

impl Origins {
    /// Takes the annotation off a table, so that it does not pass into a result whose rows may differ.
    ///
    /// Origins serve only messages. So if they are absent or damaged, all rows count as put together by an
    /// operator.
    pub fn take_from(table: Table) -> (Table, Self) {
        let unknown = Origin { file: String::new(), rows: 0..table.rows(), is_whole: false };
        let origins = match table.layout().read_annotation() {
            Ok(Some(origins)) => origins,
            _ => Self(vec![unknown]),
        };
        let mut batch = table.batch().clone();
        batch.schema_metadata_mut().remove(Self::KEY);
        (batch.into(), origins)
    }

    /// The run of rows that holds this one.
    pub fn of_row(&self, row: usize) -> Option<&Origin> {
        self.0.get(self.0.partition_point(|origin| origin.rows.end <= row))
    }
}
