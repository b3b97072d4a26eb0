//! Runs the study that correlates images on a simulated strip, whose motion is known.

use image::GrayImage;

use crate::lab::Lab;
use crate::sheet::assert_close;
use crate::simulated::{crack_at, strip, strip_motion};

/// Returns the study `dic-images`.
pub fn study() -> Lab {
    Lab::shipped("dic-images")
}

#[test]
fn the_strips_motion_strain_and_crack_are_found_with_any_number_of_threads() {
    let lab = study();
    lab.run("--jobs 1").succeeds();
    let field = lab.sheet("results/field.csv").matrix(&["stage", "x", "y", "u", "v"]);
    let clear: Vec<_> = field
        .iter()
        .filter(|row| (row[1] - crack_at(row[2])).abs() > 25.0 && (20.0..335.0).contains(&row[1]))
        .collect();
    assert!(clear.len() > 4000);
    for row in clear.iter().filter(|row| row[2] < 180.0) {
        assert_close(&row[3..], &strip_motion(row[0], [row[1], row[2]]), 0.04);
    }
    assert_close(&lab.sheet("results/averages.csv").numbers("exx")[..1], &[0.002], 3e-5);
    let cracks = lab.sheet("results/cracks.csv").matrix(&["stage", "crack", "x", "y", "opening"]);
    assert_eq!(cracks.iter().map(|row| [row[0], row[1]]).collect::<Vec<_>>(), [[2.0, 1.0], [3.0, 1.0]]);
    for row in cracks {
        let [stage, _, x, y, opening] = row[..] else { unreachable!() };
        let expected_opening = 1.5 * (stage - 1.0) * 0.88;
        assert!((x - crack_at(-y)).abs() < 6.0, "{row:?}");
        assert!((opening / expected_opening - 1.0).abs() < 0.15, "{row:?}");
    }
    let first = lab.results("results");
    lab.run("--jobs 4 --force measured").succeeds();
    assert!(lab.results("results") == first);

    lab.edit(
        "pipeline.yaml",
        "in: { field: measured } }\n  averages",
        "in: { field: measured }, with: { window: 40 } }\n  averages",
    );
    assert_eq!(lab.run("averages").succeeds().nodes("ran"), "averages strains");
}

#[test]
fn a_bad_image_is_named_and_the_others_work_is_kept() {
    let lab = study();
    let path = lab.path("data/frame_4.png");
    let whole = std::fs::read(lab.path("data/frame_1.png")).unwrap();
    lab.write("data/frame_4.png", &whole[..whole.len() / 2]);
    lab.call("run . field").exits(1).says("data/frame_4.png: the image is damaged, cut short");
    GrayImage::new(360, 200).save(&path).unwrap();
    lab.call("run . field").exits(1).says("data/frame_4.png: the image is blank");
    image::imageops::rotate90(&strip(1)).save(&path).unwrap();
    lab.call("run . field")
        .exits(1)
        .says("data/frame_4.png: the image has 200 by 360 pixels, and the reference 360 by 200");
    strip(4).save(&path).unwrap();
    let run = lab.call("run . measured").succeeds();
    assert!(run.out.lines().any(|line| line.contains("measured") && line.contains("1 of 4 tasks")));

    GrayImage::new(360, 200).save(lab.path("data/frame_2.png")).unwrap();
    let apart =
        lab.call("show . measured --set images=data/frame_4.png --format csv").succeeds().out.lines().count();
    lab.edit("pipeline.yaml", "images: images }", "series: images }");
    lab.call("run . measured").succeeds().says("data/frame_2.png is left empty: the image is blank");
    let series = lab.sheet("results/measured.csv").matrix(&["stage", "u"]);
    let found = |stage: f64| series.iter().filter(|row| row[0] == stage && row[1].is_finite()).count();
    assert_eq!(found(2.0), 0);
    assert!(found(4.0) > apart * 8 / 10);
}

#[test]
fn a_scale_a_region_and_a_mask_give_millimetres_where_they_allow() {
    let lab = study();
    GrayImage::from_fn(360, 200, |x, _| [if x < 150 { 255 } else { 0 }].into())
        .save(lab.path("mask.png"))
        .unwrap();
    lab.edit("pipeline.yaml", "images: images }", "images: images, mask: mask }");
    lab.edit(
        "pipeline.yaml",
        "origin: [0, 0] }",
        "scale: 0.5, region: y > 50 }\n  mask: { uses: image.read, with: { path: mask.png } }",
    );
    let field = lab.show("measured").matrix(&["stage", "x [mm]", "y", "u", "v"]);
    assert!(field.len() > 1000);
    assert!(field.iter().all(|row| row[1] < 75.0 && row[2] > 50.0));
    for row in field.iter().filter(|row| row[3].is_finite()) {
        let [u, v] = strip_motion(row[0], [2.0 * row[1], 199.0 - 2.0 * row[2]]);
        assert_close(&row[3..], &[0.5 * u, -0.5 * v], 0.04);
    }
}
