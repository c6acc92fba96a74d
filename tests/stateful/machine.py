"""People hand in, mark, edit, send and lose things in any order. Each run is compared with the model."""

from collections import Counter, defaultdict
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from grader.core.errors import UsageError
from tests.stateful.model import OWNER, QUESTIONS, TEAMS, WAITS, Model, Said, Work
from tests.stateful.office import Office, typed

pick = st.sampled_from
ON_DISCORD, BY_FILE, NAMES = "eva", ("ana", "duo"), ("tarea", "homework", "final")
STUDENTS, QUESTION, OFTEN = (
    pick([None] * 6 + list(OWNER)),
    pick(["one", *QUESTIONS]),
    pick([True, True, False]),
)
THEN = pick(["grade", "wait", "finish", "grade", "wait", "grade", "send"])
# Few versions, so that earlier ones come back.
CHANGE = pick([(part, version) for version in (1, 0, 2) for part in ("one", "one", "two", "code")])
TICKS = pick([frozenset(items) for items in (["idea"], ["proof"], ["idea", "proof"], [])])
NUMBERS = (
    8,
    5,
    9,
    2,
    None,
)  # no ticks add up to one of these, so a mark on the screen shows where it is from
EXTRAS = {
    "days_late": (1, 2, 0),
    "adjustment": (1, -0.5),
    "exam": (4, "excused", "absent"),
    "deadline": (17, 14),
}
EXTRA = pick([(what, value) for what, values in EXTRAS.items() for value in (*values, None)])
MARK = pick([(question, number) for number in NUMBERS for question in ("one", *QUESTIONS)])


def text(owner, part, version):
    return f"turns = {100 + version}" if part == "code" else f"Sample {owner} on {part}, take {version}."


def whose(student, what):
    return student if what in ("adjustment", "exam", "deadline") else OWNER[student]


