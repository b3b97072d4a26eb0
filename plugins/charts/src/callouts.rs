//! This module writes texts beside marked places in a panel, clear of its lines and of each other.

use crate::figure::theme::{HIGHER, PADDING, SMALL};
use crate::figure::{Anchor, Canvas, Point, Rect, Viewport};
use crate::prelude::*;

/// A text is tried at so many distances from its marker, in so many directions.
const DISTANCES: u32 = 10;
const DIRECTIONS: u32 = 16;
/// Covering one point of a line counts as much as lying so many points further from the marker.
const COST_OF_COVERING: f64 = 6.0;
/// One point of a leader that lies on another marker or text counts as so many.
const COST_OF_CROSSING: f64 = 20.0;
/// Lines are tested for being covered at points this far apart.
const SPACING: f64 = 1.5;

struct Callout<'a> {
    text: &'a str,
    marker: Point,
    room: Rect,
    cost: f64,
}

/// Writes each text near its marker, where it covers the least of the lines and nothing of the other texts.
pub fn write_marks(canvas: &mut Canvas, viewport: &Viewport, marks: &[(String, Xy)], lines: &[Vec<Xy>]) {
    let on_page = |&(x, y): &Xy| viewport.at(x, y);
    let mut inked: Vec<Point> = Vec::new();
    for pair in lines.iter().flat_map(|line| line.windows(2)) {
        for point in points_along(on_page(&pair[0]), on_page(&pair[1])) {
            if inked.last().is_none_or(|last| distance(*last, point) >= SPACING / 2.0) {
                inked.push(point);
            }
        }
    }
    let mut marks = Vec::from_iter(marks.iter().map(|(text, place)| (text.as_str(), on_page(place))));
    // The first text may take the only good room of a later one, so the opposite order is tried too.
    let forwards = arrange(&marks, &inked, viewport.area);
    marks.reverse();
    let backwards = arrange(&marks, &inked, viewport.area);
    let total_cost = |callouts: &[Callout]| callouts.iter().map(|callout| callout.cost).sum::<f64>();
    let is_better_backwards = backwards.len() > forwards.len()
        || backwards.len() == forwards.len() && total_cost(&backwards) < total_cost(&forwards);

    for Callout { text, marker, room, .. } in if is_better_backwards { backwards } else { forwards } {
        if let Some(end) = leader_end(marker, &room) {
            canvas.polylines(&[vec![marker, end]], Stroke::solid(HIGHER, 0.4));
        }
        canvas.label(
            &SMALL.line(text),
            Point { x: room.left, y: room.top + room.height / 2.0 },
            Anchor::Start,
        );
    }
}

/// Gives each text in turn the best room that is left. One that finds none is left out.
fn arrange<'a>(marks: &[(&'a str, Point)], inked: &[Point], area: Rect) -> Vec<Callout<'a>> {
    let mut inked = inked.to_vec();
    let around = |point: Point| Rect::between(point.moved(-PADDING, -PADDING), point.moved(PADDING, PADDING));
    let mut taken: Vec<Rect> = marks.iter().map(|&(_, marker)| around(marker)).collect();
    let mut callouts: Vec<Callout> = Vec::new();
    for &(text, marker) in marks.iter().filter(|(_, marker)| lies_within(&around(*marker), &grown(&area))) {
        let block = SMALL.line(text);
        let is_free =
            |room: &Rect| lies_within(room, &area) && !taken.iter().any(|other| overlap(room, other));
        // A leader that crosses another marker or its text seems to belong to that.
        let markers = marks.iter().map(|&(_, other)| around(other)).filter(|other| !contains(other, marker));
        let others = Vec::from_iter(markers.chain(callouts.iter().map(|callout| callout.room)));
        let cost = |room: &Rect| {
            let leader_end = leader_end(marker, room);
            let is_covered = |point: Point| {
                distance(nearest_in(room, point), point) < SPACING
                    || leader_end.is_some_and(|end| lies_on_leader(point, marker, end))
            };
            let covered = inked.iter().filter(|point| is_covered(**point)).count();
            let leader = points_along(marker, nearest_in(room, marker));
            let crossed = leader.filter(|point| others.iter().any(|other| contains(other, *point))).count();
            distance(marker, nearest_in(room, marker))
                + COST_OF_COVERING * covered as f64
                + COST_OF_CROSSING * crossed as f64
        };
        let rooms = rooms_round(marker, block.width(), block.height())
            .map(|room| moved_into(room, &area))
            .filter(is_free);
        let best = rooms.map(|room| (cost(&room), room)).min_by(|first, second| first.0.total_cmp(&second.0));
        let Some((cost, room)) = best else { continue };
        if let Some(end) = leader_end(marker, &room) {
            inked.extend(points_along(marker, end));
        }
        taken.push(grown(&room));
        callouts.push(Callout { text, marker, room, cost });
    }
    callouts
}

