//! Simulates beam tests and speckle images whose answers are known. Apart from the random numbers it uses
//! none of Pozzolan's code, so that a fault there cannot hide in the expected values too.
//!
//! The example `simulate_data` writes the shipped data with this module, so any change to the arithmetic or
//! to the order of the random draws changes that data. Beams are in mm, N and MPa, and tension is positive.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use image::{GrayImage, Luma};
use pozzolan_sdk::random::{self, Random, RngExt};

/// A concrete that follows Popovics's law in compression. In tension it cracks, and then still helps a little
/// between the cracks.
#[derive(Clone, Copy)]
pub struct Concrete {
    /// This is the compressive strength without clay.
    pub strength: f64,
    /// This is the magnitude of the strain at the peak stress.
    pub peak: f64,
    /// The higher this is, the more brittle the concrete is.
    pub shape: f64,
}

/// The shipped campaign was simulated with this concrete.
pub const SHIPPED: Concrete = Concrete { strength: 36.0, peak: 0.0021, shape: 2.7 };
/// The mixes have these contents of clay (`wfc`), in percent.
pub const CLAYS: [f64; 3] = [0.0, 15.0, 30.0];
/// The strain field of each beam is recorded this many times, as by digital image correlation (DIC).
const STAGES: usize = 12;
const TOP_BAR_DIAMETER: f64 = 6.0;
const TOP_BAR_DEPTH: f64 = 20.0;
const BOTTOM_BAR_DEPTH: f64 = 130.0;
const STEEL_MODULUS: f64 = 2e5;
const STEEL_YIELD: f64 = 500.0;
/// This is the distance from each support to the nearer load.
const SHEAR_SPAN: f64 = 300.0;
const SPECIMENS_HEADING: &str = "specimen,wfc [%],bar_diameter [mm],width [mm],height [mm],span [mm],\
    shear_span [mm],bottom_steel_area [mm2],bottom_steel_depth [mm],top_steel_area [mm2],\
    top_steel_depth [mm],steel_modulus [MPa],steel_yield [MPa]\n";

impl Concrete {
    /// Returns the stress at a strain. Clay lowers the strength, and raises the strain at the peak.
    pub fn stress(self, wfc: f64, strain: f64) -> f64 {
        let cracking_strain = 0.04 * self.peak;
        if strain <= 0.0 {
            let strength = self.strength * (1.0 - 0.008 * wfc);
            let ratio = -strain / (self.peak * (1.0 + 0.003 * wfc));
            -strength * ratio * self.shape / (self.shape - 1.0 + ratio.powf(self.shape))
        } else if strain <= cracking_strain {
            -self.stress(wfc, -strain)
        } else {
            -self.stress(wfc, -cracking_strain) * (cracking_strain / strain).powf(0.6)
        }
    }

    /// Returns the greatest load, in kN, of the beam whose bottom bars have that diameter.
    pub fn peak_load(self, wfc: f64, bar: f64) -> f64 {
        let beam = Beam { concrete: self, wfc, bar };
        // The top strain goes to -0.005 in 100 steps.
        (1..=100).map(|i| beam.balance(-0.00005 * f64::from(i)).load).fold(0.0, f64::max)
    }

    /// Writes the tests of nine beams in four-point bending, laid out as the study `clay-beams` takes them.
    pub fn campaign(self, folder: &Path) {
        let mut specimens = SPECIMENS_HEADING.to_string();
        let mut random = random::seeded(11);
        for bar in [8.0, 10.0, 12.0] {
            for wfc in CLAYS {
                let name = format!("D{bar}-W{wfc}");
                let bottom_area = area_of_two(bar);
                let top_area = area_of_two(TOP_BAR_DIAMETER);
                let steel = format!("{bottom_area:.2},130,{top_area:.2},20,200000,500");
                writeln!(specimens, "{name},{wfc},{bar},100,150,900,300,{steel}").unwrap();
                Beam { concrete: self, wfc, bar }.write_test(&folder.join(name), &mut random);
            }
        }
        fs::write(folder.join("specimens.csv"), specimens).unwrap();
    }
}

