"""A contract for import-linter, which pyproject.toml names."""

from graphlib import CycleError, TopologicalSorter
from typing import Any

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class AcyclicFiles(Contract):
    """No chain of imports leads back to its start.

    The built-in ``acyclic_siblings`` misses a circle through a package's own ``__init__``.
    """

    def check(self, graph: ImportGraph, verbose: bool, **_: Any) -> ContractCheck:
        importers = {name: graph.find_modules_that_directly_import(name) for name in graph.modules}
        try:
            TopologicalSorter(importers).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck, **_: Any) -> None:
        output.print_error(" -> ".join(check.metadata["circle"]))
