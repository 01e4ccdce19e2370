"""Puts every question to the judge, a few at a time, and records the judgements on the rows."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from aieval_meta.judge.answers import Answer, AnswerCache
from aieval_meta.judge.questions import CustomScorer, questions_for
from aieval_meta.judge.server import Server
from aieval_meta.model.results import Judgement
from aieval_meta.scoring.job import Joined
from aieval_meta.support.progress import progress
from aieval_meta.support.words import count

_AT_ONCE = 4
Messages = tuple[str, str]


class Judge(NamedTuple):
    base_url: str
    model: str
    timeout: float
    scorers: Mapping[str, CustomScorer]
    cache_folder: Path
    rescore: bool
    announce: Callable[[str], None]

    def judge_runs(self, joined: Joined) -> list[str]:
        cases = [(case, join) for run, join in joined for case in run.test_cases]
        questions = [
            each for case, join in cases if case.reply for each in questions_for(case, join, self.scorers, self.rescore)
        ]
        cache = AnswerCache(self.cache_folder, self.model)
        cached = {question.messages: cache.get(question.messages) for question in questions}
        answers = {messages: answer for messages, answer in cached.items() if answer}
        if unasked := [messages for messages in cached if messages not in answers]:
            with closing(Server(self.base_url, self.model, self.timeout)) as server:
                cache.prepare()
                self.announce(
                    f"Sending {count(len(unasked), 'request')} with recorded replies to {server.host} ({self.model}); "
                    f"{len(answers):,} cached."
                )
                answers |= _ask_all(server, cache, unasked)
        for row, messages, expected, threshold in questions:
            row.judgement = Judgement(self.model, *answers[messages], expected, threshold)
        silent = sum(not case.reply and not case.errored for case, _ in cases)
        return [f"The judge was not asked about {count(silent, 'case')} without a recorded reply."] if silent else []


def _ask_all(server: Server, cache: AnswerCache, unasked: list[Messages]) -> dict[Messages, Answer]:
    def ask(messages: Messages) -> Answer:
        answer = server.ask(messages)
        if not answer.error:
            cache.put(messages, answer)
        return answer

    # The first goes alone, so that a bad key, model or address costs one request.
    first = ask(unasked[0])
    if server.unreachable:
        return dict.fromkeys(unasked, first)
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        rest = list(progress(pool.map(ask, unasked[1:]), "Judging", len(unasked) - 1))
    finally:
        pool.shutdown(cancel_futures=True)  # answers under way are still cached, for they are paid for
    return dict(zip(unasked, [first, *rest], strict=True))
