//! Runs plain loops in the widest vector instructions that the processor has.
//!
//! The binary must run on any processor, so the choice is made at run time. Only code that is inlined gets
//! the wider instructions: the closure, and all that it calls, must be marked `#[inline(always)]`.

/// Runs `work` with the widest instructions enabled.
///
/// The bound must stay `FnOnce`. Any other kind of closure reaches pulp through a shim, which is not inlined.
#[inline(always)]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Whether [`widest`] has a fused multiply-add.
pub fn can_fuse() -> bool {
    cfg!(target_arch = "aarch64") || !matches!(pulp::Arch::new(), pulp::Arch::Scalar)
}

/// Calls a function that is generic over `const FUSED: bool`, as in `fused!(convolve(&picture, &weights))`.
///
/// Where the processor has a fused multiply-add, the call is made within [`widest`] and `FUSED` is true.
#[macro_export]
macro_rules! fused {
    ($($work:ident)::+($($argument:expr),*)) => {
        if $crate::vectors::can_fuse() {
            $crate::vectors::widest(#[inline(always)] || $($work)::+::<true>($($argument),*))
        } else {
            $($work)::+::<false>($($argument),*)
        }
    };
}

/// Gives `a * b + c`. It is fused only on request, because without the instruction that would be a slow call.
#[inline(always)]
pub fn multiply_add<const FUSED: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}
