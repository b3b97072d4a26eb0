//! This module lays out the points at which displacements are measured, and says which are neighbours.

use pozzolan_imaging::pictures::Grey;

use super::options::Options;

/// Points in rows and columns. Each is known by its position in `centres`.
pub struct Grid {
    pub columns: usize,
    /// The pixel at which each point lies, row after row. It is `None` for a point that is left out.
    pub centres: Vec<Option<[i32; 2]>>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Left,
    Up,
    Right,
    Down,
}

impl Direction {
    const ALL: [Self; 4] = [Self::Left, Self::Up, Self::Right, Self::Down];

    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Up => Self::Down,
            Self::Right => Self::Left,
            Self::Down => Self::Up,
        }
    }
}

pub struct Neighbour {
    pub point: usize,
    pub centre: [i32; 2],
    /// The direction in which it lies.
    pub direction: Direction,
}

impl Grid {
    /// The points on those multiples of the step at which a whole subset fits in the image. Those where the
    /// mask is 0 are left out.
    pub fn over(image: &Grey, mask: Option<&Grey>, Options { half, step, .. }: Options) -> Self {
        let places = |size: usize| (half.next_multiple_of(step)..size.saturating_sub(half)).step_by(step);
        let mut centres = Vec::new();
        for y in places(image.height) {
            for x in places(image.width) {
                let is_allowed = mask.is_none_or(|mask| mask.row(y)[x] > 0.0);
                centres.push(if is_allowed { Some([x as i32, y as i32]) } else { None });
            }
        }
        Self { columns: places(image.width).count(), centres }
    }

    pub fn rows(&self) -> usize {
        self.centres.len() / self.columns
    }

    /// The points beside, above and below one, but for those that are left out.
    pub fn neighbours(&self, point: usize) -> impl Iterator<Item = Neighbour> {
        Direction::ALL.into_iter().filter_map(move |direction| self.neighbour(point, direction))
    }

    fn neighbour(&self, point: usize, direction: Direction) -> Option<Neighbour> {
        let column = point % self.columns;
        let other = match direction {
            Direction::Left if column == 0 => return None,
            Direction::Left => point - 1,
            Direction::Right if column + 1 == self.columns => return None,
            Direction::Right => point + 1,
            Direction::Up => point.checked_sub(self.columns)?,
            Direction::Down => point + self.columns,
        };
        let centre = (*self.centres.get(other)?)?;
        Some(Neighbour { point: other, centre, direction })
    }
}
