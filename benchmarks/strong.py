"""How many games a class of strong agents plays. The ladder is steepest where they are."""

from pathlib import Path
from statistics import mean

from benchmarks.measure import GRADER, new_course, run, show
from grader.engine.reporting.store import load_results

MOST_GAMES = 90

HEAD = "import math\nimport random\n\nimport numpy as np\n"
WITH_P1 = """
seen = {{}}


def full_information_agent(env_info):
    turn, history, p1 = env_info["current_turn"], env_info["history"], env_info["p1"]
    if turn == 0 or p1 != seen["p1"]:
        seen.update(p1=p1, wins=0, pulls=0, since=turn)
    elif history["actions"][-1] == 1:
        seen["wins"] += history["rewards"][-1]
        seen["pulls"] += 1
    wins, pulls, age = seen["wins"], seen["pulls"], turn - seen["since"]
    mean = (wins + 1) / (pulls + 2)
    return int({worth} > p1)


def partial_information_agent(env_info):
    return full_information_agent(env_info)
"""
WORTHS = (
    "mean",
    "mean + 0.25 / math.sqrt(pulls + 1)",
    "mean + 0.3 * (age > 0) / (pulls + 1)",
    "(mean + np.random.beta(wins + 1, pulls - wins + 1)) / 2",
    "(wins + 1.5) / (pulls + 2.5)",
    "mean + 0.12 * math.sqrt(math.log(age + 1) / (pulls + 1))",
    "(random.random() if random.random() < 0.05 else mean)",
    "(0.7 if age in (1, 2) else mean)",
)
MINIMAL = """

memory = {{}}


def minimal_information_agent(env_info):
    turn, history = env_info["current_turn"], env_info["history"]
    if turn == 0:
        memory.update({start})
        return random.randrange(2)
    arm, reward = history["actions"][-1], history["rewards"][-1]
{learn}
    return int(worth[1] > worth[0])
"""
FADES = """\
    wins, pulls = ([{0} * count for count in memory[key]] for key in ("wins", "pulls"))
    wins[arm] += reward
    pulls[arm] += 1
    memory.update(wins=wins, pulls=pulls)
    worth = [(w + {1}) / (n + 2 * {1}) + {2} / math.sqrt(n + 1) for w, n in zip(wins, pulls)]"""
AVERAGES = """\
    worth = memory["worth"]
    worth[arm] += {0} * (reward - worth[arm])
    worth[1 - arm] += {1} * (0.6 - worth[1 - arm])"""
WINDOW = """\
    recent = list(zip(history["actions"][-{0}:], history["rewards"][-{0}:]))
    paid = [[r for a, r in recent if a == side] for side in (0, 1)]
    worth = [(sum(rewards) + 1.3) / (len(rewards) + 2) for rewards in paid]"""
FILTERS = """\
    grid, belief = np.linspace(0.05, 0.95, 10), memory["belief"]
    belief[arm] *= grid if reward else 1 - grid
    belief[arm] /= belief[arm].sum()
    belief += {0} * (0.1 - belief)
    worth = belief @ grid ** {1}"""
COUNTS, VALUES, BELIEF = "wins=[0, 0], pulls=[0, 0]", "worth=[0.6, 0.6]", "belief=np.full((2, 10), 0.1)"
LEARNERS = (
    (COUNTS, FADES.format(0.9, 1, 0.2)),
    (VALUES, AVERAGES.format(0.25, 0.05)),
    (BELIEF, FILTERS.format(0.05, 2)),
    ("", WINDOW.format(12)),
    (COUNTS, FADES.format(0.85, 0.5, 0)),
    (BELIEF, FILTERS.format(0.02, 1)),
    (COUNTS, FADES.format(0.94, 1, 0.4)),
    (VALUES, AVERAGES.format(0.15, 0.08)),
)


def write_class(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number, (worth, (start, learn)) in enumerate(zip(WORTHS, LEARNERS, strict=True), start=1):
        source = HEAD + WITH_P1.format(worth=worth) + MINIMAL.format(start=start, learn=learn)
        (folder / f"{number:06}.py").write_text(source)


def main() -> None:
    with new_course() as course:
        write_class(course / "submissions")
        show(f"{len(WORTHS)} strong submissions", run(*GRADER, "grade", cwd=course))
        students = load_results(course / "results").students
    games = []
    for student in students:
        plays = [agent.play for agent in student.levels.values()]
        games += [mean(play.games.values()) for play in plays]
        shown = (
            f"{play.score:5.2f} ±{play.margin:.2f} in {mean(play.games.values()):3.0f}" for play in plays
        )
        print(f"  {student.submission:20} {'   '.join(shown)}   margin {student.margin:.3f}")
    missed = "" if mean(games) < MOST_GAMES else ": MISSED"
    print(
        f"  {mean(games):.0f} games a cell, and at most {max(games):.0f}; target under {MOST_GAMES}{missed}"
    )
