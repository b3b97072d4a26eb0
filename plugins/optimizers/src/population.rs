//! Evaluated points, ranked by constraint domination: who survives, and who becomes a parent.

use std::cmp::Ordering;

use pozzolan_sdk::pareto::{fronts, thin};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt, SliceRandom};

#[derive(Clone)]
pub struct Member {
    pub point: Vec<f64>,
    objectives: Vec<f64>,
    violation: f64,
    /// The number of its front, among the feasible members.
    rank: usize,
    crowding: f64,
}

impl Member {
    /// The members in a caller's reply, which must fit the space.
    pub fn all(batch: &Evaluated, space: &Space) -> Result<Vec<Self>> {
        let Evaluated { points, objectives, violations } = batch;
        let rows = points.rows();
        if (points.columns(), objectives.columns()) != (space.dimensions, space.objectives)
            || (objectives.rows(), violations.len()) != (rows, rows)
        {
            bail!("the optimizer was told results that do not have the shape of its problem");
        }
        if !points.values().iter().all(|x| (0.0..=1.0).contains(x)) {
            bail!("the optimizer was told of a point outside the unit cube");
        }
        if !objectives.values().iter().chain(violations).all(|x| x.is_finite()) {
            bail!("the optimizer was told a result that is not a finite number");
        }
        let member = |row| Self {
            point: points.row(row).to_vec(),
            objectives: objectives.row(row).to_vec(),
            violation: violations[row].max(0.0).abs(),
            rank: 0,
            crowding: 0.0,
        };
        Ok((0..rows).map(member).collect())
    }

    pub fn evaluated(members: &[&Self], space: &Space) -> Evaluated {
        Evaluated {
            points: Matrix::from_fn(members.len(), space.dimensions, |row, i| members[row].point[i]),
            objectives: Matrix::from_fn(members.len(), space.objectives, |row, i| members[row].objectives[i]),
            violations: members.iter().map(|member| member.violation).collect(),
        }
    }

    /// By the violation, and then by the first objective. The better member is the lesser.
    pub fn order(&self, other: &Self) -> Ordering {
        self.violation.total_cmp(&other.violation).then(self.objectives[0].total_cmp(&other.objectives[0]))
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.order(other).is_lt()
    }

    /// By the violation, the front and the crowding. The better member is the lesser.
    fn compare(&self, other: &Self) -> Ordering {
        let by_front = self.violation.total_cmp(&other.violation).then(self.rank.cmp(&other.rank));
        by_front.then(other.crowding.total_cmp(&self.crowding))
    }
}

#[derive(Default)]
pub struct Population {
    pub members: Vec<Member>,
}

impl Population {
    /// Keeps the best `size`: feasible members front by front, then the others by their violation.
    pub fn select(&mut self, size: usize, random: &mut Random) {
        // Every sort below is stable, so this settles all ties, without favouring the older member.
        self.members.shuffle(random);
        self.members.sort_by(|a, b| a.violation.total_cmp(&b.violation));
        let feasible = self.members.iter().take_while(|member| member.violation == 0.0);
        let points: Vec<&[f64]> = feasible.map(|member| &member.objectives[..]).collect();

        let mut standings = vec![None; self.members.len()];
        let mut places = size;
        for (rank, front) in fronts(&points).iter().enumerate() {
            if places == 0 {
                break;
            }
            let rivals: Vec<&[f64]> = front.iter().map(|&i| points[i]).collect();
            for (i, crowding) in thin(&rivals, places) {
                standings[front[i]] = Some((rank, crowding));
                places -= 1;
            }
        }
        standings[points.len()..].iter_mut().take(places).for_each(|standing| *standing = Some((0, 0.0)));

        let placed = |(member, standing): (Member, Option<(usize, f64)>)| {
            standing.map(|(rank, crowding)| Member { rank, crowding, ..member })
        };
        self.members = self.members.drain(..).zip(standings).filter_map(placed).collect();
    }

    /// For one objective: keeps the best `size` of those that lie further than `radius` from every better one that is
    /// kept, and fills up with the best of the rest (Pétrowski's clearing). So no valley takes over the population.
    pub fn clear(&mut self, size: usize, radius: f64, random: &mut Random) {
        self.members.shuffle(random);
        self.members.sort_by(Member::order);
        let (mut kept, mut crowded): (Vec<Member>, _) = (Vec::new(), Vec::new());
        for (rank, member) in self.members.drain(..).enumerate() {
            let is_near =
                |other: &Member| other.point.iter().zip(&member.point).all(|(a, b)| (a - b).abs() < radius);
            if kept.iter().any(is_near) { &mut crowded } else { &mut kept }.push(Member { rank, ..member });
        }
        self.members = kept.into_iter().chain(crowded).take(size).collect();
    }

    /// The better of two members drawn at random. There must be a member.
    pub fn tournament(&self, random: &mut Random) -> &Member {
        let [a, b] = [(); 2].map(|()| &self.members[random.random_range(0..self.members.len())]);
        if b.compare(a).is_lt() { b } else { a }
    }

    /// The first front, or the least infeasible members where none is feasible.
    pub fn best(&self, space: &Space) -> Evaluated {
        let least = self.members.iter().map(|member| member.violation).fold(f64::INFINITY, f64::min);
        let best: Vec<&Member> =
            self.members.iter().filter(|m| m.violation == least && m.rank == 0).collect();
        Member::evaluated(&best, space)
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::seeded;

    use super::*;

    fn population(results: &[(f64, f64)]) -> Population {
        let member = |(i, &(objective, violation)): (usize, &(f64, f64))| Member {
            point: vec![i as f64],
            objectives: vec![objective],
            violation,
            rank: 0,
            crowding: 0.0,
        };
        Population { members: results.iter().enumerate().map(member).collect() }
    }

    #[test]
    fn the_feasible_survive_first_and_the_better_win_more_often() {
        let (mut all, mut random) =
            (population(&[(0.0, 2.0), (9.0, 0.0), (1.0, 0.5), (8.0, 0.0)]), seeded(0));
        all.select(3, &mut random);
        let mut wins = [0.0_f64; 4];
        (0..9000).for_each(|_| wins[all.tournament(&mut random).point[0] as usize] += 1e-3);
        assert_eq!(wins.map(f64::round), [0.0, 3.0, 1.0, 5.0]);
    }

    #[test]
    fn the_seed_settles_equal_violations() {
        let survivor = |seed| {
            let mut all = population(&[(0.0, 1.0), (1.0, 1.0)]);
            all.select(1, &mut seeded(seed));
            all.members[0].point[0]
        };
        assert!((30.0..70.0).contains(&(0..100).map(survivor).sum::<f64>()));
        assert!((0..20).all(|seed| survivor(seed) == survivor(seed)));
    }
}
