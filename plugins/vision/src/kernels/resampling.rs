//! Halving and doubling pictures, and the slopes of that.

use super::View;

/// For each pixel of pictures of that shape, the one that covers it at half the size. An odd last row or column has none.
fn halved([count, height, width, _]: [usize; 4]) -> impl Iterator<Item = Option<usize>> {
    let rows = (0..count).flat_map(move |i| {
        (0..height).map(move |y| (y / 2 < height / 2).then_some(i * (height / 2) + y / 2))
    });
    rows.flat_map(move |row| {
        (0..width).map(move |x| Some(row.filter(|_| x / 2 < width / 2)? * (width / 2) + x / 2))
    })
}

pub fn pool(View(values, shape @ [count, height, width, channels]): View) -> (Vec<f32>, [usize; 4]) {
    let mut all = vec![f32::NEG_INFINITY; count * (height / 2) * (width / 2) * channels];
    halved(shape).zip(values.chunks(channels)).for_each(|(small, pixel)| {
        let Some(small) = small else { return };
        all[small * channels..]
            .iter_mut()
            .zip(pixel)
            .for_each(|(most, own)| *most = if *own > *most { *own } else { *most });
    });
    (all, [count, height / 2, width / 2, channels])
}

/// A slope goes to the first of the greatest pixels.
pub fn unpool(
    View(values, shape @ [.., channels]): View,
    View(greatest, _): View,
    slopes: &[f32],
) -> Vec<f32> {
    let (mut all, mut left) = (vec![0.0; values.len()], slopes.to_vec());
    halved(shape).zip(values.chunks(channels).zip(all.chunks_mut(channels))).for_each(
        |(small, (pixel, own))| {
            let Some(first) = small.map(|small| small * channels) else { return };
            for ((own, value), (left, greatest)) in
                own.iter_mut().zip(pixel).zip(left[first..].iter_mut().zip(&greatest[first..]))
            {
                *own = if value == greatest { *left } else { 0.0 };
                *left -= *own;
            }
        },
    );
    all
}

/// The second has twice the height and width of the first.
pub fn join(
    View(small, [.., first]): View,
    View(large, shape @ [count, height, width, second]): View,
) -> (Vec<f32>, [usize; 4]) {
    let mut all = Vec::with_capacity(count * height * width * (first + second));
    halved(shape).flatten().zip(large.chunks(second)).for_each(|(under, pixel)| {
        all.extend_from_slice(&small[under * first..][..first]);
        all.extend_from_slice(pixel);
    });
    (all, [count, height, width, first + second])
}

pub fn part(
    View(small, [.., first]): View,
    View(large, shape @ [.., second]): View,
    slopes: &[f32],
) -> [Vec<f32>; 2] {
    let (mut of_small, mut of_large) = (vec![0.0; small.len()], Vec::with_capacity(large.len()));
    halved(shape).flatten().zip(slopes.chunks(first + second)).for_each(|(under, pixel)| {
        of_small[under * first..].iter_mut().zip(&pixel[..first]).for_each(|(sum, slope)| *sum += slope);
        of_large.extend_from_slice(&pixel[first..]);
    });
    [of_small, of_large]
}
