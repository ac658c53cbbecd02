"""How sqlglot is to read Spark's SQL, so that it keeps its meaning when it is written again.

It starts from sqlglot's Databricks, which unlike its Spark has `qualify` and knows that `cast` can fail.
"""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.generators.databricks import DatabricksGenerator
from sqlglot.parsers.databricks import DatabricksParser

# dq or sqlglot looks for these, to tell what a query does.
_LOOKED_FOR = (exp.AggFunc, exp.Explode, exp.Rand, exp.Randn, exp.Uuid, exp.SafeDivide, exp.Struct)
_GENERATORS = ("INLINE", "INLINE_OUTER", "JSON_TUPLE", "STACK")
_TAKES_A_UNIT = re.compile("(DATE_?|TIME(STAMP)?)(ADD|DIFF)")


class PlainCall(exp.Expression, exp.Func):
    """A call that gives one value for a row. sqlglot would rewrite some, such as `datediff`, into others."""

    arg_types: ClassVar = {"this": True, "expressions": False}
    is_var_len_args = True

    @property
    def name(self) -> str:
        """With a name, `array(1, 2)[0]` would be read as `array[0]`."""
        return ""


class GeneratorCall(exp.Explode):
    """A call that gives several rows or columns."""


def _written(generator: DatabricksGenerator, call: exp.Expr) -> str:
    return generator.func(call.this, *call.expressions)


def _as_written(name: str, build: Callable[..., exp.Expr]) -> Callable[..., exp.Expr]:
    def read(args: list[exp.Expr], dialect: Any) -> exp.Expr:
        copies = [one.copy() for one in args]
        try:
            known = build(copies)
        except TypeError:
            known = build(copies, dialect=dialect)
        if isinstance(known, _LOOKED_FOR):
            return known
        if _TAKES_A_UNIT.fullmatch(name) and len(args) == 3:
            args = [exp.var(args[0].name), *args[1:]]
        return PlainCall(this=name, expressions=args)

    return read


def _identifier(args: list[exp.Expr]) -> exp.Expr:
    """`identifier('email')` reads a column that lineage could not see, so it counts as reading any."""
    return exp.Columns(this=args[0])


class OpenSpark(Databricks):
    class Tokenizer(Databricks.Tokenizer):
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']
        NUMERIC_ESCAPES: ClassVar = {**Databricks.Tokenizer.NUMERIC_ESCAPES, "U": (16, 8, 8, 0x10FFFF)}

    class Parser(DatabricksParser):
        FUNCTIONS: ClassVar = {
            **{name: _as_written(name, build) for name, build in DatabricksParser.FUNCTIONS.items()},
            "IDENTIFIER": _identifier,
            **{
                name: lambda args, name=name: GeneratorCall(this=name, expressions=args)
                for name in _GENERATORS
            },
        }

        def _parse_interval(self, *args: Any, **options: Any) -> Any:
            """`interval 1 day 2 hours` is read as a sum, which needs brackets after a minus."""
            read = super()._parse_interval(*args, **options)
            return exp.Paren(this=read) if isinstance(read, exp.Add) else read

    class Generator(DatabricksGenerator):
        TYPE_MAPPING: ClassVar = {**DatabricksGenerator.TYPE_MAPPING, exp.DataType.Type.TIME: "TIME"}
        TRANSFORMS: ClassVar = {
            **DatabricksGenerator.TRANSFORMS,
            PlainCall: _written,
            GeneratorCall: _written,
        }
