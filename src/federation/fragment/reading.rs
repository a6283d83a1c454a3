//! Reads a fragment's replies, and no more of them than is wanted.
//!
//! A store has no cursor, and an OFFSET without an order may skip any rows. So to read on, a
//! request is made again with a higher LIMIT, and the rows that were given already are left out.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use async_fn_stream::{TryStreamEmitter, try_fn_stream};
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use futures_util::stream::BoxStream;
use rustc_hash::FxHashMap;
use siphasher::sip128::{Hasher128, SipHasher13};

use super::{Fragment, ranking};
use crate::cpu::{self, Pool, Reservation};
use crate::engine::{Chunk, Pace};
use crate::error::{Code, Error, Result};
use crate::federation::request::{PAGE_ROWS, Reply, Request};
use crate::federation::spellings::Spellings;
use crate::rdf::{Page, Row, row_weight};
use crate::text::{clip, one_line};

const MIN_FIRST_LIMIT: usize = 20;
/// Each LIMIT is this many times the last.
const GROWTH: usize = 8;
const REQUESTS_AT_ONCE: usize = 64;
/// The replies that arrive together stay in memory up to this size.
const HELD_BYTES: usize = 8 << 20;
/// Replies are ranked in memory, up to this many rows in all.
const MAX_RANKED_ROWS: usize = 50_000;
const CHUNK_BYTES: usize = 4 << 20;
/// What a fingerprint takes in its table.
const FINGERPRINT_BYTES: usize = 40;
const FINGERPRINTS_PER_RESERVATION: usize = 16 << 10;

/// One request, and how far it has been read.
struct Reading {
    request: Request,
    expected_rows: u64,
    /// Its last reply, unless that has been given out.
    reply: Option<Reply>,
    /// The rows that have been given, by their fingerprints, with how often.
    given: FxHashMap<u128, usize>,
    /// The length of its last reply. Rows that are read again count once against the join's limit.
    counted: usize,
    is_done: bool,
}

/// Where a fragment's rows go.
struct Output {
    fragment: Arc<Fragment>,
    emitter: TryStreamEmitter<Chunk, Error>,
    rows: Vec<Row>,
    bytes: usize,
    /// The fingerprints of the rows that have been given, by value.
    seen: HashSet<u128>,
    fingerprints: usize,
    memory: Reservation,
}

pub fn read(
    fragment: Arc<Fragment>,
    requests: Vec<(Request, u64)>,
    pace: Pace,
) -> BoxStream<'static, Result<Chunk>> {
    let reading = |(request, expected_rows)| Reading {
        request,
        expected_rows,
        reply: None,
        given: FxHashMap::default(),
        counted: 0,
        is_done: false,
    };
    let mut readings: Vec<_> = requests.into_iter().map(reading).collect();
    let chunks = try_fn_stream(move |emitter| async move {
        let mut output = Output {
            fragment,
            emitter,
            rows: Vec::new(),
            bytes: 0,
            seen: HashSet::new(),
            fingerprints: 0,
            memory: Pool::shared().open(),
        };
        match pace {
            Pace::All => {}
            Pace::Enough(wanted) => output.read_first(&mut readings, first_limit(wanted)).await?,
            Pace::Top(wanted) => output.read_best(&mut readings, first_limit(wanted)).await?,
        }
        output.read_up_to(&mut readings, usize::MAX).await
    });
    chunks.boxed()
}

/// The LIMIT of the first request: twice what may be enough, since a join drops some rows. If a
/// page holds the wanted rows, it is no more than a page.
fn first_limit(wanted: usize) -> usize {
    let limit = wanted.saturating_mul(2).max(MIN_FIRST_LIMIT);
    if wanted < PAGE_ROWS { limit.min(PAGE_ROWS) } else { limit }
}

impl Output {
    /// Begins with as few requests as are expected to give `limit` rows.
    async fn read_first(&mut self, readings: &mut [Reading], mut limit: usize) -> Result<()> {
        let mut expected = 0;
        let last_needed = readings.iter().position(|reading| {
            expected += reading.expected_rows;
            expected >= limit as u64
        });
        let mut asked = last_needed.map_or(readings.len(), |last| last + 1);
        while limit < self.fragment.scope.session.room() {
            self.read_up_to(&mut readings[..asked], limit).await?;
            asked = readings.len();
            limit = limit.saturating_mul(GROWTH);
        }
        Ok(())
    }

    /// Gives the best rows in ranks, for as long as the replies allow that.
    async fn read_best(&mut self, readings: &mut [Reading], mut limit: usize) -> Result<()> {
        let fragment = self.fragment.clone();
        while limit <= PAGE_ROWS && limit * readings.len() <= MAX_RANKED_ROWS {
            for some in readings.chunks_mut(REQUESTS_AT_ONCE) {
                ask(&fragment, some, limit).await?;
            }
            let replies: Vec<_> = readings.iter().filter_map(|own| own.reply.as_ref()).collect();
            let Some(frontier) = ranking::frontier(&fragment, &replies) else { break };
            for reading in readings.iter_mut() {
                let page = reading.reply.as_ref().and_then(Reply::page);
                let rows = page.into_iter().flat_map(|page| &page.rows);
                let best = rows.filter(|row| ranking::compare(&fragment, row, &frontier).is_lt());
                let best: Vec<_> = best.cloned().map(Ok).collect();
                self.give(reading, best.into_iter(), false).await?;
            }
            self.flush(true).await;
            limit *= GROWTH;
        }
        Ok(())
    }

