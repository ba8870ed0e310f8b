"""The routes that both servers have for people: approvals, and monitoring."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Path, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from toolpath.gateway.approvers import Approver
from toolpath.gateway.metrics import REGISTRY
from toolpath.gateway.service import Service
from toolpath.gateway.waiting import WaitingWrite
from toolpath.servers import bodies

_Id = Annotated[str, Path(description="The write's id.")]
_Reason = Annotated[str, Body(embed=True, max_length=1000, description="Why, for the caller to read.")]


def operating_routes(service: Service) -> APIRouter:
    routes = APIRouter()

    async def approver(http: Request) -> Approver:
        return Approver(service, service.gateway_of(http.scope))

    who = Depends(approver)

    @routes.get("/approvals", summary="List the writes that wait for you")
    async def list_approvals(me: Approver = who) -> list[WaitingWrite]:
        return await service.ask(me.gateway, me.waiting)

    @routes.get("/approvals/{approval_id}", summary="Get a write that waits, or what became of it")
    async def get_approval(approval_id: _Id, me: Approver = who) -> WaitingWrite:
        return await service.ask(me.gateway, lambda: me.shown(approval_id))

    @routes.post("/approvals/{approval_id}/approve", summary="Approve a write, which makes it")
    async def approve_write(approval_id: _Id, me: Approver = who) -> WaitingWrite:
        return await me.decide(approval_id, True)

    @routes.post("/approvals/{approval_id}/reject", summary="Reject a write")
    async def reject_write(approval_id: _Id, reason: _Reason = "", me: Approver = who) -> WaitingWrite:
        return await me.decide(approval_id, False, reason)

    @routes.get("/health", summary="Check that the service is alive")
    async def health() -> bodies.Status:
        return bodies.Status(status="alive")

    @routes.get("/ready", summary="Check that the service can answer")
    def ready() -> bodies.Status:
        service.check_ready()
        return bodies.Status(status="ready")

    @routes.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        return Response(generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)

    return routes
