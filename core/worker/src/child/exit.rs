//! A worker ends without waiting for its task, and takes the programs that its plugins have started with it.

pub fn leave() -> ! {
    #[cfg(unix)]
    end_process_group();
    std::process::exit(0)
}

/// The host starts each worker as the leader of a new group, which the plugins' programs then belong to.
#[cfg(unix)]
#[allow(unsafe_code)]
fn end_process_group() {
    // SAFETY: the calls take only numbers. There is a group with this process's id only if it leads one.
    unsafe {
        libc::signal(libc::SIGTERM, libc::SIG_IGN);
        libc::killpg(libc::getpid(), libc::SIGTERM);
    }
}
