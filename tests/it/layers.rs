//! Imports point one way: down the code map of `docs/architecture.md`.

use std::path::Path;

#[test]
fn a_folder_imports_only_from_its_own_row_and_those_below() {
    let map =
        include_str!("../../docs/architecture.md").split_once("| Folder in `src/`").unwrap().1;
    let rows = map.lines().skip(2).map_while(|line| line.split('|').nth(1));
    let names = |row: &'static str| {
        row.split('`')
            .skip(1)
            .step_by(2)
            .map(|name| name.trim_end_matches(".rs").trim_end_matches('/'))
    };
    // Within a row, a folder imports only from those after it.
    let order: Vec<_> = rows.flat_map(names).collect();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let top = Path::new(file.path().strip_prefix(&source).unwrap().iter().next().unwrap())
            .file_stem()
            .unwrap();
        if top == "lib" || top == "main" {
            continue;
        }
        let place = order
            .iter()
            .position(|name| *name == top)
            .unwrap_or_else(|| panic!("{top:?} is not in the map"));
        for path in std::fs::read_to_string(file.path()).unwrap().split("crate::").skip(1) {
            let group = path.strip_prefix('{').and_then(|group| group.split('}').next());
            for import in
                group.unwrap_or(path).split(',').take(if group.is_some() { usize::MAX } else { 1 })
            {
                let module = import.trim().split(|c: char| !c.is_ascii_lowercase()).next().unwrap();
                assert!(
                    !order[..place].contains(&module),
                    "{} imports {module}",
                    file.path().display()
                );
            }
        }
    }
}
