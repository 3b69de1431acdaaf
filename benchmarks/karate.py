"""Draw the README's figure: ``python -m benchmarks.karate``."""

import networkx as nx

import fastsrc
from benchmarks.documents import DOCS
from fastsrc._display.drawing import new_figure

if __name__ == "__main__":
    graph = nx.karate_club_graph()
    known = {member: graph.nodes[member]["club"] for member in (0, 1, 32, 33)}
    result = fastsrc.predict_vertices(graph, known, "blend")
    chance = {member: float(club == "Officer") for member, club in known.items()}
    chance |= dict(zip(result.vertices.tolist(), result.probabilities[:, 1], strict=True))
    figure, places = new_figure(size=(7.5, 3.8)), nx.spring_layout(graph, seed=4)
    ax = figure.axes[0]
    nx.draw_networkx_edges(graph, places, ax=ax, edge_color="0.8")
    for members, shape in ((list(known), "s"), (result.vertices.tolist(), "o")):
        colours = {
            "node_color": [chance[m] for m in members],
            "cmap": "coolwarm",
            "vmin": 0,
            "vmax": 1,
        }
        drawn = nx.draw_networkx_nodes(
            graph, places, members, 260, node_shape=shape, ax=ax, **colours
        )
    nx.draw_networkx_labels(graph, places, font_size=8, ax=ax)
    figure.colorbar(drawn, ax=ax, label="probability of the Officer's club")
    ax.set_title("Four known members (squares) label the other thirty")
    ax.set_axis_off()
    figure.savefig(DOCS / "images" / "karate.png", dpi=100)
