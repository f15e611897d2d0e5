import typer
from typer.testing import CliRunner


def run(command, *arguments):
    """A command's standard output on an 80-column terminal."""
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": "80"}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
