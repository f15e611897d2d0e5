"""Dark and light, and the terminal's own colours where it has few or wants none."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

# Background, foreground, then ANSI's first eight. Black is used only behind the cursor.
_DARK = "#14171f #d5dae6 #283049 #f47785 #8fd18a #e8c170 #7aa7f7 #c49cf0 #6cc9d6 #d5dae6"
_LIGHT = "#fbfaf7 #1c2029 #dce5f7 #bd2536 #1b7a36 #8f5f00 #1d5bc4 #7d3cbd #08707f #1c2029"


def _themes(name: str, colours: str, dark: bool) -> tuple[Theme, TerminalTheme]:
    background, foreground, cursor, red, green, yellow, blue, *_ = codes = colours.split()
    theme = Theme(
        name,
        primary=blue,
        accent=blue,
        warning=yellow,
        error=red,
        success=green,
        foreground=foreground,
        background=background,
        surface=background,
        panel=cursor,
        dark=dark,
    )
    behind, before, *normal = (Color.parse(code).rgb for code in codes)
    return theme, TerminalTheme(behind, before, normal)


DARK, DARK_INKS = _themes("trdrbot-dark", _DARK, True)
LIGHT, LIGHT_INKS = _themes("trdrbot-light", _LIGHT, False)
