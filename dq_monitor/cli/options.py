"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProjectDir = Annotated[Path | None, typer.Option(help="The dbt project. By default, the nearest one.")]
ProfilesDir = Annotated[Path | None, typer.Option(help="The folder of profiles.yml.")]
Target = Annotated[str | None, typer.Option(help="The profile's target.")]
Select = Annotated[list[str] | None, typer.Option(help="Only these rules, in dbt's selection syntax.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, with every rule's result.")]
Exclude = Annotated[list[str] | None, typer.Option(help="Not these rules, in dbt's selection syntax.")]
Selector = Annotated[str | None, typer.Option(help="Only the rules of this selector in selectors.yml.")]
Vars = Annotated[str | None, typer.Option("--vars", help="Variables for dbt, as a YAML mapping.")]
