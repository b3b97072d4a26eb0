//! The greatest or the least value in a square around each pixel.

/// Dilates a picture of that width if it `grows`, and else erodes it. The reach doubles with each pass, so the time grows
/// only with the logarithm of the radius.
pub fn spread<T: Copy + PartialOrd>(values: &mut [T], width: usize, radius: usize, grows: bool) {
    let (mut reach, mut before, height) = (0, values.to_vec(), values.len() / width);
    let merge = |own: &mut [T], other: &[T]| {
        own.iter_mut()
            .zip(other)
            .for_each(|(own, other)| *own = if (other > own) == grows { *other } else { *own })
    };
    while reach < radius {
        let step = (reach + 1).min(radius - reach);
        before.copy_from_slice(values);
        for (row, old) in values.chunks_mut(width).zip(before.chunks(width)) {
            merge(&mut row[step.min(width)..], old);
            merge(row, &old[step.min(width)..]);
        }
        before.copy_from_slice(values);
        merge(&mut values[step.min(height) * width..], &before);
        merge(values, &before[step.min(height) * width..]);
        reach += step;
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    #[test]
    fn it_equals_brute_force() {
        let mut random = random::seeded(1);
        for (width, height, radius) in
            [(13_usize, 9_usize, 0), (13, 9, 1), (13, 9, 5), (30, 2, 11), (1, 1, 3), (20, 20, 6)]
        {
            let values: Vec<u8> = (0..width * height).map(|_| random.random()).collect();
            let near = |i: usize| {
                values.iter().enumerate().filter(move |(j, _)| {
                    (j % width).abs_diff(i % width).max((j / width).abs_diff(i / width)) <= radius
                })
            };
            let [mut grown, mut shrunk] = [values.clone(), values.clone()];
            super::spread(&mut grown, width, radius, true);
            super::spread(&mut shrunk, width, radius, false);
            assert!((0..values.len()).all(|i| near(i).map(|own| *own.1).max() == Some(grown[i])
                && near(i).map(|own| *own.1).min() == Some(shrunk[i])));
        }
    }
}
