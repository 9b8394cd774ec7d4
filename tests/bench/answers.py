"""False alarms of the stop hook's search, with three public handbooks as a large memory.

The messages are model-written and model-labelled: each asks about a task at hand, which no handbook can know.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import REPOSITORY

from wikimem.agent.search import answer_for, search
from wikimem.mirror import open_workspace

MESSAGES = """
Which file should I start with?
What should the new endpoint be called?
Should the button be blue or green?
Which branch do you want this on?
What's the ticket number for this change?
Send me the failing test's name.
Please provide the customer ID that triggers the bug.
Tell me which option you prefer.
Is this the behaviour you expected?
Do you want to keep the old function as well?
Could you share the config file you are using?
What version of Node are you running?
Where did you save the export?
How many rows does the table have in production?
Should I also update the documentation?
Did the build pass on your machine?
Which of the two approaches fits better?
Let me know when the server is back up.
Please confirm that I may delete these files.
What is the expected result for an empty list?
Are there other callers that I should know about?
Give me the path to your virtual environment.
When did this start happening?
Which browser shows the problem?
Can I change the public API?
What time zone should the report use?
Who reported this bug?
Is the migration already applied?
Does the team have a preference here?
Send me the link.
What is the deadline?
Should we add a test for this case?
Have you restarted the service?
Which account are you logged in with?
Is it fine to add a new dependency?
What name do you want for the release?
Какой файл править первым?
Пришлите номер задачи.
Оставить старую функцию?
Подскажи, какой вариант лучше.
""".strip().split("\n")

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else REPOSITORY.parent / "shared" / "data" / "handbooks"
    if not folder.is_dir():
        sys.exit(f"There is no {folder}. Name a folder of Markdown files.")
    with tempfile.TemporaryDirectory() as scratch:
        pages = [path for path in sorted(folder.glob("*/**/*.md*")) if path.is_file()]
        (memory := Path(scratch, "memory", "handbooks")).mkdir(parents=True)
        for n, path in enumerate(pages):
            shutil.copy(path, memory / f"{n}.md")
        Path(scratch, "wikimem.yaml").write_text("version: 1\n")
        workspace = open_workspace(scratch)
        search(workspace, "index", meaning="never")
        alarms = {message: hit for message in MESSAGES if (hit := answer_for(workspace, message))}
    for message, hit in alarms.items():
        print(f"{message} -> {hit.text[:100]!r} ({len(hit.text)} characters)")
    print(f"false alarms: {len(alarms)} of {len(MESSAGES)} messages, over {len(pages)} pages")
