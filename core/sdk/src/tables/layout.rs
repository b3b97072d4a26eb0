//! A table without its values: its columns and its metadata. Plans work on this, before the table exists.

use std::collections::BTreeMap;

use arrow_schema::Schema;
use serde::{Deserialize, Serialize};

use crate::annotations::Choices;
use crate::{Annotation, Column, ColumnRole, Error, Result, Unit, bail, names, units};

/// When more columns than this are missing, the table is probably the wrong one. One message then lists them
/// all, in place of a suggestion for each.
const MOST_SUGGESTIONS: usize = 3;

/// The columns of a table, and the table's own metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The columns, in their order.
    pub columns: Vec<Column>,
    /// The JSON of each [`Annotation`], by its key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
    /// What messages call the table.
    #[serde(skip)]
    pub label: Option<String>,
}

impl Layout {
    /// The annotation that gives a dataset's columns their roles. Datasets are never stacked.
    pub const DATASET: &str = "pozzolan:dataset";

    /// A layout of these columns, with no metadata.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), metadata: BTreeMap::new(), label: None }
    }

    /// The layout that an Arrow schema describes.
    pub fn of(schema: &Schema) -> Self {
        let columns = schema.fields().iter().map(|field| Column::of(field)).collect();
        Self { columns, metadata: schema.metadata.clone().into(), label: None }
    }

    /// The names of the columns, in their order.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// What a message calls the table.
    pub fn called(&self) -> String {
        match &self.label {
            Some(label) => format!("`{label}`"),
            None => "the table".into(),
        }
    }

    /// The column of that name, regardless of case and spacing where that is unambiguous.
    pub fn get(&self, name: &str) -> Option<&Column> {
        self.position(name).map(|position| &self.columns[position])
    }

    /// Where [`get`](Self::get) finds a column.
    ///
    /// A bracket that reads as a unit may stand on one side alone: `Load (T)` finds the column `Load` in
    /// tonnes, and `Pond ash` finds `Pond ash (PA)`.
    pub fn position(&self, name: &str) -> Option<usize> {
        if let Some(position) = names::position(name, self.names()) {
            return Some(position);
        }
        if let (bare_name, Some(unit)) = units::split_heading(name) {
            let position = names::position(&bare_name, self.names())?;
            return if self.columns[position].unit == Some(unit) { Some(position) } else { None };
        }
        names::only_position(&mut self.names(), &|known| is_name_with_abbreviation(known, name))
    }

    /// Like [`get`](Self::get), with an error that suggests the name that was meant.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.get(name).ok_or_else(|| self.missing_column(name))
    }

    /// The error for a name that no column has.
    pub(super) fn missing_column(&self, name: &str) -> Error {
        let (bare_name, _) = units::split_heading(name);
        Error::new(format!("{} has no column `{name}`", self.called())).suggest(&bare_name, self.names())
    }

    /// Like [`column`](Self::column), for one that must hold numbers.
    pub fn number(&self, name: &str) -> Result<&Column> {
        let column = self.column(name)?;
        column.conversion_to(&Column::number(name, None))?;
        Ok(column)
    }

    /// The column that has a role.
    ///
    /// A spreadsheet has no place for metadata, so there a column takes the role by bearing its visible name,
    /// such as `strength_measured`.
    pub fn with_role(&self, role: &ColumnRole) -> Option<&Column> {
        let declared = self.columns.iter().find(|column| column.role.as_ref() == Some(role));
        declared.or_else(|| self.get(&role.visible_name()).filter(|column| column.role.is_none()))
    }

    /// Checks that the table can supply each of `wanted`, in a unit that converts.
    pub fn supplies(&self, wanted: &[Column]) -> Result<()> {
        let wanted_names = wanted.iter().map(|column| column.name.as_str());
        let missing: Vec<&str> = wanted_names.filter(|name| self.get(name).is_none()).collect();
        if missing.len() > MOST_SUGGESTIONS {
            let error = Error::new(format!("{} has no column {}", self.called(), names::list(missing)));
            return Err(error.help(format!("it has {}", names::list(self.names()))));
        }
        Error::all(wanted.iter().filter_map(|column| self.supplies_column(column).err()))
    }

    fn supplies_column(&self, wanted: &Column) -> Result<()> {
        let found = self.column(&wanted.name)?;
        found.conversion_to(wanted)?;
        found.may_take_unit_of(wanted)
    }

    /// The same layout with every column [`settled`](Column::settled).
    pub fn settled(&self) -> Self {
        Self { columns: self.columns.iter().map(Column::settled).collect(), ..self.clone() }
    }

    /// Adds a column, or replaces the one with exactly its name.
    pub fn with(mut self, column: Column) -> Self {
        match self.columns.iter_mut().find(|existing| existing.name == column.name) {
            Some(existing) => *existing = column,
            None => self.columns.push(column),
        }
        self
    }

    /// Adds predicted columns. A column that has such a name already is kept as the measured one, or as
    /// `NAME_earlier` where the roles show that it comes from an earlier prediction.
    pub fn followed_by(&self, added: &[Column]) -> Self {
        let all = Self::new(self.columns.iter().chain(added).cloned());
        let mut columns = self.columns.clone();
        for column in &mut columns {
            let folded_name = names::fold(&column.name);
            let Some(predicted) = added.iter().find(|other| names::fold(&other.name) == folded_name) else {
                continue;
            };
            if self.is_from_a_prediction(column) {
                *column = column.renamed(all.free_name(&format!("{}_earlier", column.name)));
            } else {
                column.name = all.free_name(&column.measured().name);
                column.role = predicted.measured().role;
            }
        }
        columns.extend_from_slice(added);
        Self::new(columns).with_annotation(&Choices(self.choices()))
    }

    /// Whether a column is a predicted one, an end of its interval, or a remark on it.
    fn is_from_a_prediction(&self, column: &Column) -> bool {
        use ColumnRole::{Lower, Outside, Reason, Upper};
        let mut roles = self.columns.iter().filter_map(|other| other.role.as_ref());
        matches!(column.role, Some(Lower { .. } | Upper { .. } | Outside | Reason))
            || column.class().is_some()
            || roles.any(|role| role.of() == Some(column.name.as_str()))
    }

    /// `name`, with underscores added until no column has it.
    pub fn free_name(&self, name: &str) -> String {
        let mut name = name.to_string();
        while self.names().any(|taken| taken == name) {
            name.push('_');
        }
        name
    }

    /// The columns that the host has added to tell the results of a list or a matrix apart.
    ///
    /// The host refuses a table in which that annotation is damaged, so this need not fail.
    pub fn choices(&self) -> Vec<String> {
        let Ok(Some(Choices(mut choices))) = self.read_annotation() else { return Vec::new() };
        choices.retain(|choice| self.names().any(|name| name == choice));
        choices
    }

    /// The annotation `A`, if the table has it. One that cannot be read is an error.
    pub fn read_annotation<A: Annotation>(&self) -> Result<Option<A>> {
        let Some(json) = self.metadata.get(A::KEY) else { return Ok(None) };
        match serde_json::from_str(json) {
            Ok(annotation) => Ok(Some(annotation)),
            Err(error) => bail!("the metadata `{}` of {} is damaged: {error}", A::KEY, self.called()),
        }
    }

    /// Adds an annotation, or replaces the one of its type.
    pub fn with_annotation<A: Annotation>(self, annotation: &A) -> Self {
        self.annotated(A::KEY, annotation)
    }

    /// Keeps `value` as JSON in the table's metadata. For what an operator reads, define an [`Annotation`].
    pub fn annotated(self, key: &str, value: &impl Serialize) -> Self {
        self.with_metadata(key, serde_json::json!(value))
    }

    #[inline(never)]
    fn with_metadata(mut self, key: &str, json: serde_json::Value) -> Self {
        self.metadata.insert(key.into(), json.to_string());
        self
    }
}

/// Whether `known` is `name` followed by a bracket that reads as a unit, as `Pond ash (PA)` is `Pond ash`.
fn is_name_with_abbreviation(known: &str, name: &str) -> bool {
    let Some(unclosed) = known.strip_suffix(')') else { return false };
    let Some((bare_name, inside)) = unclosed.rsplit_once('(') else { return false };
    inside.len() > 1 && names::fold(bare_name) == names::fold(name) && Unit::parse(inside).is_some()
}
