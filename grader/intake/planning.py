"""Which statements to run in order to load an agent, and which of them it depends on."""

import ast
import builtins
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from grader.intake.scope import Scope
from grader.intake.sources import WAS_MAGIC, Parsed
from grader.intake.submission import Import, Program, Statement
from grader.intake.usage import Effect, Usage

PLOTTING = frozenset({"matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "IPython", "ipywidgets"})
OUTSIDE = frozenset({"google", "subprocess"})
OUTSIDE_CALLS = frozenset({"get_ipython", "input", "sleep", "system", "popen", "breakpoint"})
KEEP = re.compile(r"#\s*grader:\s*keep\b", re.I)
MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")

Source = list[tuple[Parsed, Effect]]


@dataclass
class _Step:
    parsed: Parsed
    effect: Effect
    reads: set[str]
    sets: set[str]
    imports: set[str]
    skip: str | None
    needed: bool = False


def plan(
    sources: Mapping[str, Source], file: str, function: str, agents: set[str], lookalikes: set[str]
) -> Program:
    """Statements that play one of `agents` are skipped. So are demonstrations (plots, shell calls, playing
    one of `lookalikes`), unless the agent needs what they set."""
    files = _with_own_imports(sources, file)
    scope = Scope({part for path in sources if path != file for part in _module_parts(path)})
    agents = agents | {function}
    steps = []
    for parsed, effect in (pair for path in files for pair in sources[path]):
        if parsed.statement.file != file and _is_main_guard(parsed):
            continue  # an imported module does not run it
        reach = scope.reach(effect.now) if effect.now.makes_calls else effect.now
        skip = _why_skip(parsed, effect, reach, scope, agents, lookalikes)
        # What an agent does to its own state when it is played does not count as setting it up.
        own = scope.reach(effect.now, without=frozenset(agents)) if skip == "plays" else reach
        sets = own.binds | own.mutates
        reads = reach.reads | (reach.attributes if _imports_from(effect, scope.own_modules) else set())
        steps.append(_Step(parsed, effect, reads, sets, reach.imports, skip))
        if skip != "plays":
            scope.run(effect)

    playing = scope.reach(Usage(reads={function}))
    _account_for_state(steps, playing)
    _mark_needed(steps, playing.reads, scope.own_modules)
    defining = [s.parsed.statement for s in steps if function in s.effect.now.binds and not s.skip][-1:]
    line = defining[0].place if defining else f"{file}:1"
    imports = dict.fromkeys(playing.imports, line) | {
        module: step.parsed.statement.place
        for step in reversed(steps)
        if step.needed and not step.skip
        for module in step.imports
    }
    optional = {
        module.split(".")[0] for step in steps if _only_tries_imports(step.parsed) for module in step.imports
    }
    outside = {module.split(".")[0]: place for module, place in sorted(imports.items())}
    needs = [
        Import(name, at, name in PLOTTING | optional)
        for name, at in outside.items()
        if name not in scope.own_modules
    ]
    return Program(file, function, line, _statements(steps), tuple(needs))


def _why_skip(
    parsed: Parsed, effect: Effect, reach: Usage, scope: Scope, agents: set[str], lookalikes: set[str]
) -> str | None:
    text = parsed.statement.text
    if isinstance(parsed.tree, ast.Pass) and re.search(f"^{WAS_MAGIC}", text, re.M):
        return "outside"
    defines_agent = effect.now.binds & agents and not reach.uses & effect.now.binds & agents
    wraps_agent = effect.now.binds & agents and isinstance(parsed.tree, ast.Assign | ast.AnnAssign)
    if KEEP.search(text) or not effect.now.makes_calls or effect.later or defines_agent or wraps_agent:
        return None
    packages = {scope.modules.get(name, "") for name in reach.reads} | reach.imports
    packages = {module.split(".")[0] for module in packages}
    if reach.uses & agents:
        return "plays"
    if packages & PLOTTING:
        return "plots"
    if packages & OUTSIDE or (reach.uses | reach.attributes) & OUTSIDE_CALLS:
        return "outside"
    return "demo" if reach.uses & lookalikes or _is_main_guard(parsed) else None


def _account_for_state(steps: list[_Step], playing: Usage) -> None:
    """Playing an agent changes its own state, and a demonstration may reset that. Neither sets it up, unless
    it was training: a switch that the agent reads is turned afterwards."""
    state = playing.binds | playing.mutates
    bound: set[str] = set()
    played: list[_Step] = []
    for step in steps:
        if step.skip == "plays":
            step.sets -= state & bound
            played.append(step)
            continue
        value = getattr(step.parsed.tree, "value", None)
        is_switch = isinstance(value, ast.Constant) and value.value in (True, False)
        if is_switch and played and step.sets & bound & (playing.reads - state):
            played[-1].sets |= state
        bound |= step.sets


def _mark_needed(steps: list[_Step], live: set[str], own_modules: set[str]) -> None:
    """Walk back from the agent, keeping `live` as the names whose value at that point still matters."""
    ever_bound = {name for step in steps for name in step.sets} | vars(builtins).keys()
    for step in reversed(steps):
        star = "*" in step.sets and not _imports_from(step.effect, own_modules)
        step.needed = bool(
            step.sets & live or (star and live - ever_bound) or KEEP.search(step.parsed.statement.text)
        )
        if not step.needed or step.skip == "plays":
            continue
        step.skip = None
        always_binds = (
            ast.Assign | ast.AnnAssign | ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
        )
        if (
            isinstance(step.parsed.tree, always_binds)
            and step.parsed.statement.file == steps[-1].parsed.statement.file
        ):
            live = live - step.effect.now.binds
        live = live | step.reads


def _statements(steps: list[_Step]) -> tuple[Statement, ...]:
    """A generator's stream goes by the order of the names that the agent needs. So it is the same whatever
    the names are, and whatever else shares the file."""
    streams: dict[object, int] = {}
    statements = []
    for number, step in enumerate(steps):
        stream = -1 - number
        if step.needed and step.effect.now.makes_calls:
            now = step.effect.now
            key = frozenset(now.binds) if now.binds and not now.mutates else number
            stream = streams.setdefault(key, len(streams))
        statements.append(replace(step.parsed.statement, skip=step.skip, needed=step.needed, stream=stream))
    return tuple(statements)


def _with_own_imports(sources: Mapping[str, Source], file: str) -> list[str]:
    """The student's modules that `file` imports, directly or not, and last `file` itself."""
    ordered: list[str] = []
    pending, seen = [file], {file}
    while pending:
        bodies = [
            body
            for _, effect in sources[pending[-1]]
            for body in (effect.now, effect.now.closures, effect.later, *effect.methods.values())
        ]
        wanted = {part for body in bodies if body for module in body.imports for part in module.split(".")}
        found = [
            path
            for path in sources
            if path not in seen and _module_parts(path)[-1:] and _module_parts(path)[-1] in wanted
        ]
        if found:
            seen.update(found)
            pending += found
        else:
            ordered.append(pending.pop())
    return ordered


def _module_parts(path: str) -> list[str]:
    if not path.endswith(".py"):
        return []
    return [part for part in PurePosixPath(path).with_suffix("").parts if part != "__init__"]


def _imports_from(effect: Effect, own_modules: set[str]) -> bool:
    return any(module.split(".")[0] in own_modules for module in effect.modules.values())


def _only_tries_imports(parsed: Parsed) -> bool:
    """`try: import numba` with a fallback of the student's own."""
    return isinstance(parsed.tree, ast.Try) and all(
        isinstance(line, ast.Import | ast.ImportFrom)
        or isinstance(getattr(line, "value", None), ast.Constant)
        for line in parsed.tree.body
    )


def _is_main_guard(parsed: Parsed) -> bool:
    tree = parsed.tree
    is_comparison = isinstance(tree, ast.If) and isinstance(tree.test, ast.Compare) and not tree.orelse
    return is_comparison and "__main__" in parsed.statement.text and ast.unparse(tree.test) in MAIN_GUARDS  # type: ignore[union-attr]
