# SPDX-License-Identifier: LGPL-2.1-only
"""The cell magic %%energy. It needs nothing from IPython but its shell."""

import ast
from typing import Any, cast

from ._windows import USUAL_SCOPE, Scope, Window


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for '%load_ext etop'."""

    def energy(line: str, cell: str) -> object:
        """Runs the cell, and prints its joules.

        A scope of etop.Window may follow, as in '%%energy machine'.
        """
        window = Window(cast(Scope, line.strip()) or USUAL_SCOPE)
        source = shell.transform_cell(cell)
        name = shell.compile.cache(source)
        tree = shell.transform_ast(shell.compile.ast_parse(source, name))
        # As in any cell, a last expression is its value.
        last: ast.expr = ast.Constant(None)
        if tree.body and isinstance(tree.body[-1], ast.Expr):
            last = tree.body.pop().value
        statements = shell.compile(tree, name, "exec")
        expression = shell.compile(
            ast.fix_missing_locations(ast.Expression(last)), name, "eval")

        with window:
            exec(statements, shell.user_global_ns, shell.user_ns)
            value = eval(expression, shell.user_global_ns, shell.user_ns)
        print(window.result)
        return value

    shell.register_magic_function(energy, "cell")
