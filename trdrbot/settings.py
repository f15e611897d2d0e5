"""Typed settings, from a TOML file and the environment. Keys are kept apart from them."""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from trdrbot import places
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.terms.limits import Limits
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.text import one_line

PREFIX = "TRDRBOT_"
MAX_BYTES = 256 * 1024
_IN_TOML_TERMS = {
    **dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "there is no such setting"),
    **dict.fromkeys(("dataclass_type", "model_type"), "it must be a table, such as { name = value }"),
    "tuple_type": 'it must be a list, such as ["A", "B"]',
}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class AlpacaSettings(_Section):
    allow_live: bool = False
    # What the account is entitled to. Alpaca's replies do not say which feed they came from.
    feed: Literal["indicative", "opra"] = "indicative"
    # A stand-in on loopback, for both of Alpaca's APIs.
    url: str | None = None


class AlertSettings(_Section):
    """Apprise and heartbeat URLs hold tokens, so they are secrets."""

    urls: tuple[SecretStr, ...] = ()
    heartbeat_url: SecretStr | None = None

    @field_validator("heartbeat_url")
    @classmethod
    def _on_the_web(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None and not url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("it must begin with http:// or https://")
        return url


class McpSettings(_Section):
    allow_trading: bool = False


class _Environment(EnvSettingsSource):
    """The library decodes a JSON list or table only inside its own models, and most sections are dataclasses."""

    def __call__(self) -> dict[str, Any]:
        return {name: _decoded(value) for name, value in super().__call__().items()}


def _decoded(value: object) -> object:
    if isinstance(value, dict):
        return {name: _decoded(inner) for name, inner in value.items()}
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):  # left as text, it fails validation under its own name
            return json.loads(value)
    return value


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="__", extra="forbid", frozen=True
    )

    limits: Limits = Limits()
    desk: DeskSettings = DeskSettings()
    feeds: FeedSettings = FeedSettings()
    alpaca: AlpacaSettings = AlpacaSettings()
    alerts: AlertSettings = AlertSettings()
    mcp: McpSettings = McpSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return _Environment(settings_cls), init_settings


class Keys(BaseSettings):
    """From the environment, or else from `keys.env` beside the settings."""

    model_config = SettingsConfigDict(extra="ignore", env_ignore_empty=True, str_strip_whitespace=True)

    anthropic_api_key: SecretStr | None = None
    alpaca_api_key: SecretStr | None = None
    alpaca_secret_key: SecretStr | None = None
    alpaca_live_api_key: SecretStr | None = None
    alpaca_live_secret_key: SecretStr | None = None

    def alpaca(self, live: bool) -> tuple[SecretStr, SecretStr]:
        """Live has keys of its own, so that no slip in a flag can reach real money."""
        names = [f"alpaca{'_live' * live}_{part}_key" for part in ("api", "secret")]
        if missing := [name.upper() for name in names if not getattr(self, name)]:
            raise BadInput(f"set {' and '.join(missing)} in the environment or in {keys_file()}")
        return getattr(self, names[0]), getattr(self, names[1])


def keys_file() -> Path:
    return places.settings_file().with_name("keys.env")


def load_keys() -> Keys:
    source: dict[str, Any] = {"_env_file": keys_file(), "_env_file_encoding": "utf-8-sig"}
    try:
        return Keys(**source)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"cannot read {keys_file()}: {type(error).__name__}") from None


def load_settings() -> Settings:
    path = places.settings_file()
    for name in os.environ:
        section = name.removeprefix(PREFIX).partition("__")[0].lower()
        known = section in Settings.model_fields or section == "home" or section.startswith("test_")
        if name.startswith(PREFIX) and not known:
            raise BadInput(f"{one_line(name)} is not a setting: use {PREFIX}SECTION__NAME")
    try:
        if path.exists() and path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over {MAX_BYTES // 1024} kB, which no settings file is")
        written = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        if unknown := written.keys() - Settings.model_fields.keys():
            sections = ", ".join(Settings.model_fields)
            raise BadInput(f"{path}: {one_line(min(unknown))} is not a section; they are {sections}")
        settings = Settings(**written)
        _refuse_switches_as_numbers(written, settings, path)
        return settings
    except ValidationError as error:
        raise BadInput(describe(error, f"{path} or {PREFIX}*")) from None
    except (OSError, UnicodeError, RecursionError, tomllib.TOMLDecodeError, SettingsError) as error:
        raise BadInput(f"cannot read the settings in {path}: {one_line(str(error))}") from None


def _refuse_switches_as_numbers(written: dict[str, Any], settings: Settings, path: Path) -> None:
    """Validation would read `daily_loss_pct = true` as 1, and `edge_minutes = false` as 0."""
    for section, values in written.items():
        for name, value in values.items() if isinstance(values, dict) else ():
            if isinstance(value, bool) and type(getattr(getattr(settings, section), name)) in (int, float):
                raise BadInput(f"{section}.{name} in {path}: it must be a number")


def require_live_allowed(settings: Settings) -> None:
    if not settings.alpaca.allow_live:
        where = places.settings_file()
        raise BadInput(f"live trading is off: set allow_live = true under [alpaca] in {where}")


def describe(error: ValidationError, where: str) -> str:
    """The first fault, by name. The value is left out, since it may be a key in the wrong place."""
    fault = error.errors()[0]
    # Besides the setting's name, the place says which of its two forms a choice of models was given in.
    name = one_line(".".join(str(part) for part in fault["loc"] if part not in ("word", "list")))
    problem = _IN_TOML_TERMS.get(fault["type"], fault["msg"].replace("Tuple", "The list"))
    if fault["loc"][-1:] == ("word",):
        problem = "it must be 'rules', or a list such as [{ model = 'NAME' }]"
    return f"{name} in {where}: {problem}"
