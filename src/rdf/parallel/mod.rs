//! A strict pass over Turtle or one of its relatives, on several threads.
//!
//! Where the text is cut is a guess. A piece that starts between two statements and parses by
//! itself also ends between two, so each piece vouches for the start of the next. From the first
//! that does not parse, one thread reads the rest. So the statements, their order and the errors
//! are those of a plain [`Pass`].

mod pieces;
mod plain_lines;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, mpsc};
use std::thread::{self, Scope};

use oxrdf::Quad;
use oxrdfio::RdfFormat;

use self::pieces::{Pieces, count_lines};
use super::parsed::Remarks;
use super::pass::Pass;
use crate::cpu;
use crate::error::Result;

/// The statements of the pieces that are under way take a few megabytes.
const PIECE_BYTES: usize = 64 << 10;
const PIECES_PER_THREAD: usize = 4;

/// The one thread that takes the statements cannot keep up with more.
const MAX_THREADS: usize = 4;

/// How the work on a text is divided.
#[derive(Clone, Copy)]
pub struct Division {
    pub threads: usize,
    pub piece_bytes: usize,
}

impl Division {
    pub const NONE: Self = Self { threads: 0, piece_bytes: PIECE_BYTES };

    /// A thread for each core.
    pub fn among_cores() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self { threads: cores.min(MAX_THREADS), ..Self::NONE }
    }

    /// Does what [`Pass::run`] does. `take` is called on this thread.
    pub fn run(
        self,
        pass: Pass<'_>,
        text: impl Read,
        mut take: impl FnMut(Quad),
    ) -> Result<Remarks> {
        if self.threads == 0 || !matches!(pass.format, RdfFormat::TriG | RdfFormat::NQuads) {
            return pass.run(text, take);
        }
        let mut pieces = Pieces::new(text, self.piece_bytes);
        let Progress { preamble, lines, untaken } =
            thread::scope(|scope| self.take_pieces(scope, pass, &mut pieces, &mut take));
        let untaken: Vec<u8> = untaken.iter().flat_map(|piece| piece.iter().copied()).collect();
        let rest = untaken.as_slice().chain(pieces.into_rest());
        // Blank lines stand in for those that were taken, so that an error has its own line.
        preamble.run(pass, io::repeat(b'\n').take(lines).chain(rest), take)
    }

    /// Takes the statements of each piece in turn, up to the first that does not parse.
    fn take_pieces<'scope>(
        self,
        scope: &'scope Scope<'scope, '_>,
        pass: Pass<'scope>,
        pieces: &mut impl Iterator<Item = Vec<u8>>,
        take: &mut impl FnMut(Quad),
    ) -> Progress {
        let mut progress = Progress::default();
        let mut pieces = pieces.fuse().peekable();
        if pieces.peek().is_none() {
            return progress;
        }
        let workers: Vec<_> =
            (0..self.threads).filter_map(|_| Worker::spawn(scope, pass)).collect();
        let mut to_ask = workers.iter().cycle();
        let mut to_hear = workers.iter().cycle();
        loop {
            cpu::checkpoint();
            let room = self.threads * PIECES_PER_THREAD - progress.untaken.len();
            for piece in pieces.by_ref().take(room).map(Arc::new) {
                if let Some(worker) = to_ask.next() {
                    worker.ask(progress.preamble.clone(), piece.clone());
                }
                progress.untaken.push_back(piece);
            }
            let Some(piece) = progress.untaken.front() else { return progress };
            let parsed = match to_hear.next().and_then(Worker::hear) {
                Some((assumed, parsed)) if assumed == progress.preamble => parsed,
                // A piece before it has declared something.
                _ => progress.preamble.parse(pass, piece),
            };
            // Each piece repeats the declarations, which must not become most of the work.
            let Some(parsed) = parsed.filter(|parsed| parsed.next.len() <= piece.len()) else {
                return progress;
            };
            parsed.quads.into_iter().for_each(&mut *take);
            progress.lines += count_lines(piece);
            progress.preamble = parsed.next;
            progress.untaken.pop_front();
        }
    }
}

/// How far a text has been taken.
#[derive(Default)]
struct Progress {
    preamble: Preamble,
    lines: u64,
    /// The pieces that were cut off after that place.
    untaken: VecDeque<Arc<Vec<u8>>>,
}

