"""Applications' databases, loaded once on an ordinary disk and copied for each use."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

from measuring.application import Application
from measuring.cluster import LOADING_SETTINGS, Cluster
from measuring.system import Document, run

DEFAULT_STORE = Path("/var/tmp/pgwhatif-rig")


def stored(application: Application, cluster: Cluster, settings: Document, store: Path) -> Path:
    """Return its data directory, loading it first unless this recipe and version already were."""
    version = run(cluster.programs / "postgres", "--version")
    digest = hashlib.sha256((version + application.recipe).encode()).hexdigest()[:8]
    data = store.resolve() / f"{application.name}-{digest}"
    if not data.exists():
        print(f"loading {data}", flush=True)
        # Renamed only when whole, so that an interrupted load is never reused.
        loading = replace(cluster, data=data.with_name(f"{data.name}.loading"))
        shutil.rmtree(loading.data, ignore_errors=True)
        loading.data.mkdir(parents=True)
        shutil.chown(loading.data, "postgres")
        loading.administer("initdb")
        with loading.running(settings | LOADING_SETTINGS):
            application.create(loading)
        loading.data.rename(data)
    return data


def restore(application: Application, cluster: Cluster, settings: Document, store: Path) -> None:
    """Make the cluster's data directory a copy of the stored one."""
    run("cp", "-a", "--sparse=never", stored(application, cluster, settings, store), cluster.data)
