from tests.desk.bench import cycle, quiet


async def test_a_shorter_page_keeps_nothing_of_the_last(tmp_path):
    page = tmp_path / "wiki" / "regime.md"
    page.parent.mkdir()
    page.write_text("yesterday's words\n" * 1000)
    async with quiet(tmp_path) as desk:
        await cycle(desk, "research")
    assert page.read_text().startswith("# Regime on") and "yesterday's words" not in page.read_text()
