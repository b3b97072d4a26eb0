//! Letters sum up all comparisons: two means share a letter exactly if they do not differ significantly.
//!
//! They are found by inserting and absorbing (Piepho, 2004).

use std::collections::BTreeSet;

/// Returns the letters of each of so many means, of which the first gets `a`. `differing` has the pairs that
/// differ. There are none if the small and the capital letters together are too few.
pub fn of(count: usize, differing: &[[usize; 2]]) -> Option<Vec<String>> {
    let alphabet: Vec<char> = ('a'..='z').chain('A'..='Z').collect();
    let mut sets: Vec<BTreeSet<usize>> = vec![(0..count).collect()];
    for pair in differing {
        let (parted, kept): (Vec<_>, Vec<_>) =
            sets.into_iter().partition(|set| pair.iter().all(|mean| set.contains(mean)));
        sets = kept;
        for set in parted {
            for mean in pair {
                let mut smaller = set.clone();
                smaller.remove(mean);
                if !sets.iter().any(|other| smaller.is_subset(other)) {
                    sets.retain(|other| !other.is_subset(&smaller));
                    sets.push(smaller);
                }
            }
        }
        if sets.len() > count * alphabet.len() {
            return None;
        }
    }
    sets.sort();
    let of_mean = |mean| {
        sets.iter().zip(&alphabet).filter(|(set, _)| set.contains(&mean)).map(|(_, letter)| letter).collect()
    };
    (sets.len() <= alphabet.len()).then(|| (0..count).map(of_mean).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_of_five_means_share_a_letter_exactly_if_they_do_not_differ() {
        let pairs: Vec<[usize; 2]> =
            (0..5).flat_map(|first| (first + 1..5).map(move |second| [first, second])).collect();
        for pattern in 0..1 << pairs.len() {
            let differing =
                Vec::from_iter((0..pairs.len()).filter(|i| pattern >> i & 1 == 1).map(|i| pairs[i]));
            let letters = of(5, &differing).unwrap();
            for pair in &pairs {
                let share = letters[pair[0]].chars().any(|letter| letters[pair[1]].contains(letter));
                assert_ne!(share, differing.contains(pair), "{differing:?} {letters:?}");
            }
            assert!(letters[0].starts_with('a') && letters.iter().all(|letters| !letters.is_empty()));
        }
        assert_eq!(of(3, &[[0, 2]]).unwrap(), ["a", "ab", "b"]);
    }
}
