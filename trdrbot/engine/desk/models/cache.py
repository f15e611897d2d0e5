"""Replies kept on disk. Sampling cannot be pinned, so this is what makes a rerun repeat."""

import contextlib
import hashlib
import uuid
from pathlib import Path

import msgspec
from pydantic import BaseModel

from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.models.reply import Reply


def entry(folder: Path, endpoint: Endpoint, system: str, brief: str, schema: type[BaseModel]) -> Path:
    # The address is left out: the same model on another port is the same model.
    model = (endpoint.model, endpoint.kind, endpoint.effort, endpoint.max_tokens)
    digest = hashlib.sha256(msgspec.json.encode((model, system, brief, schema.model_json_schema())))
    return folder / f"{digest.hexdigest()}.json"


def recall(path: Path) -> Reply | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Reply)
    except OSError, ValueError:
        return None


def keep(path: Path, reply: Reply) -> None:
    # A full disk must not lose an answer that has been paid for.
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
        draft.write_bytes(msgspec.json.encode(reply))
        draft.replace(path)
