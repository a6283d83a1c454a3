//! SELECT, with its grouping and its modifiers.

use super::{ALL_VARIABLES, Generator, NODE_VARIABLES, Scope, VALUE_VARIABLES};

/// What stands before and after a SELECT's WHERE clause.
#[derive(Default)]
struct Projection {
    items: String,
    grouping: String,
    columns: Scope,
    /// A sort key that is not a column.
    hidden_key: String,
}

impl Generator<'_> {
    /// A SELECT and its columns. `from` is `None` for a subquery.
    pub(super) fn select(
        &mut self,
        depth: usize,
        around: &Scope,
        from: Option<&str>,
    ) -> (String, Scope) {
        let (group, mut scope) = self.group(depth, around);
        let is_grouped =
            self.random.one_in(if from.is_none() || self.is_for_large_data { 3 } else { 5 });
        let mut trailing_values = String::new();
        if !is_grouped && self.random.one_in(15) {
            let nearby = scope.clone();
            trailing_values = self.values(&mut scope, &nearby);
        }
        let projection = if is_grouped { self.grouped(&scope) } else { self.plain(depth, &scope) };
        let distinct = if self.random.one_in(4) { " DISTINCT" } else { "" };
        let modifiers = self.modifiers(&projection, from.is_some());
        let Projection { items, grouping, columns, .. } = projection;
        let from = from.unwrap_or_default();
        let text = format!(
            "SELECT{distinct}\n{items}{from}WHERE {group}\n{grouping}{modifiers}{trailing_values}"
        );
        (text.trim_end().to_owned(), columns)
    }

    fn plain(&mut self, depth: usize, scope: &Scope) -> Projection {
        let hidden_key = match self.random.below(3) {
            0 => self.number(scope),
            1 => format!("STR({})", self.variable(scope, ALL_VARIABLES)),
            _ => self.variable(scope, ALL_VARIABLES),
        };
        let mut projection = Projection { hidden_key, ..Projection::default() };
        if self.random.below(5) < 2 {
            projection.items = "*\n".to_owned();
            projection.columns = scope.clone();
            return projection;
        }
        for _ in 0..1 + self.random.below(4) {
            projection.columns.add(&self.variable(scope, ALL_VARIABLES));
        }
        projection.items = projection.columns.0.join("\n") + "\n";
        if self.random.one_in(5) {
            let mut taken = scope.clone();
            taken.add_all(&projection.columns);
            let (item, target) = self.assignment(depth.min(1), &taken, scope);
            projection.items += &format!("{item}\n");
            projection.columns.add(&target);
        }
        projection
    }

    fn grouped(&mut self, scope: &Scope) -> Projection {
        let mut projection =
            Projection { hidden_key: "COUNT(*)".to_owned(), ..Projection::default() };
        let mut keys = Scope::default();
        for _ in 0..[0, 0, 1, 1, 1, 1, 2][self.random.below(7)] {
            keys.add(&self.variable(scope, ALL_VARIABLES));
        }
        let mut taken = scope.clone();
        taken.add_all(&keys);
        let mut clause = keys.0.join(" ");
        if self.random.one_in(8) {
            let function = self.random.word("STR isIRI BOUND");
            let argument = self.variable(scope, ALL_VARIABLES);
            let target = self.target(&taken, VALUE_VARIABLES);
            clause += &format!(" ({function}({argument}) AS {target})");
            keys.add(&target);
            taken.add(&target);
        }
        if !keys.0.is_empty() {
            projection.grouping = format!("GROUP BY {clause}\n");
        }
        for key in &keys.0 {
            if !self.random.one_in(8) {
                projection.items += &format!("{key}\n");
                projection.columns.add(key);
            }
        }
        let fewest = usize::from(projection.items.is_empty() || !self.random.one_in(6));
        for _ in 0..fewest + self.random.below(3) / 2 {
            let (aggregate, pool) = self.aggregate(scope);
            let target = self.target(&taken, pool);
            projection.items += &format!("({aggregate} AS {target})\n");
            projection.columns.add(&target);
            taken.add(&target);
        }
        if self.random.one_in(4) {
            let (aggregate, _) = self.aggregate(scope);
            let test = self.random.word(">1 >0 >=2 !=1 =1");
            projection.grouping += &format!("HAVING ({aggregate} {test})\n");
        }
        projection
    }

    /// An aggregate, and the variables that suit its value.
    fn aggregate(&mut self, scope: &Scope) -> (String, &'static str) {
        let distinct = if self.random.one_in(3) { "DISTINCT " } else { "" };
        let any = self.variable(scope, ALL_VARIABLES);
        let aggregate = match self.random.below(14) {
            0..=3 => format!("COUNT({distinct}*)"),
            4..=6 => format!("COUNT({distinct}{any})"),
            7..=9 => {
                let function = self.random.word("SUM SUM SUM SUM AVG MIN MAX");
                format!("{function}({distinct}{})", self.number(scope))
            }
            10 => format!("SUM({distinct}IF({}, 1, 2))", self.condition(1, scope)),
            // The order of the parts is open, but not the length.
            11 => format!("STRLEN(GROUP_CONCAT({distinct}STR({any}); SEPARATOR = ', '))"),
            _ => {
                let function = self.random.word("MIN MIN MAX MAX MAX SAMPLE");
                let argument = self.variable(scope, NODE_VARIABLES);
                return (format!("{function}({distinct}{argument})"), NODE_VARIABLES);
            }
        };
        (aggregate, VALUE_VARIABLES)
    }

    /// ORDER BY, LIMIT and OFFSET. A subquery with a window is sorted by all of its columns.
    fn modifiers(&mut self, projection: &Projection, is_outermost: bool) -> String {
        let has_window = self.random.one_in(4);
        let is_total = has_window && (!is_outermost || !self.random.one_in(3));
        let mut keys = Vec::new();
        if is_total || self.random.one_in(if is_outermost { 4 } else { 12 }) {
            keys.clone_from(&projection.columns.0);
            let first = self.random.below(keys.len().max(1));
            keys.rotate_left(first);
            if !is_total {
                keys.truncate(1 + self.random.below(2));
            }
            if self.random.one_in(4) {
                keys.insert(0, projection.hidden_key.clone());
            }
        }
        let mut text = String::new();
        if !keys.is_empty() {
            let directed =
                keys.iter().map(|key| format!("{}({key})", self.random.word("ASC DESC")));
            text += &format!("ORDER BY {}\n", directed.collect::<Vec<_>>().join(" "));
        }
        if has_window {
            let sizes = if self.is_for_large_data {
                "1 3 10 100 1023 1025"
            } else {
                "1 1 2 2 3 3 5 8 20 0"
            };
            if !self.random.one_in(8) {
                text += &format!("LIMIT {}\n", self.random.word(sizes));
            }
            if self.random.one_in(3) {
                text += &format!("OFFSET {}\n", self.random.word(sizes));
            }
        }
        text
    }
}
