//! Mounts a file system in memory, for tests of a disk that is full, is read-only, or lets no program run.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// A file system that is mounted at a folder. It is unmounted when this is dropped.
pub struct SmallDisk(PathBuf);

impl SmallDisk {
    /// `options` are those of `mount -o`, such as `size=4m`.
    pub fn mount(folder: PathBuf, options: &str) -> Self {
        fs::create_dir(&folder).unwrap();
        let mount = Command::new("mount").args(["-t", "tmpfs", "-o", options, "small"]).arg(&folder).output();
        let is_mounted = mount.is_ok_and(|output| output.status.success());
        assert!(is_mounted, "this test needs the right to mount a file system, which root has");
        Self(folder)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        // A panic here would hide the test's own failure.
        Command::new("umount").arg("--lazy").arg(&self.0).status().ok();
    }
}
