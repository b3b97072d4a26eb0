//! This is the population of a genetic algorithm. It decides which members survive a generation, and which
//! become parents.

use std::cmp::Ordering;

use pozzolan_sdk::pareto::{fronts, thin};
use pozzolan_sdk::random::{Random, RngExt, SliceRandom};

use crate::member::Member;

#[derive(Default)]
pub struct Population {
    members: Vec<RankedMember>,
}

struct RankedMember {
    member: Member,
    fitness: Fitness,
}

/// The last selection gives each survivor this, by which it competes to become a parent.
#[derive(Clone, Copy, Default)]
struct Fitness {
    /// This is the number of its front, from 0, or after clearing its place among all members.
    rank: usize,
    /// A member with a greater crowding distance has fewer neighbours on its front, and is preferred.
    crowding_distance: f64,
}

impl RankedMember {
    /// Compares by the violation, the rank and the crowding distance. The better member is the lesser.
    fn order(&self, other: &Self) -> Ordering {
        let by_violation = self.member.violation.total_cmp(&other.member.violation);
        let by_rank = self.fitness.rank.cmp(&other.fitness.rank);
        let by_crowding = other.fitness.crowding_distance.total_cmp(&self.fitness.crowding_distance);
        by_violation.then(by_rank).then(by_crowding)
    }
}

impl Population {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().map(|ranked| &ranked.member)
    }

    /// Adds a member, which has no fitness until the next selection.
    pub fn add(&mut self, member: Member) {
        self.members.push(RankedMember { member, fitness: Fitness::default() });
    }

    /// Keeps the best `size` members: the feasible ones front by front, and then the others by their
    /// violation. The last front that fits is thinned where it is most crowded.
    pub fn select_by_fronts(&mut self, size: usize, random: &mut Random) {
        // Every sort below is stable, so this settles all ties, without favouring the older member.
        self.members.shuffle(random);
        self.members.sort_by(|first, second| first.member.violation.total_cmp(&second.member.violation));

        let fitnesses = self.fitness_of_survivors(size);
        let candidates = std::mem::replace(&mut self.members, Vec::with_capacity(2 * size));
        for (candidate, fitness) in candidates.into_iter().zip(fitnesses) {
            if let Some(fitness) = fitness {
                self.members.push(RankedMember { fitness, ..candidate });
            }
        }
    }

    /// Returns a fitness for each member that survives, and `None` for each that does not. The members must
    /// be sorted by their violation.
    fn fitness_of_survivors(&self, size: usize) -> Vec<Option<Fitness>> {
        let feasible = self.members().take_while(|member| member.violation == 0.0);
        let objectives: Vec<&[f64]> = feasible.map(|member| member.objectives.as_slice()).collect();

        let mut fitnesses = vec![None; self.members.len()];
        let mut places_left = size;
        for (rank, front) in fronts(&objectives).iter().enumerate() {
            if places_left == 0 {
                break;
            }
            let front_objectives: Vec<&[f64]> = front.iter().map(|&i| objectives[i]).collect();
            for (i, crowding_distance) in thin(&front_objectives, places_left) {
                fitnesses[front[i]] = Some(Fitness { rank, crowding_distance });
                places_left -= 1;
            }
        }
        // The infeasible members differ in their violation, and need nothing else to tell them apart.
        for fitness in fitnesses[objectives.len()..].iter_mut().take(places_left) {
            *fitness = Some(Fitness::default());
        }
        fitnesses
    }

    /// Keeps `size` members by Pétrowski's clearing, which lets no valley take over a search for one
    /// objective. A member comes first if no better one that is kept lies within `radius` of it. The best of
    /// the rest fill the places that are left.
    pub fn select_by_clearing(&mut self, size: usize, radius: f64, random: &mut Random) {
        self.members.shuffle(random);
        self.members.sort_by(|first, second| first.member.order(&second.member));

        let mut kept: Vec<RankedMember> = Vec::new();
        let mut cleared = Vec::new();
        for (rank, mut candidate) in self.members.drain(..).enumerate() {
            candidate.fitness.rank = rank;
            if kept.iter().any(|better| are_within(radius, &better.member.point, &candidate.member.point)) {
                cleared.push(candidate);
            } else {
                kept.push(candidate);
            }
        }
        self.members = kept.into_iter().chain(cleared).take(size).collect();
    }

    /// Returns the better of two members that are drawn at random. The population must not be empty.
    pub fn tournament(&self, random: &mut Random) -> &Member {
        let first = &self.members[random.random_range(0..self.members.len())];
        let second = &self.members[random.random_range(0..self.members.len())];
        if second.order(first).is_lt() { &second.member } else { &first.member }
    }

    /// Returns the first front, or the least infeasible members if none is feasible.
    pub fn best(&self) -> Vec<&Member> {
        let least_violation = self.members().map(|member| member.violation).fold(f64::INFINITY, f64::min);
        let is_best =
            |ranked: &&RankedMember| ranked.member.violation == least_violation && ranked.fitness.rank == 0;
        self.members.iter().filter(is_best).map(|ranked| &ranked.member).collect()
    }
}

/// Says whether two points differ by less than `radius` in every coordinate.
fn are_within(radius: f64, point: &[f64], other: &[f64]) -> bool {
    point.iter().zip(other).all(|(first, second)| (first - second).abs() < radius)
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::seeded;

    use super::*;

    /// Each member's one coordinate is its position in these lists.
    fn population(objectives: &[f64], violations: &[f64]) -> Population {
        let mut population = Population::default();
        for (i, (&objective, &violation)) in objectives.iter().zip(violations).enumerate() {
            population.add(Member { point: vec![i as f64], objectives: vec![objective], violation });
        }
        population
    }

    #[test]
    fn the_feasible_survive_first_and_the_better_win_more_often() {
        let mut random = seeded(0);
        let mut population = population(&[0.0, 9.0, 1.0, 8.0], &[2.0, 0.0, 0.5, 0.0]);
        population.select_by_fronts(3, &mut random);

        let mut wins = [0; 4];
        for _ in 0..9000 {
            wins[population.tournament(&mut random).point[0] as usize] += 1;
        }
        // Of the nine pairs of three members, the best is in five, and the second wins three.
        assert_eq!(wins.map(|count| (f64::from(count) / 1000.0).round()), [0.0, 3.0, 1.0, 5.0]);
    }

    #[test]
    fn the_seed_settles_equal_violations() {
        let second_survives = |seed: u64| {
            let mut population = population(&[0.0, 1.0], &[1.0, 1.0]);
            population.select_by_fronts(1, &mut seeded(seed));
            population.best()[0].point == [1.0]
        };
        assert!((30..70).contains(&(0..100).filter(|&seed| second_survives(seed)).count()));
        assert!((0..20).all(|seed| second_survives(seed) == second_survives(seed)));
    }
}
