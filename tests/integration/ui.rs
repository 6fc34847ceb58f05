//! Compile errors. Each file in `tests/ui` holds one mistake.

use std::fs;

#[test]
fn each_mistake_has_its_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

/// Keeps a regenerated `.stderr` from pinning a cascade.
#[test]
fn each_mistake_gives_one_error() {
    let paths = fs::read_dir("tests/ui").unwrap();
    let paths = paths.map(|entry| entry.unwrap().path());
    let reports: Vec<_> = paths
        .filter(|path| path.extension() == Some("stderr".as_ref()))
        .collect();
    assert!(reports.len() >= 40);
    for path in reports {
        let report = fs::read_to_string(&path).unwrap();
        let headings = report
            .lines()
            .filter(|line| line.starts_with("error") || line.starts_with("warning"));
        // rustc faults two lifetimes that must be equal once in each direction.
        let expected = 1 + usize::from(path.ends_with("value_used_in_other_function.stderr"));
        assert_eq!(headings.count(), expected, "{}", path.display());
    }
}