/// A beam of 100 by 150 mm, with two bars at its top and two of the diameter `bar` at its bottom.
struct Beam {
    concrete: Concrete,
    wfc: f64,
    bar: f64,
}

/// The sums of the forces in a section, and of their moments about its top.
struct Resultant {
    axial: f64,
    moment: f64,
}

/// The state of a beam whose section is in equilibrium. The load is in kN.
struct Equilibrium {
    curvature: f64,
    load: f64,
}

impl Beam {
    fn resultant(&self, top_strain: f64, curvature: f64) -> Resultant {
        let mut sum = Resultant { axial: 0.0, moment: 0.0 };
        let mut add = |force: f64, depth: f64| {
            sum.axial += force;
            sum.moment += force * depth;
        };
        // Each layer of concrete is 0.5 mm deep, and so has an area of 50 mm2.
        for layer in 0..300 {
            let depth = (f64::from(layer) + 0.5) / 2.0;
            add(50.0 * self.concrete.stress(self.wfc, top_strain + curvature * depth), depth);
        }
        for (diameter, depth) in [(self.bar, BOTTOM_BAR_DEPTH), (TOP_BAR_DIAMETER, TOP_BAR_DEPTH)] {
            let stress = (STEEL_MODULUS * (top_strain + curvature * depth)).clamp(-STEEL_YIELD, STEEL_YIELD);
            add(area_of_two(diameter) * stress, depth);
        }
        sum
    }

    /// Finds by bisection the curvature at which the section has no axial force.
    fn balance(&self, top_strain: f64) -> Equilibrium {
        let mut low = 0.0_f64;
        let mut high = 1e-3;
        for _ in 0..40 {
            let middle = low.midpoint(high);
            if self.resultant(top_strain, middle).axial > 0.0 {
                high = middle;
            } else {
                low = middle;
            }
        }
        // Half of the load acts at the end of each shear span.
        let load = 2.0 * self.resultant(top_strain, low).moment / SHEAR_SPAN / 1e3;
        Equilibrium { curvature: low, load }
    }

    /// Writes the machine's log, the times of the DIC stages, and the field of each stage.
    fn write_test(&self, folder: &Path, random: &mut Random) {
        fs::create_dir_all(folder.join("dic")).unwrap();
        let mut log = "time [s],load [kN],deflection [mm]\n".to_string();
        for time in (0..=120).map(|i| 5.0 * f64::from(i)) {
            let state = self.balance(top_strain_at(time));
            let load = state.load + 0.05 * random::normal(random);
            writeln!(log, "{time},{load:.2},{:.3}", deflection(state.curvature, 500.0)).unwrap();
        }
        fs::write(folder.join("load.csv"), log).unwrap();

        // Each beam has three cracks. Its stages are about 48 s apart, and do not keep time with the log.
        let cracked_cells = [2, 7, 11].map(|cell| cell + random.random_range(0..2));
        let mut stages = "stage,time [s]\n".to_string();
        for stage in 0..STAGES {
            let time = (48.0 * (stage as f64 + 1.0) + random.random_range(-18.0..18.0_f64)).round();
            writeln!(stages, "{stage},{time}").unwrap();
            let top_strain = top_strain_at(time);
            let field = field(top_strain, self.balance(top_strain).curvature, cracked_cells, random);
            fs::write(folder.join(format!("dic/stage_{stage:02}.csv")), field).unwrap();
        }
        fs::write(folder.join("stages.csv"), stages).unwrap();
    }
}

/// Returns the strain of a beam's top at a time in its test, which lasts 600 s.
fn top_strain_at(time: f64) -> f64 {
    -0.005 * (time / 600.0).powf(1.6)
}

fn area_of_two(bar_diameter: f64) -> f64 {
    std::f64::consts::FRAC_PI_2 * bar_diameter * bar_diameter
}

/// Returns the deflection between the loads, where the curvature is constant. Midspan is at x = 500.
fn deflection(curvature: f64, x: f64) -> f64 {
    // For a span L of 900 mm and a shear span a of 300 mm, L^2 / 8 - a^2 / 6 is 86250 mm2.
    curvature * (86_250.0 - (x - 500.0).powi(2) / 2.0)
}

