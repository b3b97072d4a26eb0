//! `explain.gradcam` shows where in a photo a classifier sees a class.
//!
//! The model makes the heat maps itself, through the offer [`ClassMaps`], since only it knows its network.
//! This operator turns them into masks, and enlarges both to the size of the photo.

use image::{GrayImage, imageops};
use pozzolan_contracts::ClassMaps;
use pozzolan_contracts::agreed_columns::{HEAT_MAP, MAPPED_CLASS, MAPPED_PROBABILITY};
use pozzolan_imaging::{cracks, pictures};
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use crate::photos;

/// A photo in which the class is less likely than this has an empty mask.
const LEAST_PROBABILITY: f64 = 0.5;

/// Shows where in each photo a classifier finds a class, as a heat map and as a mask.
///
/// Grad-CAM weighs the network's last maps by the mean slope of the class's logit, and keeps what is
/// positive. AugX averages that over the photo's eight orientations and four shifts, each mapped back
/// exactly, and only where it covers the pixel. The mask is the heat above a share of its greatest, closed
/// and then opened. It is empty where the class has a probability under one half. A map is as coarse as the
/// network's last layer, so a mask is far wider than a crack.
///
/// A `mask` that the table has is kept as `mask_measured`, for `model.score` to compare.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GradCam {
    /// The class to show. The default is one with a name such as `crack` or `positive`, or else each photo's
    /// likeliest.
    class: Option<ColumnName>,
    /// Whether to use AugX, which takes twelve times as long.
    augmented: bool,
    /// The share of the greatest heat from which a pixel is in the mask.
    #[schemars(range(min = 0.01, max = 1))]
    threshold: f64,
    /// The radius of the closing and the opening, in the network's pixels.
    #[schemars(range(max = 50))]
    smoothing: usize,
}

impl Default for GradCam {
    fn default() -> Self {
        Self { class: None, augmented: false, threshold: 0.5, smoothing: 2 }
    }
}

impl GradCam {
    /// The pixels whose heat reaches the threshold, smoothed.
    fn mask(&self, heat: &GrayImage, probability: f64) -> GrayImage {
        let mut mask = heat.clone();
        for pixel in mask.iter_mut() {
            let is_marked = probability >= LEAST_PROBABILITY && f64::from(*pixel) >= 255.0 * self.threshold;
            *pixel = if is_marked { 255 } else { 0 };
        }
        // Growing and then shrinking closes gaps. Shrinking and then growing removes specks.
        for grows in [true, false, false, true] {
            cracks::spread(&mut mask, heat.width() as usize, self.smoothing, grows);
        }
        mask
    }
}

/// A map as a PNG file of the same size as a photo.
fn enlarged(map: &GrayImage, photo: &[u8]) -> Result<Vec<u8>> {
    let [width, height] = pictures::size(photo)?;
    pictures::png(&imageops::resize(map, width, height, imageops::Triangle).into())
}

fn image_column(name: &str) -> Column {
    Column::new(name, ColumnKind::Image)
}

impl Operator for GradCam {
    const NAME: &str = "explain.gradcam";
    const INPUTS: &[Port] = &[
        Port::model("model", "A model of `learn.image_classifier`."),
        Port::table("data", "The photos.").by_part(),
    ];
    const OUTPUTS: &[Port] =
        &[Port::table("maps", "Each photo with the `class`, its `probability`, the `heat` and the `mask`.")];
    const EXAMPLE: &str = "uses: explain.gradcam\nin: { model: classifier, data: test_tiles }\n\
        with: { augmented: true, threshold: 0.6 }";
    const EXAMPLE_RESULT: &str = "file,class,probability,heat,mask\n… 12 rows";
    const CITATIONS: &[&str] =
        &["Selvaraju, Cogswell, Das, Vedantam, Parikh and Batra (2017). Grad-CAM: visual explanations from \
         deep networks via gradient-based localization. Proceedings of ICCV, 618-626."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let signature = plan.signature("model")?;
        let layout = plan.layout("data")?;
        plan.check(Place::port("data"), layout.supplies(&signature.inputs));
        let added = [
            MAPPED_CLASS.of_kind(ColumnKind::Text),
            MAPPED_PROBABILITY.of_kind(ColumnKind::Number),
            HEAT_MAP.of_kind(ColumnKind::Image),
            image_column("mask"),
        ];
        Some(vec![layout.followed_by(&added).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let model: Model = task.input("model")?;
        let data: Table = task.input("data")?;
        let inputs = model.inputs_of(&data, host)?;
        let class = self.class.as_ref().map(ToString::to_string);
        let Some(maps) = model.ask::<ClassMaps>(&(inputs.clone(), class, self.augmented), host)? else {
            return Err(Error::new("the model is no image classifier").at(Place::port("model")));
        };

        let photos = photos::files(&inputs)?;
        let small_heats = pictures::cells(&maps, HEAT_MAP.usual_name)?;
        let probabilities = maps.numbers(MAPPED_PROBABILITY.usual_name)?;
        let heat_and_mask = |i: usize| {
            let heat = pictures::decode(small_heats[i])?.into_luma8();
            let mask = self.mask(&heat, probabilities[i]);
            Ok((enlarged(&heat, photos[i])?, enlarged(&mask, photos[i])?))
        };
        let (heats, masks): (Vec<_>, Vec<_>) = host.map(photos.len(), heat_and_mask)?.into_iter().unzip();

        let method = if self.augmented {
            "Grad-CAM, averaged over twelve flips, rotations and shifts"
        } else {
            "Grad-CAM"
        };
        host.method(format!("The decisions of {{model}} were mapped by {method}."));
        let added = maps
            .with(HEAT_MAP.of_kind(ColumnKind::Image), pictures::column(&heats))
            .with(image_column("mask"), pictures::column(&masks));
        Ok(vec![data.followed_by(&added).into()])
    }
}
