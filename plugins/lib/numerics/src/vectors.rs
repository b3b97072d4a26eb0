//! Runs plain loops in the widest vector instructions that the processor has. Only what is inlined gets them, so the
//! closure, and all that it calls, must be marked `#[inline(always)]`.

/// The bound makes the closure one that is called once. Any other reaches pulp through a shim, which is not inlined.
#[inline(always)]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Whether [`widest`] has a fused multiply-add.
pub fn can_fuse() -> bool {
    cfg!(target_arch = "aarch64") || !matches!(pulp::Arch::new(), pulp::Arch::Scalar)
}

/// Calls a function whose first constant says whether to use [`multiply_add`] fused, within [`widest`].
#[macro_export]
macro_rules! fused {
    ($($work:ident)::+($($argument:expr),*)) => {
        match $crate::vectors::can_fuse() {
            true => $crate::vectors::widest(#[inline(always)] || $($work)::+::<true>($($argument),*)),
            false => $($work)::+::<false>($($argument),*),
        }
    };
}

/// Without the instruction, a fused operation would be a slow call.
#[inline(always)]
pub fn multiply_add<const FUSED: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}
