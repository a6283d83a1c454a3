//! Lays out the compact table for a person to read, as it streams.

use std::mem;

use unicode_width::UnicodeWidthStr;

/// A column is padded to no more than this. A longer cell is shown whole, and shifts its row.
const MAX_COLUMN_WIDTH: usize = 60;
const COLUMN_GAP: &str = "  ";

#[derive(Default)]
pub struct Table {
    /// The start of a line whose end has not come yet.
    unfinished: Vec<u8>,
    /// They only grow. `None` until the header has been shown.
    widths: Option<Vec<usize>>,
    rows: u64,
}

impl Table {
    /// The lines that this chunk completes, with their columns aligned.
    pub fn lay_out(&mut self, chunk: &[u8]) -> String {
        self.unfinished.extend_from_slice(chunk);
        let end = self.unfinished.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let rest = self.unfinished.split_off(end);
        let finished = mem::replace(&mut self.unfinished, rest);
        let finished = String::from_utf8_lossy(&finished);

        let mut shown = String::new();
        let mut lines = finished.lines().peekable();
        while self.widths.is_none()
            && let Some(declaration) = lines.next_if(is_declaration)
        {
            shown += &printable(declaration);
            shown += if lines.peek().is_some_and(is_declaration) { "\n" } else { "\n\n" };
        }
        let rows: Vec<Vec<_>> =
            lines.map(|line| line.split('\t').map(printable).collect()).collect();
        let Some(first) = rows.first() else { return shown };

        let has_header = self.widths.is_none();
        let widths = self.widths.get_or_insert_with(|| vec![0; first.len()]);
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().min(MAX_COLUMN_WIDTH).max(*width);
            }
        }
        for (position, row) in rows.iter().enumerate() {
            push_line(&mut shown, row, widths);
            if has_header && position == 0 {
                let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
                push_line(&mut shown, &rules, widths);
            } else {
                self.rows += 1;
            }
        }
        shown
    }

    /// What follows a whole answer: the number of its rows or, for an ASK, its one word.
    pub fn finish(self) -> String {
        match (self.widths, self.rows) {
            (None, _) => format!("{}\n", String::from_utf8_lossy(&self.unfinished)),
            (Some(_), 1) => "(1 row)\n".into(),
            (Some(_), rows) => format!("({rows} rows)\n"),
        }
    }
}

fn is_declaration(line: &&str) -> bool {
    line.starts_with("PREFIX ")
}

/// A control character in the data must not steer the terminal.
fn printable(cell: &str) -> String {
    let mut text = String::with_capacity(cell.len());
    for character in cell.chars() {
        if character.is_control() {
            text += &format!("\\u{:04X}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text
}

fn push_line(shown: &mut String, cells: &[String], widths: &[usize]) {
    for (cell, width) in cells.iter().zip(widths) {
        *shown += cell;
        *shown += &" ".repeat(width.saturating_sub(cell.width()));
        *shown += COLUMN_GAP;
    }
    shown.truncate(shown.trim_end_matches(' ').len());
    shown.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_aligned_by_their_width_on_a_terminal() {
        let mut table = Table::default();
        let shown =
            table.lay_out("PREFIX e: <urn:e:>\n?a\t?b\n\"東京\"\t1\ne:x\t\"\u{9b}\"\n".as_bytes());
        let expected = "PREFIX e: <urn:e:>\n\n\
                        ?a      ?b\n\
                        ──────  ────────\n\
                        \"東京\"  1\n\
                        e:x     \"\\u009B\"\n";
        assert_eq!(shown, expected);
        assert_eq!(table.finish(), "(2 rows)\n");
    }

    #[test]
    fn a_line_may_end_in_a_later_chunk() {
        let mut table = Table::default();
        let (start, end) = "?a\n\"é\"\n".as_bytes().split_at(5);
        assert_eq!(table.lay_out(start) + &table.lay_out(end), "?a\n──\n\"é\"\n");
        assert_eq!(table.finish(), "(1 row)\n");
    }
}
