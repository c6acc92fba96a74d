"""The globals of a program as its statements go by, to follow a call through helpers without running it."""

from grader.intake.usage import RECEIVER, Effect, Usage


class Scope:
    """The student's own modules share one scope: a name is looked up wherever it was defined."""

    def __init__(self, own_modules: set[str]) -> None:
        self.own_modules = own_modules
        self.code: dict[str, Effect] = {}  # functions, classes, and values that hold some
        self.modules: dict[str, str] = {}  # imported names, and where from
        self.aliases: dict[str, str] = {}

    def run(self, effect: Effect) -> None:
        now = effect.now
        holding = Usage(reads={name for name in now.reads if self._is_held(name, now)})
        holding.uses = holding.reads & now.uses
        if now.closures:
            holding.absorb(now.closures)
        for name in now.binds:
            if effect.modules.get(name, "").split(".")[0] in self.own_modules:
                if name not in self.code:  # a module, or something imported under another name
                    self.code[name] = Effect(now, Usage(reads=set(now.attributes), uses=set(now.attributes)))
            elif effect.later:
                self.code[name] = effect
            elif holding.reads and name not in effect.modules:
                self._hold(name, holding, keep=name in now.reads)
            else:
                self.code.pop(name, None)
            self.modules.pop(name, None)
            self.aliases.pop(name, None)
        for name in now.mutates - now.binds if holding.reads else ():
            self._hold(name, holding, keep=True)
        self.modules.update(effect.modules)
        self.aliases.update(now.aliases)

    def reach(self, start: Usage, without: frozenset[str] = frozenset()) -> Usage:
        """All that `start` may do, through every function and method that it can get at."""
        total, entered = Usage(), set(without)
        total.absorb(start)
        if start.closures and start.makes_calls:
            total.absorb(start.closures)
        methods: list[tuple[str, Usage]] = []
        while True:
            if any(map(self._is_own_module, total.reads)):
                total.reads |= total.attributes  # helpers.TABLE
                total.uses |= total.attributes
            names = (total.reads & self.code.keys()) - entered
            called = [body for name, body in methods if name in total.attributes]
            if not names and not called:
                break
            methods = [(name, body) for name, body in methods if name not in total.attributes]
            entered |= names
            for name in names:
                methods += self.code[name].methods.items()
                called.append(self.code[name].later or Usage())
            for body in called:
                total.absorb(body)
        total.mutates |= {name for callee, at, name in total.calls if self._mutates(callee, at, set())}
        total.mutates |= {self.aliases[name] for name in total.mutates & self.aliases.keys()}
        if any(map(self._is_own_module, total.mutates)):
            total.mutates |= total.attributes  # config.CUT = 0.5
        total.mutates -= self.modules.keys() - set(filter(self._is_own_module, self.modules))
        return total

    def _is_own_module(self, name: str) -> bool:
        return self.modules.get(name, "").split(".")[0] in self.own_modules

    def _is_held(self, name: str, now: Usage) -> bool:
        """Whether a value made by `now` can keep this code for later, as an instance keeps its class."""
        code = self.code.get(name)
        return bool(code and code.later and (name in now.held or code.methods or code.later.closures))

    def _hold(self, name: str, holding: Usage, keep: bool) -> None:
        later, earlier = Usage(closures=holding), self.code.get(name) if keep else None
        later.absorb(holding)
        if earlier and earlier.later:
            later.absorb(earlier.later)
        self.code[name] = Effect(Usage(), later, earlier.methods if earlier else {})

    def _mutates(self, callee: str, position: int | str, asked: set[tuple[str, int | str]]) -> bool:
        """Whether a function, class or method of that name changes what it is given there."""
        if (callee, position) in asked:
            return False
        asked.add((callee, position))
        name = callee.removeprefix(".")
        code = self.code.get(name) if position != RECEIVER else None
        # Each body, with the number of parameters (self) that the call does not write out.
        bodies = [(other.methods.get(name), 1) for other in self.code.values() if name != callee]
        bodies += [(code.later, 0), (code.methods.get("__init__"), 1)] if code else []
        for body, implicit in bodies:
            if body:
                names = (
                    [position] if isinstance(position, str) else body.parameters[position + implicit :][:1]
                )
                passed = [
                    (inner, at) for inner, at, parameter in body.passed_parameters if parameter in names
                ]
                if body.mutated_parameters.intersection(names) or any(
                    self._mutates(*call, asked) for call in passed
                ):
                    return True
        return False
