//! The program that libFuzzer drives. `fuzz/run` builds it, and names the target in `TARGET`.

#![no_main]

libfuzzer_sys::fuzz_target!(
    // libFuzzer's hook would also stop at the panics that the readers catch in other crates.
    init: drop(std::panic::take_hook()),
    |bytes: &[u8]| pozzolan_fuzz::target(&std::env::var("TARGET").unwrap())(bytes)
);
