from aieval_meta.cli import run

run()
