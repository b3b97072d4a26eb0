//! Finding the files that a `path` setting means.
//!
//! `*` and `?` match within a name, `[a-c]` one of those characters, `**` any depth of folders, and `{name}` like
//! `*` while it keeps what it matched. Patterns ignore case. They pass over hidden files, the temporary files of
//! other programs, and Pozzolan's own results and caches.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use pozzolan_sdk::{Error, Result, bail};
use regex_lite::{Regex, RegexBuilder};

use crate::disk::Doing;
use crate::results::list;
use crate::store;

const MOST_FILES: usize = 1_000_000;

/// A file that a pattern matched.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub path: PathBuf,
    /// What each `{name}` matched, in the order of [`Pattern::captures`].
    pub captured: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    /// The folder or file that is named before the first wildcard.
    pub root: PathBuf,
    steps: Vec<Step>,
    pub captures: Vec<String>,
}

#[derive(Clone, Debug)]
enum Step {
    AnyDepth,
    Name {
        text: String,
        regex: Regex,
        /// For each of the regex's groups, the position of its name among the pattern's captures.
        groups: Vec<usize>,
    },
}

fn compile(text: &str, captures: &mut Vec<String>) -> Result<Step> {
    if text == "**" {
        return Ok(Step::AnyDepth);
    }
    let (mut regex, mut groups, mut rest) = (String::from("^"), Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let enclosed =
            |close| rest.find(close).and_then(|end| rest.get(1..end)).filter(|inside| !inside.is_empty());
        let mut length = first.len_utf8();
        match (first, enclosed('}'), enclosed(']')) {
            ('*', ..) => regex += ".*",
            ('?', ..) => regex += ".",
            ('{', Some(name), _) => {
                if !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
                    return Err(Error::new(format!("`{{{name}}}` is not a name for a column"))
                        .help("`{name}` matches like `*`, and becomes a column of that name"));
                }
                if !captures.iter().any(|known| known == name) {
                    captures.push(name.into());
                }
                groups.extend(captures.iter().position(|known| known == name));
                regex += "(.+)";
                length += name.len() + 1;
            }
            ('[', _, Some(set)) => {
                let (negation, members) = set.strip_prefix('!').map_or(("", set), |members| ("^", members));
                let members: Vec<String> = members.split('-').map(regex_lite::escape).collect();
                // Brackets are common in real names too, so both readings match.
                let literal = regex_lite::escape(&format!("[{set}]"));
                let class = format!("[{negation}{}]", members.join("-"));
                regex += &if Regex::new(&class).is_ok() { format!("(?:{literal}|{class})") } else { literal };
                length += set.len() + 1;
            }
            _ => regex += &regex_lite::escape(&rest[..length]),
        }
        rest = &rest[length..];
    }
    let regex =
        RegexBuilder::new(&(regex + "$")).case_insensitive(true).dot_matches_new_line(true).build()?;
    Ok(Step::Name { text: text.into(), regex, groups })
}

/// Whether a name is that of a hidden file, a lock, a backup or an unfinished download, unless `asked` for such.
fn is_clutter(name: &str, asked: &str) -> bool {
    // The second copies that Dropbox, Nextcloud and Syncthing make, which would count each test twice.
    const CONFLICTS: [&str; 2] = ["conflicted copy", ".sync-conflict-"];
    const STARTS: [&str; 3] = [".", "~", "#"];
    const ENDS: [&str; 10] = [
        "~",
        ".tmp",
        ".temp",
        ".bak",
        ".swp",
        ".part",
        ".partial",
        ".crdownload",
        "thumbs.db",
        "desktop.ini",
    ];
    let (name, asked) = (name.to_lowercase(), asked.to_lowercase());
    // `#12.csv` is a specimen; `#notes.csv#` is an editor's.
    let starts = |start: &&str| name.starts_with(start) && (*start != "#" || name.ends_with('#'));
    STARTS.iter().any(|start| starts(start) && !asked.starts_with(start))
        || CONFLICTS.iter().any(|mark| name.contains(mark) && !asked.contains(mark))
        || ENDS.iter().any(|end| name.ends_with(end) && !asked.ends_with(end))
}

impl Pattern {
    pub fn new(base: &Path, text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            bail!("the path is empty");
        }
        let (mut root, mut steps, mut captures) = (base.to_path_buf(), Vec::new(), Vec::new());
        for component in expand_home(text).components() {
            let name = component.as_os_str().to_string_lossy();
            let plain = !name.contains(['*', '?', '[', '{']) || root.join(component).exists();
            match component {
                Component::CurDir => {}
                Component::Normal(_) if !(plain && steps.is_empty()) => {
                    steps.push(compile(&name, &mut captures)?)
                }
                _ if steps.is_empty() => root.push(component),
                _ => bail!("`..` cannot follow a wildcard"),
            }
        }
        steps.dedup_by(|a, b| matches!((a, b), (Step::AnyDepth, Step::AnyDepth)));
        if matches!(steps.last(), Some(Step::AnyDepth)) {
            steps.push(compile("*", &mut captures)?);
        }
        Ok(Self { root, steps, captures })
    }

    pub fn is_single(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether files below the root's own folder can match.
    pub fn is_deep(&self) -> bool {
        self.steps.len() > 1
    }

    /// The files that match, with numbers in their names in rising order. `results` is the study's own folder.
    pub fn find(&self, results: &Path) -> Result<Vec<Match>> {
        let mut found = self.find_unordered(results)?;
        found.sort_by(|a, b| natural_order(&a.path, &b.path));
        found.dedup_by(|a, b| a.path == b.path);
        Ok(found)
    }

    /// Like [`find`](Self::find), but quicker, and a file may come twice.
    pub fn find_unordered(&self, results: &Path) -> Result<Vec<Match>> {
        let mut walk = Walk { root: &self.root, results, found: Vec::new(), visited: HashSet::new() };
        walk.descend(&self.root, &self.steps, &[]).map(|()| walk.found)
    }
}

