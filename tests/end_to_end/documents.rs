//! Checks that the generated documents match the binary, and that the manual's links lead somewhere.

use std::fs;
use std::path::PathBuf;

use crate::lab::{Lab, checkout};

#[test]
fn generated_files_have_not_drifted() {
    for (file, command) in
        [("docs/operators.md", "operators --markdown"), ("schemas/pipeline.schema.json", "schema")]
    {
        let stored = fs::read_to_string(checkout(file)).unwrap().replace("\r\n", "\n");
        assert!(stored == Lab::empty().call(command).succeeds().out, "run: pozzolan {command} > {file}");
    }
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    for page in pages() {
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            let is_on_the_web = target.contains("://");
            assert!(is_on_the_web || page.parent().unwrap().join(target).exists(), "{target} in {page:?}");
        }
    }
}

/// Lists the pages in `docs`, and the READMEs of the project and its studies.
fn pages() -> Vec<PathBuf> {
    let mut pages = vec![checkout("README.md"), checkout("pipelines/README.md")];
    for entry in fs::read_dir(checkout("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    for study in fs::read_dir(checkout("pipelines")).unwrap() {
        let readme = study.unwrap().path().join("README.md");
        if readme.exists() {
            pages.push(readme);
        }
    }
    pages
}
