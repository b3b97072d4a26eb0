//! Splitting a node divides its rows in place between its two children. Both learners spend much of their
//! time on this, so it is done without a branch.

/// Moves the items that go left to the front, keeps the order on both sides, and counts the left ones.
/// `scratch` must be at least as long as `items`.
///
/// Each item is written to both sides, and only one side advances. A branch in its place would be
/// mispredicted half the time.
#[inline]
pub fn partition<T: Copy>(items: &mut [T], scratch: &mut [T], goes_left: impl Fn(T) -> bool) -> usize {
    let mut left_count = 0;
    for i in 0..items.len() {
        let item = items[i];
        items[left_count] = item;
        scratch[i - left_count] = item;
        left_count += usize::from(goes_left(item));
    }
    let right_count = items.len() - left_count;
    items[left_count..].copy_from_slice(&scratch[..right_count]);
    left_count
}