/// A shell does not expand the `~` in `--set data=~/tests`, nor in a pipeline.
pub fn expand_home(text: &str) -> PathBuf {
    match (text.strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}

struct Walk<'a> {
    root: &'a Path,
    results: &'a Path,
    found: Vec<Match>,
    /// The real paths that `**` has entered, since links can form a loop.
    visited: HashSet<(PathBuf, usize)>,
}

impl Walk<'_> {
    fn add(&mut self, path: PathBuf, captured: Vec<String>) -> Result<()> {
        if self.found.len() == MOST_FILES {
            bail!("more than {MOST_FILES} files match");
        }
        self.found.push(Match { path, captured });
        Ok(())
    }

    fn descend(&mut self, path: &Path, steps: &[Step], captured: &[String]) -> Result<()> {
        let Some((step, rest)) = steps.split_first() else {
            return if path.is_file() { self.add(path.into(), captured.to_vec()) } else { Ok(()) };
        };
        let entries = match fs::read_dir(path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(());
            }
            entries => entries.doing("list", path)?,
        };
        if matches!(step, Step::AnyDepth) {
            if !self.visited.insert((dunce::canonicalize(path).doing("list", path)?, steps.len())) {
                return Ok(());
            }
            self.descend(path, rest, captured)?;
        }
        let real = |path: &Path| dunce::canonicalize(path).ok();
        // Only a pattern that names another study's results folder outright can mean to read those.
        let is_meant = path == self.root && real(path) != real(self.results);
        let ours = if is_meant { BTreeSet::new() } else { list::written(path) };
        let mut entries = entries.collect::<io::Result<Vec<_>>>().doing("list", path)?;
        if matches!(step, Step::AnyDepth) {
            // Of two ways to one folder, the same must win each time, and the real one if it can.
            entries.sort_by_cached_key(|entry| {
                (entry.file_type().is_ok_and(|t| t.is_symlink()), entry.file_name())
            });
        }
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name());
            let name = name.to_string_lossy();
            // A folder of another name may have got results by --out and still hold data.
            let enterable = || {
                path.is_dir()
                    && !(name == "results" && list::is_results(&path))
                    && !store::is_within_cache(&path)
            };
            match step {
                Step::AnyDepth if !is_clutter(&name, "") && enterable() => {
                    self.descend(&path, steps, captured)?
                }
                Step::AnyDepth => {}
                Step::Name { text, regex, groups } => {
                    let wanted = !is_clutter(&name, text) && !ours.contains(name.as_ref());
                    if let Some(captured) = capture(regex, groups, &name, captured).filter(|_| wanted)
                        && (rest.is_empty() || enterable())
                    {
                        // The listing already says what is a plain file, and asking again would double the time.
                        match rest.is_empty() && entry.file_type().is_ok_and(|kind| kind.is_file()) {
                            true => self.add(path, captured)?,
                            false => self.descend(&path, rest, &captured)?,
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// `captured` with what `name` adds, if it matches. A `{name}` that is used again must match the same text.
fn capture(regex: &Regex, groups: &[usize], name: &str, captured: &[String]) -> Option<Vec<String>> {
    let mut captured = captured.to_vec();
    if groups.is_empty() {
        return regex.is_match(name).then_some(captured);
    }
    for (&position, text) in groups.iter().zip(regex.captures(name)?.iter().skip(1).flatten()) {
        match captured.get(position) {
            Some(earlier) if earlier != text.as_str() => return None,
            Some(_) => {}
            None => captured.push(text.as_str().into()),
        }
    }
    Some(captured)
}

/// Orders `stage_2` before `stage_10`, and the same way on every platform.
pub fn natural_order(a: &Path, b: &Path) -> Ordering {
    fn runs(path: &Path) -> impl Iterator<Item = (usize, &[u8])> {
        let runs =
            path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        runs.map(|run| match run[0] {
            b'0'..=b'9' => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                (1 + digits.len(), digits)
            }
            byte if std::path::is_separator(byte.into()) => (0, &run[..0]),
            b'.' => (0, run),
            _ => (usize::MAX, run),
        })
    }
    runs(a).cmp(runs(b)).then_with(|| a.cmp(b))
}

/// The path from `folder` to `path`, with `/` between its names.
pub fn relative_name(folder: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(folder).map(Path::to_path_buf).ok();
    let relative = relative.or_else(|| pathdiff::diff_paths(path, folder)).unwrap_or_else(|| path.into());
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(files: &[&str], pattern: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for path in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let found =
            Pattern::new(folder.path(), pattern).unwrap().find(&folder.path().join("results")).unwrap();
        let show = |found: &Match| {
            [vec![relative_name(folder.path(), &found.path)], found.captured.clone()].concat()
        };
        found.iter().map(|found| show(found).join(" ")).collect()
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
    fn brackets_match_as_a_set_or_as_themselves() {
        assert_eq!(find(&["T1.csv", "T7.csv"], "T[1-5].csv"), ["T1.csv"]);
        assert_eq!(find(&["a [final]/b [z-a].csv"], "a [final]/* [z-a].csv"), ["a [final]/b [z-a].csv"]);
    }
}
