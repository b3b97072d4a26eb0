//! What a column means, beyond its name: the lower end of a prediction, its measured value, a flag or a
//! label.
//!
//! A role stands in the column's field metadata, so operators that do not know each other need not agree on
//! names.

/// The meaning of a column. `of` is the name of the column that it belongs to, in the same table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnRole {
    /// The lower end of the prediction interval of a column.
    Lower {
        /// The predicted column.
        of: String,
    },
    /// The upper end of the prediction interval of a column.
    Upper {
        /// The predicted column.
        of: String,
    },
    /// The test result that a predicted column is compared with.
    Measured {
        /// The predicted column.
        of: String,
    },
    /// True where a row lies outside the data that a model was fitted on.
    Outside,
    /// Why a row has no value, or one that needs care.
    Reason,
    /// It tells rows apart, as the number of a frame or the name of a specimen does, and is no measurement.
    Label,
    /// The number of each row's group in a dataset. Any split must keep a group on one side.
    Group,
    /// Where each row stands in its file, in words, once an operator has reshaped the file's rows.
    Place,
    /// Its numbers rest on stand-ins, and not on the user's own figures. That is said wherever they show.
    Illustrative,
    /// A role that some plugins agree on among themselves.
    Custom {
        /// It should start with a word of those plugins, as in `field.strain`.
        name: String,
        /// The column that it belongs to, if any.
        of: Option<String>,
    },
}

impl ColumnRole {
    /// The role that has this [`name`](Self::name). One that this release does not know is kept as a custom
    /// one.
    pub fn from_parts(name: &str, of: Option<String>) -> Self {
        match (name, of) {
            ("lower", Some(of)) => Self::Lower { of },
            ("upper", Some(of)) => Self::Upper { of },
            ("measured", Some(of)) => Self::Measured { of },
            ("outside", None) => Self::Outside,
            ("reason", None) => Self::Reason,
            ("label", None) => Self::Label,
            ("group", None) => Self::Group,
            ("place", None) => Self::Place,
            ("illustrative", None) => Self::Illustrative,
            (name, of) => Self::Custom { name: name.into(), of },
        }
    }

    /// The word that stands for the role in metadata and in JSON.
    pub fn name(&self) -> &str {
        match self {
            Self::Lower { .. } => "lower",
            Self::Upper { .. } => "upper",
            Self::Measured { .. } => "measured",
            Self::Outside => "outside",
            Self::Reason => "reason",
            Self::Label => "label",
            Self::Group => "group",
            Self::Place => "place",
            Self::Illustrative => "illustrative",
            Self::Custom { name, .. } => name,
        }
    }

    /// The column that this one belongs to, if the role has one.
    pub fn of(&self) -> Option<&str> {
        match self {
            Self::Lower { of } | Self::Upper { of } | Self::Measured { of } => Some(of),
            Self::Custom { of, .. } => of.as_deref(),
            Self::Outside | Self::Reason | Self::Label | Self::Group | Self::Place | Self::Illustrative => {
                None
            }
        }
    }

    /// The same role for the column `of`, for when the one that it belongs to has been renamed.
    pub fn belonging_to(&self, of: &str) -> Self {
        Self::from_parts(self.name(), self.of().map(|_| of.into()))
    }

    /// The name under which users see a column with this role, such as `strength_lower`. This is the only
    /// place where such names are made.
    pub(crate) fn visible_name(&self) -> String {
        match self.of() {
            Some(of) => format!("{of}_{}", self.name()),
            None => self.name().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Column, Layout, Table, Unit};

    #[test]
    fn a_role_survives_arrow_and_json_and_is_found_under_any_name() {
        let strength = Column::number("strength", Unit::parse("MPa"));
        let lower = Column { name: "at least".into(), ..strength.lower_end() };
        let table = Table::new(1).with(&strength, vec![40.0]).with(&lower, vec![35.0]);
        let layout = Table::from_stream(&table.to_stream().unwrap()).unwrap().layout();
        let layout: Layout = serde_json::from_value(serde_json::json!(layout)).unwrap();
        assert_eq!(layout.with_role(&ColumnRole::Lower { of: "strength".into() }), Some(&lower));
    }

    #[test]
    fn a_sheet_without_metadata_gives_a_role_by_its_visible_name() {
        let layout = Layout::new([Column::number("Strength Measured", None), Column::text("outside")]);
        let measured = layout.with_role(&ColumnRole::Measured { of: "strength".into() });
        assert_eq!(measured.unwrap().name, "Strength Measured");

        let labelled = Layout::new([Column::text("outside").in_role(ColumnRole::Label)]);
        assert_eq!(labelled.with_role(&ColumnRole::Outside), None);
    }

    #[test]
    fn a_second_prediction_does_not_take_the_first_for_a_measurement() {
        let strength = Column::number("strength", Unit::parse("MPa"));
        let predicted = [strength.clone(), strength.lower_end()];
        let twice = Layout::new([strength]).followed_by(&predicted).followed_by(&predicted);
        let names: Vec<&str> = twice.names().collect();
        assert_eq!(
            names,
            ["strength_measured", "strength_earlier", "strength_lower_earlier", "strength", "strength_lower"]
        );
        assert_eq!(twice.columns.iter().filter(|column| column.role.is_some()).count(), 2);
    }

    #[test]
    fn a_role_from_a_later_release_is_kept() {
        let role = ColumnRole::from_parts("median", Some("strength".into()));
        assert_eq!((role.name(), role.of()), ("median", Some("strength")));
    }
}
