//! `Host::map` with a host that lends threads.

use std::sync::Barrier;
use std::time::Duration;

use pozzolan_sdk::{Host, Result, bail};

use super::assert_fails;
use crate::{Plugins, Trial};

fn host_lending(threads: u32) -> Host {
    Trial::named(&Plugins::default(), "").host(threads)
}

/// Waits for up to half a minute until the host has a thread to lend.
fn a_thread_comes_free(host: Host) -> bool {
    for _ in 0..30_000 {
        if host.take_threads(1).threads() == 1 {
            return true;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    false
}

#[test]
fn a_caller_that_only_waits_leaves_its_thread_to_the_others() {
    let host = host_lending(1);
    let both_started = Barrier::new(2);
    let found = host.map(2, |item| {
        both_started.wait();
        Ok(item == 0 || a_thread_comes_free(host))
    });
    assert_eq!(found.unwrap(), [true, true]);
    assert_eq!(host.take_threads(5).threads(), 1);
}

#[test]
fn results_keep_their_order_and_the_first_error_counts() {
    let host = host_lending(3);
    assert_eq!(host.map(100, Ok).unwrap(), Vec::from_iter(0..100));

    let both_started = Barrier::new(2);
    let failed: Result<Vec<()>> = host.map(2, |item| {
        both_started.wait();
        bail!("item {item} has failed")
    });
    assert_fails(failed, "item 0 has failed");
    assert_fails(host.map::<()>(1, |_| panic!("broken")), "the plugin panicked: broken");
}
