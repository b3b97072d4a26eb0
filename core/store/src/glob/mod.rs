//! A pattern finds the files that a `path` setting means.
//!
//! `*` and `?` match within a name, `[a-c]` matches one of those characters, and `**` any depth of folders. A
//! *placeholder* such as `{name}` matches like `*`, and keeps what it matched. Patterns ignore case.

mod piece;
mod split;
mod step;
mod walk;
mod ways;

use std::path::{Component, Path, PathBuf};

use pozzolan_sdk::{Result, bail};

pub use self::split::Split;
use self::step::Step;
pub use self::walk::{Found, Match};
use self::ways::Template;
pub use self::ways::{MOST_WAYS, Way};
use crate::paths::{expand_home, natural_order};

#[derive(Clone, Debug)]
pub struct Pattern {
    /// This is the folder or the file that is named before the first wildcard.
    pub root: PathBuf,
    /// There is a step for each name after the root.
    steps: Vec<Step>,
    template: Template,
    /// The name of each different `{name}`, in the order of the labels in a [`Way`].
    pub placeholders: Vec<String>,
}

impl Pattern {
    /// A relative `text` starts from the folder `base`.
    pub fn new(base: &Path, text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            bail!("the path is empty");
        }
        let mut root = base.to_path_buf();
        let mut steps = Vec::new();
        let mut placeholders = Vec::new();
        for component in expand_home(text).components() {
            let name = component.as_os_str().to_string_lossy();
            // A file or a folder that really has such characters in its name is taken as it is.
            let is_literal = !name.contains(['*', '?', '[', '{']) || root.join(component).exists();
            match component {
                Component::CurDir => {}
                Component::Normal(_) if !is_literal || !steps.is_empty() => {
                    steps.push(Step::compile(&name, &mut placeholders)?);
                }
                _ if steps.is_empty() => root.push(component),
                _ => bail!("`..` cannot follow a wildcard"),
            }
        }
        steps.dedup_by(|later, earlier| matches!((later, earlier), (Step::AnyDepth, Step::AnyDepth)));
        if matches!(steps.last(), Some(Step::AnyDepth)) {
            steps.push(Step::compile("*", &mut placeholders)?);
        }
        Ok(Self { root, template: Template::of(&steps), steps, placeholders })
    }

    /// Whether it has no wildcard, and so names one file.
    pub fn is_single(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether files in the root's subfolders can match.
    pub fn is_deep(&self) -> bool {
        self.steps.len() > 1
    }

    /// Finds the files that match, with the numbers in their names in rising order. `results` is the study's
    /// results folder, whose files never match.
    pub fn find(&self, results: &Path) -> Result<Found> {
        let mut found = self.find_unordered(results)?;
        found.matches.sort_by(|left, right| natural_order(&left.path, &right.path));
        found.matches.dedup_by(|later, earlier| later.path == earlier.path);
        Ok(found)
    }

    /// This is quicker than [`find`](Self::find), but a file may come twice.
    pub fn find_unordered(&self, results: &Path) -> Result<Found> {
        let mut found = walk::find(&self.root, &self.steps, results)?;
        if self.template.has_repeats() {
            found.matches.retain(|file| self.ways(file).is_none_or(|ways| !ways.is_empty()));
        }
        Ok(found)
    }

    /// Lists the ways in which a file's path fits. It is `None` if there are more than [`MOST_WAYS`].
    pub fn ways(&self, file: &Match) -> Option<Vec<Way>> {
        self.template.ways(&file.labelled_names)
    }

    /// Splits the path of each file into a label for each placeholder. `counts` says for each placeholder
    /// whether its name shows it to hold numbers.
    pub fn split(&self, files: &[Match], counts: &[bool]) -> Vec<Split> {
        let names: Vec<&str> = files.iter().map(|file| file.labelled_names.as_str()).collect();
        split::split_all(&self.template, &names, counts)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::paths::relative_name;

    /// Makes the files, and gives a line for each match: its name, and then what it captured.
    fn find(files: &[&str], pattern: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for path in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let pattern = Pattern::new(folder.path(), pattern).unwrap();
        let mut lines = Vec::new();
        for found in pattern.find(&folder.path().join("results")).unwrap().matches {
            let mut words = vec![relative_name(folder.path(), &found.path)];
            words.extend(pattern.ways(&found).unwrap().concat());
            lines.push(words.join(" "));
        }
        lines
    }

    #[test]
    fn captures_and_orders_numbers_by_value() {
        let files = ["B1/stage_10.csv", "B1/stage_2.CSV", "A/stage_1.csv", "A/load.csv"];
        let expected = ["A/stage_1.csv A 1", "B1/stage_2.CSV B1 2", "B1/stage_10.csv B1 10"];
        assert_eq!(find(&files, "{beam}/stage_{stage}.csv"), expected);
        assert_eq!(find(&["A/A.csv", "A/B.csv"], "{beam}/{beam}.csv"), ["A/A.csv A"]);
        assert_eq!(find(&["Würfel_Ø7.csv", "}a]"], "Würfel_Ø{size}.csv"), ["Würfel_Ø7.csv 7"]);
        assert_eq!(find(&["}a]"], "}a]"), ["}a]"]);
    }

    #[test]
    fn passes_over_locks_backups_and_hidden_files() {
        let files = [
            "a.csv",
            "#1.csv",
            "~$a.csv",
            ".~lock.a.csv#",
            "a.csv~",
            "#a.csv#",
            "a.bak",
            ".git/b.csv",
            "x/y/c",
        ];
        assert_eq!(find(&files, "**"), ["#1.csv", "a.csv", "x/y/c"]);
        assert_eq!(find(&files, "*.bak"), ["a.bak"]);
    }

    #[test]
    fn a_name_is_a_near_miss_unless_the_pattern_excludes_it_on_purpose() {
        let files = [
            "A_7d.csv",
            "A-7d.csv",
            "A_7.csv",
            "A-7d.txt",
            "x/stage_1.csv",
            "x/Stage 2.csv",
            "x/stages.csv",
            "y/7d/a.csv",
            "y/28/a.csv",
            "y/notes/a.txt",
        ];
        let folder = tempfile::tempdir().unwrap();
        for path in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let near_misses = |pattern: &str| -> Vec<String> {
            let found = Pattern::new(folder.path(), pattern).unwrap().find(Path::new("results")).unwrap();
            found.near_misses.iter().map(|path| relative_name(folder.path(), path)).collect()
        };
        assert_eq!(near_misses("{mix}_{age}d.csv"), ["A-7d.csv", "A_7.csv"]);
        assert_eq!(near_misses("x/stage_{stage}.csv"), ["x/Stage 2.csv"]);
        assert_eq!(near_misses("y/{age}d/*.csv"), ["y/28/a.csv"]);
        assert!(near_misses("A_*.csv").is_empty());
    }

    #[test]
    fn brackets_match_as_a_set_or_as_themselves() {
        assert_eq!(find(&["T1.csv", "T7.csv"], "T[1-5].csv"), ["T1.csv"]);
        assert_eq!(find(&["a [final]/b [z-a].csv"], "a [final]/* [z-a].csv"), ["a [final]/b [z-a].csv"]);
    }
}
