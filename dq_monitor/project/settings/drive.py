"""The export to Google Drive."""

import re

from pydantic import field_validator

from dq_monitor.common.validation import Declared

_FOLDER = re.compile(
    r"(?:https://drive\.google\.com/\S*(?:/folders/|[?&]id=))?([\w-]+)(?:[/?&#]\S*)?", re.ASCII
)


class Drive(Declared):
    folder: str
    endpoint: str = "https://www.googleapis.com"

    @field_validator("folder")
    @classmethod
    def _keep_the_id(cls, written: str) -> str:
        found = _FOLDER.fullmatch(written.strip())
        if not found or not (found[0] == found[1] or found[0].startswith("https://")):
            raise ValueError("give the folder's address from the browser, or the id at its end.")
        return found[1]

    @field_validator("endpoint")
    @classmethod
    def _refuse_other_schemes(cls, written: str) -> str:
        if not written.startswith(("https://", "http://")):
            raise ValueError("give an address that starts with https://.")
        return written.rstrip("/")
