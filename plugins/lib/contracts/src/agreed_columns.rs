//! One standard plugin makes each of these columns, and another draws it.
//!
//! Each has a role, so it is found whatever the user has renamed it to.

use pozzolan_sdk::prelude::*;

/// In the history of a search, this column shows how far it has come.
pub const SEARCH_PROGRESS: AgreedColumn = AgreedColumn { role: "search.progress", usual_name: "hypervolume" };

/// In a correlation matrix, this column names the rows.
pub const CORRELATED_COLUMN: AgreedColumn = AgreedColumn { role: "correlation.row", usual_name: "column" };

/// This is a standard deviation.
pub const DEVIATION: AgreedColumn = AgreedColumn { role: "statistic.deviation", usual_name: "std" };

/// This is the p-value of a test.
pub const P_VALUE: AgreedColumn = AgreedColumn { role: "statistic.p", usual_name: "p" };

/// These sum up the comparisons of some means.
pub const LETTERS: AgreedColumn = AgreedColumn { role: "statistic.letters", usual_name: "letters" };

/// A table of lettered means carries this, since the letters say nothing without it.
#[derive(Default, Serialize, Deserialize)]
pub struct Lettering {
    /// The letters start anew for each value of these columns.
    pub within: Vec<String>,
    /// Each mean is taken over the levels of these factors.
    pub over: Vec<String>,
}

impl Annotation for Lettering {
    const KEY: &str = "pozzolan:lettering";
}

impl Lettering {
    /// This is printed wherever the letters are.
    pub fn meaning(&self) -> String {
        let mut meaning = "Means that share a letter do not differ significantly (Tukey's test).".to_string();
        if !self.within.is_empty() {
            meaning += &format!(" The letters hold within each {}.", self.within.join(" and "));
        }
        if !self.over.is_empty() {
            meaning += &format!(" Each mean is taken over {}.", self.over.join(" and "));
        }
        meaning
    }
}

/// This grey image shows where in a photo a classifier sees a class.
pub const HEAT_MAP: AgreedColumn = AgreedColumn { role: "class_map.heat", usual_name: "heat" };

/// This is the class that a heat map is for.
pub const MAPPED_CLASS: AgreedColumn = AgreedColumn { role: "class_map.class", usual_name: "class" };

/// This is the probability of that class.
pub const MAPPED_PROBABILITY: AgreedColumn =
    AgreedColumn { role: "class_map.probability", usual_name: "probability" };

/// In the figure of a test record, this column names the record.
pub const MARKED_RECORD: AgreedColumn = AgreedColumn { role: "marked.record", usual_name: "record" };
/// This names the line that a row is a corner of. A record's first line has its readings.
pub const MARKED_LINE: AgreedColumn = AgreedColumn { role: "marked.line", usual_name: "line" };
/// This says which result was taken at a row's place.
pub const MARKED_TEXT: AgreedColumn = AgreedColumn { role: "marked.text", usual_name: "mark" };
/// These two give the place.
pub const MARKED_ACROSS: AgreedColumn = AgreedColumn { role: "marked.across", usual_name: "deflection" };
pub const MARKED_UP: AgreedColumn = AgreedColumn { role: "marked.up", usual_name: "load" };

pub struct AgreedColumn {
    role: &'static str,
    pub usual_name: &'static str,
}

impl AgreedColumn {
    pub fn role(&self) -> ColumnRole {
        ColumnRole::Custom { name: self.role.into(), of: None }
    }

    /// Makes the column, under its usual name.
    pub fn of_kind(&self, kind: ColumnKind) -> Column {
        Column::new(self.usual_name, kind).in_role(self.role())
    }

    /// Finds the column by its role. A spreadsheet has no place for roles, so there it goes by its usual
    /// name.
    pub fn find<'a>(&self, layout: &'a Layout) -> Option<&'a Column> {
        layout.with_role(&self.role()).or_else(|| layout.get(self.usual_name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_role_counts_before_the_usual_name() {
        let renamed = Column { name: "attention".into(), ..HEAT_MAP.of_kind(ColumnKind::Image) };
        let of_hydration = Column::number("heat", None);
        assert_eq!(HEAT_MAP.find(&Layout::new([of_hydration.clone(), renamed.clone()])), Some(&renamed));
        assert_eq!(HEAT_MAP.find(&Layout::new([of_hydration.clone()])), Some(&of_hydration));
    }
}
