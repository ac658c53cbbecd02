"""The command that checks a deployment."""

import typer

from dq_monitor.cli.options import ProfilesDir, ProjectDir, Target, Vars

app = typer.Typer()


@app.command()
def doctor(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Check the settings, sources and services, and say what to mend. It changes nothing."""
    from dq_monitor.pipeline.doctor import examine
    from dq_monitor.project import Project

    failed = []
    for check, finding in examine(lambda: Project(project_dir, profiles_dir, target, variables)):
        print(f"{finding.status:<6}{check:<13}{finding.message}", flush=True)
        failed += [check] if finding.status == "fail" else []
    print(f"\nTo mend: {', '.join(dict.fromkeys(failed))}." if failed else "\nNo check failed.")
    raise typer.Exit(bool(failed))
