//! Neural networks, on burn.
