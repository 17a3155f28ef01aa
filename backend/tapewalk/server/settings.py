"""What an operator can change. The field `name` is the environment variable `TAPEWALK_NAME`."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    DirectoryPath,
    Field,
    FiniteFloat,
    PositiveInt,
    create_model,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tapewalk.limits import Limits
from tapewalk.server.capacity import usable_cores


class _FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TAPEWALK_", env_ignore_empty=True)


def _origins(given: str | list[str]) -> list[str]:
    origins = given.replace(",", " ").split() if isinstance(given, str) else given
    return [origin.rstrip("/") for origin in origins]


def _prefix(path: str) -> str:
    return f"/{path.strip('/')}".rstrip("/")


class Settings(_FromEnvironment):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=usable_cores)
    path_prefix: Annotated[str, AfterValidator(_prefix)] = ""
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_origins)] = []
    examples_dir: DirectoryPath | None = None


def limits_from_environment() -> Limits:
    definitions: dict[str, Any] = {
        limit.name: (FiniteFloat if limit.type is float else int, Field(limit.default, ge=0))
        for limit in fields(Limits)
    }
    model = create_model("Limits", __base__=_FromEnvironment, **definitions)
    return Limits(**model().model_dump())
