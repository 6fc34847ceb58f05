//! Compile errors. Each file in `tests/ui` holds one mistake.

use std::fs;

#[test]
fn each_mistake_has_its_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/**/*.rs");
}

/// Keeps a regenerated `.stderr` from pinning a cascade.
#[test]
fn each_mistake_gives_one_error() {
    let entries = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let paths = entries(std::path::PathBuf::from("tests/ui")).flat_map(entries);
    let reports: Vec<_> = paths
        .filter(|path| path.extension() == Some("stderr".as_ref()))
        .collect();
    assert!(reports.len() >= 40);
    for path in reports {
        let report = fs::read_to_string(&path).unwrap();
        let headings = report
            .lines()
            .filter(|line| line.starts_with("error") || line.starts_with("warning"));
        // Such a case says why: an error may point at two places, each with a heading of its own.
        let source = fs::read_to_string(path.with_extension("rs")).unwrap();
        let expected = 1 + usize::from(source.contains("// Two errors:"));
        assert_eq!(headings.count(), expected, "{}", path.display());
    }
}
