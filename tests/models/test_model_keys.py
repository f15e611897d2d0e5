import pytest
from pydantic import SecretStr, TypeAdapter, ValidationError

from tests.models.loopback import Raw
from tests.models.stand_in import KEY, StandIn, error
from tests.models.views import GOOD, ask
from trdrbot.engine.desk.models import endpoint
from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.terms.refusal import BadInput

AMBIENT = "dummy-ambient-key"


@pytest.fixture
def hosted(monkeypatch):
    with StandIn(GOOD) as api:
        monkeypatch.setattr(endpoint, "ANTHROPIC_URL", api.url)
        yield api


@pytest.mark.parametrize("key", [None, SecretStr(""), SecretStr(KEY)])
async def test_another_url_gets_only_its_own_key(monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", AMBIENT)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", AMBIENT)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X-Api-Key: {AMBIENT}\nAuthorization: Bearer {AMBIENT}")
    with StandIn(GOOD) as api:
        assert (await ask(api.endpoint(key=key))).value
    headers = api.requests[0].headers
    assert AMBIENT not in str(headers)
    assert headers["Authorization"] == f"Bearer {KEY if key else 'none'}"


async def test_the_environment_cannot_send_the_key_elsewhere(hosted, monkeypatch):
    with StandIn(GOOD) as elsewhere:
        monkeypatch.setenv("ANTHROPIC_API_KEY", AMBIENT)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", elsewhere.url)
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        assert (await ask(Endpoint())).value
    assert not elsewhere.requests
    assert hosted.requests[0].headers["Authorization"] == f"Bearer {AMBIENT}"


async def test_a_redirect_is_not_followed():
    with StandIn(GOOD) as elsewhere, StandIn(Raw(b"", 307, {"Location": elsewhere.url})) as api:
        assert (await ask(api.endpoint())).failure == "rejected"
    assert not elsewhere.requests


@pytest.mark.parametrize("key", [None, SecretStr("dummy\nkey"), SecretStr("dummy…")])
async def test_a_missing_or_mangled_key_sends_nothing(hosted, key):
    answer = await ask(Endpoint(key=key))
    assert answer.failure == "unauthorised" and not hosted.requests and "dummy" not in repr(answer)


async def test_a_key_quoted_back_is_not_recorded():
    with StandIn(error(401, f"{KEY} is not valid")) as api:
        answer = await ask(api.endpoint())
    assert "is not valid" in answer.detail and KEY not in repr((answer, api.endpoint()))


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "llama.cpp"},
        {"url": ""},
        {"url": "localhost:8080"},
        {"url": "http://localhost:port"},
        {"url": "http://localhost\n"},
        {"url": "https://me:hunter2@models.invalid"},
        {"url": "https://models.invalid?key=hunter2"},
        {"url": "http://models.invalid", "key": SecretStr("hunter2")},
    ],
)
def test_an_unsound_endpoint_is_refused_without_quoting_secrets(fields):
    with pytest.raises(BadInput) as refusal:
        Endpoint(**fields)
    assert "hunter2" not in str(refusal.value)


def test_settings_can_describe_an_endpoint():
    read = TypeAdapter(Endpoint).validate_python
    assert read({"url": "http://127.0.0.1:1", "kind": "llama.cpp", "key": "k"}).secret() == "k"
    for bad in ({"modle": "x"}, {"max_tokens": 0}, {"timeout_s": float("nan")}, {"effort": "huge"}):
        with pytest.raises(ValidationError):
            read(bad)
