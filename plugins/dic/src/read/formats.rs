//! What each program calls the columns of its export, and what it means by them.

use pozzolan_sdk::prelude::*;

/// The columns that are taken from a file. `sigma` is negative for a lost point.
pub const ROLES: [&str; 8] = ["x", "y", "u", "v", "exx", "eyy", "exy", "sigma"];

#[derive(Clone, Copy, PartialEq)]
pub enum Upwards {
    Yes,
    No,
    /// Unless it holds the rows of an image.
    UnlessPixels,
    /// If it falls as the column of that name, which holds the rows of the image, rises.
    Against(&'static str),
}

#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    /// Columns that only this format has. A name that starts with `*` may be the end of a longer one.
    marks: &'static [&'static str],
    /// For each of [`ROLES`], its names, with `|` between them.
    names: [&'static str; 8],
    pub upwards: Upwards,
    /// Of lengths that have none.
    pub unit: Option<&'static str>,
    /// Whether its positions are those after the displacement.
    pub is_deformed: bool,
    /// Whether `exx` and `eyy` are in percent where they have no unit.
    pub is_percent: bool,
    /// Whether the sign of its shear is to be taken from the displacements, as its manual does not give it.
    pub checks_shear: bool,
    /// The columns with each point's pixel, where a lost point has no other position.
    pub pixels: Option<[&'static str; 2]>,
}

const PLAIN: Format = Format {
    name: "a plain table",
    marks: &[],
    names: ["x", "y", "u|ux|dx", "v|uy|dy", "exx|e_xx|eps_xx", "eyy|e_yy|eps_yy", "exy|e_xy|eps_xy", "sigma"],
    upwards: Upwards::UnlessPixels,
    unit: None,
    is_deformed: false,
    is_percent: false,
    checks_shear: false,
    pixels: None,
};

const FORMATS: [Format; 8] = [
    Format {
        name: "MatchID",
        marks: &["coor.X"],
        names: ["coor.X", "coor.Y", "*Displacement U", "*Displacement V", "*Exx", "*Eyy", "*Exy", ""],
        upwards: Upwards::No,
        is_deformed: true,
        ..PLAIN
    },
    Format {
        name: "MatchID",
        marks: &["x_pic"],
        upwards: Upwards::No,
        unit: Some("mm"),
        is_deformed: true,
        ..PLAIN
    },
    Format {
        name: "DICe",
        marks: &["COORDINATE_X"],
        names: [
            "COORDINATE_X",
            "COORDINATE_Y",
            "DISPLACEMENT_X",
            "DISPLACEMENT_Y",
            "*STRAIN_XX",
            "*STRAIN_YY",
            "*STRAIN_XY",
            "SIGMA|MATCH",
        ],
        upwards: Upwards::No,
        unit: Some("px"),
        ..PLAIN
    },
    Format {
        name: "DaVis",
        marks: &["X-displacement"],
        names: ["x", "y", "X-displacement", "Y-displacement", "Exx", "Eyy", "Exy", ""],
        upwards: Upwards::Yes,
        ..PLAIN
    },
    Format {
        name: "an ARAMIS nodemap",
        marks: &["x_undf|x_undef"],
        names: [
            "x_undf|x_undef",
            "y_undf|y_undef",
            "ux|u",
            "uy|v",
            "eps_x|epsx",
            "eps_y|epsy",
            "eps_xy|epsxy",
            "",
        ],
        upwards: Upwards::Yes,
        unit: Some("mm"),
        is_percent: true,
        ..PLAIN
    },
    Format {
        name: "VIC-3D",
        marks: &["Z", "W", "sigma"],
        names: ["X", "Y", "U", "V", "exx", "eyy", "exy", "sigma"],
        upwards: Upwards::Yes,
        unit: Some("mm"),
        pixels: Some(["x", "y"]),
        ..PLAIN
    },
    Format {
        name: "VIC-2D, calibrated",
        marks: &["x_c", "sigma"],
        names: ["x_c", "y_c", "u_c", "v_c", "exx", "eyy", "exy", "sigma"],
        upwards: Upwards::Against("y"),
        unit: Some("mm"),
        checks_shear: true,
        pixels: Some(["x", "y"]),
        ..PLAIN
    },
    Format {
        name: "VIC-2D",
        marks: &["sigma", "gamma", "e1"],
        upwards: Upwards::UnlessPixels,
        unit: Some("px"),
        checks_shear: true,
        ..PLAIN
    },
];

/// The first column with one of the names. A bracket that is no unit, such as `[S]`, does not count, and case counts
/// only where it tells two columns apart.
fn find<'a>(layout: &'a Layout, names: &str) -> Option<&'a Column> {
    let named = |name: &str, is_exact: bool| {
        layout.columns.iter().find(|column| {
            let own = column.name.split('[').next().unwrap_or_default().trim().trim_start_matches(['#', ' ']);
            match name.strip_prefix('*') {
                Some(end) => own.to_lowercase().ends_with(&end.to_lowercase()),
                None => own == name || (!is_exact && own.eq_ignore_ascii_case(name)),
            }
        })
    };
    names
        .split('|')
        .filter(|name| !name.is_empty())
        .find_map(|name| named(name, true).or_else(|| named(name, false)))
}

impl Format {
    pub fn of(layout: &Layout) -> Self {
        FORMATS
            .into_iter()
            .find(|format| format.marks.iter().all(|mark| find(layout, mark).is_some()))
            .unwrap_or(PLAIN)
    }

    /// The file's column for each of [`ROLES`].
    pub fn columns(&self, layout: &Layout) -> [Option<Column>; 8] {
        self.names.map(|names| find(layout, names).cloned())
    }
}
