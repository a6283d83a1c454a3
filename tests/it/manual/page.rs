//! The pages of the manual, and their code blocks.

use std::path::{Path, PathBuf};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The addresses of the servers that a page may name. A walk puts its own in their place.
pub const OXIGRAPH: &str = "localhost:7878";
pub const REDIS: &str = "localhost:6379";
pub const LISTENER_PORT: &str = "8080";
/// These get a scripted server, which is enough to accept a configuration.
pub const OTHER_STORES: [&str; 2] = ["http://localhost:3030", "https://query.wikidata.org"];

pub struct Page {
    /// Its path in the repository.
    pub name: String,
    pub text: String,
}

pub struct Block<'a> {
    pub language: &'a str,
    pub text: &'a str,
}

impl Page {
    pub fn all() -> impl Iterator<Item = Self> {
        let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
        docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()))
            .filter(|name| name.ends_with(".md"))
            .chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(String::from))
            .map(|name| {
                let text = std::fs::read_to_string(Path::new(ROOT).join(&name)).unwrap();
                Self { name, text }
            })
    }

    pub fn path(&self) -> PathBuf {
        Path::new(ROOT).join(&self.name)
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.text.split("```").skip(1).step_by(2).map(|block| {
            let (language, text) = block.split_once('\n').unwrap();
            Block { language, text }
        })
    }

    pub fn links(&self) -> impl Iterator<Item = &str> {
        let prose = self.text.split("```").step_by(2);
        prose.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| rest.split(')').next())
    }

    pub fn has_example_with(&self, words: &str) -> bool {
        self.blocks().any(|block| block.text.contains(words))
    }

    /// Whether its examples need more than Rust and a shell.
    pub fn needs_other_programs(&self) -> bool {
        [OXIGRAPH, REDIS, "curl ", "[embeddings]"].iter().any(|words| self.has_example_with(words))
            || self.blocks().any(|block| ["python", "nginx"].contains(&block.language))
    }
}

impl<'a> Block<'a> {
    /// The file that its first line names in a comment, as in `# team.toml`.
    pub fn file_name(&self) -> Option<&'a str> {
        let line = self.text.lines().next()?;
        let name = line.strip_prefix("# ").or(line.strip_prefix("<!-- "))?.trim_end_matches(" -->");
        let is_name = name.contains('.') && !name.contains(' ');
        if is_name { Some(name) } else { None }
    }

    /// The commands of a `console` block, each with the output that is shown for it.
    pub fn commands(&self) -> Vec<(String, String)> {
        let mut commands = Vec::new();
        let mut lines = self.text.split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            let mut command = line.strip_prefix("$ ").expect("a command comes first").to_owned();
            while command.ends_with("\\\n") || command.matches('\'').count() % 2 == 1 {
                command += lines.next().expect("the command ends");
            }
            let mut shown = String::new();
            while let Some(line) = lines.next_if(|line| !line.starts_with("$ ")) {
                shown += line;
            }
            commands.push((command, shown));
        }
        commands
    }
}
