"""The services that hear of a run."""

import re
from typing import Annotated, Self
from uuid import UUID

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from dq_monitor.common.validation import Declared, Variable

_ADDRESS = re.compile(r"(https://[\w.-]+|http://(127\.0\.0\.1|localhost))(:\d{1,5})?(/[\w.~-]+)*/?")


def _checked_address(url: str) -> str:
    if not _ADDRESS.fullmatch(url):
        raise ValueError("write an address as in https://host, with no user, password or query.")
    return url.rstrip("/")


_Address = Annotated[str, AfterValidator(_checked_address)]


class Qlik(Declared):
    """An app in Qlik Cloud, or a reload task of a client-managed site."""

    url: _Address
    app_id: UUID | None = None
    task_id: UUID | None = None
    token_env: Variable | None = None
    # The variable that names the folder of the certificates that the site exported.
    certificates_env: Variable | None = None
    user: str | None = None
    timeout_minutes: Annotated[float, Field(gt=0, le=1440, strict=True)] = 30

    @field_validator("user")
    @classmethod
    def _name_a_directory(cls, user: str | None) -> str | None:
        if user is not None and not re.fullmatch(r"[\w .-]+\\[\w .@$-]+", user, re.ASCII):
            raise ValueError(r"write it as DIRECTORY\name, in single quotes or none.")
        return user

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if bool(self.app_id) == bool(self.task_id):
            raise ValueError("give either `app_id`, for Qlik Cloud, or `task_id`, for a client-managed site.")
        if self.app_id and (self.certificates_env or not self.token_env):
            raise ValueError("Qlik Cloud takes an API key. Give `token_env`, and no `certificates_env`.")
        if self.app_id and self.url.count("/") > 2:
            raise ValueError("end `url` with the tenant's host, as in https://tenant.eu.qlikcloud.com.")
        if bool(self.token_env) == bool(self.certificates_env):
            raise ValueError("give either `token_env` or `certificates_env`.")
        if bool(self.user) != bool(self.certificates_env):
            raise ValueError("`certificates_env` and `user` go together.")
        return self


class CloudMonitoring(Declared):
    # By default, a BigQuery target's own.
    project: Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9.:-]*$")] | None = None
    endpoint: _Address = "https://monitoring.googleapis.com"
