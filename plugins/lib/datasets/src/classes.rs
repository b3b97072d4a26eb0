//! This file makes classes of a target's labels, and checks that they can be learned.

use pozzolan_sdk::names;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;

/// With more classes than this, a column tells rows apart, or holds remarks.
const MOST_CLASSES: usize = 50;

/// The rows of each class, under its commonest label.
pub struct Classes(IndexMap<String, Vec<usize>>);

impl Classes {
    pub fn of(labels: &[Option<String>], host: Host) -> Self {
        let mut by_spelling: IndexMap<String, IndexMap<&str, Vec<usize>>> = IndexMap::new();
        for (row, label) in labels.iter().enumerate() {
            if let Some(label) = label.as_deref().map(str::trim).filter(|label| !label.is_empty()) {
                by_spelling.entry(names::spelling(label)).or_default().entry(label).or_default().push(row);
            }
        }
        let mut classes = IndexMap::new();
        for mut variants in by_spelling.into_values() {
            variants.sort_by(|label, rows, other, other_rows| {
                other_rows.len().cmp(&rows.len()).then(label.cmp(other))
            });
            if variants.len() > 1 {
                host.note(format!("{} are taken for one class", names::list(variants.keys())));
            }
            if let Some((name, _)) = variants.first() {
                classes.insert(name.to_string(), variants.values().flatten().copied().collect());
            }
        }
        classes.sort_keys();
        Self(classes)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// Returns the class of each of so many rows.
    pub fn labels(&self, rows: usize) -> Vec<Option<String>> {
        let mut labels = vec![None; rows];
        for (name, rows) in &self.0 {
            for &row in rows {
                labels[row] = Some(name.clone());
            }
        }
        labels
    }

    /// A few words among numbers turn a column into text, and every number would then be a class of its own.
    pub fn refuse_numbers(&self, target: &str, origins: &Origins) -> Result<()> {
        let is_number = |name: &str| name.replace(',', ".").parse::<f64>().is_ok();
        let numbers = self.0.keys().filter(|name| is_number(name)).count();
        if let Some((word, rows)) = self.0.iter().find(|(name, _)| !is_number(name))
            && 2 * numbers > self.0.len()
        {
            let message =
                format!("`{target}` holds numbers, but {} has `{word}`", origins.describe(&rows[..1]));
            return Err(Error::new(message).at(at!("target")).help(format!(
                "mend it, or on `table.read` set `types: {{ {}: number }}` to leave such cells empty. If the \
                 numbers name classes, set `classes: true` here",
                names::in_yaml(target)
            )));
        }
        Ok(())
    }

    pub fn check_count(&self, target: &str) -> Result<()> {
        let error = match self.0.len() {
            0 => return Ok(()),
            1 => Error::new(format!(
                "`{target}` is {} in every row, so there is nothing to tell apart",
                names::list(self.0.keys())
            )),
            2..=MOST_CLASSES => return Ok(()),
            count => Error::new(format!(
                "`{target}` has {count} different labels, and the limit for classes is {MOST_CLASSES}"
            ))
            .help("merge them into a few with `table.derive`, or choose another target"),
        };
        Err(error.at(at!("target")))
    }

    /// A class that lies in one group is never in a model's training rows and among its tests at once.
    pub fn warn_of_rare(&self, target: &str, group_of_row: &[i64], origins: &Origins, host: Host) {
        for (name, rows) in &self.0 {
            if rows.iter().any(|&row| group_of_row[row] != group_of_row[rows[0]]) {
                continue;
            }
            let extent =
                if rows.len() == 1 { "one row".into() } else { format!("{} rows of one group", rows.len()) };
            // A much longer name, such as `shear and bond`, is a class of its own and no slip.
            let may_be_meant = |other: &&str| other != name && other.len().abs_diff(name.len()) <= 2;
            let others = self.0.keys().map(String::as_str).filter(may_be_meant);
            let slip = names::closest(name, others).map(|other| format!("If it means `{other}`, mend it. "));
            host.warn(format!(
                "the class `{name}` of `{target}` has only {extent} ({}). A model that is tested on it has \
                 never seen it, so it counts as missed. {}Merge it with another by `table.derive`, or leave \
                 it out by `table.filter`",
                origins.describe(&rows[..1]),
                slip.unwrap_or_default()
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes(labels: &[&str]) -> Classes {
        Classes::of(&Vec::from_iter(labels.iter().map(|label| Some(label.to_string()))), Host::NONE)
    }

    #[test]
    fn case_and_spacing_make_no_class_and_signs_do() {
        let found = classes(&["shear ", "Shear", "Shear", "A+", "A-", " ", "bond  slip", "bond slip"]);
        assert_eq!(found.names(), ["A+", "A-", "Shear", "bond  slip"]);
        assert_eq!(found.labels(8)[0].as_deref(), Some("Shear"));
        assert_eq!(found.labels(8)[5], None);
    }

    #[test]
    fn numbers_with_a_word_among_them_are_no_classes() {
        let check = |labels: &[&str]| classes(labels).refuse_numbers("strength", &Origins::default());
        assert!(
            check(&["31.5", "4O.2", "38", "29"])
                .unwrap_err()
                .to_string()
                .contains("row 2 of the table has `4O.2`")
        );
        assert!(check(&["1", "2", "3"]).is_ok());
        assert!(check(&["1", "2a", "2b"]).is_ok());
    }
}
