//! Paths are expanded, named and ordered here in one way on every platform, so that results do not depend on
//! where a study lies.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

/// Expands a leading `~/`. A shell does not do that in `--set data=~/tests`, nor in a pipeline file.
pub fn expand_home(text: &str) -> PathBuf {
    if let Some(rest) = text.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        return home.join(rest);
    }
    text.into()
}

/// Gives the path from `folder` to `path`, with `/` between its names.
pub fn relative_name(folder: &Path, path: &Path) -> String {
    let relative = match path.strip_prefix(folder) {
        Ok(below) => below.to_path_buf(),
        Err(_) => pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into()),
    };
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// One step in the comparison of two paths. The order of the variants is the order of the paths.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Token<'a> {
    Separator,
    /// A dot comes early, so that `a.csv` comes before `a1.csv` and `a-copy.csv`.
    Dot,
    /// Without leading zeros, the number with fewer digits is the smaller one.
    Number {
        length: usize,
        digits: &'a [u8],
    },
    Other(u8),
}

fn tokens(path: &Path) -> impl Iterator<Item = Token<'_>> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let runs = bytes.chunk_by(|left, right| left.is_ascii_digit() && right.is_ascii_digit());
    runs.map(|run| match run[0] {
        b'0'..=b'9' => {
            let leading_zeros = run.iter().take_while(|digit| **digit == b'0').count();
            let digits = &run[leading_zeros..];
            Token::Number { length: digits.len(), digits }
        }
        b'.' => Token::Dot,
        byte if std::path::is_separator(byte.into()) => Token::Separator,
        byte => Token::Other(byte),
    })
}

/// Orders paths as a person would, with `stage_2` before `stage_10`.
pub fn natural_order(left: &Path, right: &Path) -> Ordering {
    tokens(left).cmp(tokens(right)).then_with(|| left.cmp(right))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_ordered_by_value_and_after_the_end_of_a_name() {
        let ordered = ["a/z", "a.csv", "a0.csv", "a02.csv", "a2.csv", "a10.csv", "a-copy.csv", "b"];
        for pair in ordered.windows(2) {
            assert_eq!(natural_order(pair[0].as_ref(), pair[1].as_ref()), Ordering::Less, "{pair:?}");
        }
    }
}
