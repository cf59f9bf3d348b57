"""Writes dashboards/p2v.json."""

import json
from itertools import count
from pathlib import Path

TARGET = Path(__file__).with_name("dashboards") / "p2v.json"
SOURCE = {"type": "prometheus", "uid": "prometheus"}
OURS = "and on (job, instance) (p2v_ready or p2v_http_following)"
GRID_WIDTH = 24


def rate(counter, by=None):
    return f"sum{f' by ({by}) ' if by else ''}(rate({counter}[$__rate_interval]))"


def latency(quantile):
    return f"histogram_quantile({quantile}, {rate('p2v_vector_latency_seconds_bucket', 'le')})"


def steps(*colours_and_limits):
    """The colours from low to high, with the limits between them."""
    colours, limits = colours_and_limits[::2], (None, *colours_and_limits[1::2])
    return [{"color": c, "value": limit} for c, limit in zip(colours, limits, strict=True)]


def panel(kind, title, text, unit, queries, thresholds, **defaults):
    limits = {"mode": "absolute", "steps": thresholds or steps("green")}
    return {
        "type": kind,
        "title": title,
        "description": text,
        "datasource": SOURCE,
        "targets": [
            {"refId": chr(ord("A") + place), "expr": query, "legendFormat": legend}
            | ({"instant": True} if kind == "stat" else {})  # an old value must not look current
            for place, (legend, query) in enumerate(queries.items())
        ],
        "fieldConfig": {
            "defaults": {"unit": unit, "thresholds": limits, **defaults},
            "overrides": [],
        },
    }


def stat(title, text, unit, query, thresholds=None):
    shown = panel(
        "stat", title, text, unit, {title: query}, thresholds, color={"mode": "thresholds"}
    )
    return shown | {"options": {"colorMode": "value", "graphMode": "none"}}


def graph(title, text, unit, queries, thresholds=None):
    custom = {"fillOpacity": 8, "thresholdsStyle": {"mode": "dashed" if thresholds else "off"}}
    shown = panel("timeseries", title, text, unit, queries, thresholds, custom=custom, min=0)
    return shown | {"options": {"tooltip": {"mode": "multi", "sort": "desc"}}}


def norms(rows, table, text, thresholds=None):
    query = f'p2v_vector_norm{{rows="{rows}", table="{table}", quantile=~"0.5|0.99"}}'
    legend = "{{frequency}}, quantile {{quantile}}"
    return graph(f"{rows.capitalize()}: {table} vectors", text, "none", {legend: query}, thresholds)


