"""Taking one case of an application from the loaded image to its measurements."""

import json
from contextlib import ExitStack

from measuring import window
from measuring.application import Application
from measuring.captures import capturing, own_commits_per_second, prepare_capture
from measuring.case import Outcome, limited_host, reset
from measuring.cluster import Cluster
from measuring.disks import UNLIMITED, Disks
from measuring.snapshots import taking_snapshots
from measuring.system import Document, run


def measure_load(
    application: Application, setup: Document, cluster: Cluster, disks: Disks
) -> Outcome:
    reset(setup, disks)
    with ExitStack() as stack:
        stack.enter_context(limited_host(setup, disks))
        stack.enter_context(cluster.running(setup["settings"], stop="immediate"))
        prepare_capture(cluster, setup)
        run(*application.timed_client(cluster, setup["clients"], setup["warm_seconds"]))
        cluster.sql(application.name, "checkpoint")
        ends = setup["lead_in_seconds"], setup["lead_in_seconds"] + setup["seconds"]
        with (
            taking_snapshots(cluster, setup, ends) as snapshots,
            capturing(cluster, setup) as captures,
            disks.timed_as(setup["device"], UNLIMITED),
        ):
            measured, relations, text = window.observe(application, setup, cluster, disks)
        statements = cluster.rows(application.name, "select * from pg_stat_statements")
    documents = {"relations": json.dumps(relations), "statements": json.dumps(statements)}
    files = {f"-{name}.json": document for name, document in (snapshots | documents).items()}
    for capture in captures:
        files["-capture.jsonl"] = capture
        counted = measured["per_second"]
        counted["xact_commit"] = round(counted["xact_commit"] - own_commits_per_second(capture), 2)
    return measured, files | {"-client.txt": text.replace(f"{application.folder}/", "")}
