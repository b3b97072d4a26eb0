//! Simulated tests whose answers are known. None of the product's code is used.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use image::{GrayImage, Luma};
use pozzolan_sdk::random::{self, RngExt};

use crate::lab::checkout;

/// Popovics's law in compression. In tension it cracks, and then still helps a little between the cracks.
#[derive(Clone, Copy)]
pub struct Concrete {
    pub strength: f64,
    pub peak: f64,
    /// The higher, the more brittle.
    pub shape: f64,
}

pub const SHIPPED: Concrete = Concrete { strength: 36.0, peak: 0.0021, shape: 2.7 };
pub const CLAYS: [f64; 3] = [0.0, 15.0, 30.0];
const STAGES: usize = 12;

impl Concrete {
    pub fn stress(self, wfc: f64, strain: f64) -> f64 {
        let (strength, ratio) =
            (self.strength * (1.0 - 0.008 * wfc), -strain / (self.peak * (1.0 + 0.003 * wfc)));
        let cracking = 0.04 * self.peak;
        match strain {
            ..=0.0 => -strength * ratio * self.shape / (self.shape - 1.0 + ratio.powf(self.shape)),
            _ if strain <= cracking => -self.stress(wfc, -strain),
            _ => -self.stress(wfc, -cracking) * (cracking / strain).powf(0.6),
        }
    }

    /// The curvature and the load in kN of the beam with two bars of that diameter, at a strain of its top.
    fn state(self, wfc: f64, bar: f64, top: f64) -> [f64; 2] {
        let forces = |curvature: f64| {
            let layers = (0..300)
                .map(|i| (f64::from(i) + 0.5) / 2.0)
                .map(|depth| (50.0 * self.stress(wfc, top + curvature * depth), depth));
            let bars = [(area(bar), 130.0), (area(6.0), 20.0)]
                .map(|(area, depth)| (area * (2e5 * (top + curvature * depth)).clamp(-500.0, 500.0), depth));
            layers
                .chain(bars)
                .fold([0.0; 2], |[axial, moment], (force, depth)| [axial + force, moment + force * depth])
        };
        let mut ends = [0.0, 1e-3_f64];
        for _ in 0..40 {
            let middle = ends[0].midpoint(ends[1]);
            ends[usize::from(forces(middle)[0] > 0.0)] = middle;
        }
        [ends[0], 2.0 * forces(ends[0])[1] / 300.0 / 1e3]
    }

    pub fn peak_load(self, wfc: f64, bar: f64) -> f64 {
        (1..=100).map(|i| self.state(wfc, bar, -0.00005 * f64::from(i))[1]).fold(0.0, f64::max)
    }

    /// Nine beams in four-point bending, laid out as the study `clay-beams` takes them.
    pub fn campaign(self, folder: &Path) {
        let mut specimens = "specimen,wfc [%],bar_diameter [mm],width [mm],height [mm],span [mm],shear_span [mm],\
            bottom_steel_area [mm2],bottom_steel_depth [mm],top_steel_area [mm2],top_steel_depth [mm],steel_modulus [MPa],\
            steel_yield [MPa]\n".to_string();
        let mut random = random::seeded(11);
        for (bar, wfc) in [8.0, 10.0, 12.0].into_iter().flat_map(|bar| CLAYS.map(|wfc| (bar, wfc))) {
            let beam = folder.join(format!("D{bar}-W{wfc}"));
            fs::create_dir_all(beam.join("dic")).unwrap();
            writeln!(
                specimens,
                "D{bar}-W{wfc},{wfc},{bar},100,150,900,300,{:.2},130,{:.2},20,200000,500",
                area(bar),
                area(6.0)
            )
            .unwrap();
            let top = |time: f64| -0.005 * (time / 600.0).powf(1.6);
            let mut log = "time [s],load [kN],deflection [mm]\n".to_string();
            for time in (0..=120).map(|i| 5.0 * f64::from(i)) {
                let [curvature, load] = self.state(wfc, bar, top(time));
                writeln!(
                    log,
                    "{time},{:.2},{:.3}",
                    load + 0.05 * random::normal(&mut random),
                    deflection(curvature, 500.0)
                )
                .unwrap();
            }
            let (mut stages, cracks) =
                ("stage,time [s]\n".to_string(), [2, 7, 11].map(|cell| cell + random.random_range(0..2)));
            for stage in 0..STAGES {
                let time = (48.0 * (stage as f64 + 1.0) + random.random_range(-18.0..18.0_f64)).round();
                writeln!(stages, "{stage},{time}").unwrap();
                let field = field(top(time), self.state(wfc, bar, top(time))[0], cracks, &mut random);
                fs::write(beam.join(format!("dic/stage_{stage:02}.csv")), field).unwrap();
            }
            fs::write(beam.join("load.csv"), log).unwrap();
            fs::write(beam.join("stages.csv"), stages).unwrap();
        }
        fs::write(folder.join("specimens.csv"), specimens).unwrap();
    }
}

