//! Grad-CAM (Selvaraju and others, 2017), and its mean over views of the photo.

use image::{GrayImage, Luma, imageops};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::augment::View;
use crate::backbone;
use crate::classifier::Fitted;
use crate::pass::Pass;
use crate::photos::Photo;

pub struct Heat {
    class: usize,
    probability: f64,
    /// At the network's size, with its greatest value at 255.
    map: GrayImage,
}

/// The position of the class that the user named, or else of the one that is usually meant.
pub fn class(classes: &[String], named: Option<&str>) -> Result<Option<usize>> {
    let Some(named) = named else { return Ok(pozzolan_imaging::cracks::positive_class(classes)) };
    let unknown = || Error::new(format!("the model has no class `{named}`")).suggest(named, classes);
    names::position(named, classes.iter().map(String::as_str)).ok_or_else(unknown).map(Some)
}

pub fn table(all: &[Heat], classes: &[String]) -> Result<Table> {
    let maps = all
        .iter()
        .map(|own| pozzolan_imaging::pictures::png(&own.map.clone().into()))
        .collect::<Result<Vec<_>>>()?;
    Ok(Table::new(all.len())
        .with("class", all.iter().map(|own| classes[own.class].as_str()).collect::<Vec<_>>())
        .with("probability", all.iter().map(|own| own.probability).collect::<Vec<_>>())
        .with(Column::new("heat", ColumnKind::Image), pozzolan_imaging::pictures::column(&maps)))
}

/// All eight orientations, and four shifts. Each moves whole pixels, so it is undone exactly.
fn views(size: usize, is_augmented: bool) -> Vec<View> {
    let by = (size * 3 / 32) as i32;
    let shifted = [[by, by], [by, -by], [-by, by], [-by, -by]].map(|corner| View::exact(corner, size, 0));
    (0..8)
        .map(|orientation| View::exact([0; 2], size, orientation))
        .chain(shifted)
        .take(if is_augmented { 12 } else { 1 })
        .collect()
}

/// For each pixel, the mean of the values of the views that cover it.
fn averaged(size: usize, all: &[(View, Vec<f32>)]) -> Vec<f32> {
    let mut sums = vec![[0.0; 2]; size * size];
    for ([x, y], value) in all.iter().flat_map(|(view, values)| view.places().zip(values)) {
        if [x, y].iter().all(|own| (0.0..size as f32).contains(own)) {
            let [sum, count] = &mut sums[y as usize * size + x as usize];
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
    }
    sums.into_iter().map(|[sum, count]| sum / count).collect()
}

/// The class, its probability, and its map at the size of the network's last maps.
fn gradcam(model: &Fitted, values: Vec<f32>, class: Option<usize>) -> Result<(usize, f64, Vec<f32>)> {
    let (mut pass, channels, classes) =
        (Pass::new(&model.weights), model.backbone.channels(), model.classes.len());
    let maps = model.backbone.maps(&mut pass, values, model.size);
    let (shape, maps) = (maps.dims(), pass.values(maps)?);
    let mut pass =
        Pass::learning(&model.weights[model.weights.len().saturating_sub((channels + 1) * classes)..]);
    let means = backbone::means(pass.leaf(maps.clone(), shape));
    let logits = backbone::head(&mut pass, means, classes);
    let all = pass.values(logits.clone())?;
    let class = class.or((0..classes).max_by(|&a, &b| all[a].total_cmp(&all[b]))).unwrap_or(0);
    let (_, slopes) = pass.gradient(logits.narrow(1, class, 1).sum())?;
    let weight = |channel: usize| {
        slopes[channel..maps.len()].iter().step_by(channels).sum::<f32>() / (shape[1] * shape[2]) as f32
    };
    let weights: Vec<f32> = (0..channels).map(weight).collect();
    let map = maps
        .chunks(channels)
        .map(|pixel| pixel.iter().zip(&weights).map(|(a, b)| a * b).sum::<f32>().max(0.0));
    Ok((class, 1.0 / all.iter().map(|other| f64::from(other - all[class]).exp()).sum::<f64>(), map.collect()))
}

impl Heat {
    pub fn of(
        model: &Fitted,
        file: &[u8],
        mut class: Option<usize>,
        is_augmented: bool,
        host: Host,
    ) -> Result<Self> {
        let (photo, size) = (Photo::decode(file, Some(model.size))?, model.size as u32);
        let (mut all, mut probability) = (Vec::new(), None);
        for view in views(model.size, is_augmented) {
            host.proceed()?;
            let (own, chance, map) =
                gradcam(model, model.backbone.standardised(view.of(&photo.pixels), &photo), class)?;
            (class, probability) = (Some(own), probability.or(Some(chance)));
            // The resizing takes values up to 1.
            let (side, most) = (map.len().isqrt() as u32, map.iter().copied().fold(1e-30, f32::max));
            let small =
                image::ImageBuffer::from_fn(side, side, |x, y| Luma([map[(y * side + x) as usize] / most]));
            all.push((
                view,
                imageops::resize(&small, size, size, imageops::Triangle)
                    .iter()
                    .map(|own| own * most)
                    .collect(),
            ));
        }
        let mean = averaged(model.size, &all);
        let most = mean.iter().copied().fold(1e-30, f32::max);
        let map = GrayImage::from_fn(size, size, |x, y| {
            Luma([(255.0 * mean[(y * size + x) as usize] / most).round() as u8])
        });
        Ok(Self { class: class.unwrap_or(0), probability: probability.unwrap_or(0.0), map })
    }
}

#[cfg(test)]
mod tests {
    use safetensors::SafeTensors;

    use super::*;
    use crate::backbone::Backbone;

    #[test]
    fn each_view_is_mapped_back_exactly() {
        let picture = GrayImage::from_fn(33, 33, |x, y| Luma([(7 * x + 13 * y) as u8]));
        let all: Vec<_> = views(33, true).into_iter().map(|view| (view, view.of(&picture))).collect();
        assert!((0..12).all(|a| (0..a).all(|b| all[a].1 != all[b].1)));
        assert!(averaged(33, &all).into_iter().eq(picture.iter().map(|&own| f32::from(own))));
    }

    /// `tests/peers/gradcam.py` wrote the file.
    #[test]
    fn the_map_is_pytorchs() {
        let file =
            SafeTensors::deserialize(include_bytes!("../../../tests/data/gradcam.safetensors")).unwrap();
        let numbers = |name: &str| {
            file.tensor(name)
                .unwrap()
                .data()
                .as_chunks()
                .0
                .iter()
                .map(|own| f32::from_le_bytes(*own))
                .collect::<Vec<_>>()
        };
        let classes = ["a", "b", "c"].map(String::from).into();
        let model = Fitted {
            backbone: Backbone::Small(vec![8, 8, 16]),
            size: 20,
            classes,
            weights: numbers("weights").into(),
            history: None,
        };
        let (_, probability, map) = gradcam(&model, numbers("picture"), Some(1)).unwrap();
        assert!(
            (probability - f64::from(numbers("probabilities")[1])).abs() < 1e-6
                && map.iter().any(|own| *own > 1e-4)
        );
        assert!(
            map.len() == 100 && map.iter().zip(numbers("map")).all(|(found, due)| (found - due).abs() < 1e-7)
        );
    }
}
