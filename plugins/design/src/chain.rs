//! Models that take the outputs of other models as inputs, and the order in which to ask them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::inputs::Input;
use crate::scope::Source;

/// An output of one model that is an input of another. Models are known by their positions.
#[derive(Clone)]
pub struct Link {
    pub giver: usize,
    pub output: Column,
    pub taker: usize,
    /// The taker's name for it.
    pub input: String,
}

pub struct Chain {
    pub links: Vec<Link>,
    /// The models as they are listed, except that each comes after those that feed it.
    pub order: Vec<usize>,
}

/// Each model that has an output of that name, with the output.
pub fn givers<'a>(name: &str, sources: &'a [Source]) -> Vec<(usize, &'a Column)> {
    let output = |(model, source): (usize, &'a Source)| {
        let outputs = &source.signature.as_ref()?.outputs;
        let position = names::position(name, outputs.iter().map(|output| output.name.as_str()))?;
        (!source.takes(name)).then(|| (model, &outputs[position]))
    };
    sources.iter().enumerate().filter_map(output).collect()
}

impl Chain {
    /// Links whatever a model needs that is not among the design's own `inputs`.
    pub fn new(inputs: &[Input], sources: &[Source], errors: &mut Vec<Error>) -> Self {
        let given = Layout::new(inputs.iter().map(|input| input.column.clone()));
        let mut links = Vec::new();
        for (taker, source) in sources.iter().enumerate() {
            for input in source.inputs().filter(|input| given.get(&input.name).is_none()) {
                match link(taker, input, sources) {
                    Ok(found) => links.extend(found),
                    Err(error) => errors.push(error.at(Place::port("models").join(taker))),
                }
            }
        }

        let mut order = Vec::new();
        let is_ready = |model: usize, order: &[usize]| {
            !order.contains(&model)
                && links.iter().all(|link| link.taker != model || order.contains(&link.giver))
        };
        while let Some(model) = (0..sources.len()).find(|&model| is_ready(model, &order)) {
            order.push(model);
        }
        let chain = Self { links, order };
        if chain.order.len() == sources.len() {
            return chain;
        }
        errors.push(chain.circle(sources).at(Place::port("models")));
        Self { links: Vec::new(), order: (0..sources.len()).collect() }
    }

    /// Whether one model's outputs reach another, directly or through further models.
    pub fn feeds(&self, giver: usize, taker: usize) -> bool {
        let mut reached = vec![giver];
        let is_next = |link: &Link, reached: &[usize]| {
            reached.contains(&link.giver) && !reached[1..].contains(&link.taker)
        };
        while let Some(link) = self.links.iter().find(|link| is_next(link, &reached)) {
            reached.push(link.taker);
        }
        reached[1..].contains(&taker)
    }

    fn circle(&self, sources: &[Source]) -> Error {
        let in_circle: Vec<&Link> =
            self.links.iter().filter(|link| self.feeds(link.taker, link.giver)).collect();
        let steps = in_circle.iter().map(|link| {
            let taker = sources[link.taker].title(link.taker);
            format!("{taker} needs `{}` from {}", link.input, sources[link.giver].title(link.giver))
        });
        let inputs = names::list(in_circle.iter().map(|link| &link.input));
        Error::new(format!("the models feed each other in a circle: {}", names::joined(steps)))
            .help(format!("vary or fix one of {inputs}"))
    }
}

fn link(taker: usize, input: &Column, sources: &[Source]) -> Result<Option<Link>> {
    let title = |model: usize| sources[model].title(model);
    match givers(&input.name, sources)[..] {
        [] => Ok(None),
        [(giver, output)] => {
            let context = format!("{} cannot feed {}", title(giver), title(taker));
            output.conversion_to(input).map_err(|error| error.context(context))?;
            Ok(Some(Link { giver, output: output.clone(), taker, input: input.name.clone() }))
        }
        ref several => {
            let givers = names::joined(several.iter().map(|(giver, _)| title(*giver)));
            Err(Error::new(format!("{} needs `{}`, which {givers} all give", title(taker), input.name))
                .help("keep one of those outputs, and rename the others"))
        }
    }
}