/// The prefixes and the base that hold at some place, as one line of directives. `None` at the
/// start of the text.
#[derive(Clone, Default, PartialEq, Eq)]
struct Preamble(Option<Arc<str>>);

struct ParsedPiece {
    quads: Vec<Quad>,
    /// What holds after the piece.
    next: Preamble,
}

impl Preamble {
    fn after(mut remarks: Remarks) -> Self {
        remarks.prefixes.sort();
        let mut directives = String::new();
        for (name, namespace) in &remarks.prefixes {
            directives += &format!("@prefix {name}: <{namespace}> . ");
        }
        // The base comes last, so that nothing is resolved a second time.
        if let Some(base) = &remarks.base {
            directives += &format!("@base <{base}> . ");
        }
        Self(Some(directives.into()))
    }

    fn len(&self) -> usize {
        self.0.as_deref().map_or(0, str::len)
    }

    fn run(&self, pass: Pass<'_>, text: impl Read, take: impl FnMut(Quad)) -> Result<Remarks> {
        match &self.0 {
            Some(directives) => {
                Pass { base: None, ..pass }.run(directives.as_bytes().chain(text), take)
            }
            None => pass.run(text, take),
        }
    }

    /// `None` if the piece does not parse by itself.
    fn parse(&self, pass: Pass<'_>, piece: &[u8]) -> Option<ParsedPiece> {
        // N-Triples is read as TriG, of which it is a part, but line by line is faster.
        if self.0.is_some()
            && let Some(quads) = parse_lines(pass, piece)
        {
            return Some(ParsedPiece { quads, next: self.clone() });
        }
        let mut quads = Vec::new();
        let remarks = self.run(pass, piece, |quad| quads.push(quad)).ok()?;
        Some(ParsedPiece { quads, next: Self::after(remarks) })
    }
}

/// `None` unless the piece is N-Triples, or N-Quads in a pass over that.
fn parse_lines(pass: Pass<'_>, piece: &[u8]) -> Option<Vec<Quad>> {
    let has_graphs = pass.format == RdfFormat::NQuads;
    let pass = if has_graphs { pass } else { Pass { format: RdfFormat::NTriples, ..pass } };
    let mut quads = Vec::new();
    // The lines that are not plain go to the parser, as many together as follow each other.
    let mut others = String::new();
    for line in str::from_utf8(piece).ok()?.split_inclusive('\n') {
        let Some(quad) = plain_lines::parse(line, has_graphs) else {
            others += line;
            continue;
        };
        if !others.is_empty() {
            pass.run(std::mem::take(&mut others).as_bytes(), |quad| quads.push(quad)).ok()?;
        }
        quads.push(quad);
    }
    pass.run(others.as_bytes(), |quad| quads.push(quad)).ok()?;
    Some(quads)
}

/// A thread that parses pieces in the order in which it is asked. It ends when this is dropped.
struct Worker {
    questions: mpsc::Sender<(Preamble, Arc<Vec<u8>>)>,
    answers: mpsc::Receiver<(Preamble, Option<ParsedPiece>)>,
}

impl Worker {
    /// `None` if the system gives no thread.
    fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, pass: Pass<'scope>) -> Option<Self> {
        let (questions, asked) = mpsc::channel::<(Preamble, Arc<Vec<u8>>)>();
        let (answered, answers) = mpsc::channel();
        let work = move || {
            for (preamble, piece) in asked {
                let parsed = preamble.parse(pass, &piece);
                if answered.send((preamble, parsed)).is_err() {
                    return;
                }
            }
        };
        thread::Builder::new().name("sparqlmux-parse".into()).spawn_scoped(scope, work).ok()?;
        Some(Self { questions, answers })
    }

    fn ask(&self, preamble: Preamble, piece: Arc<Vec<u8>>) {
        // If the thread has ended, there is no answer to hear either.
        let _ = self.questions.send((preamble, piece));
    }

    /// The next piece, and the preamble with which it was parsed.
    fn hear(&self) -> Option<(Preamble, Option<ParsedPiece>)> {
        self.answers.recv().ok()
    }
}