/// Says where a line from the marker meets its text, unless the text is near enough to need none.
fn leader_end(marker: Point, room: &Rect) -> Option<Point> {
    Some(nearest_in(room, marker)).filter(|&end| distance(marker, end) > 3.0 * PADDING)
}

/// The part of a leader that is under its marker does not count, as the marker lies on a line itself.
fn lies_on_leader(point: Point, marker: Point, end: Point) -> bool {
    let length = distance(marker, end);
    let right = (end.x - marker.x) / length;
    let down = (end.y - marker.y) / length;
    let along = (point.x - marker.x) * right + (point.y - marker.y) * down;
    let across = (point.y - marker.y) * right - (point.x - marker.x) * down;
    (PADDING..=length).contains(&along) && across.abs() < SPACING / 2.0
}

/// Returns the boxes of that size which lie round a marker, the nearest first.
fn rooms_round(marker: Point, width: f64, height: f64) -> impl Iterator<Item = Rect> {
    (0..DISTANCES * DIRECTIONS).map(move |position| {
        let gap = PADDING * f64::from(2 + 3 * (position / DIRECTIONS));
        let (down, right) = (-std::f64::consts::TAU * f64::from(position) / f64::from(DIRECTIONS)).sin_cos();
        let longer = right.abs().max(down.abs());
        let middle = marker
            .moved(gap * right + width / 2.0 * right / longer, gap * down + height / 2.0 * down / longer);
        Rect { left: middle.x - width / 2.0, top: middle.y - height / 2.0, width, height }
    })
}

fn points_along(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let steps = (distance(from, to) / SPACING).ceil().min(1000.0);
    let shares = (0..steps as u32).map(move |step| f64::from(step) / steps);
    shares.map(move |share| from.moved(share * (to.x - from.x), share * (to.y - from.y)))
}

fn distance(first: Point, second: Point) -> f64 {
    ((first.x - second.x).powi(2) + (first.y - second.y).powi(2)).sqrt()
}

fn nearest_in(room: &Rect, point: Point) -> Point {
    Point { x: point.x.max(room.left).min(room.right()), y: point.y.max(room.top).min(room.bottom()) }
}

/// Moves a box sideways until it is clear of the frame.
fn moved_into(room: Rect, area: &Rect) -> Rect {
    Rect { left: room.left.min(area.right() - SPACING - room.width).max(area.left + SPACING), ..room }
}

fn contains(room: &Rect, point: Point) -> bool {
    nearest_in(room, point) == point
}

fn grown(room: &Rect) -> Rect {
    Rect {
        left: room.left - PADDING,
        top: room.top - PADDING,
        width: room.width + 2.0 * PADDING,
        height: room.height + 2.0 * PADDING,
    }
}

fn lies_within(inner: &Rect, outer: &Rect) -> bool {
    inner.left >= outer.left
        && inner.right() <= outer.right()
        && inner.top >= outer.top
        && inner.bottom() <= outer.bottom()
}

fn overlap(first: &Rect, second: &Rect) -> bool {
    first.left < second.right()
        && second.left < first.right()
        && first.top < second.bottom()
        && second.top < first.bottom()
}