class Term(RuleBasedStateMachine):
    def __init__(self, discord, counts):
        super().__init__()
        self.office, self.model, self.counts = Office(discord), Model(), counts
        self.latest = {owner: Work(*(text(owner, part, 0) for part in Work._fields)) for owner in TEAMS}
        self.names, self.day = {}, 15  # of the folders in submissions/; and of the last post
        self.editor, self.sheet, self.overrides = {}, {}, {}  # the sheet as it is typed, and as it is saved
        self.has_changed_files, self.tab, self.wordings = True, None, set()
        self.has_second_rows = False
        # The grader cannot see what was read for a line of a file, or which post was meant, so it may ask.
        self.versions, self.may_ask = defaultdict(set), set()

    def teardown(self):
        self.office.close()

    @initialize(
        marked=pick(["on the pages", "in the sheet", "not yet"]),
        sent=OFTEN,
        with_names=OFTEN,
        student=pick(list(OWNER)),
    )
    def begin(self, marked, sent, with_names, student):
        self.counts["sequences"] += 1
        self.office.write_rules(self.model)
        self.office.write_roster(OWNER)
        for owner in TEAMS:
            self._hand_in(owner)
        self.collect(then="wait")
        self.names_in_sheet = dict(self.names) if with_names else {}
        self.office.write_sheet({}, self.names_in_sheet)
        self._run(self.office.start)
        for owner, question in ((owner, question) for owner in TEAMS for question in QUESTIONS):
            if marked == "on the pages":
                self.mark_on_the_pages(TEAMS[owner][0], question, frozenset(["idea"]), then="wait")
            elif marked == "in the sheet":
                self.type_in_the_sheet(TEAMS[owner][0], (question, 8), save=True, then="wait")
        self.student = student
        self.send() if sent else self._run()

    @invariant()
    def count_the_step(self):
        self.counts["steps"] += 1

    # Runs, and what they must release

    def _run(self, command=None):
        on_pages = None if self.has_changed_files else self.office.totals_on_pages(self.shown_names)
        for owner, work in self.model.work.items():
            self.versions[owner].add(work)
        self.wordings |= set(self.model.wording.items())
        for said in self.model.read_files(self.sheet | self.overrides):
            owner = OWNER.get(said.who, said.who)
            self.may_ask |= {owner} if len(self.versions[owner]) > 1 else set()
            self.may_ask |= set(TEAMS) if sum(q == said.what for q, _ in self.wordings) > 1 else set()
        (command or self.office.grade)()
        self.shown, self.shown_names, self.has_changed_files = deepcopy(self.model), dict(self.names), False
        gradebook, exported = self.office.gradebook(), self.office.exported()
        if on_pages is not None:
            assert on_pages == {student: row["total"] for student, row in gradebook.items()}
            self.counts["totals on the pages"] += len(on_pages)
        self.counts["runs"] += 1
        for student in OWNER:
            self._check(student, exported.get(student), self._is_plain(student), gradebook.get(student))
        self._take_up_the_questions(gradebook)

    def _take_up_the_questions(self, gradebook):
        """Another number in a questioned cell answers the question, so whoever types one has read it."""
        for place in self.editor.keys() & self.sheet.keys():
            is_asked = "changed since marked" in gradebook.get(place[0], {}).get("status", "")
            if is_asked and self.editor[place] != self.sheet[place]:
                self.editor[place] = self.sheet[place]

    def _is_plain(self, student):
        """Whether there is nothing that the grader could have reason to ask."""
        model, owner = self.model, OWNER[student]
        marks = (said for said in model.said if said.what in QUESTIONS)
        return (
            owner not in self.may_ask
            and len(model.work) == len(TEAMS)
            and all(each in model.enrolled and model.earned(each) is not None for each in TEAMS[owner])
            and all(said.read[0] == model.wording[said.what] for said in marks)
            and model.explained.get(student, [])[-1:] in ([], [model.facts(student)])  # the last review
        )

    def _check(self, student, released, is_due, row):
        expected = self.model.total(student)
        if released is not None or is_due:
            assert released == expected, f"{student} has {released}, and should have {expected}: {row}"
        if released is not None:
            marks = {question: self.model.value(OWNER[student], question) for question in QUESTIONS}
            assert self.office.marks(student) == marks
            self.counts["released totals"] += 1
        else:
            self.counts["rightly held" if expected is None else "asked about"] += 1

    def _changed_files(self, then):
        self.has_changed_files = True
        self._go_on(then)

    def _go_on(self, then):
        if then != "wait":
            getattr(self, then)()

    def _of(self, student):
        """Most steps are about the student of the last one, since faults need several steps on one work."""
        self.student = student or self.student
        return self.student, OWNER[self.student]

    @rule()
    def grade(self):
        self._run()

    @rule()
    def restart(self):
        self.tab = None
        self._run(self.office.start)

    @rule()
    def send(self):
        self._run()
        exported, model = self.office.exported(), self.model
        if self.office.pages.regrader.results.is_held:
            with pytest.raises(UsageError, match="Nothing was sent"):
                self.office.send()
            return
        for student, totals in self.office.send().items():
            assert totals in ([], [exported.get(student)])
            if totals:
                model.sent[student], model.explained[student] = (totals[0], model.facts(student)), []
                self.counts["messages"] += 1
            assert student not in exported or model.sent[student][0] == exported[student]
        self._run()

    # Students

    def _hand_in(self, owner):
        if owner == ON_DISCORD:
            self.office.post(owner, self.latest[owner], self.day)
            return
        if owner not in self.names:
            self.names[owner] = next(free for free in NAMES if free not in self.names.values())
        self.office.put(self.names[owner], owner, self.latest[owner])
        self.model.work[owner] = self.latest[owner]

    @rule(student=STUDENTS, change=CHANGE, days=pick([0, 1]), then=THEN)
    def hand_in(self, student, change, days, then):
        _, owner = self._of(student)
        work = self.latest[owner]._replace(**{change[0]: text(owner, *change)})
        if owner == ON_DISCORD and work != self.latest[owner]:  # the same file again is never late
            self.day = min(self.day + days, 19)
            self.may_ask.add(owner)
        self.latest[owner] = work
        self._hand_in(owner)
        self.collect(then) if owner == ON_DISCORD and then != "wait" else self._changed_files(then)

    @rule(then=THEN)
    def collect(self, then):
        self.office.collect()
        self.names[ON_DISCORD] = f"discord-sample{TEAMS[ON_DISCORD][0]}"
        self.model.work[ON_DISCORD], self.model.posted_on[ON_DISCORD] = self.latest[ON_DISCORD], self.day
        self._changed_files(then)

    # The instructor's files

    @rule(owner=pick(BY_FILE), name=pick(NAMES), then=THEN)
    def rename_or_swap(self, owner, name, then):
        if (old := self.names.get(owner, name)) != name:
            self.office.move(old, "moving")
            for other in (other for other, theirs in dict(self.names).items() if theirs == name):
                self.office.move(name, old)
                self.names[other] = old
            self.office.move("moving", name)
            self.names[owner] = name
        self._changed_files(then)

    @rule(student=STUDENTS, cell=MARK | EXTRA, save=OFTEN, then=THEN)
    def type_in_the_sheet(self, student, cell, save, then):
        (what, value), (student, owner) = cell, self._of(student)
        who = whose(student, what)
        place = (student if who == student else TEAMS[owner][0], what)
        if value is None:
            self.editor.pop(place, None)
        elif owner in self.shown_names:
            self.editor[place] = Said(who, what, value, self.shown.to_read(who, what), place)
        if save:
            self.save_the_sheet(then)

    @rule(then=THEN)
    def save_the_sheet(self, then):
        self.sheet = dict(self.editor)
        self.office.write_sheet(self.sheet, self.names_in_sheet, self.has_second_rows)
        self._changed_files(then)

    @rule(then=THEN)
    def add_or_delete_second_rows(self, then):
        self.has_second_rows = not self.has_second_rows
        self.save_the_sheet(then)

    @rule(cell=MARK | EXTRA, change=CHANGE, ticks=st.none() | TICKS, then=THEN)
    def save_the_sheet_too_late(self, cell, change, ticks, then):
        """The work is replaced and graded while a cell is unsaved. Someone may mark it on the pages too."""
        self.type_in_the_sheet(None, cell, save=False, then="wait")
        self.hand_in(None, change, days=0, then="grade")
        if ticks is not None and cell[0] in QUESTIONS:
            self.mark_on_the_pages(None, cell[0], ticks, then="wait")
        self.save_the_sheet(then)

    @rule(then=THEN)
    def correct_the_names_in_the_sheet(self, then):
        self.names_in_sheet = dict(self.shown_names)
        self.save_the_sheet(then)

    @rule(student=STUDENTS, score=pick([7, 10, None]), then=THEN)
    def set_a_score(self, student, score, then):
        _, owner = self._of(student)
        if name := self.shown_names.get(owner):
            self.overrides = {
                n: said for n, said in self.overrides.items() if n != name and said.who != owner
            }
            if score:
                self.overrides[name] = Said(owner, "score", score, self.shown.to_read(owner, "score"), name)
            self.office.write_overrides(self.overrides)
        self._changed_files(then)

    @rule(question=QUESTION, wording=pick(["When?", "Why?", "How?"]), then=THEN)
    def reword(self, question, wording, then):
        self.model.wording[question] = wording
        self.office.write_rules(self.model)
        self._changed_files(then)

    @rule(
        edit=pick(
            [
                *(("weight", weight) for weight in (3, 1)),
                *(("deadline", day) for day in (14, 15, 16)),
                *(("points", {"idea": idea, "proof": 10 - idea}) for idea in (7, 6)),
            ]
        ),
        then=THEN,
    )
    def edit_the_rules(self, edit, then):
        setattr(self.model, *edit)
        self.office.write_rules(self.model)
        self._changed_files(then)

    @rule(order=st.permutations(list(OWNER)), count=pick([4, 3]), then=THEN)
    def edit_the_roster(self, order, count, then):
        self.model.enrolled = set(order[:count])
        self.office.write_roster(order[:count])
        self._changed_files(then)

    @rule(name=pick(["marks.csv", "overrides.toml", "results", ".grader/cache", *BY_FILE]), then=THEN)
    def lose(self, name, then):
        # A lost file comes back as it was last read.
        in_sheet = {place: said for place, said in self.model.lines.items() if said.what != "score"}
        if name == "marks.csv":
            self.sheet = in_sheet
        elif name == "overrides.toml":
            self.overrides = {n: said for n, said in self.model.lines.items() if n not in in_sheet}
        elif name in self.names:
            del self.model.work[name]
            name = f"submissions/{self.names.pop(name)}"
        self.office.remove(name)
        self._changed_files("grade" if name == "results" else then)  # the pages show answers from there

    @rule(name=pick(["marking.sqlite", f"submissions/discord-sample{TEAMS[ON_DISCORD][0]}"]))
    def lose_and_put_back(self, name):
        path, aside = self.office.folder / name, self.office.folder / ".aside"
        path.rename(aside)
        with pytest.raises(UsageError):
            self.office.grade()
        aside.rename(path)

    # The pages

    def _say(self, who, what, value, place=None):
        self.model.said.append(Said(who, what, value, self.shown.to_read(who, what), place))

    @rule(student=STUDENTS, question=QUESTION, ticks=TICKS, then=THEN)
    def mark_on_the_pages(self, student, question, ticks, then):
        _, owner = self._of(student)
        if name := self.shown_names.get(owner):
            page = self.office.marker.open_answer(name, question)
            assert all(words in page.text for words in self.shown.to_read(owner, question))
            assert page.give("none", *(f"tick:{item}" for item in sorted(ticks))).status == 200
            self._say(owner, question, ticks)
        self._go_on(then)

    @rule(student=STUDENTS, cell=EXTRA, then=THEN)
    def enter_on_the_pages(self, student, cell, then):
        (what, value), (student, owner) = cell, self._of(student)
        if (name := self.shown_names.get(owner)) and (what != "deadline" or owner == ON_DISCORD):
            who = whose(student, what)
            box = student if who == student else name
            assert self.office.marker.open("/grades").enter(box, what, typed(what, value)).status_code == 200
            self._say(who, what, value)
        self._go_on(then)

    @rule(student=STUDENTS, question=QUESTION)
    def use_a_second_tab(self, student, question):
        """Gives full marks to the answer that has lain open there, and opens another."""
        _, owner = self._of(student)
        if self.tab and self.tab[0].give("all").status == 200:
            self.model.said.append(self.tab[1])
        self.tab = None
        if name := self.shown_names.get(owner):
            said = Said(owner, question, frozenset(self.model.points), self.shown.to_read(owner, question))
            self.tab = self.office.pages.marker("Sample assistant").open_answer(name, question), said

    # Answering the grader's questions

    @rule(keep=OFTEN)
    def finish(self, keep=True):
        """Does what is left to do, and no more. Then every total is due."""
        student_before = self.student
        for owner in (owner for owner in BY_FILE if owner not in self.names):
            self._hand_in(owner)
        self.edit_the_roster(list(OWNER), len(OWNER), then="wait")
        self.save_the_sheet(then="grade")
        if self.office.gradebook()[TEAMS[ON_DISCORD][0]]["status"].count("which version"):
            last = self.office.offers(self.names[ON_DISCORD], "Grade this version")[-1]
            self.office.marker.choose(last)
            self._changed_files(then="grade")
        self._keep_the_wording()
        for owner in TEAMS:
            self._fill_in(owner, keep)
            self._keep_the_rest(owner)
        for student in OWNER:
            has_exams = any(self.model.value(each, "exam") not in (None, "excused") for each in OWNER)
            if has_exams and self.model.value(student, "exam") is None:
                self.enter_on_the_pages(student, ("exam", "excused"), then="wait")
        for owner, name in self.names.items():
            if self.office.offers(name, "I have looked, and it stands"):
                assert "Changed since" in self.office.marker.text
                self.office.marker.choose("I have looked, and it stands")
                for student in TEAMS[owner]:
                    self.model.explained.setdefault(student, []).append(self.model.facts(student))
        self._run()
        assert self.office.exported().keys() == OWNER.keys(), self.office.gradebook()
        self.student = student_before
        self.counts["finished classes"] += 1

    def _keep_the_wording(self):
        for question in list(self.office.pages.regrader.results.reworded):
            assert self.office.marker.settle("The marks hold for this wording").status == 200
            now = self.model.wording[question]
            self.model.kept |= {(q, earlier, now) for q, earlier in self.wordings if q == question}

    def _fill_in(self, owner, keep):
        """Marks only what the model says that nobody has, so that no lost mark is made good unseen."""
        for question in QUESTIONS:
            value = self.model.value(owner, question)
            if value is None or (value == WAITS and not keep):
                self.mark_on_the_pages(TEAMS[owner][0], question, frozenset(["proof"]), then="wait")

    def _keep_the_rest(self, owner):
        office, name, label = self.office, self.names[owner], "What was entered holds for this work"
        for offer in office.offers(name, "They hold for this work"):
            self._say_again(owner, "score", offer.partition(" = ")[2].partition(",")[0])
            assert office.marker.choose(offer).status == 200
        if office.offers(name, label):
            doubted = {(member or owner, what, shown) for member, what, shown in office.doubted_boxes()}
            doubted |= {(owner, q, shown) for q in QUESTIONS if (shown := office.doubted_mark(name, q))}
            for each in sorted(doubted):
                self._say_again(*each)
            office.offers(name, label)
            assert office.marker.choose(label).status == 200

    def _say_again(self, who, what, shown):
        """Confirms the value that a page shows, which somebody must have given."""
        about_it = (said for said in self.model.said if (said.who, said.what) == (who, what))
        given = [said for said in about_it if str(self.model.number(said.value)) == shown]
        assert given, f"nobody gave {who} {shown} for {what}"
        self._say(who, what, given[-1].value, given[-1].place)


def run_sequences(discord, sequences, steps, number=None, counts=None):
    """Raises at the first mismatch, with the steps that led to it. Each `number` gives other sequences."""
    counts = Counter() if counts is None else counts

    def start():
        return Term(discord, counts)

    rules = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking takes minutes
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number or 0)(start), settings=rules)
    return counts