/// Writes a field of 16 by 10 points between the loads as CSV, with noise and with 2 % of its points lost.
/// The strain beyond cracking gathers in the cracked cells of each row.
fn field(top_strain: f64, curvature: f64, cracked_cells: [usize; 3], random: &mut Random) -> String {
    let mut text = "x [mm],y [mm],u [mm],v [mm],exx,eyy,exy,sigma\n".to_string();
    // The cells are 18 mm wide and 15 mm high. A lost point is written with a `sigma` of -1.
    for y in (0..10).map(|row| 7.5 + 15.0 * f64::from(row)) {
        let mean_strain = top_strain + curvature * (150.0 - y);
        let uncracked_strain = mean_strain.min(1e-4);
        let mut u_at_left_edge = -144.0 * mean_strain;
        for cell in 0..16 {
            let x = 365.0 + 18.0 * cell as f64;
            let is_cracked = cracked_cells.contains(&cell);
            let crack_strain = if is_cracked { (mean_strain - uncracked_strain) * 16.0 / 3.0 } else { 0.0 };
            let strain = uncracked_strain + crack_strain;

            let u = u_at_left_edge + 9.0 * strain + 0.002 * random::normal(random);
            let v = 0.002 * random::normal(random) - deflection(curvature, x);
            let exx = strain + 5e-5 * random::normal(random);
            let eyy = 5e-5 * random::normal(random) - 0.2 * uncracked_strain;
            let exy = 5e-5 * random::normal(random);
            u_at_left_edge += 18.0 * strain;

            let is_lost = random.random::<f64>() < 0.02 && !is_cracked;
            if is_lost {
                writeln!(text, "{x},{y},0,0,0,0,0,-1").unwrap();
            } else {
                writeln!(text, "{x},{y},{u:.3},{v:.3},{exx:.5},{eyy:.5},{exy:.5},0").unwrap();
            }
        }
    }
    text
}

/// Returns the x at which the speckled strip cracks, in pixels.
pub fn crack_at(y: f64) -> f64 {
    190.0 + 0.15 * (y - 100.0)
}

/// Returns the strip's displacement to the right and downwards. It stretches, slips, and cracks from below.
pub fn strip_motion(stage: f64, [x, y]: [f64; 2]) -> [f64; 2] {
    let opening = if x > crack_at(y) { (stage - 1.0).max(0.0) * 1.5 * (y / 200.0) } else { 0.0 };
    [stage * (0.002 * x - 0.4) + opening, 0.35 * stage]
}

/// Draws the strip as dark speckles on a light ground, with a camera's noise. Each speckle moves as a whole.
pub fn strip(stage: u32) -> GrayImage {
    const WIDTH: usize = 360;
    const HEIGHT: usize = 200;
    let pixels_near =
        |centre: f64, count: usize| (centre as usize).saturating_sub(8)..(centre as usize + 9).min(count);

    // The seed is the same at every stage, so that the speckles are the same.
    let mut random = random::seeded(3);
    let mut ink = vec![0.0; WIDTH * HEIGHT];
    for _ in 0..4200 {
        let start_x = random.random_range(-10.0..370.0);
        let start_y = random.random_range(-10.0..210.0);
        let size = random.random_range(2.5..5.0);
        let [u, v] = strip_motion(stage.into(), [start_x, start_y]);
        for x in pixels_near(start_x + u, WIDTH) {
            for y in pixels_near(start_y + v, HEIGHT) {
                let squared_distance = (x as f64 - start_x - u).powi(2) + (y as f64 - start_y - v).powi(2);
                ink[y * WIDTH + x] += (-squared_distance / size).exp();
            }
        }
    }
    let mut noise = random::seeded(stage.into());
    GrayImage::from_fn(WIDTH as u32, HEIGHT as u32, |x, y| {
        let grey = 25.0 + 210.0 / (1.0 + ink[y as usize * WIDTH + x as usize]).powi(2);
        Luma([(grey + random::normal(&mut noise)).round() as u8])
    })
}
