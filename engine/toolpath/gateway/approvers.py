"""What an approver sees and decides. The config now in force says who that is, not the one when the write was asked."""

from dataclasses import dataclass

from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import Refused
from toolpath.gateway.runs import RunOptions
from toolpath.gateway.service import Service
from toolpath.gateway.waiting import WaitingWrite, unknown_write


@dataclass(frozen=True)
class Approver:
    """Any caller, by its `gateway`. It sees its own writes, and those of the views that name it."""

    service: Service
    gateway: Gateway

    def waiting(self) -> list[WaitingWrite]:
        """Returns the writes that this caller may decide."""
        return [write for write in self.service.waiting.all() if self._asker(write)]

    def shown(self, id: str) -> WaitingWrite:
        write, _ = self.service.waiting.get(id)
        if write.caller == self.gateway.caller.name:  # its question may hold a saved plan's values
            return write.model_copy(update={"question": ""})
        if self._asker(write) is None:
            raise unknown_write(id)
        return write

    async def decide(self, id: str, is_approved: bool, reason: str = "") -> WaitingWrite:
        """An approved write is made now, with its caller's view and credentials."""
        write, asker = await self.service.ask(self.gateway, lambda: self._decidable(id))
        decision = id, is_approved, self.gateway.caller.name, RunOptions(), reason
        return await self.service.call(asker, write.tool, lambda: asker.decide(*decision), is_counted=False)

    def _decidable(self, id: str) -> tuple[WaitingWrite, Gateway]:
        with self.gateway.audited(id):
            if (asker := self._asker(write := self.shown(id))) is None:
                raise Refused("OwnWrite", "Nobody decides their own write.")
            return write, asker

    def _asker(self, write: WaitingWrite) -> Gateway | None:
        """Returns the gateway of the write's caller, if this caller may decide the write."""
        try:
            asker = self.service.gateway_for(write.caller, write.view)
        except Refused:
            return None
        return asker if write.for_approvers and self.gateway.caller.name in asker.caller.approvers else None
