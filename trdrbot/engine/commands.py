"""What an operator or a client may ask of a running engine."""

from msgspec import Struct

from trdrbot.engine.terms.contracts import Legs
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.thesis import Proposal


class Reply(Struct, frozen=True):
    """`id` is the thesis or decision that the command made, if it made one."""

    ok: bool
    text: str
    id: int | None = None


class _Command(Struct, frozen=True, tag=True):
    pass


class Pause(_Command, frozen=True):
    pass


class Halt(_Command, frozen=True):
    pass


class Resume(_Command, frozen=True):
    """Lifts a pause or halt, and accepts an unexplained change in equity."""


class Force(_Command, frozen=True):
    """A decide cycle now; or, with `source`, one run of research, discovery or the muse."""

    source: str | None = None


class Stop(_Command, frozen=True):
    pass


class SetSpeed(_Command, frozen=True):
    """Market seconds a second, on the practice desk."""

    speed: float


class Close(_Command, frozen=True):
    position: int
    by: str = "the operator"


class Flatten(_Command, frozen=True):
    """Halts entries and closes every position that trdrbot manages."""


class CancelOrder(_Command, frozen=True):
    position: int


class EditRules(_Command, frozen=True):
    position: int
    text: str


class Adopt(_Command, frozen=True):
    underlying: str


class Approve(_Command, frozen=True):
    ticket: int


class Reject(_Command, frozen=True):
    ticket: int


class Propose(_Command, frozen=True):
    proposal: Proposal


class SizeTicket(_Command, frozen=True):
    """Weigh structures for a registered thesis, and hold any ticket for the client to submit."""

    thesis: int
    by: str
    structures: tuple[Legs, ...]
    rules: ExitRules
    search: bool = True


class SubmitTicket(_Command, frozen=True):
    """`by` is the client that asks, which may spend only its own. The operator may spend any client's."""

    ticket: int
    by: str | None = None


Command = (
    Pause | Halt | Resume | Force | Stop | SetSpeed | Close | Flatten | CancelOrder | EditRules
    | Adopt | Approve | Reject | Propose | SizeTicket | SubmitTicket
)  # fmt: skip
