//! This file recognises the columns that label a row and do not describe it: identifiers, the names of mixes,
//! and those of papers or labs.
//!
//! A learner that is given such a column learns which row is which, and nothing that holds for a new one. In
//! the lists of words, a `*` stands for any ending.

use pozzolan_mixes::materials::{has_word, is_listed, mentions_material, words};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;

use super::pairs::distinct_values;

/// The name of a column that labels a row ends in one of these.
const LABEL_WORDS: &str = "id no nr number row unnamed name label code designation mix mixture recipe \
    product batch specimen sample file fold group order note notes comment comments remarks doubt ref \
    reference";

const MIX_WORDS: &str = "mix mixture recipe product formulation mischung rezeptur";

const PAPER_WORDS: &str = "reference references referencia* referência* ref refs author authors autor \
    autores auteur* researcher* investigator* study paper article publication citation literatur* doi \
    文献 参考文献";
const LAB_WORDS: &str = "lab laboratory labor laboratorio institute institution universit* plant factory \
    producer werk campaign dataset database";
/// These name the source of a row only where the rest of the name is among the `FILLERS`, unlike `waste
/// source`.
const SOURCE_WORDS: &str = "source sources quelle fuente fonte 来源 数据来源";
const FILLERS: &str = "data of the test tests material materials no nr number id name code s";

/// Says whether a column has numbers with no unit, which may be codes.
pub fn is_bare_number(column: &Column) -> bool {
    column.kind == ColumnKind::Number && column.shown_unit().is_none()
}

/// Says whether a column's name or role shows that it identifies its row, or is a remark on it.
pub fn is_label(column: &Column) -> bool {
    let is_remark = match &column.role {
        Some(ColumnRole::Outside | ColumnRole::Reason | ColumnRole::Place) => true,
        Some(ColumnRole::Custom { name, .. }) => name == "spread",
        _ => false,
    };
    if is_remark || matches!(column.kind, ColumnKind::Date | ColumnKind::Empty) {
        return true;
    }
    let mut words = words(&column.name);
    words.retain(|word| word.starts_with(char::is_alphabetic));
    // A pozzolanic activity index is a measurement, though `index` alone is not.
    let is_named_so = match words.last() {
        None => true,
        Some(last) => is_listed(last, LABEL_WORDS) || words == ["index"] || words == ["mix", "design"],
    };
    // A rebound number is a measurement too.
    is_named_so && column.shown_unit().is_none() && !vocabulary::is_mix_result(column)
}

/// Says whether a column's name shows that it has the lab's name for each mix.
pub fn is_named_as_mix(column: &Column) -> bool {
    has_word(&column.name, MIX_WORDS) && (column.kind == ColumnKind::Text || is_label(column))
}

/// Says whether a column's name shows that it gives the paper, the lab or the plant that a row comes from.
/// The source of one material, such as `fly ash source`, is a factor of the study instead.
pub fn is_named_as_source(column: &Column) -> bool {
    let name = &column.name;
    let is_plain = |word: &String| is_listed(word, SOURCE_WORDS) || is_listed(word, FILLERS);
    let is_named_so = has_word(name, PAPER_WORDS)
        || has_word(name, LAB_WORDS)
        || (has_word(name, SOURCE_WORDS) && words(name).iter().all(is_plain));
    let is_of_one_test = has_word(name, MIX_WORDS) || has_word(name, "specimen sample");
    let is_a_year = column.kind == ColumnKind::Number && has_word(name, "year date");
    matches!(column.kind, ColumnKind::Text | ColumnKind::Number)
        && column.shown_unit().is_none()
        && is_named_so
        && !is_of_one_test
        && !is_a_year
        && !mentions_material(name)
        && !vocabulary::is_mix_result(column)
}

pub fn is_named_as_paper(column: &Column) -> bool {
    is_named_as_source(column) && has_word(&column.name, PAPER_WORDS)
}

/// Says whether a text cites a paper, as `Kou et al.`, `Yeh (1998)`, `[12]` and a DOI do.
pub fn is_citation(text: &str) -> bool {
    let in_brackets = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let is_numbered = in_brackets.is_some_and(|number| number.parse::<u32>().is_ok());
    let is_doi = text.contains("doi.org/") || (text.starts_with("10.") && text.contains('/'));
    is_author_and_year(text) || text.contains(" et al") || is_numbered || is_doi
}

fn is_author_and_year(text: &str) -> bool {
    let words = words(text);
    let is_year = |word: &String| word.parse::<u32>().is_ok_and(|year| (1900..2100).contains(&year));
    let is_name = |word: &String| word.len() > 1 && word.chars().all(char::is_alphabetic);
    // Without a space or a bracket, it is a code such as `Mix2020`.
    words.first().is_some_and(is_name) && text.contains([' ', '(']) && words.iter().any(is_year)
}

/// Says whether numbers only count things off, as 1, 2, 3 or 101, 102, 104 do.
pub fn counts_off(values: &[f64]) -> bool {
    let levels = distinct_values(values);
    let Some((first, last)) = levels.first().zip(levels.last()) else { return false };
    // Up to half of the numbers may have been skipped.
    levels.iter().all(|level| level.fract() == 0.0) && last - first < 2.0 * levels.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_known_by_their_names() {
        for name in ["No", "%No", "Mix ID", "SampleID", "Unnamed: 0", "#", "fold", "Mix Code", "Mix design"] {
            assert!(is_label(&Column::number(name, None)), "{name}");
        }
        for name in ["acid", "Activity index", "nano", "mix temperature", "x1"] {
            assert!(!is_label(&Column::number(name, None)), "{name}");
        }
    }

    #[test]
    fn a_source_is_known_by_its_name_or_its_cells() {
        let is_source = |name: &str| is_named_as_source(&Column::text(name));
        assert!(["Source", "reference number", "Author(s)", "DOI", "Plant"].into_iter().all(is_source));
        assert!(!["mix_name_ref", "Fly ash source", "Source of RA", "resource"].into_iter().any(is_source));
        assert!(["Kou et al.", "Yeh (1998)", "[12]", "10.1016/j.cemconres"].into_iter().all(is_citation));
        assert!(!["CEM I 42.5", "M2020", "C30/37"].into_iter().any(is_citation));
    }
}
