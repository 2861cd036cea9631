"""Runs the research task on Inspect AI, and prints its answers as `lilith gaia run --json` does."""

import io
import json
import sys
from pathlib import Path

import httpx
import openpyxl
import pypdf
import trafilatura
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import ToolDef, python, tool
from inspect_ai.util import sandbox

MAX_RESULT_BYTES = 50_000

order = json.loads(sys.argv[1])
data = Path(order["data"]).resolve()
web = httpx.AsyncClient()


@tool
def fetch_url():
    async def execute(url: str, max_chars: int = 8000) -> str:
        """Read a web page's main text as Markdown, or a PDF.

        Args:
            url: Its address.
            max_chars: How much of it to give.
        """
        reply = (await web.get(url)).raise_for_status()
        if reply.headers["content-type"] == "application/pdf":
            pages = pypdf.PdfReader(io.BytesIO(reply.content)).pages
            text = "\n\n".join(page.extract_text() for page in pages)
        else:
            text = trafilatura.extract(reply.text, url=url, output_format="markdown", include_links=True)
        return text[:max_chars]

    return execute


@tool
def read_file():
    async def execute(path: str) -> str:
        """Read a workbook as text.

        Args:
            path: Its name.
        """
        content = await sandbox().read_file(path, text=False)
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        rows = (row for sheet in workbook for row in sheet.values)
        return "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in rows)

    return execute


def sample_of(line):
    row = json.loads(line)
    files = {row["file_name"]: str(data / row["file_name"])}
    return Sample(row["Question"], target=row["Final answer"], id=row["task_id"], files=files)


task = Task(
    dataset=[sample_of(line) for line in (data / "metadata.jsonl").read_text().splitlines()],
    solver=[
        system_message("Use the tools, then give the final answer."),
        use_tools(fetch_url(), read_file(), ToolDef(python(), name="run_python")),
        generate(),
    ],
    scorer=match(),
    sandbox="local",
)
[log] = eval(
    task,
    model="openai-api/local/scripted",
    model_base_url=order["modelUrl"],
    model_args={"api_key": "unused"},
    max_samples=order["concurrency"],
    max_connections=order["concurrency"],
    max_tool_output=MAX_RESULT_BYTES,
    log_dir=order["store"],
    display="none",
)
if log.error:
    sys.exit(log.error.message)
answers = {sample.id: sample.output.completion.removeprefix("FINAL ANSWER: ") for sample in log.samples}
print(json.dumps({"tasks": [{"task_id": id, "answer": answer} for id, answer in answers.items()]}))
