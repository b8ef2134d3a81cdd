//! Where nodes and edges go. `layout-rs` is given only sizes, since its own SVG does not escape text.

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

pub const WIDTH: f64 = 184.;
pub const HEIGHT: f64 = 84.;
/// Between columns and between rows.
const GAP: (f64, f64) = (44., 14.);
const MARGIN: f64 = 24.;

pub struct Placed {
    /// Each node's top left.
    pub corners: Vec<(f64, f64)>,
    /// Each edge as SVG path data.
    pub paths: Vec<String>,
    pub view_box: String,
}

/// `edges` join different nodes, by their numbers below `nodes`, and run left to right unless they close a cycle.
pub fn place(nodes: usize, edges: &[(usize, usize)]) -> Placed {
    let (mut graph, size) = (VisualGraph::new(Orientation::LeftToRight), Point::new(WIDTH, HEIGHT));
    let mut element = Element::create(ShapeKind::new_box(""), StyleAttr::simple(), Orientation::LeftToRight, size);
    element.pos = Position::new(Point::zero(), size, Point::zero(), Point::new(GAP.0, GAP.1));
    let handles: Vec<_> = (0..nodes.max(1)).map(|_| graph.add_node(element.clone())).collect();
    for &(from, to) in edges {
        graph.add_edge(Arrow::simple(""), handles[from], handles[to]);
    }
    let mut routes = Routes::default();
    graph.do_it(false, false, false, &mut routes);

    let centres: Vec<Point> = handles.iter().map(|&handle| graph.pos(handle).center()).collect();
    let corners = centres.iter().map(|at| ((at.x - WIDTH / 2.).round(), (at.y - HEIGHT / 2.).round())).collect();
    let paths = edges.iter().zip(&routes.0).map(|(&(from, to), via)| path(centres[from], via, centres[to])).collect();
    let points = || centres.iter().chain(routes.0.iter().flatten());
    let span = |axis: fn(&Point) -> f64, extent: f64| {
        let (least, most) = points().map(axis).fold((f64::MAX, f64::MIN), |(a, b), at| (a.min(at), b.max(at)));
        (least - extent / 2. - MARGIN, most - least + extent + 2. * MARGIN)
    };
    let ((x, width), (y, height)) = (span(|at| at.x, WIDTH), span(|at| at.y, HEIGHT));
    Placed { corners, paths, view_box: format!("{x:.0} {y:.0} {width:.0} {height:.0}") }
}

/// From the side of one node to the side of another. It runs level through each column, so it crosses no node.
fn path(from: Point, via: &[Point], to: Point) -> String {
    let half = (WIDTH / 2.).copysign(to.x - from.x);
    let mut stops = via.to_vec();
    stops.sort_by(|a, b| (a.x * half).total_cmp(&(b.x * half)));
    let (mut x, mut y) = (from.x + half, from.y);
    let mut data = format!("M{x:.0} {y:.0}");
    for (place, stop) in stops.iter().chain([&to]).enumerate() {
        let (entry, middle) = (stop.x - half, (x + stop.x - half) / 2.);
        data += &format!("C{middle:.0} {y:.0} {middle:.0} {0:.0} {entry:.0} {0:.0}", stop.y);
        (x, y) = (stop.x + half, stop.y);
        if place < stops.len() {
            data += &format!("H{x:.0}");
        }
    }
    data
}

/// Keeps the points through which each edge passes between its ends, in the order in which edges were added.
#[derive(Default)]
struct Routes(Vec<Vec<Point>>);

impl RenderBackend for Routes {
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        _: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let between = path.get(1..path.len().saturating_sub(1)).unwrap_or_default();
        self.0.push(between.iter().map(|(_, point)| *point).collect());
    }

    fn draw_rect(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {}

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The library asserts a great deal, and a run makes cycles: it is given a fact that was written in it.
    #[test]
    fn any_graph_is_placed_with_no_node_on_another() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..200 {
            let nodes = random.random_range(1..16);
            let pairs = (0..nodes * 2).map(|_| (random.random_range(0..nodes), random.random_range(0..nodes)));
            let edges = Vec::from_iter(pairs.filter(|(from, to)| from != to).collect::<BTreeSet<_>>());
            let placed = place(nodes, &edges);
            assert_eq!(placed.paths.len(), edges.len());
            for (place, a) in placed.corners.iter().enumerate() {
                let overlaps = |b: &(f64, f64)| (a.0 - b.0).abs() < WIDTH && (a.1 - b.1).abs() < HEIGHT;
                assert!(!placed.corners[..place].iter().any(overlaps), "{edges:?}");
            }
        }
    }
}
