//! This module dilates and erodes pictures: each pixel becomes the greatest or the least value in a square
//! around it.

/// Dilates a picture of that width if it `grows`, and else erodes it. The square reaches `radius` pixels from
/// its centre.
///
/// Each pass merges the picture with shifted copies of itself, first along the rows and then down the
/// columns. That doubles the reach, so the time grows only with the logarithm of the radius.
pub fn spread<T: Copy + PartialOrd>(values: &mut [T], width: usize, radius: usize, grows: bool) {
    let height = values.len() / width;
    let mut before = values.to_vec();
    let mut reach = 0;
    while reach < radius {
        let step = (reach + 1).min(radius - reach);

        let sideways = step.min(width);
        before.copy_from_slice(values);
        for (row, row_before) in values.chunks_mut(width).zip(before.chunks(width)) {
            keep_extremes(&mut row[sideways..], row_before, grows);
            keep_extremes(row, &row_before[sideways..], grows);
        }

        let downwards = step.min(height) * width;
        before.copy_from_slice(values);
        keep_extremes(&mut values[downwards..], &before, grows);
        keep_extremes(values, &before[downwards..], grows);

        reach += step;
    }
}

/// Each value becomes the greater of itself and its counterpart in `others` if it `grows`, or else the
/// lesser.
#[inline]
fn keep_extremes<T: Copy + PartialOrd>(values: &mut [T], others: &[T], grows: bool) {
    for (value, &other) in values.iter_mut().zip(others) {
        // A store that does not depend on the comparison lets the compiler use vector instructions.
        *value = if (other > *value) == grows { other } else { *value };
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// The values in the square around one pixel, found by looking at every pixel.
    fn square_around(values: &[u8], width: usize, centre: usize, radius: usize) -> Vec<u8> {
        let distance =
            |i: usize| (i % width).abs_diff(centre % width).max((i / width).abs_diff(centre / width));
        (0..values.len()).filter(|&i| distance(i) <= radius).map(|i| values[i]).collect()
    }

    #[test]
    fn dilation_and_erosion_equal_brute_force() {
        let mut random = random::seeded(1);
        let cases = [(13, 9, 0), (13, 9, 1), (13, 9, 5), (30, 2, 11), (1, 1, 3), (20, 20, 6)];
        for (width, height, radius) in cases {
            let values: Vec<u8> = (0..width * height).map(|_| random.random()).collect();
            let mut dilated = values.clone();
            spread(&mut dilated, width, radius, true);
            let mut eroded = values.clone();
            spread(&mut eroded, width, radius, false);

            for pixel in 0..values.len() {
                let square = square_around(&values, width, pixel, radius);
                assert_eq!(square.iter().max(), Some(&dilated[pixel]));
                assert_eq!(square.iter().min(), Some(&eroded[pixel]));
            }
        }
    }
}
