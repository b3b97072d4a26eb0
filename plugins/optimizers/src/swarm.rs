//! The particles of a swarm, and how they fly.

use pozzolan_sdk::random::{Random, RngExt};

use crate::population::Member;

/// The most that a coordinate moves in one generation.
const TOP_SPEED: f64 = 0.1;

pub struct Particle {
    pub point: Vec<f64>,
    pub velocity: Vec<f64>,
    pub best: Member,
    /// The generations since its best improved.
    pub idle: usize,
}

/// How much a particle keeps of its velocity, and how it is drawn to its own best point and to the swarm's.
#[derive(Clone, Copy)]
pub struct Pulls {
    pub inertia: f64,
    pub own: f64,
    pub social: f64,
}

/// Moves the particles to the points that were evaluated for them, or makes them from those.
pub fn update(particles: &mut Vec<Particle>, told: Vec<Member>) {
    for (i, member) in told.into_iter().enumerate() {
        let point = member.point.clone();
        match particles.get_mut(i) {
            None => {
                particles.push(Particle { velocity: vec![0.0; point.len()], point, best: member, idle: 0 })
            }
            Some(own) if member.beats(&own.best) => (own.point, own.best, own.idle) = (point, member, 0),
            Some(own) => (own.point, own.idle) = (point, own.idle + 1),
        }
    }
}

impl Particle {
    /// Its next point. It stops at a face of the cube, where the best design often lies.
    pub fn fly(
        &mut self,
        leader: &[f64],
        Pulls { inertia, own, social }: Pulls,
        random: &mut Random,
    ) -> Vec<f64> {
        let coordinate = |i: usize| {
            let x = self.point[i];
            let drawn = own * random.random::<f64>() * (self.best.point[i] - x)
                + social * random.random::<f64>() * (leader[i] - x);
            let next =
                (x + (inertia * self.velocity[i] + drawn).clamp(-TOP_SPEED, TOP_SPEED)).clamp(0.0, 1.0);
            self.velocity[i] = next - x;
            next
        };
        (0..leader.len()).map(coordinate).collect()
    }
}
