//! The binary carries the standard plugins, since `cargo install` installs nothing else.

use pozzolan_worker::plugins::Embedded;

pub static PLUGINS: &[Embedded] = &pozzolan_embed::plugins!(
    charts, classical, concrete, design, dic, explainers, images, modelling, neural, optimizers, papers,
    python, studies, tables, trees, vision
);
