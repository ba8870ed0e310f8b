"""Serves the shop and a helpdesk on free local ports, and asks one question of both: python two_services.py CATALOG

The catalog must hold shop.yaml and helpdesk.yaml.
"""

import json
import shlex
import socket
import subprocess
import sys
import threading

import uvicorn
from fastapi import FastAPI
from shop_api import create_shop

FINDS = {
    "tickets": {"find": "ticket", "where": {"status": "open"}},
    "customers": {"find": "customer"},
    "orders": {"find": "order"},
}
SQL = (
    "SELECT name, subject, sum(total) AS spent FROM tickets"
    " JOIN customers ON customers.id = tickets.customer_id"
    " JOIN orders ON orders.customer_id = customers.id GROUP BY tickets.id ORDER BY spent DESC"
)
TICKETS = [
    {"id": 1, "customer_id": 1, "status": "closed", "subject": "Wrong address"},
    {"id": 2, "customer_id": 1, "status": "open", "subject": "Where is my mug?"},
    {"id": 3, "customer_id": 2, "status": "open", "subject": "The teapot leaks"},
]

helpdesk = FastAPI()


@helpdesk.get("/tickets")
def list_tickets(status: str | None = None) -> list:
    return [ticket for ticket in TICKETS if status in (None, ticket["status"])]


def serve(app: FastAPI) -> str:
    """The URL at which the app answers until this process ends."""
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


if __name__ == "__main__":
    command = ["query", json.dumps(FINDS), "--sql", SQL, "--catalog", sys.argv[1]]
    command += ["--base-url", f"shop={serve(create_shop())}", "--base-url", f"helpdesk={serve(helpdesk)}"]
    print("# Who has an open ticket, and how much have they spent?")
    print("toolpath", shlex.join(command), flush=True)
    sys.exit(subprocess.call([sys.executable, "-m", "toolpath", *command]))
