"""Sets up the team's own judge from the settings."""

from aieval_meta.judge.questions import CustomScorer
from aieval_meta.judge.session import Judge
from aieval_meta.model.policy import ZERO_TO_FIVE
from aieval_meta.settings.values import SETTINGS_FILE, Settings
from aieval_meta.support.errors import AievalError
from aieval_meta.support.ignored_folders import CACHE_FOLDER

_DEFAULT_THRESHOLD = 3.0


def refuse_idle_judge(judge: Judge) -> None:
    """For runs that are not live, where the org has rated every declared check."""
    if not judge.scorers and not judge.rescore:
        raise AievalError(
            f"--judge has nothing to ask. Add a [scorers.NAME] with a prompt to {SETTINGS_FILE}, or use --rescore."
        )


def team_judge(team: Settings, rescore: bool) -> Judge:
    if team.judge is None:
        raise AievalError(f"--judge needs a [judge] section with base-url and model in {SETTINGS_FILE}.")
    scorers = {}
    for name, scorer in team.scorers.items():
        if scorer.prompt:
            threshold = _DEFAULT_THRESHOLD if scorer.threshold is None else scorer.threshold
            scorers[name] = CustomScorer(scorer.prompt, threshold, scorer.scale or ZERO_TO_FIVE)
    return Judge(*team.judge, scorers, team.folder / CACHE_FOLDER, rescore)
