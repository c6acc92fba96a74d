"""A submission as the record knows it: by its students and by hashes, which no renaming changes."""

from dataclasses import dataclass, field

from grader.core.records.entries import UNKNOWN, Basis, Entry, Key, Topic
from grader.core.records.notes import ONLY_HERE, Kind
from grader.core.text import digest

CONTENT = 16  # characters at the start of a download's key that are a hash of its content
BLANK = digest([], [])  # the hash of an answer with no text and no file to read
OF_A_DOWNLOAD = ("id", "name", "part_of", "counts", "version")  # other decisions are of the submission
OF_THE_CODE = {
    f"reviewed.{kind}"
    for kind in (
        *ONLY_HERE,
        Kind.LIBRARY,
        Kind.FORBIDDEN,
        Kind.COPY,
        Kind.STOPPED,
        Kind.IMPRECISE,
        Kind.TOO_GOOD,
        Kind.HALF_LOADED,
        Kind.HOPELESS,
        Kind.BELOW_RECEIPT,
        Kind.OTHER_RULES,
    )
}


@dataclass(frozen=True)
class Work:
    """One submission, with a hash of each part of it that a mark or a decision can be about."""

    downloads: dict[str, str]  # each one's key, by its name; its own first. Empty if nothing was handed in
    ids: tuple[str, ...] = ()
    files: str = ""
    code: str = ""
    answers: dict[str, str] = field(default_factory=dict)  # by question
    others: dict[str, tuple[str, ...]] = field(default_factory=dict)  # `Basis.others`, by an entry's name
    scores: dict[str, float] = field(default_factory=dict)  # as played, by level
    days_late: float | None = None  # by its posts
    rules: str = ""  # a hash of the settings that make a total of all this
    details: str = field(default="", compare=False)  # the file in results/ that has its answers' texts

    @property
    def key(self) -> str:
        """What its entries are filed under. For a student who handed nothing in, that is their ID."""
        return next(iter([*self.downloads.values(), *self.ids]))

    @property
    def name(self) -> str:
        """What its submission is called."""
        return next(iter(self.downloads), "")

    @property
    def content(self) -> str:
        """A hash of all that it holds."""
        return digest(sorted(key[:CONTENT] for key in self.downloads.values()))

    @property
    def facts(self) -> dict[str, object]:
        """All that its total follows from, but for people's entries."""
        return {"work": self.content, "scores": self.scores, "days": self.days_late, "rules": self.rules}

    @property
    def token(self) -> str:
        """What the instructor pastes to confirm that something holds for it."""
        return self.key[:6] + digest(self.facts, self.answers, self.others)[:4]

    def has_token(self, token: str) -> bool:
        """Whether a token is for its own download. That much is known before it is played."""
        return token[:6] == self.key[:6]

    def subject(self, download: str, decision: str) -> "Work":
        """What a decision under one of its downloads' names is about."""
        if decision == "version":  # of a Discord account, whichever of its posts is graded
            return Work({download: download})
        if decision in OF_A_DOWNLOAD:
            return Work({download: self.downloads[download]}, others=self.others)
        return self

    def basis(self, topic: Topic, name: str, value: object = None) -> Basis:
        """What a value of that name would now be given on."""
        if topic in (Topic.MARK, Topic.NUMBER):
            answer = self.answers.get(name, self.key)
            files = "" if answer == BLANK else self.files  # whatever turns up there is new
            return Basis(answer, files, self.others.get(f"{Topic.MARK}.{name}", ()))
        if name == f"reviewed.{Kind.SENT}":
            return Basis(digest(self.facts))
        others = self.others.get(name, ()) if value is not False else ()  # a rival does not undo a "no"
        is_of_code = name in OF_THE_CODE or not (name in OF_A_DOWNLOAD or name.startswith("reviewed."))
        if topic == Topic.DECISION and is_of_code:
            return Basis(self.code, self.content, others)
        return Basis(self.content, others=others)

    def entry(
        self, topic: Topic, name: str, value: object, student: str = "", source: str = "", sure: bool = True
    ) -> Entry:
        """An entry about it as it is now, or if that is not `sure`, about some version of it."""
        key = Key(topic, name, student or " ".join(self.ids), self.key, source)
        return Entry(key, value, self.basis(topic, name, value) if sure else UNKNOWN)
