"""All the places where a value could have got to."""

import zipfile

from support.scorecards import packed_data


def text_of(path):
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return "\n".join(book.read(name).decode() for name in book.namelist())
    return path.read_text() + (str(packed_data(path)) if path.suffix == ".html" else "")


def places(project):
    """The text of every file, unpacked, and of every table of ours that is not beside a raw one."""
    files = (path for path in project.folder.glob("output/**/*") if path.is_file())
    texts = {str(path): text_of(path) for path in files if ".duckdb" not in path.name}
    ours = project.sql(
        "select table_schema, table_name from information_schema.tables "
        "where regexp_matches(table_schema, '^(DM|DQ_)') or regexp_matches(table_name, '__(matches|validation)$')"
    )
    for schema, name in ours:
        texts[f"{schema}.{name}"] = str(project.sql(f'select t::text from "{schema}"."{name}" as t'))
    return texts


def holding(project, marker):
    return [place for place, text in places(project).items() if marker in text.upper()]


def all_that_left(project):
    return "\n".join(places(project).values())