FRESHNESS = [
    [
        stat(
            "Alerts firing",
            "Prometheus's Alerts page names them, and docs/monitoring.md says what to do.",
            "none",
            'count(ALERTS{alertname=~"P2V.*", alertstate="firing"}) or vector(0)',
            steps("green", 1, "red"),
        ),
        stat(
            "Trainer running",
            "1 while a trainer's loop comes round, even with nothing to do.",
            "none",
            "count(p2v_trainer_silence_seconds < 60) or vector(0)",
            steps("red", 1, "green"),
        ),
        stat(
            "Ingest workers",
            "Workers whose loop comes round.",
            "none",
            "count(p2v_ingest_silence_seconds < 60) or vector(0)",
            steps("red", 1, "green"),
        ),
        stat(
            "Last snapshot",
            "Since the last sweep for vectors that moved. It grows while nothing changes.",
            "s",
            "time() - max(p2v_snapshot_timestamp_seconds)",
        ),
        stat(
            "Last checkpoint",
            "Since the trainer saved. It grows while nothing changes.",
            "s",
            "time() - max(p2v_checkpoint_timestamp_seconds)",
        ),
        stat("Papers", "In the library.", "short", 'max(p2v_library_size{of="papers"})'),
    ],
    [
        graph(
            "From message to vector",
            "From a paper's Kafka timestamp to its vector in Redis. A backlog counts.",
            "s",
            {"median": latency(0.5), "99th percentile": latency(0.99)},
            steps("green", 1, "orange"),
        ),
        graph(
            "Lag",
            "Messages not yet read. An alert fires when over 1,000 keep growing.",
            "short",
            {"ingest": "sum(p2v_ingest_lag_messages)", "trainer": "max(p2v_trainer_lag_messages)"},
            steps("green", 1000, "orange"),
        ),
        graph(
            "Oldest change waiting",
            "For Redis and for a checkpoint. Each should keep falling back.",
            "s",
            {"Redis": "max(p2v_unpublished_seconds)", "checkpoint": "max(p2v_unsaved_seconds)"},
            steps("green", 660, "orange"),
        ),
    ],
    [
        graph(
            "Followers' lag",
            "Since each last had every paper, correction and deletion.",
            "s",
            {"{{sink}}": "max by (sink) (p2v_sink_lag_seconds)"},
            steps("green", 300, "orange"),
        ),
        graph(
            "Followers' writes",
            "Papers sent each second. A higher sink_tolerance lowers it.",
            "cps",
            {"{{sink}}": rate("p2v_sink_writes_total", "sink")},
        ),
        graph(
            "Vector set",
            "The share of the papers that it has. Unless it is complete, `similar` refuses.",
            "percentunit",
            {"members": "min(p2v_vector_set_ratio)", "complete": "min(p2v_vector_set_complete)"},
        ),
        graph(
            "Staleness",
            "The cosine distance from a published vector to the trained one, on a sample.",
            "none",
            {"quantile {{quantile}}": "max by (quantile) (p2v_staleness)"},
        ),
    ],
]
THROUGHPUT = [
    [
        graph(
            "Events",
            "Each second. The trainer should follow ingest closely.",
            "cps",
            {
                "ingest": rate("p2v_ingest_events_total"),
                "trainer": rate("p2v_trainer_events_total"),
            },
        ),
        graph(
            "Rejected",
            "Messages set aside each second, by reason. `p2v rejected` lists them.",
            "cps",
            {"{{reason}}": rate("p2v_ingest_rejected_total", "reason")},
        ),
        graph(
            "Updates",
            "Positive pairs trained each second, by source. With nothing owed there are none.",
            "cps",
            {"{{source}}": rate("p2v_pairs_trained_total", "source")},
        ),
        graph(
            "Training owed",
            "In pairs. It jumps each time the library has grown by a fifth, and is then paid off.",
            "short",
            {"pairs": "max(p2v_pairs_owed)"},
        ),
    ]
]
NORMS = [
    [
        norms(
            "papers",
            "input",
            "Without decay, rare rows diverge first. Their median's limit is 3.5 (text alone: 5).",
            steps("green", 3.5, "orange"),
        ),
        norms("papers", "output", "Rare and frequent are the least and most trained quarters."),
        norms("words", "input", "These should level off as the library grows."),
        norms("words", "output", "With decay, rare words stay shorter than frequent ones."),
    ]
]
QUALITY = [
    [
        graph(
            "Live quality",
            "How often a new paper's hidden reference or text beats a random one. Chance is 50%.",
            "percentunit",
            {"last 200 papers scored": "max(p2v_live_quality_ratio)"},
            steps("red", 0.5, "green"),
        ),
        graph(
            "Loss",
            "Of a pair with its five negatives, on a sample. An untrained model has 4.16.",
            "none",
            {"{{source}}": "max by (source) (avg_over_time(p2v_loss[1m]))"},
            steps("green", 4.16, "red"),
        ),
        graph(
            "Drift",
            "The cosine distance that published vectors moved between the last two snapshots.",
            "none",
            {"quantile {{quantile}}": "max by (quantile) (p2v_drift)"},
        ),
        graph(
            "Rollbacks",
            "Returns to a checkpoint in the last hour, after a vector that was not finite.",
            "none",
            {"rollbacks": "sum(increase(p2v_rollbacks_total[1h]))"},
            steps("green", 1, "red"),
        ),
    ]
]
RESOURCES = [
    [
        graph("Library", "What it holds.", "short", {"{{of}}": "max by (of) (p2v_library_size)"}),
        graph(
            "Memory",
            "Resident, for each ingest worker, trainer and API server.",
            "bytes",
            {"{{job}} {{instance}}": f"process_resident_memory_bytes {OURS}"},
        ),
        graph(
            "Processor",
            "100% is one core. The trainer uses all its threads while it owes training.",
            "percentunit",
            {"{{job}} {{instance}}": f"rate(process_cpu_seconds_total[$__rate_interval]) {OURS}"},
        ),
        graph(
            "Saving and publishing",
            "What the last checkpoint and the last snapshot took.",
            "s",
            {
                "checkpoint": "max(p2v_checkpoint_duration_seconds)",
                "snapshot": "max(p2v_snapshot_duration_seconds)",
            },
        ),
    ]
]
SECTIONS = {
    "Freshness": FRESHNESS,
    "Throughput": THROUGHPUT,
    "Norms": NORMS,
    "Quality": QUALITY,
    "Resources": RESOURCES,
}


def laid_out():
    ids, y = count(1), 0
    for title, lines in SECTIONS.items():
        for line in [[{"type": "row", "title": title, "collapsed": False, "panels": []}], *lines]:
            width, height = GRID_WIDTH // len(line), {"row": 1, "stat": 4}.get(line[0]["type"], 8)
            for place, one in enumerate(line):
                position = {"x": place * width, "y": y, "w": width, "h": height}
                yield {"id": next(ids), **one, "gridPos": position}
            y += height


def dashboard():
    return {
        "uid": "p2v-stream",
        "title": "p2v-stream",
        "description": "Whether vectors are fresh, training is healthy and quality is holding.",
        "schemaVersion": 41,
        "graphTooltip": 1,
        "refresh": "10s",
        "time": {"from": "now-30m", "to": "now"},
        "annotations": {"list": []},
        "templating": {"list": []},
        "panels": list(laid_out()),
    }


if __name__ == "__main__":
    TARGET.write_text(json.dumps(dashboard(), indent=2) + "\n")