    /// Gives each request's first rows.
    async fn read_up_to(&mut self, readings: &mut [Reading], limit: usize) -> Result<()> {
        for some in readings.chunks_mut(REQUESTS_AT_ONCE) {
            ask(&self.fragment, some, limit).await?;
            for reading in some {
                let Some(reply) = reading.reply.take() else { continue };
                reading.is_done = reply.is_whole;
                self.give(reading, reply.into_rows()?, reading.is_done).await?;
            }
            if !self.rows.is_empty() {
                self.flush(false).await;
            }
        }
        Ok(())
    }

    /// Gives those of a reply's rows that no earlier reply to its request had.
    async fn give(
        &mut self,
        reading: &mut Reading,
        rows: impl Iterator<Item = Result<Row>>,
        is_last: bool,
    ) -> Result<()> {
        let mut to_skip =
            if is_last { std::mem::take(&mut reading.given) } else { reading.given.clone() };
        for row in rows {
            cpu::check()?;
            let row = row?;
            if !is_last || !to_skip.is_empty() {
                let fingerprint = fingerprint(&row);
                if let Some(count @ 1..) = to_skip.get_mut(&fingerprint) {
                    *count -= 1;
                    continue;
                }
                if !is_last {
                    *reading.given.entry(fingerprint).or_default() += 1;
                    self.count_fingerprint()?;
                }
            }
            self.push(&reading.request, row)?;
            if self.rows.len() >= Chunk::MAX_ROWS || self.bytes >= CHUNK_BYTES {
                self.flush(false).await;
            }
        }
        Ok(())
    }

    /// Adds a row to the next chunk, spelt as the join spells its terms, unless it is a repeat.
    fn push(&mut self, request: &Request, mut row: Row) -> Result<()> {
        let fragment = &*self.fragment;
        let mut spellings = fragment.scope.session.spellings.lock();
        row.truncate(fragment.asked.len());
        for (variable, term) in fragment.asked.iter().zip(&mut row) {
            let Some(term) = term else { continue };
            request.source.adopt(term);
            if !term.is_named_node() {
                let sameness = spellings.sameness(variable);
                spellings.unify(term, sameness)?;
            }
        }
        let is_repeat =
            fragment.drops_repeats && !self.seen.insert(fingerprint_by_value(&row, &spellings));
        drop(spellings);
        if is_repeat {
            return Ok(());
        }
        if self.fragment.drops_repeats {
            self.count_fingerprint()?;
        }
        row.truncate(self.fragment.profile.columns.len());
        self.bytes += row_weight(&row);
        self.rows.push(row);
        Ok(())
    }

    fn count_fingerprint(&mut self) -> Result<()> {
        self.fingerprints += 1;
        if self.fingerprints.is_multiple_of(FINGERPRINTS_PER_RESERVATION) {
            self.memory.resize(self.fingerprints * FINGERPRINT_BYTES)?;
        }
        Ok(())
    }

    async fn flush(&mut self, ends_rank: bool) {
        self.bytes = 0;
        self.emitter.emit(Chunk { rows: std::mem::take(&mut self.rows), ends_rank }).await;
    }
}

/// Gets a reply with `limit` rows for each reading that needs one, all at once.
async fn ask(fragment: &Fragment, readings: &mut [Reading], limit: usize) -> Result<()> {
    let held_bytes = AtomicUsize::new(0);
    let mut replies = Vec::new();
    for reading in readings {
        if !reading.is_done && !reading.reply.as_ref().is_some_and(|reply| reply.is_whole) {
            replies.push(reading.ask(fragment, limit, &held_bytes));
        }
    }
    try_join_all(replies).await.map(drop)
}

impl Reading {
    async fn ask(
        &mut self,
        fragment: &Fragment,
        limit: usize,
        held_bytes: &AtomicUsize,
    ) -> Result<()> {
        let session = &fragment.scope.session;
        let room = session.room() + self.counted;
        let shown = || clip(&one_line(&fragment.shown()), 300).into_owned();
        let mut reply = self.request.read(limit.min(room)).await.map_err(|error| {
            if error.code == Code::TooLarge {
                error.context(format!("for `{}`", shown()))
            } else {
                error
            }
        })?;
        let new_rows = reply.len().saturating_sub(self.counted);
        self.counted = reply.len();
        if !session.count_rows(new_rows) || (!reply.is_whole && limit >= room) {
            let message = format!(
                "the join needs more than {} rows, most lately for `{}` from `{}`",
                session.max_rows(),
                shown(),
                self.request.source.name()
            );
            let hint = "Narrow that pattern, with a constant, a FILTER or a join to a small \
                        pattern. The operator can raise `limits.max_join_rows`.";
            return Err(Code::TooLarge.error(message, hint));
        }
        let bytes = reply.page().map_or(0, Page::weight);
        if held_bytes.fetch_add(bytes, Relaxed) + bytes > HELD_BYTES {
            reply.spill()?;
        }
        self.reply = Some(reply);
        Ok(())
    }
}

fn fingerprint(row: &Row) -> u128 {
    let mut hasher = SipHasher13::new();
    row.hash(&mut hasher);
    hasher.finish128().as_u128()
}

/// The same for rows whose literals have equal values, however they are spelt.
fn fingerprint_by_value(row: &Row, spellings: &Spellings) -> u128 {
    let mut hasher = SipHasher13::new();
    for term in row.iter().flatten() {
        spellings.value(term).as_ref().unwrap_or(term).hash(&mut hasher);
    }
    hasher.finish128().as_u128()
}
