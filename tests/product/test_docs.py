"""The manual is run: its commands, its settings and its links."""

import re
import shlex
from importlib.util import find_spec
from math import log
from pathlib import Path
from statistics import NormalDist

import pytest
import typer

from tests.backtests.recordings import recording
from trdrbot import cli, places
from trdrbot.engine.desk.typed import parse_thesis
from trdrbot.settings import load_settings

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# These want a terminal, keys, a running engine or a cluster, so they are only parsed.
NOT_RUN = {"run", "mcp", "stop", "force", "close", "flatten", "propose", "--dask", "paper", "live"}
# An option given again wins, so the documented ones are still parsed.
SHORTER = {
    "backtest": ["--days", "2"],
    "sweep": ["--days", "1", "--seeds", "1", "--jobs", "1"],
    "study": ["--runs", "1", "--days", "10", "--workers", "1"],
}


def blocks(page, *languages):
    return [body for language, body in FENCE.findall(page.read_text()) if language in languages]


def prose(page):
    return FENCE.sub("", page.read_text())


def shell_lines(page):
    lines = (
        line.strip() for body in blocks(page, "", "sh") for line in body.replace("\\\n", "").splitlines()
    )
    wanted = re.compile(r"([A-Z_]+=\S+ )*(trdrbot|\./start|(\.venv/bin/)?(pytest|python))( |$)")
    return [shlex.split(line, comments=True) for line in lines if wanted.match(line)]


def inline_lines(page):
    spans = re.findall(r"`((?:trdrbot|pytest|python) [^`]*)`", prose(page))
    return [span.split() for span in spans]


def commands(page):
    """Each as its variables and its arguments."""
    for words in shell_lines(page):
        variables = dict(word.split("=", 1) for word in words if re.match(r"[A-Z_]+=", word))
        program, *arguments = words[len(variables) :]
        if program in ("trdrbot", "./start"):
            yield variables, arguments


def command_line():
    return typer.main.get_command(cli.build(["--help"]))


def pages(having):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if having(page)], ids=lambda page: page.name
    )


@pytest.fixture
def folder(tmp_path, monkeypatch, journal):
    """The files that the manual names, and a desk with some history."""
    monkeypatch.chdir(tmp_path)
    recording(3).write(tmp_path / "chains")
    (tmp_path / "chains/bars.csv").rename("sp500.csv")
    (tmp_path / "chains/news.csv").rename("news.csv")
    Path("chain.csv").write_text(chain_file())
    [forecasts] = [
        body for body in blocks(ROOT / "docs/right-or-lucky.md", "") if body.startswith("forecaster,")
    ]
    Path("log.csv").write_text(forecasts)
    places.data_folder().mkdir()
    journal.parent.rename(places.data_folder() / "practice")


def chain_file():
    rows = ["time,underlying,spot,expiry,right,strike,bid,ask"]
    for strike in range(80, 125, 5):
        for right in "CP":
            value = black(strike, right)
            rows.append(
                f"2027-01-14 15:45,XYZ,101,2027-02-19,{right},{strike},{max(value - 0.03, 0):.2f},{value + 0.03:.2f}"
            )
    return "\n".join(rows)


def black(strike, right, spot=101, deviation=0.09):
    up, cdf = log(spot / strike) / deviation + deviation / 2, NormalDist().cdf
    return spot * cdf(up) - strike * cdf(up - deviation) - (spot - strike) * (right == "P")


@pages(lambda page: list(commands(page)))
def test_the_commands_of_a_page_work_in_order(page, folder, trdrbot, monkeypatch):
    for variables, arguments in commands(page):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            load_settings()
            name = arguments[0] if arguments and arguments[0] in cli.COMMANDS else None
            if name and not NOT_RUN & {*arguments}:
                assert trdrbot(*arguments, *SHORTER.get(name, ())) == 0, (arguments, trdrbot.err)
                assert trdrbot.out
            elif name:
                command_line().commands[name].make_context(name, arguments[1:])
            else:
                assert not command_line().make_context("trdrbot", arguments)._protected_args
            if name == "propose":
                assert parse_thesis(arguments[1], recording(3).moments[0]).reason


def test_commands_and_options_named_in_passing_exist():
    line, seen = command_line(), 0
    for words in (words for page in PAGES for words in inline_lines(page) if words[0] == "trdrbot"):
        command = line.commands[words[1]] if words[1].islower() and words[1][0].isalpha() else line
        options = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert {*re.findall(r"--[a-z-]+", " ".join(words))} <= options | {"--help", "--version"}, words
        seen += 1
    assert seen > 20


def test_the_scripts_modules_and_tests_that_are_named_exist():
    lines = [" ".join(words) for page in PAGES for words in shell_lines(page) + inline_lines(page)]
    paths = {path for line in lines for path in re.findall(r"\b(?:tests|scripts)/\S+", line)}
    modules = {module for line in lines for module in re.findall(r"python -m (\S+)", line)}
    assert paths and not [path for path in paths if not (ROOT / path).exists()]
    assert modules and not [module for module in modules if not find_spec(module)]


@pages(lambda page: blocks(page, "toml"))
def test_each_toml_block_is_valid_settings(page, home):
    home.mkdir()
    usual = load_settings()
    for body in blocks(page, "toml"):
        places.settings_file().write_text(body)
        assert load_settings() != usual


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


@pages(links)
def test_links_and_anchors_lead_somewhere(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= {*links(ROOT / "README.md")}


def test_the_table_of_commands_has_them_all_and_true_json_keys(folder, trdrbot):
    rows = re.findall(
        r"^\| `(\w+)[^|]*\|[^|]*\|([^|]*)\|$", (ROOT / "docs/commands.md").read_text(), re.MULTILINE
    )
    keys = {name: re.findall(r"`(\w+)(?:\[\])?`", cell) for name, cell in rows}
    assert keys.keys() == {"trdrbot", *cli.COMMANDS}
    needs = {"why": ["1"], "replay": ["--verify"], "import": ["chains"]}
    needs["simulate"] = ["chain.csv", "--above", "105", "--prob", "0.45"]
    # A backtest's journal takes no steering, and a new one would become the default.
    for name in sorted(cli.COMMANDS.keys() - NOT_RUN - {"pause", "halt", "resume"}, key="backtest".__eq__):
        printed = trdrbot.json(name, *needs.get(name, ()), *SHORTER.get(name, ()))
        inner = {
            key
            for rows in printed.values()
            if isinstance(rows, list) and rows and isinstance(rows[0], dict)
            for key in rows[0]
        }
        assert keys[name] and {*keys[name]} <= printed.keys() | inner, name
