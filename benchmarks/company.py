"""python -m benchmarks company FOLDER: three sloppy services, after a probe and their joins, and after a study.

FOLDER has the services `crm`, `billing` and `helpdesk`, and `run_cases.py`, which scores a catalog on their cases.
"""

import argparse
import os
import socket
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

import uvicorn

from toolpath import AuthProfile, Catalog, HttpExecutor

CUSTOMER, CONTACT = {"is": "crm/customer.id"}, {"is": "crm/contact.id"}
TICKET = {"org": CUSTOMER, "requester": CONTACT, "related_invoice": {"is": "billing/invoice.invoice_no"}}
JOINS = {
    "billing": {
        "parameters": {"account_ref": CUSTOMER, "acct": CUSTOMER},
        "entities": {"invoice": {"fields": {"account_ref": CUSTOMER}}},
    },
    "helpdesk": {"parameters": {"org": CUSTOMER, "requester": CONTACT}, "entities": {"ticket": {"fields": TICKET}}},
}


def main(argv: list[str]) -> int:
    """Returns 1 if a case fails after the study."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks company", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    options = parser.parse_args(argv)
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    sys.path.insert(0, str(options.folder))
    scoring, executors = [sys.executable, options.folder / "run_cases.py", "company"], {}
    with Catalog("company") as catalog:
        catalog.drop()
        for name in ("crm", "billing", "helpdesk"):
            app, listener = import_module(name).app, socket.create_server(("127.0.0.1", 0))
            server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
            threading.Thread(target=server.run, args=([listener],), daemon=True).start()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            executors[name] = HttpExecutor(url, AuthProfile(api_key="shared-key") if name == "billing" else None)
            catalog.ingest(app.openapi(), name=name)
        print(f"A probe of {catalog.probe(executors, rate=100).requests} requests, and the joins:", flush=True)
        catalog.apply_map(JOINS)
        subprocess.run(scoring, check=False)
        print("The file that a study wrote:", flush=True)
        catalog.apply_map(Path(__file__).with_name("cases") / "company.map.yaml")
        return subprocess.run(scoring, check=False).returncode
