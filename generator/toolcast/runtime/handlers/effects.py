"""What a call has done outside the store. `execute.py` settles the call's key from this."""


class Effects:
    """A back end reports each write here: first `sending`, and then how it ended, if that is known.

        call.effects.sending()
        answer = await send(write)  # if this fails or is cancelled, the write may have happened
        call.effects.happened()  # or, for a clear refusal, `did_not_happen`

    With no report, nothing was sent, and a failed call may be made again. Once a write may have
    happened, an error that would deny it becomes OUTCOME_UNKNOWN.
    """

    has_happened = False
    is_resumed = False
    """Whether an earlier attempt with the call's key may have taken effect."""
    is_unwatched = False
    """Whether code has started that may act without a report, as a handler may."""
    _unsettled = 0

    def sending(self) -> None:
        self._unsettled += 1

    def did_not_happen(self) -> None:
        self._unsettled -= 1

    def happened(self) -> None:
        self.has_happened = True
        self._unsettled -= 1

    @property
    def may_have_happened(self) -> bool:
        return self.has_happened or self.is_resumed or self._unsettled > 0
