"""Works out what is to be sent, and sends it. Each suggestion is saved as it comes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool

from grader.core.errors import UsageError
from grader.core.records.entries import Entry, Key, Suggestion
from grader.core.text import MOST_NAMED, digest
from grader.course.database import Database
from grader.engine.decisions.answers import answer_hash
from grader.engine.decisions.marked import State
from grader.marking.answers import Answers
from grader.marking.live_class import Moment
from grader.marking.suggestions.advice import Suggested
from grader.marking.suggestions.anonymous import REMOVED, anonymiser_of
from grader.marking.suggestions.model import Model, ServerError
from grader.marking.suggestions.prompt import Example, NoSuggestionError, Prompt
from grader.messages import in_language, say

AT_ONCE = 4  # requests
MOST_EXAMPLES = 3
LONGEST_ANSWER = 20_000  # characters. A longer one is left to the marker
LONGEST_EXAMPLE = 3000  # characters, so that a request fits a small context


@dataclass(frozen=True)
class Request:
    """One answer to ask about."""

    key: Key
    prompt: Prompt
    is_whole: bool  # the model sees all of the answer: it has no figure or document, and nothing was removed


def requests_due(now: Moment, questions: Iterable[str], model: Model) -> list[Request]:
    """One for each different answer that this model has not judged as it is now."""
    return [request for key in questions for request in _due(now, Answers(now, key), model)]


def _due(now: Moment, answers: Answers, model: Model) -> Iterator[Request]:
    suggested, files = Suggested(now, answers), now.snapshot.typesetter.files
    if answers.question.shows_code or not answers.question.rubric.items:
        return
    texts, whole = {}, set()
    # Marked answers too, since it is on them that the model earns trust.
    different = {
        answer.made_on: answer for answer in answers.in_state(State.MARKED, State.DRAFT, State.UNMARKED)
    }
    for made_on, answer in different.items():
        versions = files.details(answer.student.details).answers.get(answers.key, []) if made_on else []
        if len(versions) == 1 and len(versions[0].text) <= LONGEST_ANSWER:  # of several, a person chooses
            texts[made_on] = anonymiser_of(now.snapshot)(versions[0].text)
            # What was removed may have mattered: Esperanza is a name, and an expected value.
            if made_on == answer_hash(versions) and REMOVED not in texts[made_on]:
                whole.add(made_on)
    if not any(answer.made_on in texts for answer in answers.in_state(State.UNMARKED)):
        return
    examples = {  # one for each set of ticks
        mark.earned: Example(texts[answer.made_on], mark.earned or ())
        for answer, mark in suggested.marks()
        if answer.made_on in whole and len(texts[answer.made_on]) <= LONGEST_EXAMPLE
    }
    for made_on, text in texts.items():
        earlier = suggested.of(different[made_on])
        if not earlier or earlier.model != model.name:
            # Never its own mark, with which it would then agree.
            others = [example for example in examples.values() if example.text != text]
            prompt = Prompt(answers.question, text, others[:MOST_EXAMPLES])
            yield Request(suggested.key(different[made_on]), prompt, made_on in whole)


@dataclass
class Asking:
    """Requests that someone is to agree to, and how they have fared."""

    model: Model
    requests: list[Request]
    language: str
    saved: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    stopped_by: str = ""
    is_over: bool = False

    @property
    def terms(self) -> str:
        """Where the work goes, and how much."""
        prompts = [request.prompt for request in self.requests]
        words = sum(len(f"{prompt.system} {prompt.user}".split()) for prompt in prompts)
        return self._say(
            "terms" if prompts else "nothing",
            url=self.model.url,
            model=self.model.name,
            answers=len(prompts),
            words=words,
        )

    @property
    def token(self) -> str:
        """It changes when there is other work to send than was agreed to."""
        return digest([(request.key, request.prompt.user) for request in self.requests])

    def run(self, database: Database, progress: Callable[[str, int, int], None] = lambda *_: None) -> None:
        """Sends the requests, until one shows that the rest would fail too."""
        try:
            # Its threads end with the process, so nothing more is sent after Ctrl-C.
            with ThreadPool(AT_ONCE) as pool:
                outcomes = pool.imap_unordered(self._ask, self.requests)
                for done, outcome in enumerate(outcomes, start=1):
                    if isinstance(outcome, Entry):
                        database.add([outcome])
                        self.saved += 1
                    elif outcome:
                        self.faults[outcome] += 1
                    progress("Asking", done, len(self.requests))
        except UsageError as error:
            self.stopped_by = in_language(error, self.language)
        finally:
            self.is_over = True

    def stop(self) -> None:
        """Sends no more. Replies that are on their way are still saved."""
        if not self.is_over:
            self.stopped_by = self._say("fault.told")

    def report(self) -> list[str]:
        """What has come of it so far."""
        lines = [self._say("saved", saved=self.saved, all=len(self.requests))]
        lines += [
            self._say("failed", count=count, why=why) for why, count in self.faults.most_common(MOST_NAMED)
        ]
        lines += [self._say("stopped", why=self.stopped_by)] if self.stopped_by else []
        return lines + ([self._say("again")] if self.is_over and self.saved < len(self.requests) else [])

    def _ask(self, request: Request) -> Entry | str:
        """The entry to save, or why there is none."""
        if self.stopped_by:
            return ""
        try:
            quotations = request.prompt.quotations(self.model.reply_to(request.prompt))
        except NoSuggestionError as error:
            why = " ".join([self._say(f"fault.{error.args[0]}"), *error.args[1:]])
            if not isinstance(error, ServerError):
                return why
            self.stopped_by = why
            return ""
        # What the model did not find may be in a part that it did not see.
        kept = {item: text for item, text in quotations.items() if text or request.is_whole}
        return Entry(request.key, Suggestion(self.model.name, kept))

    def _say(self, key: str, /, **values: object) -> str:
        return say(f"instructor/suggestions.{key}", self.language, **values)
