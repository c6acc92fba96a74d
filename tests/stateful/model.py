"""What each student's total should be, from what people did and read. It shares no code with the grader."""

from typing import NamedTuple

QUESTIONS = ("one", "two")
TEAMS = {"ana": ("000001",), "duo": ("000002", "000003"), "eva": ("000004",)}
OWNER = {student: owner for owner, students in TEAMS.items() for student in students}
WAITS = "waits"


class Work(NamedTuple):
    one: str
    two: str
    code: str


class Said(NamedTuple):
    who: str  # an owner, or one student
    what: str
    value: object  # a mark is a number, or the set of items that were ticked
    read: object  # what the person had before them
    place: object = None  # the cell or the line, if it was not said on the pages


class Model:
    def __init__(self):
        self.work, self.posted_on = {}, {}  # by owner; the second is a day of March
        self.wording, self.points = dict.fromkeys(QUESTIONS, "Why?"), {"idea": 6, "proof": 4}
        self.weight, self.deadline, self.enrolled = 1, 15, set(OWNER)  # the weight is the second question's
        self.said, self.lines = [], {}  # oldest first; and the files as they were last read, by place
        self.kept = set()  # a question, an earlier wording, and one for which its marks were said to hold
        self.sent, self.explained = {}, {}  # by student: a total with its `facts`; and facts seen since

    def to_read(self, who, what):
        work = self.work.get(OWNER.get(who, who))
        if what in QUESTIONS:
            return work and (self.wording[what], getattr(work, what))
        return {"score": work and work.code, "days_late": work, "adjustment": work}.get(what)

    def read_files(self, lines):
        """A line that has changed is said now. One that is gone takes back all that it ever said."""
        self.said = [said for said in self.said if not said.place or said.place in lines]
        old = {place: (said.who, said.value) for place, said in self.lines.items()}
        new = [said for place, said in lines.items() if old.get(place) != (said.who, said.value)]
        self.said, self.lines = self.said + new, dict(lines)
        return new

    def fits(self, said):
        now = self.to_read(said.who, said.what)
        if now and said.what in QUESTIONS and (said.what, said.read[0], now[0]) in self.kept:
            return said.read[1] == now[1]
        return said.read == now

    def value(self, who, what):
        """The last thing said of the work as it stands. What was said only of other work WAITS."""
        all_said = [said for said in self.said if (said.who, said.what) == (who, what)]
        if fitting := [said for said in all_said if self.fits(said)]:
            return self.number(fitting[-1].value)
        return WAITS if all_said and all_said[-1].value is not None else None

    def number(self, value):
        return sum(self.points[item] for item in value) if isinstance(value, frozenset) else value

    def days_late(self, owner, deadline=None):
        return max(self.posted_on.get(owner, 0) - (deadline or self.deadline), 0)

    def facts(self, student):
        return self.work.get(OWNER[student]), self.days_late(OWNER[student]), self.weight, self.points

    def earned(self, student):
        owner = OWNER[student]
        one, two, score, days = (self.value(owner, what) for what in (*QUESTIONS, "score", "days_late"))
        adjustment, exam, deadline = (self.value(student, w) for w in ("adjustment", "exam", "deadline"))
        if owner not in self.work or None in (one, two) or WAITS in (one, two, score, days, adjustment):
            return None
        days = self.days_late(owner, deadline) if days is None else days
        homework = (score or 0) / 2 + (one + self.weight * two) / (1 + self.weight) / 2
        homework = round(min(max(max(homework - days, 0) + (adjustment or 0), 0), 10), 2)
        if exam is None:
            known = [each for each in OWNER if each in self.enrolled or OWNER[each] in self.work]
            return homework if all(self.value(each, "exam") in (None, "excused") for each in known) else None
        exam = {"excused": homework, "absent": 0}.get(exam, exam)
        return max(homework, exam) if round(abs(homework - exam), 2) < 1 else min(homework, exam)

    def total(self, student):
        """The only total that may be released, or None. One that was sent does not change by itself."""
        total, facts = self.earned(student), self.facts(student)
        sent, sent_on = self.sent.get(student, (total, facts))
        is_seen = total == sent or facts == sent_on or facts in self.explained.get(student, ())
        return total if is_seen and student in self.enrolled else None
