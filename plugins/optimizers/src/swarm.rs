//! This holds the particles that both swarm optimizers use. Each particle keeps some of its velocity, and is
//! drawn towards the best point that it has found and the best that any has found.

use pozzolan_sdk::random::{Random, RngExt};

use crate::member::Member;

/// No coordinate moves by more than this in one generation. It was chosen by trial: with a higher limit the
/// particles overshoot to the faces of the cube, and with a lower one they need longer to cross it.
const TOP_SPEED: f64 = 0.1;

pub struct Particle {
    point: Vec<f64>,
    velocity: Vec<f64>,
    personal_best: Member,
    pub generations_without_improvement: usize,
}

#[derive(Clone, Copy)]
pub struct Coefficients {
    /// A particle keeps this share of its velocity.
    pub inertia: f64,
    /// This is the pull towards the particle's personal best.
    pub cognitive: f64,
    /// This is the pull towards the best point of the swarm.
    pub social: f64,
}

/// Moves the particles to the points that were evaluated for them, which the caller may have repaired. The
/// first generation creates the particles, at rest.
pub fn update_particles(particles: &mut Vec<Particle>, members: Vec<Member>) {
    for (i, member) in members.into_iter().enumerate() {
        match particles.get_mut(i) {
            Some(particle) => particle.move_to(member),
            None => particles.push(Particle::at_rest(member)),
        }
    }
}

impl Particle {
    fn at_rest(member: Member) -> Self {
        Self {
            point: member.point.clone(),
            velocity: vec![0.0; member.point.len()],
            personal_best: member,
            generations_without_improvement: 0,
        }
    }

    fn move_to(&mut self, member: Member) {
        self.point.clone_from(&member.point);
        if member.beats(&self.personal_best) {
            self.personal_best = member;
            self.generations_without_improvement = 0;
        } else {
            self.generations_without_improvement += 1;
        }
    }

    /// Updates the velocity, and returns the particle's next point. It stops at a face of the cube and does
    /// not bounce off, because the best design often lies exactly there.
    pub fn fly(&mut self, swarm_best: &[f64], coefficients: Coefficients, random: &mut Random) -> Vec<f64> {
        let Coefficients { inertia, cognitive, social } = coefficients;
        let mut next_point = Vec::with_capacity(swarm_best.len());
        for (i, &position) in self.point.iter().enumerate() {
            let cognitive_pull =
                cognitive * random.random::<f64>() * (self.personal_best.point[i] - position);
            let social_pull = social * random.random::<f64>() * (swarm_best[i] - position);
            let velocity = inertia * self.velocity[i] + (cognitive_pull + social_pull);
            let next_position = (position + velocity.clamp(-TOP_SPEED, TOP_SPEED)).clamp(0.0, 1.0);
            self.velocity[i] = next_position - position;
            next_point.push(next_position);
        }
        next_point
    }

    pub fn stop(&mut self) {
        self.velocity.fill(0.0);
    }
}
