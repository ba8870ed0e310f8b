"""Lists and decides waiting writes. The current config says who may approve, not the config at the time of asking."""

from dataclasses import dataclass

from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import Refused
from toolpath.gateway.runs import RunOptions
from toolpath.gateway.service import Service
from toolpath.gateway.waiting import WaitingWrite, unknown_write


@dataclass(frozen=True)
class Approver:
    """A caller in the role of approver. It sees its own writes, and those of the views that name it in `approvers`."""

    service: Service
    gateway: Gateway

    def waiting(self) -> list[WaitingWrite]:
        """Returns the writes that this caller may decide."""
        return [write for write in self.service.waiting.all() if self._requester(write)]

    def get(self, id: str) -> WaitingWrite:
        write, _ = self.service.waiting.get(id)
        if write.caller == self.gateway.caller.name:  # its question may hold a saved plan's values
            return write.model_copy(update={"question": ""})
        if self._requester(write) is None:
            raise unknown_write(id)
        return write

    async def decide(self, id: str, is_approved: bool, reason: str = "") -> WaitingWrite:
        """Returns the decided write. An approved one is made now, with its own caller's view and credentials."""
        write, requester = await self.service.ask(self.gateway, lambda: self._decidable(id))
        decision = id, is_approved, self.gateway.caller.name, RunOptions(), reason
        return await self.service.call(requester, write.tool, lambda: requester.decide(*decision), is_counted=False)

    def _decidable(self, id: str) -> tuple[WaitingWrite, Gateway]:
        with self.gateway.audited(id):
            if (requester := self._requester(write := self.get(id))) is None:
                raise Refused("OwnWrite", "You cannot approve or reject your own write.")
            return write, requester

    def _requester(self, write: WaitingWrite) -> Gateway | None:
        """Returns the gateway of the write's caller, if this caller may decide the write."""
        try:
            requester = self.service.gateway_for(write.caller, write.view)
        except Refused:
            return None
        return requester if write.for_approvers and self.gateway.caller.name in requester.caller.approvers else None