fn area(bar: f64) -> f64 {
    std::f64::consts::FRAC_PI_2 * bar * bar
}

fn deflection(curvature: f64, x: f64) -> f64 {
    curvature * (86_250.0 - (x - 500.0).powi(2) / 2.0)
}

/// 16 by 10 points between the loads. Strain beyond cracking gathers in the cells of the `cracks`.
fn field(top: f64, curvature: f64, cracks: [usize; 3], random: &mut random::Random) -> String {
    let mut text = "x [mm],y [mm],u [mm],v [mm],exx,eyy,exy,sigma\n".to_string();
    for y in (0..10).map(|row| 7.5 + 15.0 * f64::from(row)) {
        let plane = top + curvature * (150.0 - y);
        let (between, mut u) = (plane.min(1e-4), -144.0 * plane);
        for (cell, x) in (0..16).map(|cell| (cell, 365.0 + 18.0 * cell as f64)) {
            let exx = between + if cracks.contains(&cell) { (plane - between) * 16.0 / 3.0 } else { 0.0 };
            let [a, b, c, d, e] = [0; 5].map(|_| random::normal(random));
            let (own, v) = (u + 9.0 * exx + 0.002 * a, 0.002 * b - deflection(curvature, x));
            u += 18.0 * exx;
            match random.random::<f64>() < 0.02 && !cracks.contains(&cell) {
                true => writeln!(text, "{x},{y},0,0,0,0,0,-1"),
                false => writeln!(
                    text,
                    "{x},{y},{own:.3},{v:.3},{:.5},{:.5},{:.5},0",
                    exx + 5e-5 * c,
                    5e-5 * d - 0.2 * between,
                    5e-5 * e
                ),
            }
            .unwrap();
        }
    }
    text
}

/// Where the speckled strip cracks, in pixels.
pub fn crack_at(y: f64) -> f64 {
    190.0 + 0.15 * (y - 100.0)
}

/// The strip's displacement to the right and downwards: it is stretched, slips, and cracks from below.
pub fn strip_motion(stage: f64, [x, y]: [f64; 2]) -> [f64; 2] {
    let opening = if x > crack_at(y) { (stage - 1.0).max(0.0) * 1.5 * (y / 200.0) } else { 0.0 };
    [stage * (0.002 * x - 0.4) + opening, 0.35 * stage]
}

/// Dark blobs on a light ground, each moved as its centre is, with a camera's noise.
pub fn strip(stage: u32) -> GrayImage {
    let (mut greys, mut random) = (vec![0.0; 360 * 200], random::seeded(3));
    for _ in 0..4200 {
        let at = [random.random_range(-10.0..370.0), random.random_range(-10.0..210.0)];
        let ([u, v], size) = (strip_motion(stage.into(), at), random.random_range(2.5..5.0));
        let near =
            |centre: f64, count: usize| (centre as usize).saturating_sub(8)..(centre as usize + 9).min(count);
        for (x, y) in near(at[0] + u, 360).flat_map(|x| near(at[1] + v, 200).map(move |y| (x, y))) {
            greys[y * 360 + x] +=
                (-((x as f64 - at[0] - u).powi(2) + (y as f64 - at[1] - v).powi(2)) / size).exp();
        }
    }
    let mut noise = random::seeded(stage.into());
    GrayImage::from_fn(360, 200, |x, y| {
        Luma([(25.0 + 210.0 / (1.0 + greys[(y * 360 + x) as usize]).powi(2) + random::normal(&mut noise))
            .round() as u8])
    })
}

#[test]
#[ignore = "writes the simulated data of the shipped studies"]
fn the_shipped_data_is_written_anew() {
    SHIPPED.campaign(&checkout("pipelines/clay-beams/data/campaign"));
    for stage in 0..4 {
        let name = if stage == 0 { "reference".into() } else { format!("frame_{stage}") };
        strip(stage).save(checkout(&format!("pipelines/dic-images/data/{name}.png"))).unwrap();
    }
    assert!(checkout("pipelines/clay-beams/data/campaign/D8-W0/dic/stage_11.csv").exists());
}
