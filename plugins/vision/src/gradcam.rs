//! `explain.gradcam`: where in a photo a classifier sees a class.

use image::imageops;
use pozzolan_imaging::cracks;
use pozzolan_imaging::pictures;
use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

/// Shows where in each photo a classifier finds a class, as a heat map and as a mask.
///
/// Grad-CAM weighs the network's last maps by the mean slope of the class's logit, and keeps what is positive. AugX
/// averages that over the photo's eight orientations and four shifts, each mapped back exactly, and only where it covers
/// the pixel. The mask is the heat above a share of its greatest, closed and then opened. It is empty where the class has
/// a probability under one half. A map is as coarse as the network's last layer, so a mask is far wider than a crack.
///
/// A `mask` that the table has is kept as `mask_measured`, for `model.score` to compare.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GradCam {
    /// The class to show. The default is one with a name such as `crack` or `positive`, or else each photo's likeliest.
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

fn added() -> [Column; 4] {
    [
        Column::text("class"),
        Column::number("probability", None),
        Column::new("heat", ColumnKind::Image),
        Column::new("mask", ColumnKind::Image),
    ]
}

impl Operator for GradCam {
    const NAME: &str = "explain.gradcam";
    const INPUTS: &[Port] = &[
        Port::model("model", "A model of `learn.image_classifier`."),
        Port::table("data", "The photos.").by_part(),
    ];
    const OUTPUTS: &[Port] =
        &[Port::table("maps", "Each photo with the `class`, its `probability`, the `heat` and the `mask`.")];
    const EXAMPLE: &str = "uses: explain.gradcam\nin: { model: classifier, data: test_tiles }\nwith: { augmented: true, threshold: 0.6 }";
    const CITATIONS: &[&str] =
        &["Selvaraju, Cogswell, Das, Vedantam, Parikh and Batra (2017). Grad-CAM: visual explanations from \
         deep networks via gradient-based localization. Proceedings of ICCV, 618-626."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (signature, layout) = (plan.signature("model")?, plan.layout("data")?);
        plan.check(Place::port("data"), layout.supplies(&signature.inputs));
        Some(vec![layout.followed_by(&added()).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (model, data, host) = (task.input::<Model>("model")?, task.input::<Table>("data")?, task.host);
        let request =
            (model.inputs_of(&data, host)?, self.class.as_ref().map(ToString::to_string), self.augmented);
        let lacking = || Error::new("the model is no image classifier").at(Place::port("model"));
        let found = model.ask::<pozzolan_contracts::ClassMaps>(&request, host)?.ok_or_else(lacking)?;
        let (photos, heats, chances) = (
            crate::photos::files(&request.0)?,
            pictures::cells(&found, "heat")?,
            found.numbers("probability")?,
        );
        let both = |i: usize| {
            let (heat, [width, height]) =
                (pictures::decode(heats[i])?.into_luma8(), pictures::size(photos[i])?);
            let mut mask = heat.clone();
            mask.iter_mut().for_each(|own| {
                *own = if chances[i] >= 0.5 && f64::from(*own) >= 255.0 * self.threshold { 255 } else { 0 }
            });
            for grows in [true, false, false, true] {
                cracks::spread(&mut mask, heat.width() as usize, self.smoothing, grows);
            }
            let enlarged =
                |map| pictures::png(&imageops::resize(&map, width, height, imageops::Triangle).into());
            Ok((enlarged(heat)?, enlarged(mask)?))
        };
        let (heats, masks): (Vec<_>, Vec<_>) = host.map(photos.len(), both)?.into_iter().unzip();
        let kind = if self.augmented {
            "Grad-CAM, averaged over twelve flips, rotations and shifts"
        } else {
            "Grad-CAM"
        };
        host.method(format!("The decisions of {{model}} were mapped by {kind}."));
        let [.., heat, mask] = added();
        Ok(vec![
            data.followed_by(
                &found.with(heat, pictures::column(&heats)).with(mask, pictures::column(&masks)),
            )
            .into(),
        ])
    }
}
