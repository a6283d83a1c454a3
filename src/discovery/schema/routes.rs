//! Finds the ways between some nodes of a schema and others. The data need not have a match for
//! one: two links that meet in a class may not meet in any of its instances.

use std::collections::VecDeque;

use indexmap::IndexMap;
use itertools::Itertools;

use super::links::{Hop, Link, Links, Node};
use crate::cpu;

/// The unfinished routes that are followed up at each step.
const MAX_OPEN: usize = 1_000;
/// What a route is worth if it joins two things only by a value that they share.
const SHARED_VALUE_WEIGHT: f32 = 0.3;
/// It puts a link before its inverse.
const INVERSE_WEIGHT: f32 = 0.95;

#[derive(Clone)]
pub struct Route {
    pub hops: Vec<Hop>,
    /// One more than there are hops.
    pub nodes: Vec<usize>,
    score: f32,
}

/// A search from some nodes to others. It blocks.
pub struct Routes<'a> {
    links: &'a Links,
    from: &'a [usize],
    /// For each node, the fewest hops to one of those that are looked for.
    distances: Vec<usize>,
    /// Two entities may be related through several things of one class, as actors are by films.
    may_return_to_class: bool,
}

impl<'a> Routes<'a> {
    pub fn new(links: &'a Links, from: &'a [usize], to: &[usize]) -> Self {
        let mut distances = vec![usize::MAX; links.len()];
        let mut pending: VecDeque<_> = to.iter().map(|node| (*node, 0)).collect();
        while let Some((node, distance)) = pending.pop_front() {
            if distances[node] == usize::MAX {
                distances[node] = distance;
                pending.extend(links.leaving(node).iter().map(|link| (link.to, distance + 1)));
            }
        }
        let is_entity = |node: &usize| matches!(links.node(*node), Node::Entity(_));
        Self { links, from, distances, may_return_to_class: from.iter().chain(to).all(is_entity) }
    }

    /// The routes of so many hops, the most promising first. No two have the same hops.
    pub fn of_length(&self, length: usize) -> Vec<Route> {
        let start = |node: &usize| Route { hops: Vec::new(), nodes: vec![*node], score: 1.0 };
        let mut routes: Vec<_> = self.from.iter().map(start).collect();
        for hops_left in (0..length).rev() {
            routes = self.extended(&routes, hops_left);
        }
        routes.into_iter().unique_by(|route| route.hops.clone()).collect()
    }

    /// The best routes that are one hop longer, and can still arrive.
    fn extended(&self, routes: &[Route], hops_left: usize) -> Vec<Route> {
        let mut best = IndexMap::<_, (f32, &Route, &Link)>::new();
        for route in routes {
            cpu::checkpoint();
            for link in self.links.leaving(route.nodes[route.hops.len()]) {
                if self.distances[link.to] > hops_left || !self.may_take(route, link, hops_left) {
                    continue;
                }
                let longer = (route.score_with(link), route, link);
                let known = best.entry((&route.hops, &link.hop, link.to)).or_insert(longer);
                if longer.0 > known.0 {
                    *known = longer;
                }
            }
        }
        let ranked = best.into_values().sorted_by(|one, other| other.0.total_cmp(&one.0));
        let mut extended = Vec::new();
        for (score, route, link) in ranked.take(MAX_OPEN) {
            let mut longer = Route { score, ..route.clone() };
            longer.hops.push(link.hop.clone());
            longer.nodes.push(link.to);
            extended.push(longer);
        }
        extended
    }

    /// A route may stay within a class, but does not come back to one unless it ends there.
    fn may_take(&self, route: &Route, link: &Link, hops_left: usize) -> bool {
        if matches!(self.links.node(link.to), Node::Entity(_)) {
            return hops_left == 0;
        }
        if self.may_return_to_class || !route.nodes.contains(&link.to) {
            return true;
        }
        let stays = route.nodes.last() == Some(&link.to);
        let turns_back = route.hops.last().is_some_and(|last| link.hop.undoes(last));
        (stays && !turns_back) || (hops_left == 0 && route.nodes[0] == link.to)
    }
}

impl Route {
    /// Whether it passes through the ontology's machinery between its ends.
    pub fn crosses_machinery(&self, links: &Links) -> bool {
        self.nodes[1..self.hops.len()].iter().any(|node| links.is_machinery(*node))
    }

    fn score_with(&self, link: &Link) -> f32 {
        let weight = if !link.hop.is_inverse {
            1.0
        } else if self.hops.last().is_some_and(|last| !last.is_inverse) {
            SHARED_VALUE_WEIGHT
        } else {
            INVERSE_WEIGHT
        };
        self.score * link.strength * weight
    }
}
