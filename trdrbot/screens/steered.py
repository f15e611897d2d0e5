"""The keys that steer the engine. They work on every screen, and on none that shows the past."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType

from trdrbot.engine.commands import Command, Reply, SetSpeed, Stop
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.screens import plans
from trdrbot.screens.dialogs import Ask, Confirm
from trdrbot.screens.frame import Frame
from trdrbot.screens.plans import Plan
from trdrbot.widgets.scene import Row

SPEEDS = (1, 10, 60, 120, 300, 600, 1200, 3000, 10_000)


class Steered(Frame):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "steer('pause')", "pause", tooltip="or resume entries; exits keep running"),
        Binding("f", "steer('force')", "force", tooltip="run a decide cycle now"),
        Binding(
            "plus,equals_sign",
            "speed(1)",
            "speed",
            tooltip="run the practice market faster",
            key_display="+ -",
        ),
        Binding("minus", "speed(-1)", "slower", tooltip="run the practice market slower", show=False),
        Binding("n", "steer('propose')", "new thesis", tooltip="type one in, to be scored under your name"),
        Binding("H", "steer('halt')", "halt", tooltip="stop entries and withdraw working ones", show=False),
        Binding(
            "R", "steer('resume')", "resume", tooltip="lift a halt, or accept a jump in equity", show=False
        ),
        Binding("X", "steer('flatten')", "flatten", tooltip="halt and close every position", show=False),
        Binding("Q", "steer('stop')", "stop", tooltip="stop the engine and quit", show=False),
    ]

    @property
    def row(self) -> Row | None:
        """What the cursor of the positions pane is on, while it can be seen."""
        return None

    def worded(self, key: Binding) -> Binding:
        stopped = self.scene.book.paused or self.scene.book.halted
        return replace(key, description="resume") if key.key == "p" and stopped else key

    def unsteerable(self) -> str:
        if self.past or not self.link.engine:
            return "replay is read-only"
        return self.link.starting and f"the engine is not ready: {self.link.starting}"

    def why_not_steer(self, name: str) -> str:
        plan = self.unsteerable() or plans.PLANNERS[name](self.scene, self.row)
        return plan if isinstance(plan, str) else ""

    def why_not_speed(self, step: int) -> str:
        if not self.unsteerable() and not (self.link.published and self.link.published.speed):
            return "only the practice market has a speed"
        return self.unsteerable()

    def action_steer(self, name: str) -> None:
        self.carry_out(plans.PLANNERS[name](self.scene, self.row))

    def action_speed(self, step: int) -> None:
        link = self.link
        assert link.published
        # A second press can come before the engine has published the first.
        link.asked_speed = next_speed(SPEEDS, link.asked_speed or link.published.speed or 1, step)
        self.carry_out(Plan(SetSpeed(link.asked_speed)))

    def carry_out(self, plan: Plan | str) -> None:
        """The plan holds the position that was chosen, wherever the cursor goes while it is being confirmed."""
        if isinstance(plan, str):
            self.flash(plan)
            return
        command, venue = plan.command, self.link.venue

        async def submit(text: str) -> str:
            assert callable(command)
            try:
                reply = await self._send(command(text))
            except BadInput as error:
                return str(error)
            return "" if reply.ok else reply.text

        def answered(yes: bool | None) -> None:
            if yes and not callable(command):
                self.app.run_worker(self._send(command))

        if callable(command):
            self.app.push_screen(Ask(venue, plan.question, plan.details, plan.text, submit))
        elif plan.question:
            self.app.push_screen(Confirm(venue, plan.question, plan.details), answered)
        else:
            answered(True)

    async def _send(self, command: Command) -> Reply:
        reply = await self.link.send(command)
        if isinstance(command, Stop) and reply.ok:
            self.app.exit()
        elif screens := [screen for screen in self.app.screen_stack if isinstance(screen, Frame)]:
            screens[-1].flash(reply.text, reply.ok)
        return reply


def next_speed(speeds: tuple[int, ...], now: float, step: int) -> int:
    beyond = [speed for speed in speeds[::step] if (speed - now) * step > 0]
    return beyond[0] if beyond else speeds[::step][-1]
