"""A file and the student's modules that it imports, as one program with one set of global names."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from grader.engine.intake.code.mentions import ANY_NAME, Mentions
from grader.engine.intake.code.sources import Parsed

Source = list[tuple[Parsed, Mentions]]


class Flattened:
    """The statements of `file`, each after those of the modules that it is the first to import."""

    def __init__(self, sources: Mapping[str, Source], file: str) -> None:
        self.file, self._sources = file, sources
        self._modules = {
            path: _module_name(path) for path in sources if path.endswith(".py") and path != file
        }
        steps = list(self._in_order(file, {file}))
        self.parsed = [parsed for parsed, _ in steps]
        self.helpers = [n for n, parsed in enumerate(self.parsed) if parsed.statement.is_helper_of(file)]
        imports = [(name, path) for _, own in steps for name, path in own.imports.items()]
        aliases = {name for name, path in imports if path.split(".")[-1] in self._modules.values()}
        files = {name for _, own in steps for name in own.files}
        self.mentions = [_with_files(self._through_modules(own, aliases), files) for _, own in steps]
        # Binding one of these in one module leaves another's as it is.
        self.shared = {name for n in self.helpers for name in self.mentions[n].binds | self.mentions[n].later}
        self.shared |= {name for own in self.mentions for name in own.binds_later & own.attributes_set}
        # These run a module of the student's, or bind names that they do not spell.
        self.wide_imports = {
            n for n, own in enumerate(self.mentions) if "*" in own.imports or self._imported(own)
        }

    def _in_order(self, file: str, seen: set[str]) -> Iterator[tuple[Parsed, Mentions]]:
        for parsed, own in self._sources[file]:
            if parsed.statement.under_main and file != self.file:
                continue
            for module in self._modules if ANY_NAME in own.later else self._imported(own):
                if module not in seen:
                    seen.add(module)
                    yield from self._in_order(module, seen)
            yield parsed, own

    def _imported(self, own: Mentions) -> list[str]:
        parts = {part for path in own.imports.values() for part in path.split(".")}
        return [file for file, name in self._modules.items() if name in parts] if parts else []

    def _through_modules(self, own: Mentions, aliases: set[str]) -> Mentions:
        """`helpers.TABLE` mentions TABLE."""
        if not ((own.now | own.later) & aliases or self._imported(own)):
            return own
        uses = {name: use for name, use in own.uses.items() if name not in own.attributes}
        own = replace(own, uses=uses, binds_later=own.binds_later | own.attributes_set)
        if own.now & aliases or own.binds & own.imports.keys():
            own = replace(own, now=own.now | own.attributes)
        whole_module = {ANY_NAME} if own.passed & aliases else set()
        return replace(own, later=own.later | own.attributes | whole_module)


def _with_files(own: Mentions, named: set[str]) -> Mentions:
    """A file is mentioned like a global. Where any name is computed, all with its suffix may be one file."""
    suffixes = {file: "." + file.rpartition(".")[2] for file in own.files}
    files = {f"<{suffix if suffix in named else file}>" for file, suffix in suffixes.items()}
    return replace(own, files=files, later=own.later | files) if files else own


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
